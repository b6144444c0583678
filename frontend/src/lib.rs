//! Turns the kernel's dialect of C into SSA.
//!
//! Internal to kjit: no stable API.

mod analysis;
mod interface;
mod lower;
mod sema;
mod append_only;
mod diagnostic;
mod limits;
mod literal;
mod names;
mod options;
mod preprocess;
mod session;
mod token;
mod words;

pub mod syntax;

pub use diagnostic::{Diagnostic, DiagnosticData, Note, Severity};
pub use names::{Name, Names};
pub use options::{AutoVarInit, Input, MacroOption, Optimization, Options, Standard};
pub use interface::{BitRange, CField, CFunction, CKind, CSignature, CType, Interface};
pub use session::{Compiled, Preprocessed, Session};
