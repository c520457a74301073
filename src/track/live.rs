//! A copy of live blocks, with the return addresses of their stacks.

use std::alloc::System;

use allocator_api2::vec::Vec as SystemVec;
use hashbrown::HashMap;

use super::hooks::unrecorded;
use super::shard::Block;
use super::table::{self, Table};
use super::unwind::DEEPEST;
use crate::graph::Graph;
use crate::graph::fallible::{OutOfMemory, TryMap, TryVec};
use crate::memory::Address;
use crate::model::GapReason;
use crate::value::InnerAddress;
use crate::walk::Allowance;

/// So many addresses are looked up at a time. Threads that allocate wait for no longer.
const BATCH: usize = 256;

/// What the tracker knew at one moment. Its stacks are numbered from 0.
#[derive(Debug)]
pub(crate) struct LiveBlocks {
    /// It grows under the table's lock, where the global allocator must not be called.
    blocks: SystemVec<Block, System>,
    returns: Vec<usize>,
    /// For each stack, where its return addresses end.
    ends: Vec<usize>,
    /// For each stack, the tracker's own number for it, as of so many clears.
    pub(super) trackers_ids: Vec<u32>,
    pub(super) clears: Option<u64>,
}

impl Default for LiveBlocks {
    fn default() -> Self {
        let blocks = SystemVec::new_in(System);
        Self { blocks, returns: Vec::new(), ends: Vec::new(), trackers_ids: Vec::new(), clears: None }
    }
}

impl LiveBlocks {
    /// All that are recorded. It costs time and memory in proportion to their number.
    #[cfg(has_registry)]
    pub(crate) fn all() -> Result<Self, GapReason> {
        Self::all_where(|_| true)
    }

    pub(super) fn all_where(is_wanted: impl Fn(&Block) -> bool) -> Result<Self, GapReason> {
        let mut live = Self::default();
        let clears = table::with(|table| {
            let mut wanted = table.blocks().filter(|block| is_wanted(block));
            wanted.try_for_each(|block| live.push(block)).map(|()| table.stacks.clears)
        });
        live.with_stacks(clears.transpose()?, &mut Allowance::unlimited())
    }

    /// Those that the nodes of a Rust value's graph lie in, and perhaps others.
    pub(crate) fn of_graph(graph: &Graph, inner: &[InnerAddress]) -> Result<Self, GapReason> {
        let of_nodes = graph.nodes().map(|node| node.address());
        Self::around(of_nodes.chain(inner.iter().map(|inner| inner.address)), Allowance::unlimited())
    }

    /// Those that `addresses` lie in, and perhaps others. It costs time and memory in
    /// proportion to the addresses, however many blocks there are.
    pub(crate) fn around(
        addresses: impl Iterator<Item = Address>,
        mut allowance: Allowance,
    ) -> Result<Self, GapReason> {
        let (mut live, count) = (Self::default(), addresses.size_hint().0);
        let Some((blocks, clears)) = table::census().filter(|&(blocks, _)| blocks > 0) else {
            return Ok(live);
        };
        if blocks <= count && allowance.is_unlimited() {
            return Self::all_where(|_| true);
        }
        let mut addresses = addresses.map(|address| address.get() as usize).peekable();
        while addresses.peek().is_some() {
            allowance.check_time()?;
            let before = live.blocks.len();
            table::with(|table| live.look_up(table, addresses.by_ref().take(BATCH)))
                .map_or(Ok(()), |done| done)?;
            if table::census().is_none_or(|(_, now)| now != clears) {
                return Ok(Self::default());
            }
            // The list may double.
            allowance.charge(2 * (live.blocks.len() - before) * size_of::<Block>())?;
        }
        if !live.blocks.is_empty() {
            // The graph will have an origin for each node.
            allowance.charge(2 * count * size_of::<u32>())?;
        }
        live.with_stacks(Some(clears), &mut allowance)
    }

    fn look_up(&mut self, table: &Table, addresses: impl Iterator<Item = usize>) -> Result<(), OutOfMemory> {
        let containing = table.finder();
        for address in addresses {
            if !self.blocks.last().is_some_and(|last| last.contains(address)) {
                containing(address).into_iter().try_for_each(|block| self.push(block))?;
            }
        }
        Ok(())
    }

    fn push(&mut self, block: Block) -> Result<(), OutOfMemory> {
        self.blocks.try_reserve(1).map_err(|_| OutOfMemory)?;
        self.blocks.push(block);
        Ok(())
    }

    /// Copies the stacks that its blocks have. If the table has been cleared since, nothing is known.
    fn with_stacks(mut self, clears: Option<u64>, allowance: &mut Allowance) -> Result<Self, GapReason> {
        unrecorded(|| {
            let mut ids = HashMap::new();
            for block in &mut self.blocks {
                if let Some(&id) = ids.get(&block.stack) {
                    block.stack = id;
                    continue;
                }
                allowance.check_time()?;
                self.returns.try_reserve(DEEPEST).map_err(OutOfMemory::from)?;
                let length = table::with_stacks(|stacks| {
                    let returns = (Some(stacks.clears) == clears).then(|| stacks.returns(block.stack))?;
                    self.returns.extend_from_slice(returns);
                    Some(returns.len())
                });
                let Some(length) = length.flatten() else { return Ok(Self::default()) };
                allowance.charge(2 * (length + 3) * size_of::<usize>())?;
                ids.with_room()?.insert(block.stack, self.ends.len() as u32);
                self.trackers_ids.try_push(block.stack)?;
                block.stack = self.ends.len() as u32;
                self.ends.try_push(self.returns.len())?;
            }
            Ok(Self { clears, ..self })
        })
    }

    /// In no order, until they are [sorted](Self::sort).
    pub(crate) fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// Every block's stack is less.
    pub(crate) fn stack_count(&self) -> usize {
        self.ends.len()
    }

    /// The return addresses of a block's stack, the innermost first.
    pub(crate) fn returns(&self, stack: u32) -> &[usize] {
        let start = stack.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.returns[start..self.ends[stack as usize]]
    }

    /// Puts them in the order of their addresses, each once.
    pub(crate) fn sort(&mut self) {
        self.blocks.sort_unstable_by_key(|block| block.address);
        self.blocks.dedup_by_key(|block| block.address);
    }

    /// Its place among the blocks. They must be sorted.
    pub(super) fn place_of(&self, block: &Block) -> usize {
        self.blocks.partition_point(|other| other.address < block.address)
    }

    /// The block that `address` lies in. They must be sorted.
    pub(crate) fn containing(&self, address: Address) -> Option<Block> {
        let address = usize::try_from(address.get()).ok()?;
        let before = self.blocks.partition_point(|block| block.address <= address).checked_sub(1)?;
        Some(self.blocks[before]).filter(|block| block.contains(address))
    }
}
