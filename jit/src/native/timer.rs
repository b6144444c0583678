//! The timeout of a native call: a timer that signals the calling thread, and no other thread to
//! watch it.
//!
//! After the deadline it keeps ticking, until a tick finds the thread somewhere that is safe to
//! abandon.

use std::cell::{Cell, OnceCell};
use std::time::Duration;
use std::{mem, ptr};

use super::thread::THREAD;
use crate::fault::{Fault, FaultKind};

const TICK: Duration = Duration::from_millis(1);

/// Its address marks the signals of kjit's timers.
static MARK: u8 = 0;

struct Timer {
    id: libc::timer_t,
    armed: Cell<bool>,
}

thread_local!(static TIMER: OnceCell<Timer> = const { OnceCell::new() });

/// A real-time signal, clear of those at either end that libraries and valgrind take.
pub(super) fn signal() -> libc::c_int {
    libc::SIGRTMIN() + 11
}

pub(super) fn sent(info: &libc::siginfo_t) -> bool {
    // SAFETY: a timer's signal carries a value.
    info.si_code == libc::SI_TIMER && ptr::eq(unsafe { info.si_value() }.sival_ptr.cast(), &MARK)
}

/// Stops the timer when dropped, unless a call further out started it.
pub(super) struct Deadline {
    outermost: bool,
}

impl Deadline {
    pub fn start(timeout: Duration) -> Result<Deadline, Fault> {
        let start = |slot: &OnceCell<Timer>| {
            if slot.get().is_none() {
                let timer = Timer::new()?;
                slot.get_or_init(|| timer);
            }
            let timer = slot.get()?;
            let outermost = !timer.armed.replace(true);
            if outermost {
                timer.set(timeout.max(Duration::from_nanos(1)));
            }
            Some(Deadline { outermost })
        };
        Ok(TIMER.try_with(start).ok().flatten().ok_or(FaultKind::OutOfMemory)?)
    }
}

impl Drop for Deadline {
    fn drop(&mut self) {
        // No tick sets the bar again: the call has ended, and host code is running.
        super::foreign::bar_foreign_calls(false);
        TIMER.with(|slot| {
            if let Some(timer) = slot.get().filter(|_| self.outermost) {
                timer.set(Duration::ZERO);
                timer.armed.set(false);
                THREAD.with(|thread| thread.overdue_ticks.set(0));
            }
        });
    }
}

impl Timer {
    fn new() -> Option<Timer> {
        // SAFETY: zeroed events and signal sets are valid, and each call gets pointers to locals.
        unsafe {
            let mut unblocked = mem::zeroed();
            libc::sigaddset(&mut unblocked, signal());
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &unblocked, ptr::null_mut());

            let mut event: libc::sigevent = mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_notify_thread_id = libc::gettid();
            event.sigev_signo = signal();
            event.sigev_value.sival_ptr = (&raw const MARK).cast_mut().cast();
            let mut id = ptr::null_mut();
            let created = libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut id) == 0;
            created.then(|| Timer { id, armed: Cell::new(false) })
        }
    }

    /// A delay of zero stops it.
    fn set(&self, delay: Duration) {
        let spec = |time: Duration| libc::timespec {
            tv_sec: time.as_secs() as _,
            tv_nsec: time.subsec_nanos().into(),
        };
        let setting = libc::itimerspec { it_value: spec(delay), it_interval: spec(TICK) };
        // SAFETY: the timer exists until it is dropped.
        unsafe { libc::timer_settime(self.id, 0, &setting, ptr::null_mut()) };
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the timer exists, and nothing uses it again.
        unsafe { libc::timer_delete(self.id) };
    }
}
