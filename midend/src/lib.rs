//! The IR, the target descriptions, analyses, and the transforms that all compilers make.
//!
//! Internal to kjit: no stable API.

pub mod analysis;
pub mod checks;
pub mod diagnostic;
pub mod ir;
pub mod target;
pub mod transform;
mod types;
