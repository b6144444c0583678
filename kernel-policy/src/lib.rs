//! What kjit knows of Linux: its runtime helpers, its compilers and its primitives.
//!
//! Internal to kjit: no stable API.

mod advice;
mod check;
mod compilers;
mod finding;
mod linux;
mod objects;
pub mod primitives;

pub use advice::{Advice, Adviser, Edit, Piece, Spot};
pub use check::{Settings, check, forbidden_operations};
pub use compilers::{Compilers, Family, Level, Optimisation};
pub use finding::{Finding, Rule, Verdict};
pub use linux::Linux;
pub use objects::{ObjectError, ObjectFindings, scan_objects};
