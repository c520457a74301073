//! Watches, and can ration, what the current thread allocates.
#![allow(dead_code)] // Each suite uses a part.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static LIVE: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
    static LARGEST_ALLOWED: Cell<usize> = const { Cell::new(usize::MAX) };
    /// How many allocations were asked for, and which of them fail.
    static ASKED: Cell<u64> = const { Cell::new(0) };
    static FAILING: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
}

struct Watching;

#[global_allocator]
static ALLOCATOR: Watching = Watching;

fn account(change: isize) {
    LIVE.set(LIVE.get() + change);
    PEAK.set(PEAK.get().max(LIVE.get()));
}

fn is_refused(bytes: usize) -> bool {
    let (first, end) = FAILING.get();
    (first..end).contains(&ASKED.replace(ASKED.get() + 1)) || bytes > LARGEST_ALLOWED.get()
}

// SAFETY: every call goes to the system's allocator unchanged, or fails.
unsafe impl GlobalAlloc for Watching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if is_refused(layout.size()) {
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
        if is_refused(size) {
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

/// Runs `work` with each of its allocations failing in turn: that one alone, and all from there
/// on. `check` gets each result. Returns that of a run in which none failed.
pub(crate) fn with_each_failure<T>(mut work: impl FnMut() -> T, mut check: impl FnMut(T)) -> T {
    for first in 0.. {
        for end in [u64::MAX, first + 1] {
            ASKED.set(0);
            FAILING.set((first, end));
            let result = work();
            FAILING.set((0, 0));
            if ASKED.get() <= first {
                assert!(first > 0, "nothing was allocated");
                return result;
            }
            check(result);
        }
    }
    unreachable!()
}
