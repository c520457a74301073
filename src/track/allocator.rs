//! The global allocator.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

use super::hooks;

/// Wraps any allocator, and records nothing until [`start`](super::start) is called.
/// Its own tables come from the system's allocator.
#[derive(Debug, Default)]
pub struct Tracker<A = System>(A);

impl<A> Tracker<A> {
    /// A tracker of what `inner` allocates.
    pub const fn new(inner: A) -> Self {
        Self(inner)
    }
}

// SAFETY: every call goes to the inner allocator unchanged. The hooks see only addresses, and do not unwind.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Tracker<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: our caller's promise.
        hooks::allocating(layout.size(), || unsafe { self.0.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: our caller's promise.
        hooks::allocating(layout.size(), || unsafe { self.0.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: our caller's promise.
        hooks::freeing(block.addr(), move |_| unsafe { self.0.dealloc(block, layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        hooks::freeing(block.addr(), move |old| {
            // SAFETY: our caller's promise.
            let new = hooks::allocating(bytes, || unsafe { self.0.realloc(block, layout, bytes) });
            old.filter(|_| new.is_null()).inspect(hooks::restore);
            new
        })
    }
}
