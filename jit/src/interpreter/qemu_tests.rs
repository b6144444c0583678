//! The interpreter and the emitter could share a mistake, so qemu-arm runs random sequences of what
//! is accepted here.
//!
//! Both run one program. Each case loads its registers from a record at sp, runs its sequence, and
//! stores the registers and flags over the record. At the end the program prints the records and
//! the scratch memory.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use kjit_midend::target::Target;

use super::cpu::{Cpu, Exit};
use super::decode::decode;
use super::hot::Runner;
use super::inst::{Inst, Op, PC, SP};
use super::memory::Memory;

const CODE: u32 = 0x10_0000;
const SCRATCH: u32 = 0x20_0000;
const SCRATCH_BYTES: u32 = 8192;
const RECORDS: u32 = SCRATCH + SCRATCH_BYTES;
/// r0 to r12, lr and the flags.
const RECORD_WORDS: usize = 15;
const CASES: usize = 4000;
const LENGTH: usize = 12;
const NO_STACK_LIMIT: u32 = i32::MIN as u32;

/// `ldm sp, {r0-r12, lr}` and `cmp r0, r1`
const PROLOGUE: [u32; 2] = [0xe89d_5fff, 0xe150_0001];
/// `stm sp!, {r0-r12, lr}`, and then the flags by way of r0.
const EPILOGUE: [u32; 7] =
    [0xe8ad_5fff, 0xe3a0_0000, 0x4380_0008, 0x0380_0004, 0x2380_0002, 0x6380_0001, 0xe48d_0004];

/// Accepted words that fall through, grouped by kind so that the rare encodings come up as often as
/// the rest.
fn vocabulary(target: Target, random: &mut fastrand::Rng) -> Vec<Vec<u32>> {
    let mut kinds = Vec::new();
    for _ in 0..2_000_000 {
        let mut word =
            random.u32(..) & 0x0fff_ffff | if random.bool() { 14 } else { random.u32(..14) } << 28;
        // Many encodings need a field of all zeros or all ones.
        for field in [0xf, 0xf00, 0xf000, 0xf_0000] {
            word = [word & !field, word | field, word, word, word][random.usize(..5)];
        }
        let Some(op) = decode(word, target).ok().filter(|op| !op.writes_pc) else { continue };
        let kind = std::mem::discriminant(&op.inst);
        match kinds.iter_mut().find(|(known, _)| *known == kind) {
            None => kinds.push((kind, vec![word])),
            Some((_, words)) => words.push(word),
        }
    }
    kinds.into_iter().map(|(_, words)| words).collect()
}

fn interesting(random: &mut fastrand::Rng) -> u32 {
    match random.u8(..8) {
        0..3 => {
            SCRATCH
                + SCRATCH_BYTES / 4
                + (random.u32(..SCRATCH_BYTES / 2) & [!7, !7, !0][random.usize(..3)])
        }
        3 => random.u32(..70),
        4 => [0, 1, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff][random.usize(..5)],
        _ => random.u32(..),
    }
}

fn memory_at(base: u32, bytes: &[u8]) -> Memory {
    let mut memory = Memory::new(base, 0, bytes.len()).unwrap();
    memory.parts_mut().1.copy_from_slice(bytes);
    memory
}

/// Builds the program, trying each word first so as to leave out those that fault or move sp.
struct Generator {
    target: Target,
    code: Vec<u32>,
    cpu: Cpu,
    scratch: Memory,
}

impl Generator {
    fn try_word(&mut self, word: u32) -> bool {
        let (mut cpu, before) = (self.cpu.clone(), self.scratch.parts_mut().1.to_vec());
        let Ok(op) = decode(word, self.target) else { return false };
        // Whether a `strex` succeeds is only certain straight after its own `ldrex`, or at another
        // address.
        if let Inst::StoreExclusive { rn, .. } = op.inst
            && cpu.exclusive == Some(cpu.r[rn])
            && self.closing_store() != Some(word & !0xf00f)
        {
            return false;
        }
        let pc = CODE + 4 * self.code.len() as u32;
        cpu.r[PC] = pc + 8;
        let skipped = op.passes >> cpu.flags.0 & 1 == 0;
        if skipped
            || (cpu.execute(&op.inst, pc, &mut self.scratch).is_ok() && cpu.r[SP] == self.cpu.r[SP])
        {
            self.cpu = cpu;
            self.code.push(word);
            return true;
        }
        self.scratch.parts_mut().1.copy_from_slice(&before);
        false
    }

    /// After an unconditional `ldrex`, the matching `strex` without its data registers.
    fn closing_store(&self) -> Option<u32> {
        self.code
            .last()
            .filter(|&word| word & 0xff90_0fff == 0xe190_0f9f)
            .map(|word| word & !0x10_f00f)
    }

    fn case(
        &mut self,
        record: &[u32],
        at: u32,
        vocabulary: &[Vec<u32>],
        random: &mut fastrand::Rng,
    ) {
        self.cpu.r[..15].copy_from_slice(&[&record[..13], &[at, record[13]]].concat());
        self.code.push(PROLOGUE[0]);
        assert!(self.try_word(PROLOGUE[1]));
        for _ in 0..LENGTH {
            if self
                .closing_store()
                .is_some_and(|word| self.try_word(word | random.u32(..) & 0xf00f))
            {
                continue;
            }
            let words = &vocabulary[random.usize(..vocabulary.len())];
            if !(0..30).any(|_| self.try_word(words[random.usize(..words.len())])) {
                // `bl` to the next instruction
                assert!(self.try_word(0x0bff_ffff | random.u32(..15) << 28));
            }
        }
        self.code.extend(EPILOGUE);
    }
}

/// `ldr rd, [pc]`, a branch over the value, and the value.
fn load_constant(rd: u32, value: u32) -> [u32; 3] {
    [0xe59f_0000 | rd << 12, 0xea00_0000, value]
}

/// The code, and the memory from `CODE` on.
fn program(target: Target, random: &mut fastrand::Rng) -> (Vec<u32>, Vec<u8>) {
    let vocabulary = vocabulary(target, random);
    assert!(
        vocabulary.len() >= if target == Target::Armv7 { 24 } else { 18 },
        "a kind of instruction is missing"
    );
    let data: Vec<u32> = (0..SCRATCH_BYTES as usize / 4 + CASES * RECORD_WORDS)
        .map(|_| interesting(random))
        .collect();
    let bytes =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let (scratch, records) = data.split_at(SCRATCH_BYTES as usize / 4);
    let (code, cpu) = (load_constant(13, RECORDS).to_vec(), Cpu::new(target, NO_STACK_LIMIT));
    let mut generator =
        Generator { target, code, cpu, scratch: memory_at(SCRATCH, &bytes(scratch)) };
    for (record, at) in records.chunks(RECORD_WORDS).zip((RECORDS..).step_by(4 * RECORD_WORDS)) {
        generator.case(record, at, &vocabulary, random);
    }
    let mut code = generator.code;
    // write(1, SCRATCH, length), then exit(0)
    for call in [&[(0, 1), (1, SCRATCH), (2, 4 * data.len() as u32), (7, 4)][..], &[(0, 0), (7, 1)]]
    {
        code.extend(call.iter().flat_map(|&(rd, value)| load_constant(rd, value)));
        code.push(0xef00_0000);
    }
    let mut image = bytes(&code);
    image.resize((SCRATCH - CODE) as usize, 0);
    image.extend(bytes(&data));
    (code, image)
}

fn on_qemu(target: Target, image: &[u8]) -> Vec<u8> {
    let size = image.len() as u32;
    // An ELF header for ARM's EABI, and one program header for a segment at file offset 0x1000.
    let header =
        [0x464c_457f, 0x01_0101, 0, 0, 0x28_0002, 1, CODE, 52, 0, 0x500_0000, 0x20_0034, 1, 0];
    let segment = [1, 0x1000, CODE, CODE, size, size, 7, 0x1000];
    let mut file: Vec<u8> = header.into_iter().chain(segment).flat_map(u32::to_le_bytes).collect();
    file.resize(0x1000, 0);
    file.extend(image);
    let path = std::env::temp_dir().join(format!("kjit-sequences-{target}-{}", std::process::id()));
    std::fs::write(&path, file).unwrap();
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o700)).unwrap();
    let cpu = if target == Target::Armv7 { "cortex-a8" } else { "ti925t" };
    let output =
        Command::new("qemu-arm").args(["-cpu", cpu]).arg(&path).output().expect("qemu-arm");
    std::fs::remove_file(path).unwrap();
    assert!(
        output.status.success(),
        "{target}: {}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

fn on_interpreter(target: Target, code: &[u32], image: &[u8]) -> Vec<u8> {
    let ops: Vec<Op> =
        code.iter().map(|&word| decode(word, target).unwrap_or(Op::REFUSED)).collect();
    let (mut cpu, mut memory) = (Cpu::new(target, NO_STACK_LIMIT), memory_at(CODE, image));
    cpu.r[PC] = CODE;
    assert_eq!(
        Runner::new(u64::MAX).run(&mut cpu, &ops, &mut memory, &mut { u64::MAX }),
        Exit::Refused
    );
    assert!(
        matches!(ops[(cpu.r[PC] - CODE) as usize / 4].inst, Inst::Refused) && cpu.r[7] == 4,
        "it stopped early"
    );
    memory.parts_mut().1[(SCRATCH - CODE) as usize..].to_vec()
}

#[test]
#[ignore = "needs qemu-arm"]
fn agrees_with_qemu_on_random_sequences() {
    let rounds = std::env::var("KJIT_SAMPLE")
        .map_or(1, |cases| cases.parse::<u64>().unwrap().div_ceil(CASES as u64));
    for (seed, target) in
        (0..rounds).flat_map(|seed| [(seed, Target::Armv4t), (seed, Target::Armv7)])
    {
        let (code, image) = program(target, &mut fastrand::Rng::with_seed(seed));
        let outputs = [on_interpreter(target, &code, &image), on_qemu(target, &image)];
        let [ours, theirs] = outputs
            .each_ref()
            .map(|output| output[SCRATCH_BYTES as usize..].chunks(4 * RECORD_WORDS));
        let sequences = code[3..].chunks(PROLOGUE.len() + LENGTH + EPILOGUE.len());
        for ((ours, theirs), sequence) in ours.zip(theirs).zip(sequences) {
            assert_eq!(
                ours,
                theirs,
                "{target}, seed {seed}: {:08x?}",
                &sequence[PROLOGUE.len()..][..LENGTH]
            );
        }
        assert!(outputs[0] == outputs[1], "{target}, seed {seed}: the scratch memory differs");
    }
}
