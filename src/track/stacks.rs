//! Every stack that has allocated, once. Only a stack that is new to a shard is looked up here.

use std::alloc::System;

use allocator_api2::vec::Vec;
use hashbrown::HashTable;

use super::unwind::Fingerprint;

#[derive(Debug)]
pub(super) struct Stacks {
    /// For each, where its return addresses end and those of the next begin.
    ends: Vec<usize, System>,
    returns: Vec<usize, System>,
    ids: HashTable<(Fingerprint, u32), System>,
    /// How often the tracker has been cleared. An id means something only until that changes.
    pub(super) clears: u64,
}

impl Stacks {
    pub(super) const fn new(clears: u64) -> Self {
        Self {
            ends: Vec::new_in(System),
            returns: Vec::new_in(System),
            ids: HashTable::new_in(System),
            clears,
        }
    }

    /// Every id is less.
    pub(super) fn count(&self) -> usize {
        self.ends.len()
    }

    /// The innermost comes first.
    pub(super) fn returns(&self, stack: u32) -> &[usize] {
        let start = stack.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.returns[start..self.ends[stack as usize]]
    }

    /// Here the outermost comes first. `None` if there is no memory.
    pub(super) fn id_of(&mut self, returns: &[usize], fingerprint: Fingerprint) -> Option<u32> {
        if let Some(&(_, id)) = self.ids.find(fingerprint.hash(), |known| known.0 == fingerprint) {
            return Some(id);
        }
        let (id, rehash) = (u32::try_from(self.count()).ok()?, |known: &(Fingerprint, u32)| known.0.hash());
        self.ends.try_reserve(1).and(self.returns.try_reserve(returns.len())).ok()?;
        self.ids.try_reserve(1, rehash).ok()?;
        self.returns.extend(returns.iter().rev().copied());
        self.ends.push(self.returns.len());
        self.ids.insert_unique(fingerprint.hash(), (fingerprint, id), rehash);
        Some(id)
    }

    /// One that can only be read.
    pub(super) fn copy(&self) -> Option<Self> {
        let mut copy = Self::new(self.clears);
        copy.ends
            .try_reserve_exact(self.ends.len())
            .and(copy.returns.try_reserve_exact(self.returns.len()))
            .ok()?;
        copy.ends.extend_from_slice(&self.ends);
        copy.returns.extend_from_slice(&self.returns);
        Some(copy)
    }
}
