//! The real nodes of a B-tree, from the addresses of its keys.
//!
//! Iteration alternates between a run of adjacent keys, which is a leaf, and one
//! key from above. Those keys follow the same pattern a level up.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::mem::MaybeUninit;
use std::ops::{Bound, RangeBounds};
use std::sync::LazyLock;

const CAPACITY: usize = 11;

#[expect(dead_code, reason = "only its size is used")]
struct Leaf<K, V> {
    parent: *const (),
    place_and_length: [u16; 2],
    keys: [MaybeUninit<K>; CAPACITY],
    values: [MaybeUninit<V>; CAPACITY],
}

#[repr(C)]
struct Inner<K, V>(Leaf<K, V>, [*const (); CAPACITY + 1]);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::value) struct Nodes {
    leaves: usize,
    inner: usize,
}

impl Nodes {
    /// `has_root` matters only if there is no entry.
    pub(in crate::value) fn of<'a, K: 'a, V: 'a>(
        entries: impl Iterator<Item = (&'a K, &'a V)>,
        has_root: impl FnOnce() -> bool,
    ) -> Self {
        let mut nodes = Self::default();
        // For each level, where the next key of its current node would be, or 0.
        let mut expected = [0; 32];
        let stride = if size_of::<K>() > 0 { size_of::<K>() } else { size_of::<V>() };
        for (key, value) in entries {
            let address = if size_of::<K>() > 0 {
                std::ptr::from_ref(key).addr()
            } else {
                std::ptr::from_ref(value).addr()
            };
            for (level, expected) in expected.iter_mut().enumerate() {
                if *expected == 0 {
                    *(if level == 0 { &mut nodes.leaves } else { &mut nodes.inner }) += 1;
                } else if *expected != address {
                    *expected = 0;
                    continue;
                }
                *expected = address + stride;
                break;
            }
        }
        if nodes.leaves == 0 { Self { leaves: has_root().into(), inner: 0 } } else { nodes }
    }

    pub(in crate::value) fn count(self) -> usize {
        self.leaves + self.inner
    }

    pub(in crate::value) fn bytes<K, V>(self) -> usize {
        self.leaves * size_of::<Leaf<K, V>>() + self.inner * size_of::<Inner<K, V>>()
    }

    pub(in crate::value) fn spare_bytes<K, V>(self, length: usize) -> usize {
        (self.count() * CAPACITY).saturating_sub(length) * (size_of::<K>() + size_of::<V>())
    }
}

/// Notes whether its bounds are asked for. `range` asks only if there is a
/// root, which tells a new tree from one that was emptied and kept its leaf.
#[derive(Clone, Copy, Debug)]
pub(in crate::value) struct Witness<'w>(&'w Cell<bool>);

impl<K> RangeBounds<K> for Witness<'_> {
    fn start_bound(&self) -> Bound<&K> {
        self.0.set(true);
        Bound::Unbounded
    }

    fn end_bound(&self) -> Bound<&K> {
        Bound::Unbounded
    }
}

pub(in crate::value) fn has_root(ask_for_range: impl FnOnce(Witness<'_>)) -> bool {
    let was_asked = Cell::new(false);
    ask_for_range(Witness(&was_asked));
    was_asked.get()
}

/// Whether std's trees are as this module assumes.
pub(in crate::value) static IS_AS_ASSUMED: LazyLock<bool> = LazyLock::new(|| {
    let nodes =
        |map: &BTreeMap<u64, u64>| Nodes::of(map.iter(), || has_root(|all| _ = map.range::<u64, _>(all)));
    let mut map = BTreeMap::new();
    let mut is_right = nodes(&map).count() == 0;
    for key in 0..=CAPACITY as u64 {
        map.insert(key, key);
        is_right &= nodes(&map)
            == if map.len() > CAPACITY {
                Nodes { leaves: 2, inner: 1 }
            } else {
                Nodes { leaves: 1, inner: 0 }
            };
    }
    while map.pop_first().is_some() {}
    is_right && nodes(&map).count() == 1
});
