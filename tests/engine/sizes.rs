use heapwalk::{Address, SkipReason, Source, Walker};

use crate::allocator::peak_of;
use crate::toy::*;

#[test]
fn shared_closures_and_cycles_count_once() {
    let mut heap = Heap::new();
    let leaf = heap.leaf(64);
    let inner = heap.pair(leaf, NIL);
    let outer = heap.pair(leaf, inner);
    heap.set(inner, 1, outer);
    for walker in heap.walkers() {
        assert_eq!(exact(&walker.measure([outer])), (144, 3));
        assert_eq!(exact(&walker.measure([inner, outer, leaf, inner])), (144, 3));
        assert_eq!(exact(&walker.measure([] as [Address; 0])), (0, 0));
    }
}

#[test]
fn arrays_are_scanned_to_their_last_element() {
    for length in [0, 1, 63, 64, 65, 128, 1000] {
        let mut heap = Heap::new();
        let leaves: Vec<_> = (0..length).map(|_| heap.leaf(32)).collect();
        let array = heap.add(ARRAY, &leaves);
        let outer = heap.add(ARRAY, &[array, NIL, array]);
        for walker in heap.walkers() {
            let expected = (48 + 24 + 40 * length, 2 + length);
            assert_eq!(exact(&walker.measure([outer])), expected);
            assert_eq!(exact(walker.capture([outer]).size()), expected);
        }
    }
}

#[test]
fn scratch_is_a_few_percent_of_what_is_walked() {
    let mut heap = Heap::with_words(7_000_000);
    let leaves: Vec<_> = (0..500_000).map(|_| heap.leaf(24)).collect();
    let array = heap.add(ARRAY, &leaves);
    let list = leaves.iter().fold(NIL, |rest, &leaf| heap.pair(leaf, rest));
    let walker = heap.walker();
    for root in [array, list] {
        let (size, scratch) = peak_of(|| walker.measure([root]));
        assert!(scratch * 25 <= exact(&size).0, "{scratch} bytes of scratch for {size}");
    }
}

#[test]
fn weak_pointers_are_skipped_unless_asked_for() {
    let mut heap = Heap::new();
    let leaf = heap.leaf(64);
    let weak = heap.add(WEAK, &[leaf]);
    let mut walker = heap.walker();
    let size = walker.measure([weak]);
    assert_eq!((exact(&size), size.skip_count(SkipReason::Weak)), ((32, 1), 1));
    assert_eq!(exact(&walker.set_follow_weak(true).measure([weak])), (96, 2));
}

#[test]
fn external_memory_is_a_total_of_its_own() {
    let mut heap = Heap::new();
    let buffers = [Address::new(0x1000), Address::new(0x1000), Address::new(0x2000), UNSIZED_BUFFER];
    let handles = buffers.map(|buffer| heap.add(HANDLE, &[buffer]));
    let size = heap.walker().measure(handles);
    assert_eq!((exact(&size), size.external_bytes(), size.unsized_externals()), ((128, 4), 200, 1));
    assert_eq!(size.to_string(), "128 bytes in 4 objects, 200 external bytes, 1 unsized external block");
}

#[test]
fn external_memory_belongs_to_its_only_owner() {
    let mut heap = Heap::new();
    let buffers = [Address::new(0x1000), Address::new(0x1000), Address::new(0x2000), UNSIZED_BUFFER];
    let handles = buffers.map(|buffer| heap.add(HANDLE, &[buffer]));
    let sharers = heap.add(PAIR, &handles[..2]);
    let graph = heap.walker().capture([sharers, handles[2], handles[3]]);
    let external = |address| graph.node_at(address).map(|node| node.external_bytes());
    assert_eq!(handles.map(external), [0, 0, 100, 0].map(Some));
    assert_eq!(external(sharers), Some(100));
    let apart = heap.walker().capture([handles[0], handles[1]]);
    assert!(apart.nodes().all(|node| node.external_bytes() == 0) && apart.size().external_bytes() == 100);
}

#[test]
fn shared_external_memory_belongs_where_the_paths_to_its_owners_part() {
    let mut heap = Heap::new();
    let end = heap.add(HANDLE, &[UNSIZED_BUFFER]);
    let mut list = |blocks: std::ops::Range<u64>| {
        let cells = blocks.scan(end, |rest, block| {
            let handle = heap.add(HANDLE, &[Address::new(block << 20)]);
            *rest = heap.add(PAIR, &[handle, *rest]);
            Some(*rest)
        });
        Vec::from_iter(cells)
    };
    // Blocks 61 to 99 are in both.
    let (long, short) = (list(1..100), list(61..120));
    let both = heap.add(PAIR, &[long[98], short[58]]);
    let again = heap.add(HANDLE, &[Address::new(119 << 20)]);
    let top = heap.add(PAIR, &[again, both]);
    let graph = heap.walker().capture([top]);
    let owners = graph.nodes().filter(|node| node.type_name() == graph.node_at(top).unwrap().type_name());
    let owners = owners.map(|node| (node.address(), node.external_bytes())).filter(|&(_, bytes)| bytes > 0);
    assert_eq!(Vec::from_iter(owners), [(top, 100), (both, 3900)]);
    assert_eq!(graph.census().iter().map(|row| row.external_bytes()).sum::<u64>(), 11_900);
}

#[test]
fn thunks_are_counted_wherever_they_lie() {
    let mut heap = Heap::new();
    let thunks = [heap.add(THUNK, &[]), heap.add(THUNK | STATIC, &[])];
    let root = heap.add(PAIR, &thunks);
    assert_eq!(heap.walker().measure([root]).thunks(), 2);
}

#[test]
fn retained_size_leaves_out_what_others_keep_by_any_route() {
    let mut heap = Heap::new();
    let [own, via_static, via_code, via_rule, via_weak] =
        [32, 64, 128, 256, 512].map(|bytes| heap.leaf(bytes));
    let value = heap.add(ARRAY, &[own, via_static, via_code, via_rule, via_weak]);
    let owners = [
        heap.add(PAIR | STATIC, &[via_static]),
        heap.add(CODE, &[via_code]),
        heap.add(THUNK, &[via_rule]),
        heap.add(WEAK, &[via_weak]),
        value,
    ];
    let other = heap.add(ARRAY, &owners);
    let mut walker = heap.walker();
    walker.skip_type("Thunk").skip_address(owners[0]);
    assert_eq!(exact(&walker.retained(value, [other])), (64 + 32 + 512, 3));
    assert_eq!(exact(&walker.retained(value, [value])), (64 + 992, 6));
}

#[test]
fn a_reference_past_an_indirection_is_a_reference_to_the_value() {
    let mut heap = Heap::new();
    let list = heap.list(10, NIL);
    let value = heap.add(FORWARD, &[list]);
    let other = heap.pair(list, NIL);
    assert_eq!(exact(&heap.walker().retained(value, [other])), (432, 11));
}

#[test]
fn a_gap_among_the_other_roots_makes_a_retained_size_incomplete() {
    let mut heap = Heap::new();
    let value = heap.leaf(32);
    let size = heap.walker().retained(value, [Address::new(0x10)]);
    assert_eq!((size.bytes(), size.is_complete()), (32, false));
}

#[test]
fn a_list_ten_million_long_needs_only_a_small_stack() {
    const LENGTH: u64 = 10_000_000;
    let mut heap = Heap::with_words(5 * LENGTH as usize + 3);
    let end = heap.leaf(24);
    let list = heap.list(LENGTH as usize, end);
    let source = if cfg!(any(target_os = "linux", target_os = "macos", windows)) {
        Source::guarded()
    } else {
        heap.copy()
    };
    let work = move || {
        let walker = Walker::with_source(Toy, source);
        let expected = (40 * LENGTH + 24, LENGTH + 1);
        assert_eq!(exact(&walker.measure([list])), expected);
        assert_eq!(exact(&walker.retained(list, [end])), (40 * LENGTH, LENGTH));
        let graph = walker.capture([list]);
        assert_eq!(graph.census()[0].retained_bytes(), expected.0);
        let path = graph.node_at(end).unwrap().path().to_string();
        assert_eq!(path, "root -> Toy.Pair\nsecond -> Toy.Pair (9,999,999 times)\nsecond -> Toy.Leaf");
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(work).unwrap().join().unwrap();
}
