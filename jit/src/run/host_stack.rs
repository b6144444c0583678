//! How much of the host's own stack is left.
#![allow(unsafe_code)]

use crate::fault::{Fault, FaultKind};

/// What the host's stack must have left for a host function to call back in.
const HOST_STACK_RESERVE: usize = 128 << 10;

/// Recursion through a host function uses up the host's stack, whose overflow nothing could recover
/// from.
pub(super) fn check() -> Result<(), Fault> {
    thread_local!(static BOTTOM: usize = host_stack_bottom());
    let marker = 0u8;
    let left = (&raw const marker as usize).wrapping_sub(BOTTOM.with(|bottom| *bottom));
    if left < HOST_STACK_RESERVE { Err(FaultKind::StackOverflow.into()) } else { Ok(()) }
}

#[cfg(target_os = "macos")]
fn host_stack_bottom() -> usize {
    // SAFETY: the thread is the calling one.
    unsafe {
        let thread = libc::pthread_self();
        libc::pthread_get_stackaddr_np(thread) as usize - libc::pthread_get_stacksize_np(thread)
    }
}

#[cfg(not(target_os = "macos"))]
fn host_stack_bottom() -> usize {
    let (mut bottom, mut size) = (std::ptr::null_mut(), 0);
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
