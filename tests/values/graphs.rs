use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use heapwalk::Walk;

use crate::bytes;

#[derive(Walk)]
struct Cache {
    entries: HashMap<u64, Arc<String>>,
    pending: Mutex<Vec<u8>>,
}

fn cache() -> Cache {
    let shared = Arc::new("x".repeat(1000));
    Cache { entries: (0..3).map(|key| (key, shared.clone())).collect(), pending: Mutex::new(bytes(10)) }
}

#[test]
fn nodes_and_edges_have_the_names_of_types_and_fields() {
    let graph = heapwalk::capture(&cache());
    let text = graph.largest(1)[0];
    assert_eq!(
        text.path().to_string(),
        "root -> Cache\nentries -> HashMap<u64, Arc<String>>\n[].value -> Arc<String>\n* -> String"
    );
    let shared = text.dominator().unwrap();
    assert_eq!((shared.retainers().count(), shared.retained_bytes()), (3, 1040));
    let rows = Vec::from_iter(graph.census().iter().map(|row| row.type_name()));
    assert_eq!(rows, ["String", "HashMap<u64, Arc<String>>", "Arc<String>", "Vec<u8>"]);
}

#[test]
fn a_gap_names_its_field() {
    let cache = cache();
    let _held = cache.pending.lock();
    let graph = heapwalk::capture(&cache);
    let (lock, owner) = (&raw const cache.pending, &raw const cache);
    assert_eq!(
        graph.size().gaps()[0].to_string(),
        format!("held lock at {lock:p}, from field pending of Cache at {owner:p}")
    );
}
