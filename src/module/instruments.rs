//! What a module that checks itself, or counts its lines, has found.

use kjit_runtime::kernel::{heap, kept_pointers};

use super::Module;
use crate::{Coverage, Result};

impl Module {
    /// How often each line, function and branch has run so far, if the module was built with
    /// [`Jit::coverage`](crate::Jit::coverage).
    pub fn coverage(&self) -> Option<Coverage> {
        self.shared.instruments.as_ref()?.coverage(&self.program)
    }

    /// Makes the checks that end a KUnit case, if the module was built with
    /// [`Jit::sanitize`](crate::Jit::sanitize).
    ///
    /// It fails if this thread's calls have left a lock held, or interrupts or preemption off, or
    /// if nothing in the module's memory points to a live kernel allocation. The locks are then
    /// released, and no leak is reported twice.
    pub fn audit(&self) -> Result<()> {
        let (guest, Some(guard)) = (self.guest(), self.program.guard()) else { return Ok(()) };
        let suspects: Vec<u64> = heap::leaks(&guest).iter().map(|block| block.at.0).collect();
        let kept: Vec<u64> = kept_pointers(&guest).iter().map(|pointer| pointer.0).collect();
        let mut faults = guard.settle_locks(&self.program);
        faults.extend(guard.find_leaks(&self.program, &suspects, &kept));
        let errors = faults.into_iter().map(|fault| self.fault(fault));
        errors.reduce(crate::Error::and).map_or(Ok(()), Err)
    }
}
