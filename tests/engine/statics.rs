use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use heapwalk::{Address, RangeError, SkipReason, Statics};

use crate::toy::*;

#[test]
fn the_policy_decides_how_far_a_walk_goes() {
    let mut heap = Heap::new();
    let (behind_static, behind_code) = (heap.leaf(64), heap.leaf(128));
    let fields = [heap.add(PAIR | STATIC, &[behind_static]), heap.add(CODE, &[behind_code])];
    let root = heap.add(PAIR, &fields);
    let mut walker = heap.walker();
    for (policy, bytes, skips) in
        [(Statics::Stop, 72, 1), (Statics::Enter, 136, 0), (Statics::EnterAndFollowCode, 264, 0)]
    {
        let size = walker.set_statics(policy).measure([root]);
        assert_eq!(
            (exact(&size).0, size.static_bytes(), size.skip_count(SkipReason::Static)),
            (bytes, 32, skips)
        );
    }
}

#[test]
fn a_static_root_is_entered_whatever_else_reaches_its_statics_first() {
    let mut heap = Heap::new();
    let (counted, hidden) = (heap.leaf(64), heap.leaf(128));
    let behind_the_heap = heap.add(PAIR | STATIC, &[hidden]);
    let inner = heap.add(PAIR | STATIC, &[counted]);
    let on_heap = heap.pair(inner, behind_the_heap);
    let far = (0..100).fold(inner, |next, _| heap.add(PAIR | STATIC, &[next]));
    let root = heap.add(PAIR | STATIC, &[on_heap, far]);
    for roots in [[root, on_heap], [on_heap, root]] {
        let size = heap.walker().measure(roots);
        assert_eq!((exact(&size), size.static_objects()), ((104, 2), 103));
    }
}

#[test]
#[cfg(any(target_os = "linux", target_os = "macos", windows))]
fn the_program_image_is_static() {
    static IN_IMAGE: [u64; 4] = [LEAF, 0, 8, 0];
    let mut heap = Heap::new();
    let root = heap.pair(IN_IMAGE.as_ptr().into(), NIL);
    let walker = heapwalk::Walker::new(Toy);
    let size = walker.measure([root]);
    assert_eq!((exact(&size), size.static_bytes()), ((40, 1), 32));
    assert!(walker.closure(Address::from(IN_IMAGE.as_ptr())).unwrap().is_static());
}

#[test]
fn a_registered_range_counts_once_and_is_never_read() {
    // Nothing is mapped there, so a read would be a gap.
    let table = Address::new(0x1000);
    let mut heap = Heap::new();
    let holder = heap.pair(NIL, table.plus(4099));
    let root = heap.add(ARRAY, &[NIL, holder]);
    let second_holder = heap.pair(table, root);
    for mut walker in heap.walkers() {
        walker.static_ranges().register("table", table, 60_000).unwrap();
        walker.set_statics(Statics::Enter);
        let size = walker.measure([root]);
        assert_eq!((exact(&size), size.static_bytes()), ((80, 2), 60_000));
        assert_eq!(
            size.skips()[0].to_string(),
            format!("static: table (60,000 bytes) at 0x2003, from field second of Toy.Pair at {holder}")
        );

        let graph = walker.capture([second_holder]);
        assert_eq!(graph.size().static_bytes(), 60_000);
        let range = graph.largest(1)[0];
        assert_eq!(
            (range.type_name(), range.retained_bytes(), Some(range)),
            ("table", 0, graph.node_at(table.plus(7)))
        );
        let holders: Vec<_> = range.retainers().map(|edge| edge.source().unwrap().address()).collect();
        assert_eq!(holders, [second_holder, holder]);
        assert_eq!(walker.measure([table]).static_bytes(), 60_000);
        assert_eq!(walker.tree(table, 1, 9).to_string(), "table, 60,000 static bytes");

        walker.static_ranges().remove(table).unwrap();
        assert!(!walker.measure([root]).is_complete());
    }
}

#[test]
fn a_registered_range_in_the_middle_of_the_heap_hides_only_itself() {
    let mut heap = Heap::new();
    let leaves = [32, 64, 128].map(|bytes| heap.leaf(bytes));
    let root = heap.add(ARRAY, &leaves);
    let walker = heap.walker();
    walker.static_ranges().register("middle", leaves[1], 64).unwrap();
    let size = walker.measure([root]);
    assert_eq!((exact(&size), size.static_bytes()), ((48 + 160, 3), 64));
}

#[test]
fn bad_ranges_are_refused() {
    let ranges = Heap::new().walker().static_ranges().clone();
    let at = Address::new;
    ranges.register("first", at(100), 100).unwrap();
    ranges.register("touching", at(200), 1).unwrap();
    assert_eq!(
        ranges.register("x", at(50), 51),
        Err(RangeError::Overlaps { name: "first".into(), start: at(100) })
    );
    assert_eq!(ranges.register("x", at(50), 0), Err(RangeError::Invalid { start: at(50), length: 0 }));
    assert_eq!(
        ranges.register("x", at(u64::MAX), 2),
        Err(RangeError::Invalid { start: at(u64::MAX), length: 2 })
    );
    assert_eq!(ranges.remove(at(101)), Err(RangeError::NotRegistered { start: at(101) }));
}

#[test]
fn ranges_may_change_during_walks() {
    let mut heap = Heap::new();
    let tail = heap.list(100, NIL);
    let list = heap.list(100, tail);
    let (walker, is_done) = (heap.walker(), AtomicBool::new(false));
    std::thread::scope(|threads| {
        for start in [tail, Address::new(0x1000)] {
            let (ranges, is_done) = (walker.static_ranges(), &is_done);
            threads.spawn(move || {
                while !is_done.load(Relaxed) {
                    ranges.register("changing", start, 40).unwrap();
                    ranges.remove(start).unwrap();
                }
            });
        }
        let mut seen = std::collections::BTreeSet::new();
        for walks in 0.. {
            let size = walker.measure([list]);
            seen.insert((size.bytes(), size.static_bytes(), size.is_complete()));
            if walks > if cfg!(miri) { 10 } else { 2000 } && seen.len() > 1 || walks > 10_000_000 {
                break;
            }
        }
        is_done.store(true, Relaxed);
        assert_eq!(Vec::from_iter(seen), [(4000, 40, true), (8000, 0, true)]);
    });
}

#[test]
fn only_the_largest_skips_are_listed_and_all_are_counted() {
    let mut heap = Heap::new();
    let statics: Vec<_> = (0..50).map(|index| heap.add(PAIR | STATIC, &vec![NIL; index * 7 % 50])).collect();
    let root = heap.add(ARRAY, &statics);
    let size = heap.walker().measure([root]);
    let listed: Vec<_> = size.skips().iter().map(|skip| skip.bytes().unwrap()).collect();
    assert_eq!(listed, [416, 408, 400, 392, 384, 376, 368, 360]);
    assert_eq!(size.skip_count(SkipReason::Static), 50);
    let referrer = size.skips()[0].referrer().unwrap();
    assert_eq!((referrer.address(), referrer.type_name(), referrer.field()), (root, "Toy.Array", "[7]"));
}
