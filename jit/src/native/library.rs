//! The 64-bit functions outside a program that its code calls directly: the C library, and the hot
//! helpers.
//!
//! They run on the guest's stack, where they may be abandoned, so none owns anything.

use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;

use kjit_midend::target::{BackEnd, Target};

use super::stubs::Stub;
use super::thread::{Stop, THREAD};
use super::{stacks, switch};
use crate::helpers::Routine;
use crate::link::Import;
use crate::machine::STACK_BYTES;

/// Looks in the process, and then in the maths library, which a Rust program need not have loaded.
pub(crate) fn library_symbol(name: &str, is_function: bool) -> Option<Import> {
    static MATHS: OnceLock<usize> = OnceLock::new();
    let name = CString::new(name).ok()?;
    let find = |handle| {
        // SAFETY: the name is a C string, and the handle is the default one or one that is never
        // closed.
        Some(unsafe { libc::dlsym(handle, name.as_ptr()) } as u64).filter(|&address| address != 0)
    };
    // SAFETY: loading the maths library has no effect on the rest of the process.
    let open_maths = || unsafe { libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY) } as usize;
    let address =
        find(libc::RTLD_DEFAULT).or_else(|| find(*MATHS.get_or_init(open_maths) as *mut _))?;
    Some(foreign(address, is_function))
}

/// Something of the process's, which may be too far away for a call to reach.
pub(crate) fn foreign(address: u64, is_function: bool) -> Import {
    if is_function { Stub::Foreign(address).import() } else { Import::Absolute(address) }
}

pub(crate) fn load_library(path: &Path) -> Result<(), String> {
    let path = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
    // SAFETY: the path is a C string, and the user consented to native code, such as the library's
    // constructors. After a failure, `dlerror` gives a C string.
    unsafe {
        match libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL).is_null() {
            true => Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into()),
            false => Ok(()),
        }
    }
}

pub(crate) fn helper(target: Target, name: &str, regparm: u8) -> Option<Import> {
    if target.back_end == BackEnd::I686 {
        return Stub::helper_32(name, regparm).map(Stub::import);
    }
    let function = match (Routine::named(name), name) {
        (Some(Routine::Copy), _) => libc::memcpy as *const (),
        (Some(Routine::Move), _) => libc::memmove as *const (),
        (Some(Routine::Set), _) => libc::memset as *const (),
        (Some(Routine::Compare), _) => libc::memcmp as *const (),
        (_, "__kjit_alloca") => alloca as *const (),
        (_, "__kjit_stack_save") => stack_save as *const (),
        (_, "__kjit_stack_restore") => stack_restore as *const (),
        (_, "__kjit_checkpoint") => checkpoint as *const (),
        (_, "__kjit_resume") => resume as *const (),
        (_, "__udivti3") => unsigned_quotient as *const (),
        (_, "__umodti3") => unsigned_remainder as *const (),
        (_, "__divti3") => signed_quotient as *const (),
        (_, "__modti3") => signed_remainder as *const (),
        _ => return None,
    };
    Some(Stub::Foreign(function as u64).import())
}

/// Saves what its caller expects a call to keep, and returns its argument.
#[unsafe(naked)]
unsafe extern "C" fn checkpoint() {
    std::arch::naked_asm!(
        "pop rcx; mov [rdi], rcx; mov [rdi + 8], rsp; push rcx",
        "mov [rdi + 16], rbx; mov [rdi + 24], rbp; mov [rdi + 32], r12",
        "mov [rdi + 40], r13; mov [rdi + 48], r14; mov [rdi + 56], r15",
        "mov rax, rdi; ret",
    )
}

/// Returns once more from the `checkpoint` that had the same argument.
#[unsafe(naked)]
unsafe extern "C" fn resume() {
    std::arch::naked_asm!(
        "mov rbx, [rdi + 16]; mov rbp, [rdi + 24]; mov r12, [rdi + 32]",
        "mov r13, [rdi + 40]; mov r14, [rdi + 48]; mov r15, [rdi + 56]",
        "mov rcx, [rdi]; mov rsp, [rdi + 8]; mov rax, rdi; jmp rcx",
    )
}

extern "C" fn alloca(size: u64) -> u64 {
    let used = stack_save().saturating_add(size.min(2 * STACK_BYTES).next_multiple_of(16));
    match stacks::side_stack_end() {
        Some(end) if used <= STACK_BYTES => {
            stack_restore(used);
            end - used
        }
        // SAFETY: this frame owns nothing, and its caller is C.
        _ => unsafe { switch::stop_call(Stop::SideStackOverflow) },
    }
}

extern "C" fn stack_save() -> u64 {
    THREAD.with(|thread| thread.side_used.get())
}

extern "C" fn stack_restore(saved: u64) {
    THREAD.with(|thread| thread.side_used.set(saved));
}

fn nonzero(divisor: u128) -> u128 {
    if divisor == 0 {
        // SAFETY: neither this frame nor the helper's owns anything, and the helper's caller is C.
        unsafe { switch::stop_call(Stop::DivisionByZero) }
    }
    divisor
}

extern "C" fn unsigned_quotient(left: u128, right: u128) -> u128 {
    left / nonzero(right)
}

extern "C" fn unsigned_remainder(left: u128, right: u128) -> u128 {
    left % nonzero(right)
}

extern "C" fn signed_quotient(left: i128, right: u128) -> i128 {
    left.wrapping_div(nonzero(right) as i128)
}

extern "C" fn signed_remainder(left: i128, right: u128) -> i128 {
    left.wrapping_rem(nonzero(right) as i128)
}
