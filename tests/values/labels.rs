//! Labels of Rust values, and their flame graphs.

use std::cell::Cell;
use std::rc::Rc;

use heapwalk::{Graph, Walk, capture, measure};

fn labels(graph: &Graph) -> Vec<&str> {
    graph.nodes().filter_map(|node| node.label()).collect()
}

#[derive(Walk)]
struct Connection<T> {
    #[walk(label)]
    tenant: T,
    #[walk(label, skip)]
    peer: &'static str,
    buffer: Vec<u8>,
}

#[test]
fn chosen_fields_are_in_paths_and_change_no_size() {
    let connections = vec![Connection { tenant: 7u64, peer: "a\nb", buffer: vec![0; 1000] }];
    let graph = capture(&connections);
    assert_eq!((graph.size().bytes(), graph.size().objects()), (1048, 2));
    assert_eq!(graph.census().iter().map(|row| row.bytes()).sum::<u64>(), 1048);
    let path = graph.largest(1)[0].path().to_string();
    assert!(path.ends_with("[0] -> Connection<u64>(~ tenant=7, peer=a\\nb ~)\nbuffer -> Vec<u8>"), "{path}");

    let long = capture(&Connection { tenant: "é".repeat(1000), peer: "", buffer: Vec::new() });
    assert_eq!(long.node(1).unwrap().label().unwrap(), format!("tenant={}...", "é".repeat(73)));
}

#[test]
fn only_a_capture_asks_and_an_empty_label_is_none() {
    #[derive(Walk)]
    #[walk(label = Self::name)]
    struct Plain(u8, #[walk(skip)] Rc<Cell<u32>>);
    impl Plain {
        fn name(&self) -> String {
            self.1.set(self.1.get() + 1);
            "x".repeat(self.0.into())
        }
    }
    #[derive(Walk)]
    enum State {
        Idle,
        Busy(#[walk(label)] u8),
    }
    let calls = Rc::new(Cell::new(0));
    let value = (vec![Plain(0, calls.clone()), Plain(2, calls.clone())], vec![State::Idle, State::Busy(3)]);
    assert_eq!((measure(&value).objects(), calls.get()), (2, 0));
    assert_eq!(labels(&capture(&value)), ["xx", "0=3"]);
}

#[test]
fn the_heaviest_labels_are_drawn_and_the_rest_are_other() {
    let all =
        Vec::from_iter((0..1000usize).map(|tenant| Connection { tenant, peer: "", buffer: vec![0; tenant] }));
    let svg = capture(&all).flame_graph();
    assert_eq!(svg.matches("<title>Connection").count(), 21);
    assert!(
        svg.contains("(~ tenant=999, peer= ~)\n1,047 bytes") && svg.contains("(~ other ~)\n526,750 bytes"),
        "{svg}"
    );
}

#[test]
fn a_labelled_chain_is_flat() {
    #[derive(Walk)]
    struct Link(#[walk(label)] u64, Option<Box<Link>>);
    let chain = (0..1000).fold(None, |next, number| Some(Box::new(Link(number % 2, next))));
    let svg = capture(&chain).flame_graph();
    assert!(svg.contains("all\n16,000 bytes") && svg.matches("<title>").count() < 8, "{svg}");
}
