//! What kernel code expects to find around it: one CPU, one task, and no interrupts.

mod bits;
pub mod clock;
pub mod format;
pub mod heap;
mod locks;
mod log;
mod math;
mod objects;
mod pointers;
pub mod registers;
mod sscanf;
mod strings;

pub use objects::{current_task, object};

use crate::guest::Builtin;

/// These win over the C library's functions of the same names.
pub const FUNCTIONS: &[&[Builtin]] = &[
    bits::FUNCTIONS,
    clock::FUNCTIONS,
    format::FUNCTIONS,
    heap::FUNCTIONS,
    locks::FUNCTIONS,
    log::FUNCTIONS,
    math::FUNCTIONS,
    objects::FUNCTIONS,
    registers::FUNCTIONS,
    strings::FUNCTIONS,
];
/// These do so only for kernel code.
pub const STANDARD_NAMES: &[&[Builtin]] = &[format::STANDARD_NAMES];

pub const ENOENT: i32 = 2;
const E2BIG: i32 = 7;
const ENOMEM: i32 = 12;
const EINVAL: i32 = 22;
const ERANGE: i32 = 34;
