//! What each thread keeps for native code: where its guest stacks are, and the record of the call that is
//! running.

use std::cell::Cell;
use std::ops::Range;
use std::ptr;

use libc::c_int;

use crate::fault::Fault;
use crate::machine::STACK_BYTES;

/// The processor's state at a fault.
#[derive(Clone, Copy)]
pub(super) struct Signal {
    pub number: c_int,
    pub code: c_int,
    pub address: u64,
    /// The page fault's error code.
    pub error: u64,
    pub pc: u64,
    pub sp: u64,
}

/// Why a call was abandoned.
pub(super) enum Stop {
    Signal(Signal),
    Fault(Fault),
    /// A helper failed; the thread remembers who called it.
    DivisionByZero,
    SideStackOverflow,
}

/// One call into the guest. It lives on the host's stack.
pub(super) struct Activation {
    /// Where `switch` saved the host's registers, or zero until it has.
    pub host_sp: Cell<u64>,
    /// The program's code.
    pub text: Range<u64>,
    pub stop: Cell<Option<Stop>>,
}

/// This has no destructor, so a signal handler may use it, and using it costs no check.
pub(super) struct Thread {
    /// Null while host code runs, host functions included.
    pub running: Cell<*const Activation>,
    /// For each mode, the lowest address of its stack and the highest free one; zero until the
    /// stack exists.
    pub stack_bottoms: [Cell<u64>; 2],
    pub stack_tops: [Cell<u64>; 2],
    /// How much of the side stack, from which `alloca` takes its memory, is in use.
    pub side_used: Cell<u64>,
    /// How often the timer has fired since the deadline passed.
    pub overdue_ticks: Cell<u32>,
}

thread_local! {
    pub(super) static THREAD: Thread = const {
        Thread {
            running: Cell::new(ptr::null()),
            stack_bottoms: [Cell::new(0), Cell::new(0)],
            stack_tops: [Cell::new(0), Cell::new(0)],
            side_used: Cell::new(0),
            overdue_ticks: Cell::new(0),
        }
    };
}

impl Activation {
    #[inline]
    pub fn new(text: Range<u64>) -> Activation {
        Activation { host_sp: Cell::new(0), text, stop: Cell::new(None) }
    }

    /// Makes this the running call for the length of `enter`.
    #[inline]
    pub fn around(&self, enter: impl FnOnce()) -> Option<Stop> {
        let (outer, side_used) =
            THREAD.with(|thread| (thread.running.replace(self), thread.side_used.get()));
        enter();
        THREAD.with(|thread| {
            thread.running.set(outer);
            thread.side_used.set(side_used);
        });
        self.stop.take()
    }
}

impl Thread {
    pub fn is_on_guest_stack(&self, sp: u64) -> bool {
        self.stack_bottoms
            .iter()
            .any(|bottom| bottom.get() != 0 && sp.wrapping_sub(bottom.get()) <= STACK_BYTES)
    }
}

/// Whether the timeout of the call that this thread is in has passed.
pub(crate) fn is_overdue() -> bool {
    THREAD.with(|thread| thread.overdue_ticks.get() > 0)
}
