//! The crossings between the host's stack and the guest's, and between 64-bit and 32-bit code.
//!
//! A `Registers` has its integers at offset 0, its floats at 48, `x87_bytes` at 112 and
//! `callee_pops` at 116. On Linux the segment 0x33 holds 64-bit code, 0x23 32-bit code and 0x2b
//! data.

use std::arch::naked_asm;
use std::mem::offset_of;
use std::ptr;

use super::mapping::Mode;
use super::thread::{Stop, THREAD};
use crate::fault::{Fault, FaultKind};
use crate::machine::{Registers, Server};

const _: () =
    assert!(offset_of!(Registers, floats) == 48 && offset_of!(Registers, x87_bytes) == 112);
const _: () = assert!(offset_of!(Registers, callee_pops) == 116 && size_of::<Registers>() == 120);

macro_rules! save_host {
    () => {
        "push rbp; push rbx; push r12; push r13; push r14; push r15; mov [rdi], rsp"
    };
}

macro_rules! return_to_host {
    () => {
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp; ret"
    };
}

/// Calls 64-bit code on the stack `sp`.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn enter(
    host_sp: *mut u64,
    registers: *mut Registers,
    function: u64,
    sp: u64,
) {
    naked_asm!(
        // A debugger's backtrace ends here, with the guest's stack.
        ".cfi_startproc; .cfi_undefined rip",
        save_host!(),
        "mov r14, rsp; mov r15, rsi; mov r11, rdx; mov rsp, rcx",
        "mov rdi, [r15]; mov rsi, [r15 + 8]; mov rdx, [r15 + 16]",
        "mov rcx, [r15 + 24]; mov r8, [r15 + 32]; mov r9, [r15 + 40]",
        ".irp n, 0,1,2,3,4,5,6,7; movq xmm\\n, [r15 + 48 + 8 * \\n]; .endr",
        // A variadic callee is told that every floating register may be in use.
        "mov eax, 8",
        "call r11",
        "mov [r15], rax; mov [r15 + 8], rdx; movq [r15 + 48], xmm0; movq [r15 + 56], xmm1",
        "cmp dword ptr [r15 + 112], 0; je 2f; fstp tbyte ptr [r15 + 48]; 2:",
        "mov rsp, r14",
        return_to_host!(),
        ".cfi_endproc",
    )
}

/// Calls 32-bit code by way of `Stub::Gate`, which calls `esi` and jumps to `r13`. That code cannot
/// touch r8 to r15.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn enter_32(
    host_sp: *mut u64,
    registers: *mut Registers,
    function: u64,
    sp: u64,
    gate: u64,
) {
    naked_asm!(
        save_host!(),
        "mov r14, rsp; mov r15, rsi; mov esi, edx; mov rsp, rcx",
        "lea r13, [rip + 2f]",
        "mov eax, 0x2b; mov ds, eax; mov es, eax; mov ss, eax",
        "mov eax, [r15]; mov edx, [r15 + 8]; mov ecx, [r15 + 16]",
        "mov [rsp - 8], r8d; mov dword ptr [rsp - 4], 0x23",
        "jmp fword ptr [rsp - 8]",
        "2:",
        "mov rsp, r14",
        "mov eax, eax; mov edx, edx; mov [r15], rax; mov [r15 + 8], rdx",
        "cmp dword ptr [r15 + 112], 4; jb 4f; ja 3f",
        "fstp dword ptr [r15 + 48]; jmp 4f",
        "3: cmp dword ptr [r15 + 112], 8; ja 5f; fstp qword ptr [r15 + 48]; jmp 4f",
        "5: fstp tbyte ptr [r15 + 48]",
        "4:",
        return_to_host!(),
    )
}

/// Returns from the `enter` that saved `host_sp`, with the direction flag clear and the x87 stack
/// empty.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn abandon(host_sp: u64) -> ! {
    naked_asm!("mov rsp, rdi", "cld; emms", return_to_host!())
}

/// Ends the running call from a helper or a stub, which is on the guest's stack.
///
/// # Safety
///
/// No frame on the guest's stack may own anything.
pub(super) unsafe fn stop_call(stop: Stop) -> ! {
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
    unsafe { abandon(activation.host_sp.get()) }
}

/// Where the stub of a host function goes, with the `Server` in r10 and the index in r11.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn service() {
    naked_asm!(
        "sub rsp, 120",
        "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
        ".irp n, 0,1,2,3,4,5,6,7; movq [rsp + 48 + 8 * \\n], xmm\\n; .endr",
        "mov qword ptr [rsp + 112], 0",
        "mov rdi, r10; mov esi, r11d; mov rdx, rsp",
        "lea rcx, [rsp + 128]; mov r8, [rsp + 120]; xor r9d, r9d",
        "call {dispatch}",
        "mov rax, [rsp]; mov rdx, [rsp + 8]; movq xmm0, [rsp + 48]; movq xmm1, [rsp + 56]",
        "cmp dword ptr [rsp + 112], 0; je 2f; fld tbyte ptr [rsp + 48]; 2:",
        "add rsp, 120",
        "ret",
        dispatch = sym dispatch,
    )
}

/// The same for 32-bit code, whose stub has already switched to 64 bits. It expects esi and edi to
/// be kept.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn service_32() {
    naked_asm!(
        "mov r12d, esp",
        "lea rsp, [r12 - 144]; and rsp, -16",
        "mov [rsp + 120], esi; mov [rsp + 124], edi",
        "mov eax, eax; mov edx, edx; mov ecx, ecx",
        "mov [rsp], rax; mov [rsp + 8], rdx; mov [rsp + 16], rcx",
        ".irp n, 3,4,5,6,7,8,9,10,11,12,13,14; mov qword ptr [rsp + 8 * \\n], 0; .endr",
        "mov rdi, r10; mov esi, r11d; mov rdx, rsp; lea rcx, [r12 + 4]; mov r8d, [r12]; mov r9d, 1",
        "call {dispatch}",
        "cmp dword ptr [rsp + 112], 4; jb 3f; ja 2f",
        "fld dword ptr [rsp + 48]; jmp 3f",
        "2: cmp dword ptr [rsp + 112], 8; ja 4f; fld qword ptr [rsp + 48]; jmp 3f",
        "4: fld tbyte ptr [rsp + 48]",
        "3:",
        "mov eax, [rsp]; mov edx, [rsp + 8]",
        "mov esi, [rsp + 120]; mov edi, [rsp + 124]; mov ecx, [rsp + 116]",
        "mov r8d, [r12]; mov [r12 - 4], r8d; mov dword ptr [r12], 0x23",
        "lea rsp, [r12 + rcx + 4]",
        "jmp fword ptr [r12 - 4]",
        dispatch = sym dispatch,
    )
}

/// Runs a host function on the host's stack. This frame is on the guest's, and owns nothing.
extern "C" fn dispatch(
    server: &Server,
    index: u32,
    registers: &mut Registers,
    sp: u64,
    return_address: u64,
    is_32_bit: bool,
) {
    let mode = if is_32_bit { Mode::Compatibility } else { Mode::Long };
    let mut serve =
        || server.get().ok_or(FaultKind::WildAddress)?(index, registers, sp, return_address);
    let mut outcome = Ok(());
    let running = THREAD.with(|thread| thread.running.get());
    // SAFETY: an activation outlives the time for which it is the running one.
    match unsafe { running.as_ref() } {
        None => outcome = serve(),
        Some(activation) => {
            // Until the stack has changed, an overflow here is still the guest's.
            let mut work = |guest_sp: u64| {
                THREAD.with(|thread| {
                    thread.running.set(ptr::null());
                    // The host may call the program through a bare pointer, where nothing could
                    // catch a trap.
                    if thread.overdue_ticks.get() > 0 {
                        super::foreign::bar_foreign_calls(false);
                    }
                    let top = thread.stack_tops[mode as usize].replace(guest_sp & !15);
                    outcome = serve();
                    thread.stack_tops[mode as usize].set(top);
                    thread.running.set(running);
                });
            };
            // SAFETY: the host's stack is free below `host_sp` while the guest runs, and `work`
            // does not unwind.
            unsafe {
                on_stack(&mut (&mut work as &mut dyn FnMut(u64)), activation.host_sp.get() & !15)
            };
        }
    }
    if let Err(fault) = outcome {
        // SAFETY: only C frames and this one are on the guest's stack.
        unsafe { stop_call(Stop::Fault(fault)) }
    }
}

/// Calls `work` on the stack `sp`, and passes it the stack pointer that was left behind.
#[unsafe(naked)]
unsafe extern "C" fn on_stack(work: &mut &mut dyn FnMut(u64), sp: u64) {
    extern "C" fn call(work: &mut &mut dyn FnMut(u64), old_sp: u64) {
        work(old_sp);
    }
    naked_asm!(
        "push rbp; mov rbp, rsp; mov rsp, rsi; mov rsi, rbp",
        "call {call}; leave; ret",
        call = sym call,
    )
}
