//! How a test sees and steers the kernel runtime.

use std::fmt;
use std::time::Duration;

use super::{heap, lock};
use crate::{Location, Module, Ptr, Result};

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

/// One `readl`, `writeb`, `ioread32` or the like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegisterAccess {
    /// The register's address.
    pub address: u64,
    /// Its width in bytes.
    pub size: usize,
    /// The value of a write, or `None` for a read.
    pub written: Option<u64>,
    /// The time on the virtual clock.
    pub elapsed: Duration,
}

impl Module {
    /// What `kmalloc`, `vmalloc` and their relatives gave that is still live, oldest first.
    ///
    /// `devm` memory belongs to its device, and is no leak.
    pub fn leaks(&self) -> Vec<Leak> {
        let leak = |(address, size, site): (u64, u64, Option<_>)| Leak {
            pointer: Ptr::new(address),
            size,
            location: site.and_then(|site| self.locate(&site)),
        };
        heap::leaks(self.program(), &self.runtime().kernel).into_iter().map(leak).collect()
    }

    /// Frees what the C allocated with `kmalloc` or `vmalloc` and left to its caller.
    pub fn kfree(&self, pointer: Ptr) -> Result<()> {
        heap::free(self.program(), &self.runtime().kernel, pointer.address())
            .map_err(|fault| self.fault(fault))
    }

    /// Makes one kernel allocation fail: the next for 1, the one after it for 2. Zero cancels that.
    pub fn fail_allocation(&self, nth: u64) {
        let mut heap = lock(&self.runtime().kernel.heap);
        heap.failing = Some(heap.attempts.saturating_add(nth));
    }

    /// Does what unbinding a driver does: runs the `devm` actions and frees the `devm` memory,
    /// latest first.
    pub fn release_devices(&self) -> Result<()> {
        heap::release_managed(self.program(), &self.runtime().kernel)
            .map_err(|fault| self.fault(fault))
    }

    /// Sends every register access to `hook` in place of memory. What it returns is the value of a
    /// read.
    ///
    /// ```
    /// # use kjit::{Jit, Target};
    /// let module = Jit::new(Target::Armv7)
    ///     .source("id.c", "#include <linux/io.h>\nu32 chip_id(void) { return readl((void *)0x4000) >> 16; }")
    ///     .build()?;
    /// module.on_register_access(|access| if access.address == 0x4000 { 0x1234_0001 } else { 0 });
    /// assert_eq!(module.call::<u32>("chip_id", ())?, 0x1234);
    /// # Ok::<(), kjit::Error>(())
    /// ```
    pub fn on_register_access(&self, hook: impl FnMut(RegisterAccess) -> u64 + Send + 'static) {
        *lock(&self.runtime().kernel.registers) = Some(Box::new(hook));
    }

    /// The time on the virtual clock, which starts at zero and which delays advance.
    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.runtime().kernel.clock.elapsed())
    }

    /// Advances the virtual clock.
    pub fn advance_clock(&self, by: Duration) {
        self.runtime().kernel.clock.advance(by.as_nanos() as u64);
    }
}
