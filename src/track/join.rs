//! Gives the nodes of a graph the stacks of the blocks that they lie in.

use std::alloc::System;

use allocator_api2::vec::Vec as SystemVec;

use super::names;
use super::table::{self, Block, Stacks};
use crate::graph::{Annotate, NONE, Site, Storage};

/// A copy, since the program goes on while a graph is finished.
#[derive(Debug)]
struct Live {
    blocks: SystemVec<Block, System>,
    stacks: Stacks,
}

pub(super) fn live_blocks() -> Option<Box<dyn Annotate>> {
    let live = table::with(|table| {
        table.blocks().next()?;
        Some(Live { blocks: table.copy_of_blocks()?, stacks: table.stacks.copy()? })
    });
    Some(Box::new(live??))
}

/// Each node with each of its blocks, in the order of the nodes. It sorts the blocks.
pub(super) fn matches(storage: &Storage, blocks: &mut [Block]) -> Vec<(u32, Block)> {
    blocks.sort_unstable_by_key(|block| block.address);
    let block_at = |address: u64| {
        let before = blocks.partition_point(|block| block.address as u64 <= address).checked_sub(1)?;
        Some(blocks[before]).filter(|block| address - (block.address as u64) < block.bytes as u64)
    };
    let (mut found, mut clues) = (Vec::new(), &storage.clues[..]);
    for node in 1..storage.node_count() {
        let (own, bytes);
        (own, clues) = clues.split_at(clues.iter().take_while(|clue| clue.node == node).count());
        bytes = storage.shape(node).heap_bytes();
        let of_clues = own.iter().filter_map(|clue| {
            block_at(clue.address.get()).filter(|block| clue.is_sure || block.bytes as u64 == bytes)
        });
        let plain =
            (own.is_empty() && bytes > 0).then(|| block_at(storage.addresses[node as usize].get())).flatten();
        found.extend(of_clues.chain(plain).map(|block| (node, block)));
    }
    found.sort_by_key(|&(node, block)| (node, block.address));
    found.dedup_by_key(|&mut (node, block)| (node, block.address));
    found
}

impl Annotate for Live {
    fn annotate(mut self: Box<Self>, storage: &mut Storage) {
        let mut found = matches(storage, &mut self.blocks);
        if found.is_empty() {
            return;
        }
        let (profile, calls) = names::named(&self.stacks, found.iter().map(|(_, block)| block.stack));
        // Calls count from 1, and sites from 0.
        let site = |call: u32| call.checked_sub(1).unwrap_or(NONE);
        for call in profile.calls() {
            let frame = profile.frame(call);
            let [function, file] =
                [frame.name, frame.file].map(|id| storage.names.intern(profile.names.text(id)));
            storage.sites.push(Site { caller: site(profile.caller(call)), function, file, line: frame.line });
        }
        storage.origins = vec![NONE; storage.addresses.len()];
        found.sort_by_key(|&(node, block)| (node, block.stack));
        for blocks in found.chunk_by(|(one, _), (other, _)| one == other) {
            let node = blocks[0].0;
            let share = |same: &[(u32, Block)]| {
                (site(calls[&same[0].1.stack]), same.iter().map(|(_, block)| block.bytes as u64).sum::<u64>())
            };
            let shares =
                Vec::from_iter(blocks.chunk_by(|(_, one), (_, other)| one.stack == other.stack).map(share));
            let (heaviest, bytes) =
                shares.iter().copied().max_by_key(|&(_, bytes)| bytes).unwrap_or((NONE, 0));
            storage.origins[node as usize] = heaviest;
            let has_clues = storage.clues.binary_search_by_key(&node, |clue| clue.node).is_ok();
            if has_clues && bytes < storage.shape(node).heap_bytes() {
                storage.shares.extend(shares.into_iter().map(|(site, bytes)| (node, site, bytes)));
            }
        }
    }
}
