//! The global allocator.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

use super::hooks::{self, is_due};
#[cfg(has_registry)]
use super::registry::Registering;
use super::table::{self, may_have};

/// Wraps any allocator, and records nothing until [`start`](super::start) is called.
/// Its own tables come from the system's allocator.
#[derive(Debug)]
pub struct Tracker<A = System>(Registering<A>);

#[cfg(not(has_registry))]
type Registering<A> = A;

impl<A> Tracker<A> {
    /// A tracker of what `inner` allocates.
    pub const fn new(inner: A) -> Self {
        // Older versions of Rust put thread-locals on the heap there, which would recurse without end.
        let has_no_thread_locals = cfg!(any(
            all(windows, target_env = "gnu"),
            target_os = "android",
            target_os = "openbsd",
            target_os = "illumos"
        ));
        assert!(!has_no_thread_locals, "heapwalk cannot track allocations on this system");
        #[cfg(has_registry)]
        let inner = Registering(inner);
        Self(inner)
    }
}

/// These are out of line, so that what is not recorded ends in a plain jump to the inner allocator.
/// Each has the contract of the method of [`GlobalAlloc`] that calls it.
impl<A: GlobalAlloc> Tracker<A> {
    #[inline(never)]
    unsafe fn alloc_with_record(&self, layout: Layout, is_zeroed: bool) -> *mut u8 {
        // SAFETY: our caller's promise.
        let block = unsafe { if is_zeroed { self.0.alloc_zeroed(layout) } else { self.0.alloc(layout) } };
        hooks::record(block.addr(), layout.size());
        block
    }

    /// The block is forgotten first, since another thread may get its address at once.
    #[inline(never)]
    unsafe fn dealloc_with_record(&self, block: *mut u8, layout: Layout) {
        table::remove(block.addr());
        // SAFETY: our caller's promise.
        unsafe { self.0.dealloc(block, layout) }
    }

    #[inline(never)]
    unsafe fn realloc_with_record(
        &self,
        block: *mut u8,
        layout: Layout,
        bytes: usize,
        is_due: bool,
    ) -> *mut u8 {
        let old = may_have(block.addr()).then(|| table::remove(block.addr())).flatten();
        // SAFETY: our caller's promise.
        let new = unsafe { self.0.realloc(block, layout, bytes) };
        old.filter(|_| new.is_null()).inspect(table::restore);
        if is_due {
            hooks::record(new.addr(), bytes);
        }
        new
    }
}

// SAFETY: every call goes to the inner allocator unchanged. The hooks see only addresses, and do not unwind.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Tracker<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: our caller's promise.
        unsafe {
            if is_due(layout.size()) { self.alloc_with_record(layout, false) } else { self.0.alloc(layout) }
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: our caller's promise.
        unsafe {
            if is_due(layout.size()) {
                self.alloc_with_record(layout, true)
            } else {
                self.0.alloc_zeroed(layout)
            }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: our caller's promise.
        unsafe {
            if may_have(block.addr()) {
                self.dealloc_with_record(block, layout)
            } else {
                self.0.dealloc(block, layout)
            }
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        let is_due = is_due(bytes);
        // SAFETY: our caller's promise.
        unsafe {
            if is_due || may_have(block.addr()) {
                self.realloc_with_record(block, layout, bytes, is_due)
            } else {
                self.0.realloc(block, layout, bytes)
            }
        }
    }
}
