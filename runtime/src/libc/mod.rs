//! The C library, for every target.

pub mod directive;
mod errno;
mod files;
mod float_format;
mod input;
mod math;
mod numbers;
pub mod printf;
mod scanf;
pub mod stdio;
mod stdlib;
mod streams;
mod string;

pub use directive::Spec;
pub use float_format::{from_x87, to_x87};
pub use stdlib::run_exit_handlers;
pub use streams::object;

use crate::guest::Builtin;

/// What the process's C library replaces when it is in use, since its streams and its heap must be
/// all its own.
pub const FUNCTIONS: &[&[Builtin]] = &[
    stdio::STREAMS,
    input::FUNCTIONS,
    stdlib::HEAP,
    stdlib::FUNCTIONS,
    numbers::FUNCTIONS,
    string::FUNCTIONS,
    math::FUNCTIONS,
];
/// Those of them that a sanitizer must see.
pub const MEMORY: &[&[Builtin]] = &[stdlib::HEAP, string::FUNCTIONS];
/// The `snprintf` and `sscanf` families.
pub const BUFFERS: &[&[Builtin]] = &[stdio::BUFFERS];
/// These end the call and not the process, so the process's C library never replaces them.
pub const ENDINGS: &[&[Builtin]] = &[stdlib::ENDINGS];
/// For the command alone.
pub const FILES: &[&[Builtin]] = &[files::FUNCTIONS];
