//! Chrome's DevTools judge retained sizes and the export.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::common::*;
use crate::fresh::node_snapshots;
use crate::{beside_tests, sample};

pub(crate) fn script(name: &str) -> Command {
    let mut node = Command::new("node");
    node.arg(beside_tests("node").join(name));
    node
}

/// Each node's id and retained size, and the total.
fn by_devtools(file: &Path) -> (BTreeMap<u64, u64>, Value) {
    let mut found: Value = serde_json::from_str(&succeeding(script("devtools.mjs").arg(file))).unwrap();
    (
        serde_json::from_value::<Vec<_>>(found["nodes"].take()).unwrap().into_iter().collect(),
        found["bytes"].take(),
    )
}

#[track_caller]
fn assert_same_retained_sizes(ours: &Path, theirs: &Path, to_theirs: impl Fn(u64) -> u64) {
    let (expected, bytes) = by_devtools(theirs);
    let found = json("find {}", &[ours]);
    let rows = found["rows"].as_array().unwrap();
    let differing =
        rows.iter().filter(|row| row["retained"] != expected[&to_theirs(row["id"].as_u64().unwrap())]);
    assert_eq!(differing.take(3).collect::<Vec<_>>(), Vec::<&Value>::new(), "{}", ours.display());
    assert!(rows.len() + 1 >= expected.len());
    assert_eq!(json("summary {}", &[ours])["snapshots"].as_array().unwrap().last().unwrap()["bytes"], bytes);
}

#[test]
fn devtools_on_samples() {
    let folder = tempfile::tempdir().unwrap();
    let [plain, exported] = ["plain", "exported.heapsnapshot"].map(|name| folder.path().join(name));
    for name in ["listener_0", "listener_1", "listener_node26", "julia_registry_cut"] {
        let packed = sample(&format!("{name}.heapsnapshot.zst"));
        std::fs::write(&plain, zstd::decode_all(&std::fs::read(&packed).unwrap()[..]).unwrap()).unwrap();
        // DevTools keep only 32 bits of Julia's ids.
        assert_same_retained_sizes(&packed, &plain, |id| id & 0xffff_ffff);
    }
    text("convert {} -o {} --snapshot 3", &[&sample("queue_v2.mvmheap.zst"), &exported]);
    assert_eq!(by_devtools(&exported).1, 9_281_387);
}

#[test]
fn devtools_on_fresh_files_and_our_export() {
    let folder = tempfile::tempdir().unwrap();
    let [.., last] = node_snapshots(folder.path());
    assert_same_retained_sizes(&last, &last, |id| id);

    let [series, exported] = ["own.heapwalk", "own.heapsnapshot"].map(|name| folder.path().join(name));
    let shared = std::rc::Rc::new("é\"\\😀".repeat(100));
    let value = (vec![(shared.clone(), vec![0u8; 100]); 50], std::collections::BTreeMap::from([(1, shared)]));
    heapwalk::snapshot::append(&series, &heapwalk::capture(&value)).unwrap();
    text("convert {} -o {}", &[&series, &exported]);
    let (expected, bytes) = by_devtools(&exported);
    assert_eq!(bytes, heapwalk::measure(&value).bytes());
    let graph = heapwalk::capture(&value);
    assert!(graph.nodes().all(|node| expected[&(2 * node.id() + 1)] == node.retained_bytes()));
}
