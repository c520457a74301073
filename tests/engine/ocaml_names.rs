//! OCaml's names and continuations, on heaps that no program could make, and without memory.

use std::sync::Arc;

use heapwalk::ocaml::{Code, Description, Entry, Ocaml, Value};
use heapwalk::toolkit::fallible::shown;
use heapwalk::{Address, GapReason, Graph, Source, Walker};
use proptest::prelude::*;

use crate::allocator::with_each_failure;
use crate::ocaml_heap::runtime_with;
use crate::oracle::seeded;

const BASE: Address = Address::new(0x10_0000);
/// The words of each block, with its header.
const STRIDE: u64 = 8;
const CLOSURE: u64 = 247;
const CONTINUATION: u64 = 245;

fn block(index: u64) -> u64 {
    BASE.get() + 8 * (STRIDE * index + 1)
}

fn int(number: u64) -> u64 {
    2 * number + 1
}

/// Block 0 is described. Any address is a return address, and its own descriptor.
fn walker(blocks: &[(u64, Vec<u64>)], is_native: bool) -> Walker<Ocaml> {
    let mut description = Description::new(false);
    for (shape, name, fields) in
        [(1, "list", 2), (2, "table", 4), (3, "queue", 3), (4, "map", 5), (5, "set", 4)]
    {
        (0..fields).for_each(|_| description.add_field((shape, 0, name), "field", shape).unwrap());
    }
    description.add_call(1, "App.main", "app.ml", 7).unwrap();
    let address = Address::new(block(0));
    description
        .add_value(Value { address, name: "first".into(), is_module: false, shape: 1, stack: 1 })
        .unwrap();
    let mut ocaml = runtime_with(Entry::number("is native", is_native.into())).unwrap();
    ocaml.set_description(Arc::new(description));
    ocaml.set_code_table(move |code| is_native.then_some(code));
    let words = blocks.iter().flat_map(|(tag, fields)| {
        let header = (fields.len() as u64) << 10 | tag;
        [header].into_iter().chain(fields.iter().copied()).chain([0; 8]).take(STRIDE as usize)
    });
    Walker::with_source(ocaml, Source::bytes(BASE, Vec::from_iter(words.flat_map(u64::to_ne_bytes))))
}

fn named(walker: &Walker<Ocaml>, roots: u64) -> Graph {
    let trace = walker.trace((0..roots).map(block).map(Address::new));
    let clues = walker.clues(&trace).unwrap();
    let mut graph = walker.finish(trace);
    clues.name(&mut graph, &mut |code| {
        let symbol = shown(if code.get() % 16 == 0 { "caml_curry2_1" } else { "camlDune__exe__App.$2b_12" })?;
        Ok(Code { symbol, file: shown("/home/app/_build/default/bin/app.ml")?, line: 3 })
    });
    graph
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn names_change_no_size(
        blocks in prop::collection::vec((
            prop::sample::select(&[0, 0, 0, 0, CLOSURE, CONTINUATION][..]),
            prop::collection::vec(prop_oneof![
                6 => (0..40u64).prop_map(block),
                2 => (0..40u64).prop_map(|index| block(index) + 1),
                6 => prop::sample::select(&[0, 0, 1, 2, 3, 16][..]).prop_map(int),
                1 => any::<u64>(),
            ], 1..7),
        ), 40),
        is_native: bool,
    ) {
        let walker = walker(&blocks, is_native);
        let (graph, size) = (named(&walker, 40), walker.measure((0..40).map(block).map(Address::new)));
        prop_assert_eq!(graph.census().iter().map(|row| row.bytes()).sum::<u64>(), size.bytes());
        prop_assert_eq!(graph.size().is_complete(), size.is_complete());
    }
}

#[test]
fn a_lack_of_memory_is_a_gap() {
    let closure = (CLOSURE, vec![8, 1 << 56 | int(2), block(3)]);
    let blocks = [(0, vec![block(1), block(2)]), closure, (0, vec![int(1), int(0)]), (0, vec![int(2)])];
    let walker = walker(&blocks, true);
    let text = |graph: &Graph| {
        let nodes = graph.nodes().map(|node| {
            let places = node.location().map(ToString::to_string).into_iter();
            let places = places.chain(node.allocation_stack().map(|call| call.to_string()));
            format!("{} {:?}", node.type_name(), Vec::from_iter(places))
        });
        Vec::from_iter(nodes).join("; ")
    };
    let expected =
        r#"list ["App.main at app.ml:7"]; closure App.+ ["bin/app.ml:3"]; list []; block(tag 0, size 1) []"#;
    let whole = with_each_failure(
        || named(&walker, 1),
        |graph| assert!(graph.size().gap_count(GapReason::OutOfMemory) > 0 || text(&graph) == expected),
    );
    assert_eq!(text(&whole), expected);
}
