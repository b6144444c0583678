//! Turns the kernel's dialect of C into SSA.
//!
//! Internal to kjit: no stable API.

mod append_only;
mod diagnostic;
mod names;
mod options;
mod token;
mod words;

pub mod syntax;

pub use diagnostic::{Diagnostic, DiagnosticData, Note, Severity};
pub use names::{Name, Names};
pub use options::{AutoVarInit, Input, MacroOption, Optimization, Options, Standard};
