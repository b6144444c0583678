//! What each thread keeps for native code: its guest stacks, and the record of the call that is
//! running.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::ptr;

use super::mapping::Mapping;
use super::signals::{AlternateStack, Signal};
use super::switch;
use crate::run::{Fault, FaultKind, STACK_BYTES};

/// The inaccessible bytes around a stack. The C library's frames have no probes, and some are
/// large.
pub(super) const STACK_FENCE: u64 = 1 << 20;

/// What the host's stack must have left for a host function to call back in.
const HOST_STACK_RESERVE: usize = 128 << 10;

/// The processor's mode while the guest runs. 32-bit code needs all of its memory below 4 GiB.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Long,
    Compatibility,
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

#[derive(Default)]
struct Resources {
    stacks: [OnceCell<Mapping>; 2],
    side_stack: OnceCell<Mapping>,
    signal_stack: OnceCell<AlternateStack>,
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
    static RESOURCES: Resources = Resources::default();
}

impl Drop for Resources {
    fn drop(&mut self) {
        THREAD.with(|thread| {
            thread.stack_tops.iter().for_each(|top| top.set(0));
            // The C library's `exit` runs this destructor, and does so on the guest's stack if the
            // guest called it.
            if !thread.running.replace(ptr::null()).is_null() {
                std::mem::forget((std::mem::take(&mut self.stacks), self.side_stack.take()));
            }
        });
    }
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

/// Ends the running call from a helper or a stub, which is on the guest's stack.
///
/// # Safety
///
/// No frame on the guest's stack may own anything.
pub(super) unsafe fn abandon(stop: Stop) -> ! {
    // SAFETY: an activation outlives the time for which it is the running one.
    let Some(activation) = (unsafe { THREAD.with(|thread| thread.running.get()).as_ref() }) else {
        let fault: Fault = match stop {
            Stop::Fault(fault) => fault,
            Stop::DivisionByZero => FaultKind::DivisionByZero.into(),
            Stop::Signal(_) | Stop::SideStackOverflow => FaultKind::StackOverflow.into(),
        };
        // This cannot unwind, and so ends the process, as any fault does in a call that nothing
        // guards.
        panic!("in a call through a bare pointer: {fault}");
    };
    activation.stop.set(Some(stop));
    // SAFETY: the guest is running, so the host's registers are where `host_sp` says.
    unsafe { switch::abandon(activation.host_sp.get()) }
}

#[inline]
pub(super) fn stack_top(mode: Mode) -> Result<u64, Fault> {
    match THREAD.with(|thread| thread.stack_tops[mode as usize].get()) {
        0 => create_stack(mode).ok_or_else(|| FaultKind::OutOfMemory.into()),
        top => Ok(top),
    }
}

#[cold]
fn create_stack(mode: Mode) -> Option<u64> {
    let create = |resources: &Resources| {
        if resources.signal_stack.get().is_none() {
            let stack = AlternateStack::ensure().ok()?;
            resources.signal_stack.get_or_init(|| stack);
        }
        let stack = Mapping::fenced(STACK_BYTES, STACK_FENCE, mode).ok()?;
        Some(resources.stacks[mode as usize].get_or_init(|| stack).start() + STACK_FENCE)
    };
    let bottom = RESOURCES.try_with(create).ok()??;
    // A function may read arguments that it was never passed.
    let top = bottom + STACK_BYTES - 1024;
    THREAD.with(|thread| {
        thread.stack_bottoms[mode as usize].set(bottom);
        thread.stack_tops[mode as usize].set(top);
    });
    Some(top)
}

/// The address just past the side stack, which is `STACK_BYTES` long.
pub(super) fn side_stack_end() -> Option<u64> {
    let end = |resources: &Resources| {
        if resources.side_stack.get().is_none() {
            let stack = Mapping::fenced(STACK_BYTES, STACK_FENCE, Mode::Long).ok()?;
            resources.side_stack.get_or_init(|| stack);
        }
        Some(resources.side_stack.get()?.end() - STACK_FENCE)
    };
    RESOURCES.try_with(end).ok()?
}

/// Recursion through a host function uses up the host's stack, whose overflow nothing could recover
/// from.
pub(crate) fn check_host_stack() -> Result<(), Fault> {
    thread_local!(static BOTTOM: usize = host_stack_bottom());
    let marker = 0u8;
    let left = (&raw const marker as usize).wrapping_sub(BOTTOM.with(|bottom| *bottom));
    if left < HOST_STACK_RESERVE { Err(FaultKind::StackOverflow.into()) } else { Ok(()) }
}

fn host_stack_bottom() -> usize {
    let (mut bottom, mut size) = (ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only once they have been filled in.
    unsafe {
        let mut attributes = std::mem::zeroed();
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
            libc::pthread_attr_getstack(&attributes, &mut bottom, &mut size);
            libc::pthread_attr_destroy(&mut attributes);
        }
    }
    bottom as usize
}
