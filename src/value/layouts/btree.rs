//! The real nodes of a B-tree, from the addresses of its keys.
//!
//! Iteration alternates between a run of adjacent keys, which is a leaf, and one
//! key from above. Those keys follow the same pattern a level up.
//!
//! A tree cannot be filled without risking an abort, so the build script checks this
//! module against the same std, in `btree_check.rs`.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::{Bound, RangeBounds};

pub(crate) const CAPACITY: usize = 11;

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
pub(crate) struct Nodes {
    pub(crate) leaves: usize,
    pub(crate) inner: usize,
}

impl Nodes {
    /// `has_root` matters only if there is no entry.
    pub(crate) fn of<'a, K: 'a, V: 'a>(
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

    pub(crate) fn count(self) -> usize {
        self.leaves + self.inner
    }

    pub(crate) fn bytes<K, V>(self) -> usize {
        self.leaves * size_of::<Leaf<K, V>>() + self.inner * size_of::<Inner<K, V>>()
    }

    pub(crate) fn spare_bytes<K, V>(self, length: usize) -> usize {
        (self.count() * CAPACITY).saturating_sub(length) * (size_of::<K>() + size_of::<V>())
    }
}

/// Notes whether its bounds are asked for. `range` asks only if there is a
/// root, which tells a new tree from one that was emptied and kept its leaf.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Witness<'w>(&'w Cell<bool>);

impl<K> RangeBounds<K> for Witness<'_> {
    fn start_bound(&self) -> Bound<&K> {
        self.0.set(true);
        Bound::Unbounded
    }

    fn end_bound(&self) -> Bound<&K> {
        Bound::Unbounded
    }
}

pub(crate) fn has_root(ask_for_range: impl FnOnce(Witness<'_>)) -> bool {
    let was_asked = Cell::new(false);
    ask_for_range(Witness(&was_asked));
    was_asked.get()
}
