//! The kernel runtime, its inline assembly, and `kjit test`.

mod asm;
#[path = "../common/mod.rs"]
mod common;
mod headers;
mod kunit;
mod linking;
mod runtime;
mod suites;
mod trees;
