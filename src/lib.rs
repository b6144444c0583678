//! An embedded JIT for the Linux kernel's dialect of C.

#![warn(missing_docs)]

mod cli;
mod compile;
mod database;
mod diagnostic;
mod error;
mod flags;
mod options;

pub use diagnostic::{Diagnostic, Location, Severity};
pub use error::{Error, ErrorKind, Fault, Result};
pub use options::{OptLevel, Policy, Target};

/// The `kjit` command, which lives here so that it can use the crate's internals. Not part of the API.
#[doc(hidden)]
pub use cli::main as command_main;
