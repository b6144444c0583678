//! Turns the kernel's dialect of C into SSA.
//!
//! Internal to kjit: no stable API.

mod analysis;
mod append_only;
pub mod ast;
mod environment;
mod error;
mod interface;
mod limits;
mod literal;
mod lower;
mod names;
mod options;
mod preprocess;
mod sema;
mod session;
mod stack;
mod suggest;
mod token;
mod warning;
mod words;

pub mod syntax;

pub use environment::defines_kernel;
pub use interface::{BitRange, CField, CFunction, CKind, CSignature, CType, Interface};
pub use names::{Name, Names};
pub use options::{AutoVarInit, Environment, Input, MacroOption, Optimization, Options, Standard};
pub use preprocess::{Preprocessed, built_in_header};
pub use session::{Compiled, Session};
pub use syntax::Vocabulary;
pub use warning::WidthError;
