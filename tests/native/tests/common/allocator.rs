//! Counts what the current thread allocates, around any allocator.
#![allow(dead_code)] // Each suite uses a part.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

thread_local! {
    static LIVE: Cell<i64> = const { Cell::new(0) };
    static PEAK: Cell<i64> = const { Cell::new(0) };
}

pub(crate) struct Counting<A>(pub(crate) A);

fn count(change: i64) {
    LIVE.set(LIVE.get() + change);
    PEAK.set(PEAK.get().max(LIVE.get()));
}

// SAFETY: every call goes to the inner allocator unchanged.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Counting<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as i64);
        // SAFETY: our caller's promise.
        unsafe { self.0.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as i64));
        // SAFETY: our caller's promise.
        unsafe { self.0.dealloc(block, layout) }
    }
}

pub(crate) fn growth_of<T>(work: impl FnOnce() -> T) -> (T, i64) {
    heapwalk::native::start();
    let before = LIVE.get();
    (work(), LIVE.get() - before)
}

pub(crate) fn peak_of<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let before = LIVE.get();
    PEAK.set(before);
    (work(), (PEAK.get() - before) as u64)
}
