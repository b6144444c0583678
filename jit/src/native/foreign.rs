//! What a `Stub::Foreign` keeps for each thread: who last called out of the program, and whether
//! such calls are barred.

use std::arch::naked_asm;

/// The return address of this thread's latest call through a `Stub::Foreign`.
pub(super) fn last_foreign_caller() -> u64 {
    let caller;
    // SAFETY: the slot is this thread's, and always initialised.
    unsafe {
        let slot = caller_slot();
        std::arch::asm!("mov {0}, fs:[{0}]", inout(reg) slot => caller, options(nostack, readonly))
    };
    caller
}

/// Sets whether this thread's calls through a `Stub::Foreign` trap, and gives the old setting.
pub(super) fn bar_foreign_calls(barred: bool) -> bool {
    let mut byte = u8::from(barred);
    // SAFETY: the slot is this thread's, and always initialised.
    unsafe {
        let slot = caller_slot() + 8;
        std::arch::asm!("xchg fs:[{}], {}", in(reg) slot, inout(reg_byte) byte, options(nostack))
    };
    byte != 0
}

/// The offset from `fs` of two thread-local words: the caller, and the bar. Rust's own
/// thread-locals do not promise one offset for all threads.
#[unsafe(naked)]
pub(super) extern "C" fn caller_slot() -> i64 {
    naked_asm!(
        "mov rax, [rip + {this}.slot@GOTTPOFF]",
        "ret",
        ".pushsection .tbss,\"awT\",@nobits; .balign 8; {this}.slot: .zero 16; .popsection",
        this = sym caller_slot,
    )
}
