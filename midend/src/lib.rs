//! The IR, the target descriptions, analyses and transforms.
//!
//! Internal to kjit: no stable API.

pub mod analysis;
pub mod diagnostic;
pub mod ir;
pub mod target;
pub mod transform;
