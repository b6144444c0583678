//! Models of the user's compilers: which of them call a helper for an operation that the shared
//! passes left.
//!
//! Every rule was measured on gcc 12 and clang 14 and 19; `tests/cases/policy` and
//! `tests/cases/verdicts` hold the evidence. Where a rule cannot be sure, it leans to the answer
//! that gives no error.

mod builds;
pub mod builtins;
pub mod cold;
pub mod division;
pub mod facts;
pub mod float;
pub mod loops;

pub use builds::{Builds, Compiler};
