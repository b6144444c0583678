//! Says what an abandoned call did wrong, and where. The guest's stack is still as the fault left
//! it.

use super::foreign::last_foreign_caller;
use super::mapping::Mode;
use super::signals;
use super::stacks::STACK_FENCE;
use super::thread::{Signal, Stop, THREAD};
use crate::fault::{Fault, FaultKind, Site, Touch};
use crate::link::Map;

/// Bits of a page fault's error code.
const WAS_WRITE: u64 = 1 << 1;
const WAS_FETCH: u64 = 1 << 4;

#[cold]
pub(super) fn explain(map: &Map, mode: Mode, stop: Stop) -> Fault {
    let in_helper = |kind| Fault::from(kind).or_at(|| map.call_sites(last_foreign_caller()));
    match stop {
        Stop::Fault(fault) => fault,
        Stop::DivisionByZero => in_helper(FaultKind::DivisionByZero),
        Stop::SideStackOverflow => in_helper(FaultKind::StackOverflow),
        Stop::Signal(signal) => {
            Fault::from(kind_of(map, mode, signal)).or_at(|| sites_of(map, mode, signal))
        }
    }
}

fn kind_of(map: &Map, mode: Mode, signal: Signal) -> FaultKind {
    let bottom = THREAD.with(|thread| thread.stack_bottoms[mode as usize].get());
    match signal.number {
        libc::SIGSEGV | libc::SIGBUS if signal.code == libc::SI_KERNEL => FaultKind::WildAddress,
        libc::SIGSEGV
            if (bottom - STACK_FENCE..bottom).contains(&signal.address)
                && signal.sp < bottom + STACK_FENCE =>
        {
            FaultKind::StackOverflow
        }
        libc::SIGSEGV | libc::SIGBUS => map.bad_address(signal.address, touch_of(signal)),
        libc::SIGFPE => FaultKind::DivisionByZero,
        libc::SIGABRT => FaultKind::Abort,
        libc::SIGILL | libc::SIGTRAP => match map.trap_at(signal.pc) {
            Some(kind) => kind,
            None => FaultKind::IllegalInstruction(format!("at address {:#x}", signal.pc)),
        },
        _ => FaultKind::Timeout,
    }
}

fn touch_of(signal: Signal) -> Touch {
    if signal.error & WAS_FETCH != 0 {
        Touch::Execute
    } else if signal.error & WAS_WRITE != 0 {
        Touch::Write
    } else {
        Touch::Read
    }
}

/// Outside the program's functions, the place is that of the call that left them.
fn sites_of(map: &Map, mode: Mode, signal: Signal) -> Vec<Site> {
    if map.function_at(signal.pc).is_some() {
        return map.sites(signal.pc);
    }
    // After a call through a bad pointer, or in a stub, the return address is at or near the top of
    // the stack. Further down, in the crossing to a host function, the first that turns up is as
    // good as there is.
    let jumped = signal.number == libc::SIGSEGV && touch_of(signal) == Touch::Execute;
    let in_library = mode == Mode::Long && !jumped && !map.text.contains(&signal.pc);
    let overflowed = matches!(kind_of(map, mode, signal), FaultKind::StackOverflow);
    let word = if mode == Mode::Long { 8 } else { 4 };
    let mut words = (0..if overflowed { 2048 } else { 5 }).filter_map(|slot| {
        let mut bytes = [0; 8];
        signals::read(signal.sp.wrapping_add(slot * word), &mut bytes[..word as usize]).ok()?;
        Some(u64::from_le_bytes(bytes))
    });
    let caller = if in_library && !overflowed {
        None
    } else {
        words.find(|&word| map.is_return_address(word))
    };
    let caller = caller.or(in_library.then(last_foreign_caller));
    caller.map_or_else(Vec::new, |caller| map.call_sites(caller))
}
