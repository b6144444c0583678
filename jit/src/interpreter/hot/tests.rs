//! Random programs must do the same translated as interpreted: every register, byte, fault and unit
//! of the budget.

use fastrand::Rng;
use kjit_midend::target::Target;

use super::Runner;
use crate::interpreter::cpu::{Cpu, Exit};
use crate::interpreter::decode::decode;
use crate::interpreter::inst::{Op, PC, SP};
use crate::interpreter::memory::Memory;

const BASE: u32 = 0x10_0000;
const READ_ONLY: u32 = 1024;
const SIZE: u32 = 4096;
const LENGTH: u32 = 48;

/// Many encodings need a field of all zeros or all ones, so those are favoured.
fn instruction(target: Target, index: u32, random: &mut Rng) -> Op {
    let condition = if random.bool() { 14 } else { random.u32(..14) } << 28;
    let class = match random.u8(..16) {
        0 | 1 => {
            let offset = random.u32(..LENGTH).wrapping_sub(index + 2) & 0xff_ffff;
            return decode(condition | random.u32(10..12) << 24 | offset, target).unwrap();
        }
        2 => [0x0f00_00f0, 0x0000_0090],
        3 => [0x0e00_0090, 0x0000_0090],
        4 => [0x0e00_0010, 0x0600_0010],
        5 if random.bool() => [0x0fff_ffff, 0x012f_ff1e],
        6 if target.features.unaligned_access => [0x0fbf_0f70, 0x06bf_0f30],
        7..10 => [0, 0],
        _ => [0x0c00_0000, 0],
    };
    loop {
        let mut word = random.u32(..);
        for field in [0xf, 0xf00, 0xf000, 0xf_0000] {
            word = [word & !field, word | field, word, word, word][random.usize(..5)];
        }
        let word = word & 0x0fff_ffff & !class[0] | class[1] | condition;
        match decode(word, target) {
            Ok(op) if !op.writes_pc || class[0] == 0x0fff_ffff || random.u8(..16) == 0 => {
                return op;
            }
            Err(_) if random.u16(..2000) == 0 => return Op::REFUSED,
            _ => {}
        }
    }
}

fn register(random: &mut Rng) -> u32 {
    match random.u8(..10) {
        0..4 => BASE + (random.u32(..SIZE) & [!7, !3, !0][random.usize(..3)]),
        4 => BASE + [0, READ_ONLY, SIZE][random.usize(..3)] + random.u32(..80) - 72,
        5 => random.u32(..70),
        6 => [0, 1, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff][random.usize(..5)],
        _ => random.u32(..),
    }
}

#[test]
fn translated_code_agrees_with_the_interpreter() {
    let scale = std::env::var("KJIT_SAMPLE").map_or(1, |scale| scale.parse().unwrap());
    for seed in 0..60 * scale {
        let (mut random, target) =
            (Rng::with_seed(seed), [Target::Armv7, Target::Armv4t][seed as usize % 2]);
        let ops: Vec<Op> =
            (0..LENGTH).map(|index| instruction(target, index, &mut random)).collect();
        let bytes: Vec<u8> =
            (0..SIZE / 4).flat_map(|_| register(&mut random).to_le_bytes()).collect();
        let mut machines = [u64::MAX, 0].map(|patience| {
            let mut memory = Memory::new(BASE, READ_ONLY as usize, SIZE as usize).unwrap();
            let (fixed, changing) = memory.parts_mut();
            fixed.copy_from_slice(&bytes[..fixed.len()]);
            changing.copy_from_slice(&bytes[fixed.len()..]);
            (Runner::new(patience), memory)
        });
        // Every word is made a label of the first region only in some programs, so that others have
        // long blocks.
        if seed % 4 == 0 {
            let history = super::History { is_jumped_to: true, ..Default::default() };
            machines[1].0.history = vec![history; ops.len()];
        }
        for round in 0..150 {
            let mut cpu = Cpu::new(target, BASE + READ_ONLY + 256);
            cpu.r = std::array::from_fn(|_| register(&mut random));
            cpu.r[SP] = cpu.stack_bottom + 4 * random.u32(..200);
            cpu.r[PC] = BASE + 8 * 4 * random.u32(..LENGTH / 8);
            cpu.flags.0 = random.u32(..16);
            let budgets = [random.u64(..30), random.u64(..100)];
            let [expected, found] = machines.each_mut().map(|(runner, memory)| {
                // A second slice shows whether the flags that were needed had been kept.
                let (mut cpu, mut left) = (cpu.clone(), budgets[0]);
                let mut exit = runner.run(&mut cpu, &ops, memory, &mut left);
                if exit == Exit::Paused {
                    left = budgets[1];
                    exit = runner.run(&mut cpu, &ops, memory, &mut left);
                }
                let flags = (exit == Exit::Left).then_some(cpu.flags);
                ((exit, left, cpu.r, flags), memory.parts_mut().1.to_vec())
            });
            assert_eq!(found.0, expected.0, "seed {seed}, round {round}: {ops:#?}");
            assert!(found.1 == expected.1, "seed {seed}, round {round}: the memory differs");
        }
        assert!(machines[0].0.regions.is_empty() && !machines[1].0.regions.is_empty());
    }
}
