//! Rust values, against a counting allocator.

#[path = "../common/allocator.rs"]
mod allocator;
mod assertions;
mod baselines;
mod cases;
mod checks;
mod crates;
mod depth;
mod derive;
mod gauges;
mod graphs;
mod growth;
mod labels;
mod no_memory;
mod random;
mod rest_of_std;
mod services;
mod threads;

use checks::{assert_retains_what_dropping_frees, bytes, incomplete, panic_of};
use heapwalk::Walk;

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
