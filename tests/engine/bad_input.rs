//! Each bad pointer or header is named, and the rest is still counted.

use heapwalk::{Address, GapReason};

use crate::allocator::peak_of;
use crate::toy::*;

/// Puts the bad thing beside a good leaf, and also walks it as a root.
#[track_caller]
fn assert_gap(make: impl Fn(&mut Heap) -> Address, reason: GapReason, text: &str) {
    let mut heap = Heap::new();
    let (bad, good) = (make(&mut heap), heap.leaf(64));
    let root = heap.pair(bad, good);
    for walker in heap.walkers() {
        let graph = walker.capture([root]);
        for size in [&walker.measure([root]), graph.size()] {
            assert_eq!((size.bytes(), size.objects(), size.gap_count(reason)), (104, 2, 1));
            let expected = format!("{text} at {bad}, from field first of Toy.Pair at {root}");
            assert_eq!(
                size.to_string(),
                format!("104 bytes in 2 objects; incomplete, with 1 gap\n  {expected}")
            );
        }
        assert_eq!(graph.top_retainers(1)[0].retained_bytes(), 104);

        let closure_gap = walker.closure(bad).unwrap_err();
        for gap in [
            &walker.measure([bad]).gaps()[0],
            &walker.retained(bad, [root]).gaps().last().unwrap().clone(),
            &closure_gap,
        ] {
            assert_eq!((gap.reason(), gap.address(), gap.referrer()), (reason, bad, None));
        }
    }
}

#[test]
fn null() {
    assert_gap(|_| Address::new(0), GapReason::Null, "null pointer");
}

#[test]
fn misaligned() {
    assert_gap(|heap| heap.leaf(32).plus(4), GapReason::Misaligned, "misaligned pointer");
}

#[test]
fn unmapped() {
    for address in [0x1000, 1 << 47, 1 << 63, u64::MAX - 7] {
        assert_gap(|_| Address::new(address), GapReason::Unreadable, "unreadable memory");
    }
}

#[test]
fn unknown_header() {
    assert_gap(|heap| heap.words([0xDEAD, 0, 0]), GapReason::UnknownHeader, "unknown header 0xdead");
}

#[test]
fn impossible_lengths() {
    let too_long = |words: [u64; 3], length: u64| {
        assert_gap(|heap| heap.words(words), GapReason::BadLength, &format!("impossible length {length}"));
    };
    too_long([LEAF, 0, 1 << 60], (1 << 60) + 24);
    too_long([LEAF | STATIC, 0, 1 << 60], (1 << 60) + 24);
    too_long([LEAF, 0, 1 << 50], (1 << 50) + 24);
    too_long([ARRAY, 1 << 60, 0], (1 << 63) + 24);
    too_long([ARRAY, 1 << 61, 0], 1 << 61);
}

#[test]
fn an_array_that_runs_off_the_heap_keeps_the_elements_before_the_end() {
    let mut heap = Heap::new();
    let leaf = heap.leaf(64);
    let array = heap.words([ARRAY, 10, 0, leaf.get(), NIL.get()]);
    let size = heap.walker().measure([array]);
    assert_eq!((size.objects(), size.gaps().len()), (2, 1));
    let gap = &size.gaps()[0];
    assert_eq!(
        (gap.reason(), gap.address(), gap.referrer().unwrap().field()),
        (GapReason::Unreadable, heap.end(), "[2]")
    );
}

#[test]
fn arrays_that_overlap_are_not_scanned_again() {
    const COUNT: u64 = 30_000;
    let mut heap = Heap::new();
    let arrays: Vec<_> = (0..COUNT).map(|_| heap.words([ARRAY, 3 * COUNT, 0])).collect();
    heap.words(vec![NIL.get(); 3 * COUNT as usize]);
    let size = heap.walker().capture(arrays).size().clone();
    assert_eq!((size.objects(), size.gap_count(GapReason::Overlap)), (1, COUNT - 1));
}

#[test]
fn wild_pointers_cost_no_memory_and_only_the_first_are_listed() {
    let mut heap = Heap::new();
    let wild: Vec<_> = (1..=20_000).map(|index| Address::new((1 << 60) + (index << 20))).collect();
    let array = heap.add(ARRAY, &wild);
    for walker in heap.walkers() {
        let (size, scratch) = peak_of(|| walker.measure([array]));
        assert_eq!(
            (size.gap_count(GapReason::Unreadable), size.gaps().len(), size.gaps()[15].address()),
            (20_000, 16, wild[15])
        );
        assert!(scratch < 256 << 10, "{scratch}");
    }
}
