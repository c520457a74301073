//! The tracking allocator, beside one that only counts.

#[path = "../common/alone.rs"]
mod alone;
mod captures;
mod check;
mod forks;
mod hazards;
mod join;
mod plugin;
mod totals;
mod words;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use alone::alone;
use heapwalk::track::{self, Metric, Profile, Tracker};

thread_local! {
    /// Bytes and blocks that were allocated, bytes that are live, and the most that were.
    static COUNTS: Cell<[i64; 4]> = const { Cell::new([0; 4]) };
    static IS_NESTED: Cell<bool> = const { Cell::new(false) };
    static ALLOCATES_ITSELF: Cell<bool> = const { Cell::new(false) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Tracker<Counting> = Tracker::new(Counting);

fn count(new: usize, old: usize) {
    let [bytes, blocks, live, peak] = COUNTS.get();
    let live = live + new as i64 - old as i64;
    COUNTS.set([bytes + new as i64, blocks + i64::from(new > 0), live, peak.max(live)]);
    if ALLOCATES_ITSELF.get() && !IS_NESTED.replace(true) {
        drop(std::hint::black_box(Box::new(0u8)));
        IS_NESTED.set(false);
    }
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        // SAFETY: our caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(0, layout.size());
        // SAFETY: our caller's promise.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: our caller's promise.
        let new = unsafe { System.realloc(block, layout, size) };
        if !new.is_null() {
            count(size, layout.size());
        }
        new
    }
}

fn tracked<T>(work: impl FnOnce() -> T) -> T {
    track::start();
    let result = std::hint::black_box(work());
    track::stop();
    result
}

fn at_line(profile: &Profile, metric: Metric, file: &str, line: u32) -> u64 {
    let lines = profile.lines(metric).into_iter();
    lines.filter(|(at, _)| at.file().ends_with(file) && at.line() == line).map(|(_, value)| value).sum()
}
