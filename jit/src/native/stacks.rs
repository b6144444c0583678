//! A thread's guest stacks, which are made on first use and go with the thread.

use std::cell::OnceCell;
use std::ptr;

use super::mapping::{Mapping, Mode};
use super::signals::AlternateStack;
use super::thread::THREAD;
use crate::fault::{Fault, FaultKind};
use crate::machine::STACK_BYTES;

/// The inaccessible bytes around a stack. The C library's frames have no probes, and some are
/// large.
pub(super) const STACK_FENCE: u64 = 1 << 20;

#[derive(Default)]
struct Resources {
    stacks: [OnceCell<Mapping>; 2],
    side_stack: OnceCell<Mapping>,
    signal_stack: OnceCell<AlternateStack>,
}

thread_local!(static RESOURCES: Resources = Resources::default());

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
