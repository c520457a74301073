//! Gives each block outside the heap to the node that retains it: its owner, or if it has several,
//! the nearest node that lies on every path to them all.

use super::dominators::Dominators;
use super::fallible::{OutOfMemory, TryVec, filled};
use super::storage::next_id;
use super::{Graph, Shape};
use crate::memory::Address;

/// Finds common dominators in time that is logarithmic in their depth, by one long jump from each node.
struct Ancestry<'d> {
    parents: &'d [u32],
    depths: Vec<u32>,
    jumps: Vec<u32>,
}

impl<'d> Ancestry<'d> {
    fn of(dominators: &'d Dominators) -> Result<Self, OutOfMemory> {
        let parents = &dominators.immediate[..];
        let (mut depths, mut jumps) = (filled(0, parents.len())?, filled(0, parents.len())?);
        for &node in &dominators.order[1..] {
            let parent = parents[node as usize];
            let [once, twice] = [jumps[parent as usize], jumps[jumps[parent as usize] as usize]];
            let [own, first, second] = [parent, once, twice].map(|node| depths[node as usize]);
            // Two jumps of one length merge into one.
            jumps[node as usize] = if own - first == first - second { twice } else { parent };
            depths[node as usize] = own + 1;
        }
        Ok(Self { parents, depths, jumps })
    }

    fn common(&self, one: u32, other: u32) -> u32 {
        let [depth, jump, parent] =
            [&self.depths[..], &self.jumps, self.parents].map(|column| |node: u32| column[node as usize]);
        let (mut high, mut low) = if depth(one) < depth(other) { (one, other) } else { (other, one) };
        while depth(low) > depth(high) {
            low = if depth(jump(low)) < depth(high) { parent(low) } else { jump(low) };
        }
        while high != low {
            let step = if jump(high) == jump(low) { parent } else { jump };
            (high, low) = (step(high), step(low));
        }
        high
    }
}

impl Graph {
    pub(crate) fn add_external_bytes_to_retained(&mut self) {
        (self.storage.retains_external_bytes, self.dominators) = (true, Default::default());
    }

    /// Each claim is a block's identity and an owner. `sizes` has, in order, the blocks whose sizes are known.
    pub(crate) fn give_external_bytes(
        &mut self,
        mut claims: Vec<(Address, u32)>,
        sizes: &[(Address, u64)],
    ) -> Result<(), OutOfMemory> {
        let size_of = |block: Address| Some(sizes[sizes.binary_search_by_key(&block, |size| size.0).ok()?].1);
        claims.retain(|&(block, owner)| size_of(block).is_some() && self.node(owner.into()).is_some());
        claims.sort_unstable();
        claims.dedup();
        let blocks = || claims.chunk_by(|one, other| one.0 == other.0);
        let is_any_shared = blocks().any(|claims| claims.len() > 1);
        let ancestry = is_any_shared.then(|| Ancestry::of(self.try_dominators()?)).transpose()?;
        let mut gifts = Vec::new();
        for claims in blocks() {
            let common = |one, &(_, other): &_| ancestry.as_ref().map_or(one, |tree| tree.common(one, other));
            gifts.try_push((claims.iter().fold(claims[0].1, common), size_of(claims[0].0).unwrap_or(0)))?;
        }
        // What several roots share is no node's.
        gifts.retain(|&(node, _)| node != 0);
        gifts.sort_unstable();

        let storage = &mut self.storage;
        for own in gifts.chunk_by(|one, other| one.0 == other.0) {
            let external_bytes = own.iter().fold(0u64, |sum, gift| sum.saturating_add(gift.1));
            let shape = Shape { external_bytes, ..*storage.shape(own[0].0) };
            // Neighbours are often alike.
            if storage.shapes.last() != Some(&shape) {
                storage.shapes.to_mut().try_push(shape)?;
            }
            storage.shape_ids.to_mut()[own[0].0 as usize] = next_id(storage.shapes.len() - 1)?;
        }
        Ok(())
    }
}
