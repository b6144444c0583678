//! Accesses that may fault. User memory is any memory.

use kjit_jit::Intent;

use super::EFAULT;
use crate::guest::{Builtin, Guest, Pointer, builtins};

pub const FUNCTIONS: &[Builtin] = builtins![c;
    // Each gives how many bytes were left. Kernel memory that could not be filled is cleared.
    fn _copy_from_user | arm_copy_from_user(to: Pointer, from: Pointer, length: usize) -> usize {
        c.program.admit(Intent::Write, to.0, length as u64)?;
        let left = copy(c, to, from, length);
        c.fill(to + (length - left), 0, left).map(|()| left)?
    }
    fn _copy_to_user | arm_copy_to_user(to: Pointer, from: Pointer, length: usize) -> usize {
        c.program.admit(Intent::Read, from.0, length as u64)?;
        copy(c, to, from, length)
    }
    fn arm_clear_user(to: Pointer, length: usize) -> usize {
        c.fill(to, 0, length).map_or(length, |()| 0)
    }
    fn copy_from_kernel_nofault
        | copy_to_kernel_nofault(to: Pointer, from: Pointer, length: usize) -> isize {
        if copy(c, to, from, length) == 0 { 0 } else { -EFAULT as isize }
    }
    fn __check_object_size(object: Pointer, length: usize, to_user: bool) {}
    fn __kjit_load_zero_padded(address: u64, bytes: u64) -> u64 {
        c.program.admit(Intent::Read, address, 1)?;
        let read = |length: u64| {
            let mut word = [0; 8];
            let outcome = c.program.read_unguarded(address, &mut word[..length.min(8) as usize]);
            outcome.map(|()| u64::from_le_bytes(word))
        };
        (2..=bytes).rev().find_map(|length| read(length).ok()).map_or_else(|| read(1), Ok)?
    }
];

/// Copies as far as the first page that faults, and gives how many bytes that leaves.
fn copy(guest: &Guest, to: Pointer, from: Pointer, length: usize) -> usize {
    let in_page = |at: Pointer| 4096 - at.0 as usize % 4096;
    let mut done = 0;
    while done < length {
        let step = (length - done).min(in_page(to + done)).min(in_page(from + done));
        match guest.bytes(from + done, step).and_then(|bytes| guest.write(to + done, &bytes)) {
            Ok(_) => done += step,
            Err(_) => break,
        }
    }
    length - done
}
