//! Back ends, the linker and the machines that run their code.
//!
//! Internal to kjit: no stable API.

pub mod code;
pub mod cranelift;
pub mod emit;
