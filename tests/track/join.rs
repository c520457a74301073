//! Nodes with their allocation stacks.

use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;
use std::rc::Rc;

use heapwalk::snapshot::{self, Series};
use heapwalk::toolkit::stacks::{CallTree, Rules};
use heapwalk::{Graph, capture};

use crate::{COUNTS, alone, tracked};

fn bytes_by_line(graph: &Graph) -> BTreeMap<u32, u64> {
    let mut profile = CallTree::of_origins(graph, graph.nodes()).unwrap();
    profile.clean(&Rules::default().with_presets(&profile));
    let lines = profile.lines(0).into_iter().filter(|(_, sums)| sums.own.value > 0);
    lines.map(|((_, line), sums)| (line, sums.own.value)).collect()
}

#[test]
fn each_byte_has_its_line_also_in_a_snapshot() {
    if !alone() {
        return;
    }
    let (untracked, mut tree, mut lines) = (vec![0u8; 50], BTreeMap::new(), Vec::with_capacity(10));
    macro_rules! noted {
        ($value:expr) => {{
            let before = COUNTS.get()[2];
            let value = black_box($value);
            lines.push((line!(), (COUNTS.get()[2] - before) as u64));
            value
        }};
    }
    let value = tracked(|| {
        let shared = noted!(Rc::new([0u8; 100]));
        let table = noted!(HashMap::<u64, u64>::with_capacity(100));
        noted!((0..100).for_each(|key| _ = tree.insert(key, key)));
        noted!((100..1000).for_each(|key| _ = tree.insert(key, key)));
        (shared, table, tree, untracked)
    });
    let (graph, expected) = (capture(&value), BTreeMap::from_iter(lines.iter().copied().chain([(0, 50)])));
    assert_eq!(bytes_by_line(&graph), expected);
    let stack = Vec::from_iter(graph.largest(1)[0].allocation_stack().map(|call| call.to_string()));
    assert!(stack.iter().any(|call| call.ends_with(&format!("{}:{}", file!(), lines[3].0))), "{stack:#?}");
    assert!(stack.iter().all(|call| !call.contains("src/track")), "{stack:#?}");

    let path = format!("{}/join-{}.heapwalk", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    snapshot::append(&path, &graph).unwrap();
    assert_eq!(bytes_by_line(&Series::open(&path).unwrap().load(0).unwrap()), expected);
    std::fs::remove_file(path).unwrap();
}
