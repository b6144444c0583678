//! An embedded JIT for the Linux kernel's dialect of C.
//!
//! A [`Jit`] compiles strings or unmodified kernel files for one of four [`Target`]s, with Rust
//! closures in place of any functions that you choose. The [`Module`] that it builds calls C
//! functions, checked against their signatures, and lays out C objects for the target. [`Check`]
//! finds the 64-bit divisions that would not link into a 32-bit kernel.
//!
//! ```
//! use kjit::{Jit, Target};
//!
//! let source = "
//!     struct flash { unsigned long long size; unsigned block; };
//!     int is_bad(long long offset);
//!
//!     static int good_blocks(struct flash *flash)
//!     {
//!         int count = 0;
//!
//!         for (long long at = 0; at < flash->size; at += flash->block)
//!             count += !is_bad(at);
//!         return count;
//!     }";
//! let module = Jit::new(Target::Armv4t)
//!     .source("flash.c", source)
//!     .mock("is_bad", |call| Ok(call.arg::<i64>(0)? == 0x2000))
//!     .build()?;
//! let flash = module.alloc("struct flash")?;
//! module.set(flash, "size", 0x8000)?;
//! module.set(flash, "block", 0x1000)?;
//! assert_eq!(module.call::<i32>("good_blocks", (flash,))?, 7);
//! # Ok::<(), kjit::Error>(())
//! ```
//!
//! ARM code is interpreted, and cannot reach the process's memory. x86_64 and i686 code runs
//! natively, after one `unsafe` consent: [`Jit::allow_native`]. On every target a fault in the C is
//! an [`Error`] that names its line.
//!
//! Unoptimised, kjit and Cranelift compile many times more slowly. Put this in your `Cargo.toml`:
//!
//! ```toml
//! [profile.dev.package."*"]
//! opt-level = 2
//! ```

#![warn(missing_docs)]

mod builder;
mod check;
mod cli;
mod compile;
mod database;
mod error;
mod flags;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod load;
mod loops;
mod module;
mod options;
mod paths;
mod report;

pub use builder::Jit;
pub use check::{Check, Compiler, Failure, Finding, Helpers, Report, Rule};
pub use error::{Error, ErrorKind, Fault, Result};
#[doc(inline)]
pub use kjit_midend::checks::Sanitizer;
#[doc(inline)]
pub use kjit_midend::diagnostic::{Diagnostic, Location, Severity};
pub use kjit_runtime::kernel::registers::RegisterAccess;
use kjit_runtime::types;
#[doc(inline)]
pub use kjit_sanitizer::Coverage;
pub use loops::{LoopOutcome, LoopReport, Widening};
pub use module::value::{
    Arguments, Call, Callback, FromC, HostResult, IntoC, Ptr, Scalar, ScalarArguments, Value,
};
pub use module::{Function, Leak, Module};
pub use options::{OptLevel, Policy, Target};

/// The `kjit` command, which lives here so that it can use the crate's internals. Not part of the
/// API.
///
/// # Safety
///
/// It runs natively whatever C the process's arguments name, so the process must exist for that
/// alone. See [`Jit::allow_native`].
#[doc(hidden)]
#[allow(unsafe_code)]
pub unsafe fn command_main() -> std::process::ExitCode {
    cli::main()
}
