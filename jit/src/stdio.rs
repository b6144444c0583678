//! The process's C streams, through which the command writes so that its output and the C library's
//! stay in order.

#![allow(unsafe_code)]

use std::io::Write;

unsafe extern "C" {
    #[cfg_attr(target_os = "macos", link_name = "__stdoutp")]
    static stdout: *mut libc::FILE;
}

/// A failure goes unreported, as it does in most C programs.
pub fn write_output(bytes: &[u8]) {
    // SAFETY: the pointer and the length are a slice's, and the C library keeps `stdout` valid and
    // locks it.
    unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout) };
}

pub fn write_error(bytes: &[u8]) {
    flush();
    let _ = std::io::stderr().write_all(bytes);
}

pub fn flush() {
    // SAFETY: a null stream stands for all of them.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// Ends the process, and flushes nothing.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: no code runs afterwards.
    unsafe { libc::_exit(status) }
}

/// Lets a write to a closed pipe end the process, as it ends a C program. Rust's start-up code
/// turns that off.
pub fn end_on_closed_pipe() {
    // SAFETY: the default action runs no code of ours.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
}
