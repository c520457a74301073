//! Watches, and can ration, what the current thread allocates.
#![allow(dead_code)] // Each suite uses a part.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static LIVE: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
    static LARGEST_ALLOWED: Cell<usize> = const { Cell::new(usize::MAX) };
}

struct Watching;

#[global_allocator]
static ALLOCATOR: Watching = Watching;

fn account(change: isize) {
    LIVE.set(LIVE.get() + change);
    PEAK.set(PEAK.get().max(LIVE.get()));
}

// SAFETY: every call goes to the system's allocator unchanged, or fails.
unsafe impl GlobalAlloc for Watching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST_ALLOWED.get() {
            return std::ptr::null_mut();
        }
        account(layout.size() as isize);
        // SAFETY: our caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        account(-(layout.size() as isize));
        // SAFETY: our caller's promise.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if size > LARGEST_ALLOWED.get() {
            return std::ptr::null_mut();
        }
        account(size as isize - layout.size() as isize);
        // SAFETY: our caller's promise.
        unsafe { System.realloc(block, layout, size) }
    }
}

/// The result of `work`, and by how much it changed the bytes that are allocated.
pub(crate) fn growth_of<T>(work: impl FnOnce() -> T) -> (T, i64) {
    let before = LIVE.get();
    let result = work();
    (result, (LIVE.get() - before) as i64)
}

/// The result of `work`, and the most memory that it held at once.
pub(crate) fn peak_of<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let before = LIVE.get();
    PEAK.set(before);
    let result = work();
    (result, (PEAK.get() - before) as u64)
}

/// Runs `work` while any block above `largest` bytes is refused.
pub(crate) fn rationed<T>(largest: usize, work: impl FnOnce() -> T) -> T {
    LARGEST_ALLOWED.set(largest);
    let result = work();
    LARGEST_ALLOWED.set(usize::MAX);
    result
}
