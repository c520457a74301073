//! A part of the build script: checks what `btree.rs` assumes, on sample trees.

#[allow(dead_code)]
#[path = "btree.rs"]
mod btree;

use std::collections::BTreeMap;

use btree::{CAPACITY, Nodes, has_root};

/// Tells the crate which word of a tree points at its root, or `none` if trees are not as assumed.
pub(crate) fn report() {
    let root_word = root_word().filter(|_| nodes_are_as_assumed());
    println!("cargo::rerun-if-changed=src/value/layouts/btree.rs");
    println!(
        "cargo::rustc-env=HEAPWALK_BTREE_ROOT_WORD={}",
        root_word.map_or("none".into(), |word| word.to_string())
    );
}

fn nodes_are_as_assumed() -> bool {
    let nodes =
        |map: &BTreeMap<u64, u64>| Nodes::of(map.iter(), || has_root(|all| _ = map.range::<u64, _>(all)));
    let mut map = BTreeMap::new();
    let mut is_right = nodes(&map).count() == 0;
    for key in 0..=CAPACITY as u64 {
        map.insert(key, key);
        let (leaves, inner) = if map.len() > CAPACITY { (2, 1) } else { (1, 0) };
        is_right &= nodes(&map) == Nodes { leaves, inner };
    }
    while map.pop_first().is_some() {}
    is_right && nodes(&map).count() == 1
}

/// Of a tree with one entry, the other words are its height and its length.
fn root_word() -> Option<usize> {
    let map = BTreeMap::from([(0u64, 0u64)]);
    let words = (0..size_of_val(&map) / size_of::<usize>()).map(|index| {
        // SAFETY: the word lies within `map`. A tree with a root has no padding.
        unsafe { std::ptr::from_ref(&map).cast::<usize>().add(index).read() }
    });
    (size_of_val(&map) == 3 * size_of::<usize>()).then(|| words.into_iter().position(|word| word > 1))?
}
