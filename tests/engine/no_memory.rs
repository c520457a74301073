//! Each allocation of a walk fails in turn, in each of our runtimes.

use std::fmt::Debug;

use heapwalk::ocaml::Entry;
use heapwalk::{Address, GapReason, Graph, Runtime, Shown, Size, Tree, Walker};

use crate::allocator::with_each_failure;
use crate::toy::Heap;
use crate::{ghc_heap, ocaml_heap, tables};

/// Each result that does not say that memory ran out is the one that there is with enough.
fn survives<T>(work: impl FnMut() -> T, says_so: fn(&T) -> bool, describe: fn(&T) -> String) {
    let mut others = Vec::new();
    let right =
        with_each_failure(work, |result| others.extend((!says_so(&result)).then(|| describe(&result))));
    assert!(!says_so(&right));
    others.iter().for_each(|found| assert_eq!(*found, describe(&right)));
}

fn ran_out(size: &Size) -> bool {
    size.gap_count(GapReason::OutOfMemory) > 0 && !size.is_complete()
}

fn debug(value: &impl Debug) -> String {
    format!("{value:?}")
}

fn all_walks_survive<R: Runtime>(walker: &mut Walker<R>, roots: &[Address]) {
    let walker = &*walker.set_excerpt_bytes(8).skip_field("nothing", "nowhere");
    let roots = || roots.iter().copied();
    let first = roots().next().unwrap();
    survives(|| walker.measure(roots()), ran_out, debug);
    survives(|| walker.retained(first, roots().skip(1)), ran_out, debug);
    survives(
        || walker.capture(roots()),
        |graph| ran_out(graph.size()),
        |graph: &Graph| {
            let nodes = graph.nodes().map(|node| (node.path().to_string(), node.text(), node.label()));
            debug(&(graph.size(), Vec::from_iter(nodes)))
        },
    );
    let has_gap = |tree: &Tree| {
        let is_gap =
            |shown: &Shown| matches!(shown, Shown::Gap(gap) if gap.reason() == GapReason::OutOfMemory);
        tree.branches().iter().any(|branch| is_gap(branch.shown()))
    };
    survives(|| walker.tree(first, 3, 20), has_gap, Tree::to_string);
}

#[test]
fn in_a_table() {
    let mut heap = Heap::with_words(2000);
    let text = heap.words([u64::from_ne_bytes(*b"\xffvalue\0\0")]);
    let pair = heap.words([1, 0x1000, 1]);
    let items = heap.words([pair.get(); 300]);
    let (registered, external) = (heap.words([0; 4]), heap.words([5, 0x5000, 100]));
    let vector = heap.words([2, items.get(), 300, 300]);
    let map = heap.words([4, 2, text.get(), pair.get(), text.get() + 1, 1]);
    let top = heap.words([1, vector.get(), map.get()]);
    for source in heap.sources() {
        let mut walker = Walker::with_source(tables::table(), source);
        walker.static_ranges().register("range", registered, 32).unwrap();
        walker.label_with("Pair", |memory, at| memory.text(format_args!("{at:>100}")));
        all_walks_survive(&mut walker, &[top, registered, external, pair]);
    }
}

#[test]
fn in_ocaml() {
    let mut heap = Heap::with_words(100);
    let mut block = |tag: u64, fields: &[u64]| {
        heap.words([(fields.len() as u64) << 10 | tag].iter().chain(fields).copied()).plus(8).get()
    };
    let (text, float) =
        (block(252, &[u64::from_le_bytes(*b"ocaml\0\0\x02")]), block(253, &[1.5f64.to_bits()]));
    let forced = block(250, &[text]);
    let record = block(0, &[text, float, 15, forced, 0x1000]);
    let ocaml = ocaml_heap::runtime_with(Entry::number("OCAML_VERSION", 50300)).unwrap();
    let mut walker = Walker::with_source(ocaml, heap.copy());
    (0..4).for_each(|number| _ = walker.label_field("block(tag 0, size 5)", "field", number));
    all_walks_survive(&mut walker, &[record, forced].map(Address::new));
    all_walks_survive(&mut walker, &[forced, record].map(Address::new));
}

#[test]
fn in_ghc() {
    let mut heap = ghc_heap::GhcHeap::new();
    // One pointer and one word.
    let constructor = heap.named_table("CONSTR", 1 | 1 << 32);
    let last = heap.closure(&[constructor, 0x1000, 1]);
    let first = heap.closure(&[constructor, last.get(), 2]);
    let mut walker = heap.walker();
    let name = walker.closure(first).unwrap().type_name().to_owned();
    walker.label_field(&name, "next", 0).label_field(&name, "number", 1);
    all_walks_survive(&mut walker, &[first, last]);
}
