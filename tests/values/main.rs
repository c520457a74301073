//! Rust values, against a counting allocator.

#[path = "../common/allocator.rs"]
mod allocator;
mod assertions;
mod baselines;
mod cases;
mod crates;
mod depth;
mod derive;
mod graphs;
mod labels;
mod no_memory;
mod random;
mod rest_of_std;
mod threads;

use heapwalk::{GapReason, Walk};

/// Builds a value, and checks all three answers against what was allocated.
#[track_caller]
fn exact<T: Walk>(build: impl FnOnce() -> T) -> u64 {
    let (value, allocated) = allocator::growth_of(build);
    let (size, graph) = (heapwalk::measure(&value), heapwalk::capture(&value));
    assert!(size.is_complete(), "{size}");
    assert_eq!((size.bytes() as i64, size.inline_bytes()), (allocated, size_of::<T>() as u64));
    assert_eq!((graph.size().bytes(), graph.size().objects()), (size.bytes(), size.objects()));
    assert_eq!(graph.roots().next().unwrap().target().retained_bytes(), size.bytes());
    assert_retains_what_dropping_frees(value);
    size.bytes()
}

#[track_caller]
fn assert_retains_what_dropping_frees<T: Walk>(value: T) {
    let retained = heapwalk::retained(&value);
    assert_eq!(
        (retained.bytes() as i64, retained.is_complete()),
        (-allocator::growth_of(|| drop(value)).1, true)
    );
}

/// The bytes that were counted, beside gaps of one reason.
#[track_caller]
fn incomplete<T: Walk>(value: &T, reason: GapReason) -> u64 {
    let size = heapwalk::measure(value);
    assert!(!size.is_complete() && size.gaps().iter().all(|gap| gap.reason() == reason), "{size}");
    size.bytes()
}

#[track_caller]
fn panic_of(work: impl FnOnce()) -> String {
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).expect_err("no panic");
    panic
        .downcast::<String>()
        .map_or_else(|other| other.downcast_ref::<&str>().unwrap().to_string(), |text| *text)
}

fn bytes(count: usize) -> Vec<u8> {
    vec![0; count]
}
