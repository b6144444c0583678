//! Turns the kernel's dialect of C into SSA.
//!
//! Internal to kjit: no stable API.
