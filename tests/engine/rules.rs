use heapwalk::{Address, SkipReason, Walker};

use crate::toy::*;

/// A pair of an array of one 64-byte leaf, and a 128-byte leaf: 264 bytes.
fn sample() -> (Heap, [Address; 4]) {
    let mut heap = Heap::new();
    let (small, large) = (heap.leaf(64), heap.leaf(128));
    let array = heap.add(ARRAY, &[small]);
    let root = heap.pair(array, large);
    (heap, [root, array, small, large])
}

#[track_caller]
fn bytes_and_skips(walker: &Walker<Toy>, root: Address) -> (u64, u64) {
    let size = walker.measure([root]);
    let graph = walker.capture([root]);
    assert_eq!(graph.size(), &size);
    assert_eq!(graph.top_retainers(1)[0].retained_bytes(), size.bytes());
    (exact(&size).0, size.skip_count(SkipReason::Rule))
}

#[test]
fn by_address_and_range() {
    let (heap, [root, array, small, large]) = sample();
    assert_eq!(bytes_and_skips(heap.walker().skip_address(array), root), (168, 1));
    assert_eq!(bytes_and_skips(heap.walker().skip_range(small..large), root), (200, 1));
    assert_eq!(bytes_and_skips(heap.walker().skip_range(small..large.plus(1)), root), (72, 2));
}

#[test]
fn a_skipped_address_is_not_read() {
    let mut heap = Heap::new();
    let root = heap.pair(Address::new(0x123), NIL);
    assert_eq!(bytes_and_skips(heap.walker().skip_address(Address::new(0x123)), root), (40, 1));
}

#[test]
fn by_type_with_or_without_modules() {
    let (heap, [root, ..]) = sample();
    for (name, expected) in
        [("Toy.Leaf", (72, 2)), ("Leaf", (72, 2)), ("Array", (168, 1)), ("eaf", (264, 0)), ("Toy", (264, 0))]
    {
        assert_eq!(bytes_and_skips(heap.walker().skip_type(name), root), expected, "{name}");
    }
    let size = heap.walker().skip_type("Leaf").measure([root]);
    let skip = &size.skips()[0];
    assert_eq!(
        (skip.type_name(), skip.bytes(), skip.referrer().unwrap().field()),
        (Some("Toy.Leaf"), Some(128), "second")
    );
}

#[test]
fn by_field_name_or_number() {
    let (heap, [root, ..]) = sample();
    for (name, field, expected) in
        [("Pair", "first", (168, 1)), ("Pair", "1", (136, 1)), ("Leaf", "first", (264, 0))]
    {
        assert_eq!(bytes_and_skips(heap.walker().skip_field(name, field), root), expected, "{name}.{field}");
    }
}

#[test]
fn what_a_skipped_field_points_at_counts_by_another_route() {
    let mut heap = Heap::new();
    let leaf = heap.leaf(64);
    let root = heap.pair(leaf, leaf);
    assert_eq!(bytes_and_skips(heap.walker().skip_field("Pair", "first"), root), (104, 1));
}

#[test]
fn no_rule_skips_a_root() {
    let (heap, [root, ..]) = sample();
    assert_eq!(bytes_and_skips(heap.walker().skip_type("Pair").skip_address(root), root), (264, 0));
}
