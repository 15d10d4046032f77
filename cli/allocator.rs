//! The binary's allocator: mimalloc for small blocks, and the C library for large ones.
//!
//! A walk or a jq filter spends a fifth of its time in the C library's allocator, so small blocks avoid it. But mimalloc
//! copies a block to grow it, and keeps the address space of what is freed: one growing buffer then takes 536 MB under
//! a limit of 256 MiB. The C library moves the pages of a large block instead, and returns them when it is freed.

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

const LARGE: usize = 4 << 20;

pub struct BySize;

/// Evaluates `$call` with `$owner` as the allocator of blocks of `$size` bytes.
macro_rules! with_owner {
    ($size:expr, $owner:ident => $call:expr) => {
        if $size < LARGE {
            let $owner = MiMalloc;
            $call
        } else {
            let $owner = System;
            $call
        }
    };
}

// SAFETY: a block's size alone says who owns it, and the caller gives the size that the block has. So each allocator
// gets only its own blocks back, and the caller's promises are passed on unchanged.
#[allow(unsafe_code, reason = "an allocator cannot be written without it")]
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        with_owner!(layout.size(), owner => unsafe { owner.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        with_owner!(layout.size(), owner => unsafe { owner.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        with_owner!(layout.size(), owner => unsafe { owner.dealloc(block, layout) });
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if (layout.size() < LARGE) == (size < LARGE) {
            return with_owner!(size, owner => unsafe { owner.realloc(block, layout, size) });
        }
        // SAFETY: the caller promises that `size` is valid with this alignment, and both blocks hold the shorter size.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
