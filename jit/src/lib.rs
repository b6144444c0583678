//! Back ends, the linker and the machines that run their code.
//!
//! Internal to kjit: no stable API.

mod arm;
#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
compile_error!("kjit builds only for x86-64 Linux");

pub mod code;
mod compile;
pub mod cranelift;
mod emit;
mod fault;
mod helpers;
mod interpreter;
mod link;
mod machine;
mod native;
mod output;
mod run;
pub mod stdio;
mod x86;

pub use compile::{Compiled, ForbiddenCall, LinkError, compile, require_back_end};
pub use fault::{Fault, FaultKind, Site, Touch};
pub use machine::Limits;
pub use output::{disassemble, write_object};
pub use run::{
    BarePointer, Binding, Call, Consent, Entry, HostFunction, Options, Program, VaList, Value,
};
