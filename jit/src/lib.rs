//! Back ends, the linker and the machines that run their code.
//!
//! Internal to kjit: no stable API.

mod arm;
#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
compile_error!("kjit builds only for x86-64 Linux");

pub mod code;
mod compile;
pub mod cranelift;
pub mod emit;
mod helpers;
mod interpreter;
mod link;
mod native;
mod output;
mod run;
pub mod stdio;
mod x86;

pub use compile::{Compiled, ForbiddenCall, LinkError, compile, require_back_end};
pub use link::Binding;
pub use output::{disassemble, write_object};
pub use run::{
    BarePointer, Call, Consent, Entry, Fault, FaultKind, HostFunction, Limits, Options, Program,
    Site, Touch, VaList, Value,
};
