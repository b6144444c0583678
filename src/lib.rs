//! An embedded JIT for the Linux kernel's dialect of C.

#![warn(missing_docs)]

mod builder;
mod check;
mod cli;
mod compile;
mod database;
mod diagnostic;
mod error;
mod flags;
mod kernel;
mod kunit;
mod load;
mod loops;
mod module;
mod options;
mod runtime;
mod types;
mod value;

pub use builder::Jit;
mod report;

pub use check::{Check, Compiler, Failure, Finding, Report, Rule};
pub use diagnostic::{Diagnostic, Location, Severity};
pub use error::{Error, ErrorKind, Fault, Result};
pub use kernel::{Leak, RegisterAccess};
pub use loops::{LoopOutcome, LoopReport, Widening};
pub use module::{Call, Callback, Function, Module};
pub use options::{OptLevel, Policy, Target};
pub use value::{Arguments, FromC, HostResult, IntoC, Ptr, Scalar, ScalarArguments, Value};

/// The `kjit` command, which lives here so that it can use the crate's internals. Not part of the API.
#[doc(hidden)]
pub use cli::main as command_main;
