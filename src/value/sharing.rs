//! Blocks with several owners: counted once, or only if all owners are found.

use hashbrown::HashMap;

use super::deferred::boxed;
use super::locked::{Care, Locks, Progress, Sighting};
use super::value_graph::{Position, ValueGraph};
use super::{Block, Visit};
use crate::graph::fallible::TryMap;
use crate::memory::Address;
use crate::model::{GapReason, Size, SkipReason};
use crate::walk::marks::Marks;

/// How many handles to a shared block exist, for [`Visit::shared`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Owners {
    strong: usize,
    weak: usize,
}

impl Owners {
    /// So many handles keep the contents alive, and so many more only the block.
    #[inline]
    pub fn new(strong: usize, weak: usize) -> Self {
        Self { strong, weak }
    }

    fn all(self) -> usize {
        self.strong.wrapping_add(self.weak)
    }
}

/// What a walk makes of a block with several owners.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Counting {
    Once,
    /// For a retained size.
    IfAllOwnersAreFound,
}

#[derive(Debug)]
pub(super) struct Sharing {
    /// Whether a block with several owners was entered.
    has_entered: bool,
    /// The blocks that were found behind no lock. They live as long as the walk.
    marks: Option<Box<Marks>>,
    pub(super) locks: Locks,
    /// Only for a retained size.
    tallies: Option<HashMap<Address, Tally>>,
    /// The memory behind the views of buffers that were counted.
    #[cfg(feature = "bytes")]
    pub(super) viewed: crate::memory::RangeSet,
}

/// The handles to one block.
#[derive(Debug, Default)]
struct Tally {
    found: Owners,
    /// When the last was found. Other threads may clone and drop theirs.
    owners: Owners,
    bytes: usize,
    is_entered: bool,
}

impl Tally {
    fn count_if_freed(&self, size: &mut Size) {
        if self.found == self.owners {
            size.bytes += self.bytes as u64;
            size.objects += 1;
        }
    }
}

impl Sharing {
    #[inline]
    pub(super) fn new(counting: Counting, care: Care) -> Self {
        Self {
            has_entered: false,
            marks: None,
            locks: Locks::new(care),
            tallies: (counting == Counting::IfAllOwnersAreFound).then(HashMap::new),
            #[cfg(feature = "bytes")]
            viewed: Default::default(),
        }
    }

    #[inline]
    pub(super) fn is_for_retained_size(&self) -> bool {
        self.tallies.is_some()
    }

    #[cfg(feature = "native")]
    pub(super) fn surely_has(&self, address: Address) -> bool {
        self.marks.as_ref().is_some_and(|marks| marks.surely_contains(address))
            || self.locks.surely_holds(address)
    }

    pub(super) fn tallied_blocks(&self) -> u64 {
        self.tallies.as_ref().map_or(0, |tallies| tallies.len() as u64)
    }

    pub(super) fn scratch_bytes(&self) -> usize {
        let marks = self.marks.as_ref().map_or(0, |marks| marks.bytes());
        marks + self.tallies.as_ref().map_or(0, HashMap::allocation_size) + self.locks.scratch_bytes()
    }

    /// Until a shared block is entered, no cycle is possible.
    pub(super) fn may_be_in_cycle(&self) -> bool {
        self.has_entered || self.locks.has_unmarked
    }

    /// Counts the blocks whose every owner was found. Only the end can tell,
    /// because a block's weak owners may lie within it.
    #[inline]
    pub(super) fn count_freed(&self, size: &mut Size) {
        self.tallies.iter().flat_map(HashMap::values).for_each(|tally| tally.count_if_freed(size));
    }

    /// Returns whether it was unmarked.
    #[inline]
    fn mark(&mut self, address: Address) -> Result<bool, GapReason> {
        match &mut self.marks {
            Some(marks) => marks.insert(address),
            none => none.insert(boxed(Marks::default()).map_err(|_| GapReason::OutOfMemory)?).insert(address),
        }
    }

    #[inline]
    fn see(
        &mut self,
        address: Address,
        owners: Owners,
        look: impl FnOnce() -> u64,
    ) -> Result<Sighting, GapReason> {
        if self.locks.is_watching && self.marks.as_mut().is_none_or(|marks| !marks.contains(address)) {
            if let Some(sighting) = self.locks.see(address, owners.all(), look, false)? {
                return Ok(sighting);
            }
        }
        Ok(if self.mark(address)? { Sighting::First } else { Sighting::Again })
    }

    /// Adds `handle` to those found. Returns whether the contents are now known to be retained.
    fn tally(
        &mut self,
        block: &Block,
        (handle, owners): (Owners, Owners),
        look: impl FnOnce() -> u64,
        size: &mut Size,
    ) -> Result<bool, GapReason> {
        let sighting = if self.locks.is_watching {
            self.locks.see(block.address, owners.all(), look, true)?
        } else {
            None
        };
        let Some(tallies) = &mut self.tallies else { return Ok(false) };
        if sighting == Some(Sighting::Only) && !tallies.contains_key(&block.address) {
            Tally { found: handle, owners, bytes: block.bytes, is_entered: true }.count_if_freed(size);
            return Ok(handle.strong > 0);
        }
        let tally = tallies.with_room()?.entry(block.address).or_default();
        if tally.found != Owners::default() && self.locks.was_wholly_owned(block.address, sighting) {
            std::mem::take(tally).count_if_freed(size);
        }
        tally.found = Owners::new(tally.found.strong + handle.strong, tally.found.weak + handle.weak);
        (tally.owners, tally.bytes) = (owners, block.bytes);
        let is_last = handle.strong > 0 && tally.found.strong == owners.strong;
        Ok(is_last && !std::mem::replace(&mut tally.is_entered, true))
    }
}

impl<'a> Visit<'a> {
    /// A strong handle to a block that others may share. Every handle to it must
    /// give the same address. `contents` is called for at most one of them.
    #[inline]
    pub fn shared(
        &mut self,
        block: Block,
        owners: impl FnOnce() -> Owners,
        contents: impl FnOnce(&mut Self) + 'a,
    ) {
        self.shared_that_looks(block, owners, || 0, contents);
    }

    /// As [`shared`](Self::shared), for a handle that does not tell how many others there are.
    /// In a retained size it is a gap.
    #[inline]
    pub fn shared_without_count(&mut self, block: Block, contents: impl FnOnce(&mut Self) + 'a) {
        if self.sharing.is_for_retained_size() {
            self.gap_at(GapReason::UnknownSize, block.address, block.owner);
        } else {
            self.shared(block, || Owners::new(usize::MAX, 0), contents);
        }
    }

    /// `look` gives a digest of the contents, which can tell a new block from an old one.
    #[inline(always)]
    pub(super) fn shared_that_looks(
        &mut self,
        block: Block,
        owners: impl FnOnce() -> Owners,
        look: impl FnOnce() -> u64,
        contents: impl FnOnce(&mut Self) + 'a,
    ) {
        // This needs no look at the block, which is a cache miss.
        if self.has_stack_left()
            && self.sharing.marks.as_ref().is_some_and(|marks| marks.surely_contains(block.address))
        {
            return;
        }
        let owners = owners();
        if owners == Owners::new(1, 0) && !self.sharing.locks.is_watching {
            self.sharing.locks.has_unmarked = true;
            self.block(block, contents);
        } else {
            self.shared_by_many(block, owners, look, contents);
        }
    }

    #[inline(never)]
    fn shared_by_many(
        &mut self,
        block: Block,
        owners: Owners,
        look: impl FnOnce() -> u64,
        contents: impl FnOnce(&mut Self) + 'a,
    ) {
        self.sharing.has_entered = true;
        if self.sharing.locks.is_watching
            && self.has_stack_left()
            && !self.sharing.is_for_retained_size()
            && self.sharing.locks.pass_if_held(block.address)
        {
            return;
        }
        let position = if !self.sharing.is_for_retained_size() {
            self.count_once(&block, owners, look)
        } else {
            self.tally(&block, (Owners::new(1, 0), owners), look).then_some(None)
        };
        if let Some(position) = position {
            self.descend(position, contents);
        }
    }

    /// A weak handle. It is skipped while the contents live. After that it is
    /// what keeps the block.
    pub fn weak(&mut self, block: Block, owners: Owners) {
        if owners.strong > 0 {
            self.skip_for(SkipReason::Weak, block.address, Some((block.owner, block.bytes)));
        }
        if self.sharing.is_for_retained_size() {
            self.tally(&block, (Owners::new(0, 1), owners), || 0);
        } else if owners.strong == 0 {
            self.count_once(&block, owners, || 0);
        } else {
            self.sharing.locks.pass(block.address);
        }
    }

    /// A shared block that is static, and counts once as that.
    #[cold]
    pub(super) fn shared_static(&mut self, block: Block) {
        let outcome = self.sharing.mark(block.address);
        if self.or_gap(outcome) == Some(true) {
            self.size.static_objects += 1;
            self.size.static_bytes += block.bytes as u64;
            self.skip_for(SkipReason::Static, block.address, Some((block.owner, block.bytes)));
        }
    }

    /// Returns whether the guard must be kept.
    #[inline]
    pub(super) fn leave_lock(&mut self, before: Progress, is_kept_anyway: bool) -> bool {
        if self.sharing.locks.leave() { self.expire(before, is_kept_anyway) } else { is_kept_anyway }
    }

    #[inline(never)]
    fn expire(&mut self, before: Progress, is_kept_anyway: bool) -> bool {
        let outcome = self.sharing.locks.expire(before, is_kept_anyway);
        self.stop_if_in_doubt();
        self.or_gap(outcome) == Some(true)
    }

    /// For the first handle to a block, gives where its contents lie in the graph, if there is one.
    /// A copy of the block would wait for its stores, and so for the cache miss before them.
    #[inline]
    fn count_once(
        &mut self,
        block: &Block,
        owners: Owners,
        look: impl FnOnce() -> u64,
    ) -> Option<Option<Position>> {
        let outcome = self.sharing.see(block.address, owners, look);
        let sighting = self.or_gap(outcome)?;
        if sighting == Sighting::Again {
            self.graph.iter_mut().for_each(|graph| graph.point_at_shared(block.address));
            return None;
        }
        self.count(block);
        if self.is_careful { self.record_shared(block, sighting) } else { Some(None) }
    }

    #[cold]
    #[inline(never)]
    fn record_shared(&mut self, block: &Block, sighting: Sighting) -> Option<Option<Position>> {
        let add = if sighting == Sighting::Only { ValueGraph::add } else { ValueGraph::add_shared };
        self.may_go_on().then(|| self.graph.as_mut().map(|graph| add(graph, *block)))
    }

    fn tally(&mut self, block: &Block, handles: (Owners, Owners), look: impl FnOnce() -> u64) -> bool {
        self.may_go_on() && {
            let outcome = self.sharing.tally(block, handles, look, &mut self.size);
            self.or_gap(outcome) == Some(true) && self.may_go_on()
        }
    }

    #[inline]
    fn or_gap<T>(&mut self, outcome: Result<T, GapReason>) -> Option<T> {
        outcome.inspect_err(|_| self.run_out_of_memory()).ok()
    }
}
