//! The command's allocator: the system's, without the lock that glibc takes to grow a small block.
//!
//! glibc serves `malloc` and `free` of such blocks from a cache in each thread, but `realloc` always
//! locks the arena that the block came from. Functions pass between threads as they are compiled,
//! so every thread would grow its vectors in the arena of the one that ran the frontend.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

/// The largest block that glibc's threads cache.
const CACHED_BYTES: usize = 1024;

pub struct Allocator;

// SAFETY: every block comes from `System`, and goes back to it with the layout that it has.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: likewise.
        unsafe { System.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: likewise.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises a live block, and a size that makes a layout with its
        // alignment. The new block is another one, and is no shorter.
        unsafe {
            if layout.size() > CACHED_BYTES.min(size) {
                return System.realloc(block, layout, size);
            }
            let grown = System.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !grown.is_null() {
                grown.copy_from_nonoverlapping(block, layout.size());
                System.dealloc(block, layout);
            }
            grown
        }
    }
}
