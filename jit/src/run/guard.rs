//! Lets a sanitizer stand between a program's memory and all that the host does with it.

use std::ops::Range;

use kjit_midend::checks::Checks;
use kjit_midend::ir::{Module, Symbol, SymbolData};

use super::Program;
use crate::compile::LinkError;
use crate::fault::{Fault, FaultKind};

/// What the host is about to do with some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    /// Copy them, whatever they hold.
    Read,
    /// Act on their values.
    Inspect,
    Write,
    /// Hand them to C as new memory, of which nothing has been written.
    Unset,
    /// Write what is at this address, initialised or not.
    CopyFrom(u64),
}

/// Its methods may use only the program's `unguarded` ones.
pub trait Guard: Send + Sync {
    /// How many bytes the linker is to leave free on either side of an object.
    fn margin(&self, object: &SymbolData) -> u32;
    /// A module has been linked, and none of it has run.
    fn add_module(
        &self,
        program: &Program,
        module: &Module,
        address: &dyn Fn(Symbol) -> Option<u64>,
    ) -> Result<(), Fault>;
    fn allocate(&self, program: &Program, size: u64, align: u64) -> Result<u64, Fault>;
    fn free(&self, program: &Program, address: u64) -> Result<(), Fault>;
    fn allocation_size(&self, address: u64) -> Option<u64>;
    /// A pointer into `descriptor` is as good as one to the block, as with a `struct page`.
    fn describe(&self, block: u64, descriptor: Range<u64>);
    /// A page has become the same memory as another, or has ceased to be.
    fn alias(&self, program: &Program, page: u64, of: Option<u64>) -> Result<(), Fault>;
    fn admit(&self, program: &Program, intent: Intent, at: u64, size: u64) -> Result<(), Fault>;
    /// The running code does something that might sleep in a kernel.
    fn may_sleep(&self, program: &Program, what: &str) -> Result<(), Fault>;
    /// Says whether what this thread calls from now on stands for an interrupt's handler.
    fn set_in_interrupt(&self, program: &Program, is_in: bool);
    /// This thread has run all of its task, which must have left no lock held.
    fn end_task(&self, program: &Program) -> Result<(), Fault>;
    /// What the host has just called has stopped in the middle, and lets go of its spinlocks.
    fn abandon_callee(&self, program: &Program);
    fn checks(&self) -> Checks;
    /// A test begins on this thread, and does not answer for the locks that are held now.
    fn begin_test(&self);
    /// Reports and releases the locks that this thread has taken since, and still holds.
    fn settle_locks(&self, program: &Program) -> Vec<Fault>;
    /// Reports the `suspects` that nothing leads to: neither other memory, nor the pointers that
    /// the host has `kept`. It takes them for no suspects again.
    fn find_leaks(&self, program: &Program, suspects: &[u64], kept: &[u64]) -> Vec<Fault>;
}

impl Program {
    pub fn guard(&self) -> Option<&dyn Guard> {
        self.0.guard.as_deref()
    }

    pub(super) fn announce(
        &self,
        module: &Module,
        address: &dyn Fn(Symbol) -> Option<u64>,
    ) -> Result<(), LinkError> {
        let outcome = self.guard().map_or(Ok(()), |guard| guard.add_module(self, module, address));
        outcome.map_err(|fault| LinkError::TooLarge(fault.to_string()))
    }

    #[inline]
    pub fn admit(&self, intent: Intent, address: u64, size: u64) -> Result<(), Fault> {
        self.guard().map_or(Ok(()), |guard| guard.admit(self, intent, address, size))
    }

    /// Zeroed memory, aligned to at least 16 bytes. It goes with the program unless it is freed
    /// before.
    pub fn allocate(&self, size: u64, align: u64) -> Result<u64, Fault> {
        match self.guard() {
            Some(guard) => guard.allocate(self, size, align),
            None => self.allocate_unguarded(size, align),
        }
    }

    pub fn free(&self, address: u64) -> Result<(), Fault> {
        match self.guard() {
            Some(guard) => guard.free(self, address),
            None => self.free_unguarded(address),
        }
    }

    /// The fault of freeing an address at which no live allocation starts.
    pub fn bad_free(&self, address: u64) -> Fault {
        self.free(address).err().unwrap_or_else(|| FaultKind::BadFree(address).into())
    }

    /// The size that was asked for, if a live allocation starts here.
    pub fn allocation_size(&self, address: u64) -> Option<u64> {
        match self.guard() {
            Some(guard) => guard.allocation_size(address),
            None => self.heap().size_of(address),
        }
    }

    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<(), Fault> {
        self.admit(Intent::Read, address, into.len() as u64)?;
        self.read_unguarded(address, into)
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        self.admit(Intent::Write, address, bytes.len() as u64)?;
        self.write_unguarded(address, bytes)
    }

    pub fn copy(&self, to: u64, from: u64, length: u64) -> Result<(), Fault> {
        let bytes = self.read_bytes(from, length)?;
        self.admit(Intent::CopyFrom(from), to, length)?;
        self.write_unguarded(to, &bytes)
    }

    pub fn fill(&self, address: u64, byte: u8, length: u64) -> Result<(), Fault> {
        self.admit(Intent::Write, address, length)?;
        self.fill_unguarded(address, byte, length)
    }
}
