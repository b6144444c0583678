//! Back ends, the linker and the machines that run their code.
//!
//! Internal to kjit: no stable API.

// Parts of the linker serve only the native runner.
#![cfg_attr(
    not(all(target_arch = "x86_64", target_os = "linux")),
    allow(dead_code, unused_imports)
)]

mod arm;
pub mod code;
mod cold;
mod compile;
pub mod cranelift;
mod emit;
mod fault;
mod helpers;
mod interpreter;
mod link;
mod machine;
#[cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), path = "native/absent.rs")]
mod native;
mod output;
mod run;
pub mod stdio;
mod x86;

pub use compile::{Compiled, ForbiddenCall, LinkError, compile, require_back_end};
pub use fault::{Fault, FaultKind, Site, Touch, Violation};
pub use machine::{Limits, Observers};
pub use output::{disassemble, write_object};
pub use run::{
    BarePointer, Binding, Call, Consent, Entry, Guard, HostFunction, Intent, Options, Program,
    VaList, Value,
};
