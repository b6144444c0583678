//! What kjit knows of Linux: its runtime helpers, its compilers and its primitives.
//!
//! Internal to kjit: no stable API.

mod advice;
mod assertions;
mod check;
mod compilers;
mod finding;
mod objects;
pub mod primitives;
mod provided;
mod tree;

pub use advice::{Advice, Adviser, Edit, Piece, Spot};
pub use check::{Settings, check, failing_assertions, forbidden_operations};
pub use compilers::{Compilers, Family, Level, Optimisation};
pub use finding::{Finding, Rule, Verdict};
pub use objects::{ObjectError, ObjectFindings, scan_objects};
pub use provided::{HelperSet, Linux, Provided};
pub use tree::Tree;
