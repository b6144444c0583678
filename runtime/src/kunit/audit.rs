//! What a case has left wrong behind it, if the program has a sanitizer: locks, and leaks.

use kjit_jit::Fault;

use crate::guest::{Guest, Pointer, Record};
use crate::kernel::heap::{self, Heap};
use crate::kernel::{kept_pointers, unmask};

/// The worst way in which any step of a case has ended.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    #[default]
    Returned,
    /// By a failed assertion or a skip, so the test has not tidied up after itself.
    Early,
    Stopped,
}

/// Gives a fault for each lock or atomic section that this task is in, and takes it out of them.
pub fn release_locks(guest: &Guest) -> Vec<Fault> {
    let faults = guest.program.guard().map_or_else(Vec::new, |it| it.settle_locks(guest.program));
    if !faults.is_empty() {
        unmask(guest);
    }
    faults
}

pub struct Audit {
    /// How many allocations came before the case.
    attempts: u64,
}

impl Audit {
    pub fn begin(guest: &Guest) -> Audit {
        guest.program.guard().inspect(|guard| guard.begin_test());
        let mut heap = guest.state::<Heap>();
        heap.failed_in.clear();
        Audit { attempts: heap.attempts }
    }

    /// Afterwards the case holds no lock, and interrupts and preemption are on.
    pub fn finish(self, test: &Record, ending: Ending) -> Vec<Fault> {
        let (guest, program) = (&test.guest, test.guest.program);
        let Some(guard) = program.guard() else { return Vec::new() };
        let mut faults = release_locks(guest);
        // In a kernel the test is gone by now, and keeps nothing.
        _ = test.set("priv", Pointer::NULL);
        let new = heap::leaks(guest).into_iter().filter(|block| block.attempt > self.attempts);
        let suspects: Vec<u64> = new.map(|block| block.at.0).collect();
        let kept: Vec<u64> = kept_pointers(guest).iter().map(|pointer| pointer.0).collect();
        faults.extend(guard.find_leaks(program, &suspects, &kept));

        // A call that has met a failed allocation answers for its own error path, even if the case
        // then gives up.
        let failed = program.sites_of(&guest.state::<Heap>().failed_in);
        faults.retain(|fault| match ending {
            Ending::Returned => true,
            Ending::Early => !failed.is_empty() && fault.sites().last() == failed.last(),
            Ending::Stopped => false,
        });
        faults
    }
}
