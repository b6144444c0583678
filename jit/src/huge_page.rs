//! Starts the command's heap on one huge page.
//!
//! A small compile takes a few milliseconds, and would spend 7% of them faulting in fresh pages one
//! by one.

#![allow(unsafe_code)]

/// Only for a process that kjit owns, since it tunes the C library's allocator. Without huge pages
/// it gains nothing.
pub fn start_heap_on_huge_page() {
    // SAFETY: the advice leaves contents alone and stays inside a fresh block, which is then shrunk
    // and never used.
    #[cfg(target_env = "gnu")]
    unsafe {
        const HUGE_PAGE: usize = 2 << 20;
        // These are the limits that glibc drifts to by itself. They keep the block in the heap, and
        // the heap in place.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
        let block = libc::malloc(2 * HUGE_PAGE);
        if !block.is_null() {
            let lead = HUGE_PAGE - block.addr() % HUGE_PAGE;
            libc::madvise(block.byte_add(lead), HUGE_PAGE, libc::MADV_HUGEPAGE);
            // Keeping the part before the page makes the next allocations fall inside it.
            std::hint::black_box(libc::realloc(block, lead));
        }
    }
}
