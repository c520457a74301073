//! The tests that run over each other allocator.

use std::collections::HashMap;

use heapwalk::{GapReason, native};

use crate::allocator::growth_of;

/// One test, since the first part needs a process that has not started.
#[test]
fn blocks_of_every_size_count_once_it_has_started() {
    let early = vec![0u8; 100];
    assert_eq!(native::measure(&early).gaps()[0].reason(), GapReason::Untracked);

    // The smallest lie 8 bytes apart, and the largest cross from one leaf of the registry into the next.
    let sizes = (0..3000)
        .map(|index| index % 40)
        .chain((0..28).flat_map(|bits| [(1 << bits) - 1, 1 << bits]))
        .chain(3960..3975);
    let (value, allocated) =
        growth_of(|| HashMap::<_, _>::from_iter(sizes.map(Vec::<u8>::with_capacity).enumerate()));
    let size = native::measure(&value);
    assert_eq!((size.bytes() as i64, size.is_complete()), (allocated, true), "{size}");
    for buffer in (2900..value.len())
        .map(|index| &value[&index])
        .filter(|buffer| (1..1 << 27).contains(&buffer.capacity()))
    {
        let last_byte = buffer.as_ptr().wrapping_add(buffer.capacity() - 1);
        assert_eq!(native::measure(&last_byte).guessed_bytes(), buffer.capacity() as u64);
    }
    assert_eq!(native::measure(&early).gaps()[0].reason(), GapReason::Untracked);

    let graph = native::capture_process();
    let variable = graph.roots().find(|root| root.label() == "value").expect("the variable is a root");
    assert_eq!(variable.target().retained_bytes() as i64, allocated);
    drop(std::hint::black_box(value));
}
