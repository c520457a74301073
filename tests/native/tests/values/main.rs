//! `native::measure`, against a counting allocator.

#[path = "../common/allocator.rs"]
mod allocator;
mod fields;
mod foreign;
mod hazards;
mod hidden;
mod process;

// The derive's own cases, which here go through `exact` below.
#[path = "../../../values/cases.rs"]
mod cases;
#[path = "../../../values/checks.rs"]
mod checks;
#[path = "../../../values/crates.rs"]
mod crates;
#[path = "../../../values/derive.rs"]
mod derive;
#[path = "../../../values/random.rs"]
mod random;
#[path = "../../../values/rest_of_std.rs"]
mod rest_of_std;

use std::alloc::System;

use checks::{assert_retains_what_dropping_frees, bytes, incomplete, panic_of};
use heapwalk::track::Tracker;
use heapwalk::{GapReason, Size, native};

#[global_allocator]
static ALLOCATOR: Tracker<allocator::Counting<System>> = Tracker::new(allocator::Counting(System));

/// Builds a value, and checks that its size and its graph have what was allocated.
#[track_caller]
fn counted<T>(build: impl FnOnce() -> T) -> Size {
    let (value, allocated) = allocator::growth_of(build);
    let (size, graph) = (native::measure(&value), native::capture(&value));
    assert_eq!((size.bytes() as i64, size.inline_bytes()), (allocated, size_of::<T>() as u64), "{size}");
    assert_eq!(graph.roots().next().unwrap().target().retained_bytes(), size.bytes());
    size
}

/// As [`counted`], and with no guess.
#[track_caller]
fn certain<T>(build: impl FnOnce() -> T) -> u64 {
    let size = counted(build);
    assert!(size.is_complete(), "{size}");
    size.bytes()
}

/// Only a raw pointer or a union may make it incomplete.
#[track_caller]
fn exact<T>(build: impl FnOnce() -> T) -> u64 {
    let size = counted(build);
    assert!(size.gaps().iter().all(|gap| gap.reason() == GapReason::Guess), "{size}");
    size.bytes()
}
