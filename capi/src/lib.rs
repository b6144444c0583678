//! kjit for C, and for every language that can call C. `include/kjit.h` is the contract, and this
//! crate uses only kjit's public Rust API.
//!
//! A handle is a reference or a `Box`, and a null one `None`. Whoever calls a function here has
//! consented to native code, and promises that each pointer is null or as the header describes it.

#![expect(unsafe_code, reason = "every exported name and every C pointer needs it")]

mod builder;
mod module;
mod report;
mod text;
mod value;
