use heapwalk::{Address, Kind, Shown, SkipReason};

use crate::toy::*;

#[test]
fn a_closure_shows_its_header_and_pointers() {
    let mut heap = Heap::new();
    let leaf = heap.leaf(32);
    let (pair, array, weak) =
        (heap.pair(NIL, leaf), heap.add(ARRAY, &[leaf, NIL, leaf]), heap.add(WEAK, &[leaf]));
    for walker in heap.walkers() {
        let object = walker.closure(pair).unwrap();
        assert_eq!(
            (object.kind(), object.type_name(), object.bytes(), object.is_static()),
            (Kind::Record, "Toy.Pair", 40, false)
        );
        let labels = |address| {
            let pointers = Vec::from_iter(walker.closure(address).unwrap().pointers().map(Result::unwrap));
            assert!(pointers.iter().all(|pointer| pointer.target() == leaf));
            Vec::from_iter(pointers.iter().map(|pointer| (pointer.label().to_owned(), pointer.skip_reason())))
        };
        assert_eq!(labels(pair), [("second".into(), None)]);
        assert_eq!(labels(array), [("[0]".into(), None), ("[2]".into(), None)]);
        assert_eq!(labels(weak), [("0".into(), Some(SkipReason::Weak))]);
    }
}

#[test]
fn reads_of_a_payload_stop_at_its_end() {
    let mut heap = Heap::new();
    let leaf = heap.leaf(24 + 8000);
    heap.leaf(64);
    for walker in heap.walkers() {
        let object = walker.closure(leaf).unwrap();
        assert_eq!((object.payload_address(), object.payload_length()), (leaf.plus(24), 8000));
        let read = |offset| object.read_payload(offset, &mut [0; 16]).unwrap().to_vec();
        assert_eq!(read(8), [1u64, 2].map(u64::to_ne_bytes).concat());
        assert_eq!(read(7992), 999u64.to_ne_bytes());
        assert_eq!((read(8000), read(u64::MAX)), (vec![], vec![]));
    }
}

#[test]
fn a_tree_shows_sharing_skips_and_gaps() {
    let mut heap = Heap::new();
    let shared = heap.leaf(8000);
    let weak = heap.add(WEAK, &[shared]);
    let deep = heap.list(5, NIL);
    let root = heap.add(ARRAY, &[shared, weak, shared, Address::new(0x1000), deep]);
    let tree = heap.walker().tree(root, 2, 100);
    let expected = "\
Toy.Array, 64 bytes
  [0]: #1 = Toy.Leaf, 8,000 bytes
  [1]: Toy.Weak, 32 bytes
    0: (weak)
  [2]: #1
  [3]: (unreadable memory at 0x1000)
  [4]: Toy.Pair, 40 bytes
    second: Toy.Pair, 40 bytes
      second: ...";
    assert_eq!(tree.to_string(), expected);
    let Shown::Closure { payload_length, excerpt, .. } = tree.branches()[1].shown() else { panic!("{tree}") };
    assert_eq!((*payload_length, excerpt.len(), &excerpt[56..]), (7976, 64, &7u64.to_ne_bytes()[..]));
}

#[test]
fn a_full_tree_says_what_it_left_out() {
    let mut heap = Heap::new();
    let leaves: Vec<_> = (0..1000).map(|_| heap.leaf(24)).collect();
    let (wide, empty) = (heap.add(ARRAY, &leaves), heap.add(ARRAY, &[NIL; 1000]));
    let root = heap.pair(wide, empty);
    let walker = heap.walker();
    assert_eq!(
        walker.tree(root, 9, 3).to_string(),
        "Toy.Pair, 40 bytes\n  first: Toy.Array, 8,024 bytes\n    [0]: Toy.Leaf, 24 bytes\n    ...\n  ..."
    );
    assert_eq!(walker.tree(empty, 9, 3).to_string(), "Toy.Array, 8,024 bytes\n  ...");
}
