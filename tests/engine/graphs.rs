use heapwalk::Root;

use crate::allocator::peak_of;
use crate::toy::*;

#[test]
fn one_call_tells_what_points_at_the_largest_closure() {
    let mut heap = Heap::new();
    let huge = heap.leaf(80_000);
    let holder = heap.pair(NIL, huge);
    let list = heap.list(5, holder);
    let table = heap.add(ARRAY, &[NIL, NIL, list]);
    let graph = heap.walker().capture([Root::named("globals", table)]);
    let largest = graph.largest(2);
    assert_eq!([largest[0].address(), largest[1].address()], [huge, table]);
    assert_eq!(
        Vec::from_iter(largest[0].retainers().map(|edge| edge.to_string())),
        ["field second of Toy.Pair"]
    );
    assert_eq!(largest[1].retainers().next().unwrap().to_string(), "root globals");
    let expected = "globals -> Toy.Array\n[2] -> Toy.Pair\nsecond -> Toy.Pair (5 times)\nsecond -> Toy.Leaf";
    assert_eq!(largest[0].path().to_string(), expected);
    assert_eq!((graph.node(largest[0].id()), graph.node(0), graph.node(9)), (Some(largest[0]), None, None));
    assert_eq!((graph.largest(0).len(), graph.largest(usize::MAX).len()), (0, 8));
}

#[test]
fn a_list_whose_links_take_two_edges_is_folded_too() {
    let mut heap = Heap::new();
    let end = heap.leaf(24);
    let root = (0..500).fold(end, |rest, _| {
        let inner = heap.pair(NIL, rest);
        heap.pair(inner, NIL)
    });
    let text = heap.walker().capture([root]).node_at(end).unwrap().path().to_string();
    let run = "second -> Toy.Pair (499 times, in turn)\nfirst -> Toy.Pair (499 times, in turn)";
    assert_eq!(text, format!("root -> Toy.Pair\nfirst -> Toy.Pair\n{run}\nsecond -> Toy.Leaf"));
}

#[test]
fn a_path_that_cannot_be_folded_is_shown_without_its_middle() {
    let mut heap = Heap::new();
    let end = heap.leaf(24);
    // The Thue-Morse sequence has nothing three times in a row.
    let root = (0..1000u32).fold(end, |rest, step| {
        if step.count_ones() % 2 == 0 { heap.pair(NIL, rest) } else { heap.pair(rest, NIL) }
    });
    let graph = heap.walker().capture([root]);
    let text = graph.node_at(end).unwrap().path().to_string();
    assert_eq!((text.lines().count(), text.lines().nth(20)), (41, Some("... 961 more steps")));
}

#[test]
fn a_weak_route_explains_only_what_nothing_else_does() {
    let mut heap = Heap::new();
    let (owned, unowned) = (heap.leaf(64), heap.leaf(128));
    let behind_weak = heap.pair(owned, unowned);
    let weak = heap.add(WEAK, &[owned, behind_weak]);
    let owner = heap.list(5, owned);
    let root = heap.pair(weak, owner);
    let graph = heap.walker().set_follow_weak(true).capture([root]);
    let node = |address| graph.node_at(address).unwrap();
    assert_eq!((node(owner).retained_bytes(), node(weak).retained_bytes()), (264, 208));
    assert!(node(owned).path().steps().iter().all(|step| !step.edge().is_weak()));
    assert_eq!(
        node(unowned).path().to_string(),
        "root -> Toy.Pair\nfirst -> Toy.Weak\n1 ~> Toy.Pair\nsecond -> Toy.Leaf"
    );
}

/// On these shapes the other usual algorithms take hours.
#[test]
fn doubly_linked_lists_and_combs_have_the_right_dominators() {
    const LENGTH: u64 = 300_000;
    let mut heap = Heap::with_words(12 * LENGTH as usize);
    let cells: Vec<_> = (0..LENGTH).map(|_| heap.pair(NIL, NIL)).collect();
    let teeth: Vec<_> = (0..LENGTH).map(|_| heap.leaf(24)).collect();
    let comb = heap.add(ARRAY, &teeth);
    cells.windows(2).for_each(|pair| heap.set(pair[0], 1, pair[1]));

    cells.windows(2).for_each(|pair| heap.set(pair[1], 0, pair[0]));
    let graph = heap.walker().capture([cells[0], cells[cells.len() - 1]]);
    assert!(graph.nodes().all(|node| node.retained_bytes() == 40));

    cells.iter().zip(&teeth).for_each(|(&cell, &tooth)| heap.set(cell, 0, tooth));
    let graph = heap.walker().capture([cells[0], comb]);
    let retained: Vec<_> = [cells[0], comb].map(|root| graph.node_at(root).unwrap().retained_bytes()).into();
    assert_eq!(retained, [40 * LENGTH, 24 + 8 * LENGTH]);
}

#[test]
fn capturing_a_tree_allocates_under_48_bytes_an_object() {
    let mut heap = Heap::with_words(3_000_000);
    let mut level: Vec<_> = (0..1 << 18).map(|_| heap.leaf(24)).collect();
    while level.len() > 1 {
        level = level.chunks(2).map(|pair| heap.pair(pair[0], pair[1])).collect();
    }
    let walker = heap.walker();
    let (graph, peak) = peak_of(|| walker.capture(level));
    assert!(peak < 48 * exact(graph.size()).1, "{peak}");
}

#[test]
fn the_assertions_take_a_root_of_any_runtime() {
    let mut heap = Heap::new();
    let shared = heap.leaf(64);
    let (list, other) = (heap.list(10, shared), heap.pair(shared, NIL));
    let walker = heap.walker();
    heapwalk::assert_size!(walker.value_at(list), == 464);
    heapwalk::assert_retained!(walker.value_at(list).besides([other]), == 400);
    let failure = std::panic::catch_unwind(std::panic::AssertUnwindSafe(
        || heapwalk::assert_size!(walker.value_at(list), < 400),
    ));
    let message = failure.unwrap_err().downcast::<String>().unwrap();
    let to_leaf = ".second".repeat(10);
    let rows =
        format!("360  .second: Toy.Pair\n            64  {to_leaf}: Toy.Leaf\n            40  .: Toy.Pair");
    assert!(message.contains(&rows), "{message}");
}
