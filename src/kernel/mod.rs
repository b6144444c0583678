//! What kernel code expects to find around it: one CPU, one task, and no interrupts.
//!
//! Most functions here take their signature from the caller's own declaration, so they follow the
//! kernel's version.

mod api;
mod bits;
mod clock;
mod devices;
mod heap;
mod locks;
mod log;
mod math;
mod objects;
mod pointers;
mod record;
mod strings;

use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

pub use api::{Leak, RegisterAccess};
pub use heap::{GFP_ZERO, allocate, free, release_managed};
use kjit_jit::Fault;
use kjit_midend::ir::{self, Type};
pub use objects::{current_task, object};
pub use pointers::format_pointer;
pub use record::Record;

use crate::runtime::{Args, Builtin, Outcome};
use crate::{Error, ErrorKind, kunit};

/// These win over the C runtime's functions of the same names.
pub const FUNCTIONS: &[&[Builtin]] = &[
    bits::FUNCTIONS,
    clock::FUNCTIONS,
    devices::FUNCTIONS,
    heap::FUNCTIONS,
    locks::FUNCTIONS,
    log::FUNCTIONS,
    math::FUNCTIONS,
    objects::FUNCTIONS,
    strings::FUNCTIONS,
    kunit::ASSERTIONS,
    kunit::RESOURCES,
];

pub const ENOMEM: u64 = errno(12);
const EINVAL: u64 = errno(22);

/// A function's result for an error number.
pub const fn errno(number: u64) -> u64 {
    number.wrapping_neg()
}

/// One module's share of the kernel.
#[derive(Default)]
pub struct State {
    clock: clock::Clock,
    heap: Mutex<heap::Heap>,
    registers: Mutex<Option<devices::RegisterHook>>,
    random: AtomicU64,
    task: OnceLock<u64>,
    pub kunit: Mutex<kunit::Running>,
}

/// Rewrites a linked module, in which mocked functions have already lost their bodies, before it is
/// optimised.
pub fn prepare(module: &mut ir::Module) {
    kjit_kernel_policy::primitives::translate(module);
    objects::define_function_tables(module);
}

/// A panic in a hook fails its own call, and leaves the state usable.
pub fn lock<T>(state: &Mutex<T>) -> MutexGuard<'_, T> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends the call for something that would have stopped, or hung, a real kernel.
fn stop(message: impl Into<String>) -> Fault {
    Error::new(ErrorKind::Fault(crate::Fault::Abort), message).into()
}

fn nothing(_: &Args) -> Outcome {
    Ok(0)
}

impl Args<'_> {
    /// Reads what the argument at `index` points at.
    fn load(&self, index: usize, ty: Type) -> Outcome {
        Ok(self.program().read_scalar(self.word(index), ty)? as u64)
    }

    /// Writes through the argument at `index`.
    fn store(&self, index: usize, ty: Type, value: u64) -> Result<(), Fault> {
        self.program().write_scalar(self.word(index), ty, value.into())
    }

    /// Replaces what the argument at `index` points at, and gives the old value.
    fn update(&self, index: usize, ty: Type, change: impl FnOnce(u64) -> u64) -> Outcome {
        let old = self.load(index, ty)?;
        self.store(index, ty, change(old)).map(|()| old)
    }
}
