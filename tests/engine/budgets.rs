use std::time::Duration;

use heapwalk::{Address, GapReason, Graph, Size};

use crate::allocator::{peak_of, rationed};
use crate::toy::*;

/// An array of 1,000 lists of 100 pairs.
fn sample() -> (Heap, Address) {
    let mut heap = Heap::new();
    let lists: Vec<_> = (0..1000).map(|_| heap.list(100, NIL)).collect();
    let root = heap.add(ARRAY, &lists);
    (heap, root)
}

#[track_caller]
fn assert_one_gap(size: &Size, reason: GapReason) {
    let reasons: Vec<_> = size.gaps().iter().map(|gap| gap.reason()).collect();
    assert_eq!((reasons, size.gap_count(reason), size.is_complete()), (vec![reason], 1, false));
}

/// A graph that was cut short still answers for what it holds.
#[track_caller]
fn assert_consistent(graph: &Graph) {
    assert_eq!(graph.nodes().len() as u64, graph.size().objects());
    assert_eq!(graph.census().iter().map(|row| row.bytes()).sum::<u64>(), graph.size().bytes());
    assert!(graph.nodes().last().is_none_or(|node| node.path().steps()[0].edge().source().is_none()));
}

#[test]
fn the_object_budget_is_exact() {
    let (heap, root) = sample();
    let mut walker = heap.walker();
    for limit in [0, 1, 1023, 1024, 1025, 100_000] {
        let graph = walker.set_max_objects(Some(limit)).capture([root]);
        for size in [graph.size(), &walker.measure([root])] {
            assert_eq!(size.objects(), limit);
            assert_one_gap(size, GapReason::ObjectBudget);
        }
        assert_consistent(&graph);
    }
    assert_eq!(exact(&walker.set_max_objects(Some(100_001)).measure([root])).1, 100_001);
}

#[test]
fn the_other_roots_of_a_retained_size_spend_the_same_budget() {
    let mut heap = Heap::new();
    let (value, other) = (heap.list(10, NIL), heap.list(10, NIL));
    let mut walker = heap.walker();
    assert_eq!(exact(&walker.set_max_objects(Some(20)).retained(value, [other])), (400, 10));
    for limit in [5, 19] {
        assert_one_gap(
            &walker.set_max_objects(Some(limit)).retained(value, [other]),
            GapReason::ObjectBudget,
        );
    }
}

#[test]
fn the_time_budget_ends_a_walk() {
    let (heap, root) = sample();
    let mut walker = heap.walker();
    assert_one_gap(&walker.set_max_time(Some(Duration::ZERO)).measure([root]), GapReason::TimeBudget);
    assert_eq!(exact(&walker.set_max_time(Some(Duration::MAX)).measure([root])).1, 100_001);
}

#[test]
fn the_time_budget_also_ends_work_that_counts_no_object() {
    let mut heap = Heap::new();
    let root = heap.add(ARRAY | STATIC, &[NIL; 100_000]);
    assert_one_gap(&heap.walker().set_max_time(Some(Duration::ZERO)).measure([root]), GapReason::TimeBudget);
}

#[test]
fn the_scratch_budget_bounds_what_is_allocated() {
    /// Names, the list of gaps and the like.
    const FIXED: u64 = 8 << 10;
    let (heap, root) = sample();
    let mut walker = heap.walker();
    for limit in [0, 100, 5000, 50_000] {
        let (size, peak) = peak_of(|| walker.set_max_scratch_bytes(Some(limit)).measure([root]));
        assert_one_gap(&size, GapReason::ScratchBudget);
        assert!(peak <= limit as u64 + FIXED, "{peak} for a budget of {limit}");
    }
    for limit in (0..3_000_000).step_by(99_991) {
        let (graph, peak) = peak_of(|| walker.set_max_scratch_bytes(Some(limit)).capture([root]));
        assert_one_gap(graph.size(), GapReason::ScratchBudget);
        assert!(peak <= limit as u64 + FIXED, "{peak} for a budget of {limit}");
        assert_consistent(&graph);
    }
    assert_eq!(exact(&walker.set_max_scratch_bytes(Some(160_000)).measure([root])).1, 100_001);
}

#[test]
fn a_failing_allocator_gives_a_gap() {
    let (heap, root) = sample();
    let walker = heap.walker();
    assert_one_gap(&rationed(16 << 10, || walker.measure([root])), GapReason::OutOfMemory);
    let graph = rationed(200 << 10, || walker.capture([root]));
    assert_one_gap(graph.size(), GapReason::OutOfMemory);
    assert_consistent(&graph);

    let trace = walker.trace([root]);
    let graph = rationed(16 << 10, || walker.finish(trace));
    assert_one_gap(graph.size(), GapReason::OutOfMemory);
    assert_eq!((graph.size().objects(), graph.nodes().len(), graph.census().len()), (100_001, 0, 0));
}
