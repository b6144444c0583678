//! What kernel code expects to find around it: memory, tasks, time, locks, registers and a log, on
//! one CPU. The rest of the kernel is the tree's own.

mod absent;
mod bits;
pub mod boot;
mod checksums;
pub mod clock;
pub mod devres;
mod events;
pub mod format;
pub mod heap;
mod interrupts;
mod keys;
mod locks;
mod log;
mod mappings;
mod math;
mod objects;
mod pages;
mod pointers;
mod random;
mod readings;
pub mod registers;
mod sscanf;
mod strings;
pub mod tasks;
mod threads;
mod timers;
mod user;
pub mod warnings;
mod work;
mod world;

pub use interrupts::unmask;
pub use objects::object;
pub use pages::set_variable;
pub use user::leave_space;

use crate::guest::{Builtin, Guest, Pointer};

/// What has no portable C, and so is never the tree's.
pub const MACHINE: &[&[Builtin]] = &[
    absent::FUNCTIONS,
    clock::FUNCTIONS,
    format::FUNCTIONS,
    heap::FUNCTIONS,
    interrupts::FUNCTIONS,
    keys::FUNCTIONS,
    locks::FUNCTIONS,
    log::FUNCTIONS,
    mappings::FUNCTIONS,
    pages::FUNCTIONS,
    random::FUNCTIONS,
    readings::FUNCTIONS,
    registers::FUNCTIONS,
    threads::FUNCTIONS,
    timers::FUNCTIONS,
    user::FUNCTIONS,
    warnings::FUNCTIONS,
    work::FUNCTIONS,
    world::FUNCTIONS,
];
/// For the built-in headers, and for a tree that has one of these only in assembly.
pub const STAND_INS: &[&[Builtin]] = &[
    bits::FUNCTIONS,
    checksums::FUNCTIONS,
    format::STAND_INS,
    interrupts::STAND_INS,
    math::FUNCTIONS,
    strings::FUNCTIONS,
];
pub const DEVICES: &[&[Builtin]] = &[devres::FUNCTIONS];
/// Stand-ins that win over the C library's only for kernel code.
pub const STANDARD_NAMES: &[&[Builtin]] = &[format::STANDARD_NAMES];

pub const EINTR: i32 = 4;
const E2BIG: i32 = 7;
const ENOMEM: i32 = 12;
pub const EFAULT: i32 = 14;
const EINVAL: i32 = 22;
const ERANGE: i32 = 34;

/// The pointers that a real kernel would have in its own lists.
pub fn kept_pointers(guest: &Guest) -> Vec<Pointer> {
    [mappings::pending, tasks::pending, threads::pending, work::pending]
        .map(|of| of(guest))
        .concat()
}
