//! Says what an abandoned call did wrong, and where. The guest's stack is still as the fault left
//! it.

use super::foreign::last_foreign_caller;
use super::mapping::Mode;
use super::signals;
use super::stacks::STACK_FENCE;
use super::thread::{Signal, Stop, THREAD};
use crate::fault::{Fault, FaultKind, Site, Touch};
use crate::link::{Map, Stack, Standpoint};

/// Bits of a page fault's error code.
const WAS_WRITE: u64 = 1 << 1;
const WAS_FETCH: u64 = 1 << 4;

/// `entry` is the function that the host called.
#[cold]
pub(super) fn explain(map: &Map, mode: Mode, entry: u64, stop: Stop) -> Fault {
    let in_helper = |kind| Fault::from(kind).or_at(|| map.call_sites(last_foreign_caller()));
    match stop {
        Stop::Fault(fault) => fault,
        Stop::DivisionByZero => in_helper(FaultKind::DivisionByZero),
        Stop::SideStackOverflow => in_helper(FaultKind::StackOverflow),
        Stop::Signal(signal) => {
            let read = &|address, into: &mut [u8]| signals::read(address, into).is_ok();
            let stack = Stack { map, word: if mode == Mode::Long { 8 } else { 4 }, read };
            match bad_return(&stack, signal).filter(|_| signal.pc != entry) {
                Some(address) if map.function_at(signal.pc).is_some() => {
                    Fault::from(FaultKind::BadReturn(address)).or_at(|| map.sites(signal.pc))
                }
                Some(address) => stack.smashed(address, signal.sp, entry),
                None => {
                    Fault::from(kind_of(map, mode, signal)).or_at(|| sites_of(&stack, mode, signal))
                }
            }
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

/// The address, if the fault is that of a `ret` to nowhere.
fn bad_return(stack: &Stack, signal: Signal) -> Option<u64> {
    const RET: u8 = 0xc3;
    let (top, mut opcode) = (stack.word_at(signal.sp), [0]);
    if signal.number != libc::SIGSEGV {
        None
    } else if signal.code == libc::SI_KERNEL {
        // The processor refuses to go outside the address space, and so is still at the `ret`.
        top.filter(|_| signals::read(signal.pc, &mut opcode).is_ok() && opcode == [RET])
    } else {
        // A call through a bad pointer would have pushed a good address instead.
        let was_popped = stack.word_at(signal.sp.wrapping_sub(stack.word)) == Some(signal.pc);
        let was_called = top.is_some_and(|top| stack.map.is_return_address(top));
        (touch_of(signal) == Touch::Execute && was_popped && !was_called).then_some(signal.pc)
    }
}

/// Outside the program's functions, the place is that of the call that left them.
fn sites_of(stack: &Stack, mode: Mode, signal: Signal) -> Vec<Site> {
    let (map, Signal { pc, sp, .. }) = (stack.map, signal);
    if matches!(kind_of(map, mode, signal), FaultKind::StackOverflow) {
        // The stack pointer itself may be in the fence.
        let bottom = THREAD.with(|thread| thread.stack_bottoms[mode as usize].get());
        return stack.backtrace_in_prologue(pc, sp.max(bottom));
    }
    if map.function_at(pc).is_some() {
        return stack.backtrace(Standpoint { pc, sp, link: None });
    }
    let jumped = signal.number == libc::SIGSEGV && touch_of(signal) == Touch::Execute;
    if mode == Mode::Long && !jumped && !map.text.contains(&pc) {
        let caller = last_foreign_caller();
        let call = stack.search(sp, |word| word == caller);
        return call.map_or_else(|| map.call_sites(caller), |call| stack.backtrace(call));
    }
    // After a call through a bad pointer, or in a stub, the return address is at or near the top of
    // the stack.
    let call = stack.search(sp, |word| map.is_return_address(word));
    call.filter(|call| call.sp <= sp + 5 * stack.word)
        .map_or_else(Vec::new, |call| stack.backtrace(call))
}
