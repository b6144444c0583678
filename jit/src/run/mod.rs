//! A loaded program, and the calls into and out of it, alike on every target.
//!
//! A guest address is a `u64`. Everything here is safe to use: a native target asks for a
//! [`Consent`] once.

mod entry;
mod fault;
mod heap;
mod host;
pub(crate) mod marshal;
mod program;
mod varargs;

pub use entry::{BarePointer, Entry};
pub use fault::{Fault, FaultKind, Site, Touch};
pub(crate) use host::Services;
pub use host::{Call, HostFunction};
pub use marshal::Value;
pub use program::{Consent, Limits, Options, Program};
pub(crate) use program::{Loaded, STACK_BYTES};
pub use varargs::VaList;
