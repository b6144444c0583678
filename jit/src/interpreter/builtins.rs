//! The hot helpers, which work directly on the registers and count as no instruction. The rest are
//! host functions.

use super::cpu::{Cpu, Exit};
use super::memory::Memory;
use crate::fault::Touch;

type Builtin = fn(&mut Cpu, &mut Memory) -> Result<(), Exit>;

/// A `mem*` call of more bytes than this is followed by a look at the clock.
const LONG: usize = 4096;

pub(super) const BUILTINS: [(&str, Builtin); 13] = [
    ("__aeabi_uidiv", divide_unsigned),
    ("__aeabi_uidivmod", divide_unsigned),
    ("__aeabi_idiv", divide_signed),
    ("__aeabi_idivmod", divide_signed),
    ("__aeabi_uldivmod", |cpu, _| divide_long(cpu, |a, b| (a / b, a % b))),
    ("__aeabi_ldivmod", |cpu, _| {
        divide_long(cpu, |a, b| {
            ((a as i64).wrapping_div(b as i64) as u64, (a as i64).wrapping_rem(b as i64) as u64)
        })
    }),
    ("memcpy", copy),
    ("memmove", copy),
    ("memset", set),
    ("memcmp", compare),
    ("bcmp", compare),
    ("__kjit_checkpoint", checkpoint),
    ("__kjit_resume", resume),
];

fn divide_unsigned(cpu: &mut Cpu, _: &mut Memory) -> Result<(), Exit> {
    let [left, right, ..] = cpu.r;
    (cpu.r[0], cpu.r[1]) = (left.checked_div(right).ok_or(Exit::DivisionByZero)?, left % right);
    finish(cpu, 0)
}

fn divide_signed(cpu: &mut Cpu, _: &mut Memory) -> Result<(), Exit> {
    let (left, right) = (cpu.r[0] as i32, cpu.r[1] as i32);
    if right == 0 {
        return Err(Exit::DivisionByZero);
    }
    (cpu.r[0], cpu.r[1]) = (left.wrapping_div(right) as u32, left.wrapping_rem(right) as u32);
    finish(cpu, 0)
}

fn divide_long(cpu: &mut Cpu, divide: fn(u64, u64) -> (u64, u64)) -> Result<(), Exit> {
    let (left, right) = (cpu.pair(0, 1), cpu.pair(2, 3));
    if right == 0 {
        return Err(Exit::DivisionByZero);
    }
    let (quotient, remainder) = divide(left, right);
    cpu.set_pair(0, 1, quotient);
    cpu.set_pair(2, 3, remainder);
    finish(cpu, 0)
}

fn copy(cpu: &mut Cpu, memory: &mut Memory) -> Result<(), Exit> {
    let (to, from, length) = (cpu.r[0], cpu.r[1], cpu.r[2] as usize);
    memory.readable(from, length).map_err(bad_read)?;
    memory.writable(to, length).map_err(bad_write)?;
    memory.copy(to, from, length);
    finish(cpu, length)
}

fn set(cpu: &mut Cpu, memory: &mut Memory) -> Result<(), Exit> {
    let length = cpu.r[2] as usize;
    memory.writable(cpu.r[0], length).map_err(bad_write)?.fill(cpu.r[1] as u8);
    finish(cpu, length)
}

fn compare(cpu: &mut Cpu, memory: &mut Memory) -> Result<(), Exit> {
    let length = cpu.r[2] as usize;
    let left = memory.readable(cpu.r[0], length).map_err(bad_read)?;
    let right = memory.readable(cpu.r[1], length).map_err(bad_read)?;
    let difference = left.iter().zip(right).find(|(a, b)| a != b);
    cpu.r[0] = difference.map_or(0, |(&a, &b)| u32::from(a).wrapping_sub(b.into()));
    finish(cpu, length)
}

/// The registers that a call keeps, with sp and lr.
const KEPT: std::ops::Range<usize> = 4..15;

/// Saves them at r0, which it returns.
fn checkpoint(cpu: &mut Cpu, memory: &mut Memory) -> Result<(), Exit> {
    let words = memory.writable(cpu.r[0], 4 * KEPT.len()).map_err(bad_write)?.as_chunks_mut().0;
    words.iter_mut().zip(&cpu.r[KEPT]).for_each(|(word, register)| *word = register.to_le_bytes());
    finish(cpu, 0)
}

/// Returns once more from the `checkpoint` that had the same r0.
fn resume(cpu: &mut Cpu, memory: &mut Memory) -> Result<(), Exit> {
    let words = memory.readable(cpu.r[0], 4 * KEPT.len()).map_err(bad_read)?.as_chunks().0;
    cpu.r[KEPT]
        .iter_mut()
        .zip(words)
        .for_each(|(register, word)| *register = u32::from_le_bytes(*word));
    finish(cpu, 0)
}

fn finish(cpu: &mut Cpu, bytes_touched: usize) -> Result<(), Exit> {
    cpu.return_from_helper();
    if bytes_touched > LONG { Err(Exit::Paused) } else { Ok(()) }
}

fn bad_read(address: u32) -> Exit {
    Exit::BadAddress(address, Touch::Read)
}

fn bad_write(address: u32) -> Exit {
    Exit::BadAddress(address, Touch::Write)
}
