//! How a test sees and steers the kernel runtime.

use std::fmt;
use std::time::Duration;

use kjit_runtime::Pointer;
use kjit_runtime::kernel::clock::Clock;
use kjit_runtime::kernel::heap::{self, Allocation, Heap};
use kjit_runtime::kernel::registers::{RegisterAccess, RegisterHook};
use kjit_runtime::kernel::{devres, tasks};

use super::Module;
use crate::{Location, Ptr, Result};

/// Kernel memory that has not been freed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Leak {
    /// Where it starts.
    pub pointer: Ptr,
    /// The bytes that were asked for.
    pub size: u64,
    /// Where it was allocated.
    pub location: Option<Location>,
}

impl fmt::Display for Leak {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.size)?;
        self.location.iter().try_for_each(|location| write!(f, " allocated at {location}"))
    }
}

impl Module {
    /// What `kmalloc`, `vmalloc` and their relatives gave that is still live, oldest first.
    ///
    /// `devm` memory belongs to its device, and is no leak.
    pub fn leaks(&self) -> Vec<Leak> {
        let leak = |block: Allocation| Leak {
            pointer: Ptr::new(block.at.0),
            size: block.size as u64,
            location: block.site(&self.guest()).and_then(|site| self.locate(&site)),
        };
        heap::leaks(&self.guest()).into_iter().map(leak).collect()
    }

    /// Frees what the C allocated with `kmalloc` or `vmalloc` and left to its caller.
    pub fn kfree(&self, pointer: Ptr) -> Result<()> {
        heap::free(&self.guest(), Pointer(pointer.address())).map_err(|fault| self.fault(fault))
    }

    /// Makes one kernel allocation fail: the next for 1, the one after it for 2. Zero cancels that.
    pub fn fail_allocation(&self, nth: u64) {
        let mut heap = self.runtime().state::<Heap>();
        heap.failing = Some(heap.attempts.saturating_add(nth));
    }

    /// Does what unbinding a driver does: runs the `devm` actions and frees the `devm` memory,
    /// latest first.
    pub fn release_devices(&self) -> Result<()> {
        devres::release(&self.guest(), None).map_err(|fault| self.fault(fault))
    }

    /// Sends every register access to `hook` in place of memory. What it returns is the value of a
    /// read.
    ///
    /// ```
    /// # use kjit::{Jit, Target};
    /// let code = "#include <linux/io.h>\nu32 chip_id(void) { return readl((void *)64) >> 16; }";
    /// let module = Jit::new(Target::Armv7).source("id.c", code).build()?;
    /// module.on_register_access(|access| if access.address == 64 { 0x1234_0001 } else { 0 });
    /// assert_eq!(module.call::<u32>("chip_id", ())?, 0x1234);
    /// # Ok::<(), kjit::Error>(())
    /// ```
    pub fn on_register_access(&self, hook: impl FnMut(RegisterAccess) -> u64 + Send + 'static) {
        self.runtime().state::<RegisterHook>().0 = Some(Box::new(hook));
    }

    /// The time on the virtual clock, which starts at zero and which delays advance.
    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.runtime().state::<Clock>().nanoseconds)
    }

    /// Sleeps as a task of the kernel would. The clock advances, and the timers, work items and
    /// threads that become due run. A fault in one of those ends the sleep.
    pub fn sleep(&self, time: Duration) -> Result<()> {
        tasks::sleep(&self.guest(), time.as_nanos() as u64).map_err(|fault| self.fault(fault))
    }

    /// Does what booting does for the files that you gave: calls each `module_init` and other
    /// initcall, level by level. Their results are ignored, as the kernel ignores them.
    pub fn run_initcalls(&self) -> Result<()> {
        let call = |function| self.guest().callback(function, 0).call_words(&[]).map(drop);
        self.initcalls().into_iter().try_for_each(call).map_err(|fault| self.fault(fault))
    }

    pub(crate) fn initcalls(&self) -> Vec<Pointer> {
        let addresses = self.shared.initcalls.iter().filter_map(|&call| self.program.address(call));
        addresses.map(Pointer).collect()
    }

    /// A line for each symbol that has been linked so far, which says where it came from.
    pub(crate) fn explain_link(&self) -> String {
        let origins = self.shared.linker.iter().flat_map(|linker| linker.origins());
        origins.map(|(name, origin)| format!("{name}: {origin}\n")).collect()
    }

    /// Advances the virtual clock, as a busy delay does: nothing else runs.
    pub fn advance_clock(&self, by: Duration) {
        self.runtime().state::<Clock>().advance(by.as_nanos() as u64);
    }
}
