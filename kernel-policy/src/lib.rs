//! What kjit knows of Linux: its runtime helpers, its compilers and its primitives.
//!
//! Internal to kjit: no stable API.

mod linux;

pub use linux::{Features, Linux};
