//! The process's signal handler. It ends the running guest call, and passes every other signal to
//! the handler that was there before. It only copies registers: `diagnose` makes sense of them once
//! the host's stack is back.

use std::arch::naked_asm;
use std::sync::{Once, OnceLock};
use std::{io, mem, ptr};

use libc::{
    REG_CSGSFS, REG_ERR, REG_RAX, REG_RDI, REG_RIP, REG_RSP, c_int, c_void, sigaction, siginfo_t,
    ucontext_t,
};

use super::mapping::{Mapping, Mode};
use super::thread::{Activation, Signal, Stop, THREAD, Thread};
use super::{foreign, switch, timer};
use crate::link::PAGE;

/// How many ticks a system call in the C library gets to end by itself.
const PATIENT_TICKS: u32 = 250;

/// The system calls that can wait for ever, and that the kernel restarts after a handler.
const WAITS: [libc::c_long; 17] = {
    use libc::*;
    [
        SYS_read,
        SYS_readv,
        SYS_write,
        SYS_writev,
        SYS_openat,
        SYS_ioctl,
        SYS_fcntl,
        SYS_flock,
        SYS_futex,
        SYS_wait4,
        SYS_waitid,
        SYS_accept,
        SYS_accept4,
        SYS_connect,
        SYS_recvfrom,
        SYS_recvmsg,
        SYS_sendto,
    ]
};

static EARLIER: OnceLock<[(c_int, sigaction); 7]> = OnceLock::new();

pub(super) fn install() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
        let numbers = [SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, timer::signal()];
        // SAFETY: a zeroed `sigaction` is valid, and the earlier handlers are on record before ours
        // can run.
        unsafe {
            let current = |number| {
                let mut action = mem::zeroed();
                sigaction(number, ptr::null(), &mut action);
                (number, action)
            };
            EARLIER.get_or_init(|| numbers.map(current));
            let mut ours: sigaction = mem::zeroed();
            ours.sa_sigaction = handle as *const () as usize;
            ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
            libc::sigaddset(&mut ours.sa_mask, timer::signal());
            for number in numbers {
                sigaction(number, &ours, ptr::null_mut());
            }
        }
    });
}

/// Copies bytes, and gives how many were left when it met a bad address. The count is the fourth
/// argument so that the copy is the first instruction, where the handler knows it.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn guarded_copy(
    to: *mut u8,
    from: *const u8,
    _: usize,
    length: usize,
) -> usize {
    naked_asm!("rep movsb", "mov rax, rcx", "ret")
}

/// On failure, gives the first address that could not be read.
pub(super) fn read(address: u64, into: &mut [u8]) -> Result<(), u64> {
    // SAFETY: `into` is ours to write, and the user consented to whatever is at the address
    // being read.
    let left = unsafe { guarded_copy(into.as_mut_ptr(), address as *const u8, 0, into.len()) };
    if left == 0 { Ok(()) } else { Err(address.wrapping_add((into.len() - left) as u64)) }
}

unsafe extern "C" fn handle(number: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes valid pointers to a handler with `SA_SIGINFO`.
    let ours = THREAD.with(|thread| unsafe { claim(thread, &*info, &mut *context.cast()) });
    if !ours {
        // SAFETY: these are the handler's own arguments.
        unsafe { forward(number, info, context) };
    }
}

fn claim(thread: &Thread, info: &siginfo_t, context: &mut ucontext_t) -> bool {
    let registers = &mut context.uc_mcontext.gregs;
    let [pc, sp, error] =
        [REG_RIP, REG_RSP, REG_ERR].map(|register| registers[register as usize] as u64);
    // SAFETY: the field is plain bytes, whichever signal this is.
    let address = unsafe { info.si_addr() } as u64;
    let mut signal = Signal { number: info.si_signo, code: info.si_code, address, error, pc, sp };
    // SAFETY: an activation outlives the time for which it is the running one.
    let running =
        unsafe { thread.running.get().as_ref() }.filter(|activation| activation.host_sp.get() != 0);

    let to_end: &Activation = if timer::sent(info) {
        let ticks = thread.overdue_ticks.get().saturating_add(1);
        thread.overdue_ticks.set(ticks);
        let Some(activation) = running else { return true };
        let is_stuck = ticks > PATIENT_TICKS
            && thread.is_on_guest_stack(sp)
            && is_waiting(pc, registers[REG_RAX as usize]);
        if !activation.text.contains(&pc) && !is_stuck {
            // The C library may be halfway through changing its heap, which the host shares. A loop
            // may spend all of its time in there, so it is stopped on its next way in.
            foreign::bar_foreign_calls(true);
            return true;
        }
        activation
    } else if !is_synchronous(info) {
        return false;
    } else if pc == guarded_copy as *const () as u64 {
        registers[REG_RIP as usize] += 2;
        return true;
    } else {
        let Some(activation) = running else { return false };
        activation
    };

    if foreign::bar_foreign_calls(false) && signal.number == libc::SIGILL {
        signal.number = timer::signal();
    }
    // A fault that was already on its way out is leaked: a handler must not free memory.
    mem::forget(to_end.stop.replace(Some(Stop::Signal(signal))));
    registers[REG_RIP as usize] = switch::abandon as *const () as i64;
    registers[REG_RDI as usize] = to_end.host_sp.get() as i64;
    registers[REG_RSP as usize] = to_end.host_sp.get() as i64;
    registers[REG_CSGSFS as usize] = registers[REG_CSGSFS as usize] & !0xffff | 0x33;
    true
}

/// Whether the signal broke into a system call that was waiting. The allocator holds no lock at
/// such a call, and its `mmap` and `brk` never wait.
fn is_waiting(pc: u64, rax: i64) -> bool {
    // The processor has run the code at the address, or is about to, so it is mapped.
    // SAFETY: the second byte is read only if the first starts an instruction of two or more.
    let is_syscall =
        |at: u64| unsafe { *(at as *const u8) == 0x0f && *((at + 1) as *const u8) == 5 };
    // A call that is to be restarted has been wound back, and any other has failed with `EINTR`.
    (WAITS.contains(&rax) && is_syscall(pc))
        || (rax == -i64::from(libc::EINTR) && pc % PAGE >= 2 && is_syscall(pc - 2))
}

/// Whether the interrupted code caused the signal, by a fault or by `abort`.
fn is_synchronous(info: &siginfo_t) -> bool {
    match info.si_signo {
        libc::SIGABRT => {
            // SAFETY: a signal from `tgkill` has a sender.
            info.si_code == libc::SI_TKILL && unsafe { info.si_pid() == libc::getpid() }
        }
        number => number != timer::signal() && info.si_code > 0,
    }
}

unsafe fn forward(number: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let Some((_, earlier)) =
        EARLIER.get().into_iter().flatten().find(|(signal, _)| *signal == number)
    else {
        return;
    };
    // SAFETY: the earlier handler is called as its flags say that it expects.
    unsafe {
        let was_sent = (*info).si_code <= 0;
        match earlier.sa_sigaction {
            libc::SIG_IGN if was_sent => {}
            libc::SIG_DFL | libc::SIG_IGN => {
                sigaction(number, earlier, ptr::null_mut());
                // A fault happens again on return, with its own details. A breakpoint is already
                // past.
                if was_sent || number == libc::SIGTRAP {
                    libc::raise(number);
                }
            }
            handler if earlier.sa_flags & libc::SA_SIGINFO != 0 => {
                mem::transmute::<usize, extern "C" fn(c_int, *mut siginfo_t, *mut c_void)>(handler)(
                    number, info, context,
                )
            }
            handler => mem::transmute::<usize, extern "C" fn(c_int)>(handler)(number),
        }
    }
}

/// The stack on which the handler runs, since the guest's may be full. A smaller one is replaced:
/// Rust's 8 KiB do not hold the two AVX-512 frames of a handler that aborts.
pub(super) struct AlternateStack(Option<Mapping>);

impl AlternateStack {
    const BYTES: u64 = 64 << 10;

    pub fn ensure() -> io::Result<AlternateStack> {
        let current = swap_stack(None);
        if current.ss_flags & libc::SS_DISABLE == 0 && current.ss_size >= Self::BYTES as usize {
            return Ok(AlternateStack(None));
        }
        let mapping = Mapping::fenced(Self::BYTES, PAGE, Mode::Long)?;
        swap_stack(Some(libc::stack_t {
            ss_sp: (mapping.start() + PAGE) as _,
            ss_flags: 0,
            ss_size: Self::BYTES as usize,
        }));
        Ok(AlternateStack(Some(mapping)))
    }
}

impl Drop for AlternateStack {
    fn drop(&mut self) {
        if self
            .0
            .as_ref()
            .is_some_and(|mapping| swap_stack(None).ss_sp as u64 == mapping.start() + PAGE)
        {
            swap_stack(Some(libc::stack_t {
                ss_sp: ptr::null_mut(),
                ss_flags: libc::SS_DISABLE,
                ss_size: 0,
            }));
        }
    }
}

fn swap_stack(new: Option<libc::stack_t>) -> libc::stack_t {
    // SAFETY: a zeroed `stack_t` is valid, and `AlternateStack` keeps its memory for as long as it
    // is installed.
    unsafe {
        let mut old = mem::zeroed();
        libc::sigaltstack(new.as_ref().map_or(ptr::null(), ptr::from_ref), &mut old);
        old
    }
}
