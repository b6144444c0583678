//! An embedded JIT for the Linux kernel's dialect of C.

#![warn(missing_docs)]

mod database;
mod diagnostic;
mod error;
mod flags;
mod options;

pub use diagnostic::{Diagnostic, Location, Severity};
pub use error::{Error, ErrorKind, Fault, Result};
pub use options::{OptLevel, Policy, Target};
