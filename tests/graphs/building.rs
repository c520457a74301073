//! What the builder makes, and what it refuses.

use heapwalk::toolkit::build::{
    BuildError, Claim, EdgeTag, GraphBuilder, Properties, ROOTS, Shape, Site, Type,
};
use heapwalk::{Address, Field, Kind, Leaks, Size};
use proptest::prelude::*;

use crate::process;

fn with_nodes(count: u32, properties: Properties) -> GraphBuilder {
    let mut builder = GraphBuilder::new(properties).unwrap();
    let cell = builder.add_named_type("Cell").unwrap();
    let shape = builder.add_shape(Shape::new(cell, Kind::Record, 16)).unwrap();
    builder.add_nodes(vec![Address::new(0); count as usize], vec![shape; count as usize]).unwrap();
    builder
}

proptest! {
    #[test]
    fn edges_in_any_order_stay_with_their_sources(edges in prop::collection::vec((0..=8u32, 1..=8u32, 0..3usize), 0..40)) {
        let mut builder = with_nodes(8, Properties::default());
        let mut expected = Vec::new();
        for (number, &(source, target, claim)) in (0..).zip(&edges) {
            let (tag, claim) = (EdgeTag::new(Field::numbered(number), false), [Claim::Owning, Claim::Guess, Claim::Borrow][claim]);
            builder.add_claiming_edge(source, target, tag, claim).unwrap();
            expected.push((u64::from(source), u64::from(target), number.to_string(), claim == Claim::Guess, claim == Claim::Borrow));
        }
        expected.sort_by_key(|edge| edge.0);
        let graph = builder.finish(Size::default()).unwrap();
        let found = graph.roots().chain(graph.nodes().flat_map(|node| node.edges())).map(|edge| {
            let source = edge.source().map_or(0, |node| node.id());
            (source, edge.target().id(), edge.label().into_owned(), edge.is_guess(), edge.is_borrow())
        });
        prop_assert_eq!(Vec::from_iter(found), expected);
    }
}

#[test]
fn neither_a_borrow_nor_what_is_out_of_reach_takes_from_an_owner() {
    let graph = process(3);
    let retained = |id| graph.node(id).unwrap().retained_bytes();
    assert_eq!([1, 2, 3].map(retained), [800 + 3 * 64 + 1000, 800 + 3 * 64, 1000]);
    assert_eq!((graph.size().bytes(), graph.size().objects()), (800 + 1000 + 32 + 3 * 64, 7));

    // Likewise where no edge is a last resort.
    let (mut builder, tag) = (with_nodes(3, Properties::default()), EdgeTag::new(Field::default(), false));
    for (source, target) in [(ROOTS, 1), (1, 2), (3, 2)] {
        builder.add_edge(source, target, tag).unwrap();
    }
    let graph = builder.finish(Size::default()).unwrap();
    assert_eq!(Vec::from_iter(graph.nodes().map(|node| node.retained_bytes())), [32, 16, 16]);
}

#[test]
fn each_wrong_id_is_named() {
    fn tag() -> EdgeTag {
        EdgeTag::new(Field::element(u64::MAX), true)
    }
    type Mistake = fn(&mut GraphBuilder);
    let mistakes: [(Mistake, &str); 12] = [
        (|builder| _ = builder.add_type(Type::named(1)), "a type's name is out of range"),
        (|builder| _ = builder.add_shape(Shape::new(1, Kind::Record, 0)), "a shape's type is out of range"),
        (|builder| _ = builder.add_node(Address::new(0), 2), "a node's shape is out of range"),
        (|builder| _ = builder.add_node(Address::new(0), 0), "a node's shape is out of range"),
        (|builder| _ = builder.set_text(1, 1), "a node's text or label is out of range"),
        (|builder| _ = builder.add_edge(3, 1, tag()), "an edge's source is out of range"),
        (|builder| _ = builder.add_edge(1, 3, tag()), "an edge's target is out of range"),
        (|builder| _ = builder.add_edge(1, ROOTS, tag()), "an edge's target is out of range"),
        (|builder| _ = builder.add_edge(1, 2, tag().named(1)), "an edge's name is out of range"),
        (|builder| builder.set_edges(vec![1, 0], vec![1], vec![tag()]), "the edges of two nodes overlap"),
        (|builder| builder.set_edges(vec![0, 0, 0], vec![1], vec![tag()]), "some edges have no source"),
        (
            |builder| {
                _ = builder.origins_mut().add_site(Site { caller: Some(0), function: 0, file: 0, line: 0 })
            },
            "an allocation stack is out of range",
        ),
    ];
    for (mistake, message) in mistakes {
        let mut builder = with_nodes(2, Properties::default());
        mistake(&mut builder);
        assert_eq!(builder.finish(Size::default()).unwrap_err(), BuildError::Invalid(message));
    }
    let rootless = with_nodes(2, Properties::OF_HEAP_DUMP).finish(Size::default());
    assert_eq!(rootless.unwrap_err(), BuildError::Invalid("node 1 is not the only root"));
}

#[test]
fn every_suspect_is_listed() {
    let graph = |bytes| {
        let mut builder = GraphBuilder::new(Properties::default()).unwrap();
        for name in (0..300).map(|number| format!("Buffer{number}")) {
            let shape = Shape::new(builder.add_named_type(&name).unwrap(), Kind::Bytes, bytes);
            let shape = builder.add_shape(shape).unwrap();
            let node = builder.add_node(Address::new(0), shape).unwrap();
            builder.add_root(&name, node).unwrap();
        }
        builder.finish(Size::default()).unwrap()
    };
    let (mut leaks, last) = (Leaks::default(), graph(3000));
    leaks.add(&graph(1000));
    let suspects = leaks.suspects(&last);
    assert_eq!(Vec::from_iter(suspects.iter().map(|suspect| suspect.growth_bytes())), [2000; 300]);
    assert!(suspects.iter().all(|suspect| suspect.nodes().eq([suspect.example()])));
}
