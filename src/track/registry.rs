//! Tells the registry of every block, once `native::start` has been called. `cbits/registry.h` describes it.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

/// A recycled block holds old pointers, which would be taken for new ones. So much of it is cleared.
const MOST_CLEARED: usize = 4096;

static IS_OPEN: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_IGNORED: Cell<bool> = const { Cell::new(false) };
}

unsafe extern "C" {
    static heapwalk_blocks: u8;
    safe fn heapwalk_blocks_open() -> bool;
    /// These two need an open registry. They never touch the block.
    fn heapwalk_blocks_add(block: *const u8, bytes: usize, has_stack: bool);
    fn heapwalk_blocks_remove(block: *const u8);
}

/// It stays closed if the kernel has no address space for it.
pub(crate) fn open() {
    IS_OPEN.fetch_or(heapwalk_blocks_open(), Release);
}

/// Where the registry lies, if it is open.
pub(crate) fn address() -> Option<u64> {
    IS_OPEN.load(Acquire).then_some((&raw const heapwalk_blocks).addr() as u64)
}

/// What this thread allocates during `work` is ours, and no part of the program's heap.
pub(crate) fn ignoring<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_IGNORED.set(self.0);
        }
    }
    let _restore = Restore(IS_IGNORED.replace(true));
    super::hooks::unrecorded(work)
}

#[derive(Debug)]
pub(super) struct Registering<A>(pub(super) A);

/// # Safety
/// `block` is null, or a new block of so many bytes that may be overwritten from `first_stale` on.
#[inline]
unsafe fn add(block: *mut u8, bytes: usize, first_stale: usize) -> *mut u8 {
    if IS_OPEN.load(Acquire) && !block.is_null() && !IS_IGNORED.get() {
        let start = first_stale.min(bytes);
        // SAFETY: our caller's promise, and the registry is open.
        unsafe {
            block.add(start).write_bytes(0, (bytes - start).min(MOST_CLEARED));
            heapwalk_blocks_add(block, bytes, false);
        }
    }
    block
}

/// It comes before the free, since another thread may get the address at once.
#[inline]
fn remove(block: *mut u8) {
    if IS_OPEN.load(Acquire) {
        // SAFETY: the registry is open.
        unsafe { heapwalk_blocks_remove(block) }
    }
}

// SAFETY: every call goes to the inner allocator unchanged, and only bytes with no value yet are written.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Registering<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: our caller's promise, and the block is new.
        unsafe { add(self.0.alloc(layout), layout.size(), 0) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: our caller's promise, and nothing is overwritten.
        unsafe { add(self.0.alloc_zeroed(layout), layout.size(), layout.size()) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        remove(block);
        // SAFETY: our caller's promise.
        unsafe { self.0.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        remove(block);
        // SAFETY: our caller's promise. Only what lies past the old size is overwritten, and a failure keeps the old block.
        unsafe {
            let moved = self.0.realloc(block, layout, bytes);
            let (kept, bytes) = if moved.is_null() { (block, layout.size()) } else { (moved, bytes) };
            add(kept, bytes, layout.size());
            moved
        }
    }
}
