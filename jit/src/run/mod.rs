//! A loaded program, and the calls into and out of it, alike on every target.
//!
//! A guest address is a `u64`. Everything here is safe to use: a native target asks for a
//! [`Consent`] once.

mod aliases;
mod entry;
mod guard;
mod heap;
mod host;
mod host_stack;
mod imports;
mod language;
mod marshal;
mod program;
mod varargs;

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use kjit_midend::target::Target;

use crate::interpreter::Interpreter;
use crate::link::Map;
use crate::native::{Audience, Native};
use aliases::Aliases;
pub use entry::{BarePointer, Entry};
pub use guard::{Guard, Intent};
use heap::Heap;
use host::Services;
pub use host::{Call, HostFunction};
pub use imports::Binding;
pub use marshal::Value;
pub use program::{Consent, Options};
pub use varargs::VaList;

/// A shared handle: the code and memory go when the last clone, and the last [`Entry`], is dropped.
///
/// A host function that owns a clone keeps its own program alive for ever; it should use
/// `Call::program`.
#[derive(Clone)]
pub struct Program(Arc<Loaded>);

struct Loaded {
    target: Target,
    /// First, so that a debugger hears of the code's end while it is still mapped.
    audience: Mutex<Audience>,
    machine: Machine,
    map: Map,
    services: Arc<Services>,
    heap: Mutex<Heap>,
    aliases: Mutex<Aliases>,
    guard: Option<Arc<dyn Guard>>,
    /// The limits, with `u64::MAX` for none. A call reads them without a lock.
    timeout_nanos: AtomicU64,
    fuel: AtomicU64,
}

enum Machine {
    Native(Native),
    Interpreted(Interpreter),
}
