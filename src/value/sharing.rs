//! Blocks with several owners: counted once, or only if all owners are found.

use hashbrown::HashMap;

use super::{Block, Visit};
use crate::memory::Address;
use crate::model::{GapReason, Size, SkipReason};
use crate::walk::marks::{Marks, Place};
use crate::walk::scratch::Scratch;

const ALIGNMENT: u64 = align_of::<usize>() as u64;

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
}

#[derive(Debug, Default)]
pub(super) struct Sharing {
    /// Whether a shared block was entered. Until then no cycle is possible.
    pub(super) has_entered: bool,
    marks: Marks,
    /// Only for a retained size: the owners that are still to be found.
    missing: Option<HashMap<Address, Missing>>,
    /// The memory behind the views of buffers that were counted.
    #[cfg(feature = "bytes")]
    pub(super) viewed: crate::memory::RangeSet,
}

#[derive(Debug)]
struct Missing {
    owners: Owners,
    bytes: usize,
}

impl Sharing {
    #[inline]
    pub(super) fn counting_once() -> Self {
        Self::default()
    }

    pub(super) fn counting_if_last() -> Self {
        Self { missing: Some(HashMap::new()), ..Self::default() }
    }

    #[inline]
    pub(super) fn is_for_retained_size(&self) -> bool {
        self.missing.is_some()
    }

    /// Counts the blocks whose every owner was found. Only the end can tell,
    /// because a block's weak owners may lie within it.
    #[inline]
    pub(super) fn count_freed(&self, size: &mut Size) {
        for freed in
            self.missing.iter().flat_map(HashMap::values).filter(|block| block.owners == Owners::default())
        {
            size.bytes += freed.bytes as u64;
            size.objects += 1;
        }
    }

    /// True only if it was marked. It needs no look at the block, which is a cache miss.
    #[inline]
    fn is_recently_marked(&self, address: Address) -> bool {
        let place = Place::of(address, ALIGNMENT);
        place.is_some_and(|place| {
            self.marks.recent_chunk(place).is_some_and(|chunk| self.marks.is_marked(chunk, place))
        })
    }

    /// Returns whether it was unmarked.
    fn mark(&mut self, address: Address) -> Result<bool, GapReason> {
        let scratch = &mut Scratch::new(None);
        let Some(place) = Place::of(address, ALIGNMENT) else {
            return self.marks.mark_misaligned(address, scratch);
        };
        let chunk = match self.marks.chunk(place) {
            Some(chunk) => chunk,
            None => self.marks.add_chunk(place, true, scratch)?,
        };
        Ok(self.marks.mark(chunk, place))
    }

    fn missing(&mut self, block: &Block, owners: Owners) -> Option<&mut Owners> {
        Some(
            &mut self
                .missing
                .as_mut()?
                .entry(block.address)
                .or_insert(Missing { owners, bytes: block.bytes })
                .owners,
        )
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
        if self.has_stack_left() && self.sharing.is_recently_marked(block.address) {
            return;
        }
        let owners = owners();
        if owners == Owners::new(1, 0) {
            self.sharing.has_entered = true;
            self.block(block, contents);
        } else {
            self.shared_by_many(block, owners, contents);
        }
    }

    #[inline(never)]
    fn shared_by_many(&mut self, block: Block, owners: Owners, contents: impl FnOnce(&mut Self) + 'a) {
        self.sharing.has_entered = true;
        if let Some(missing) = self.sharing.missing(&block, owners) {
            missing.strong = missing.strong.wrapping_sub(1);
            if missing.strong == 0 {
                self.descend(None, contents);
            }
        } else if self.count_once(block) {
            let position = self.sketch.as_mut().map(|sketch| sketch.add_shared(block));
            self.descend(position, contents);
        }
    }

    /// A weak handle. It is skipped while the contents live. After that it is
    /// what keeps the block.
    pub fn weak(&mut self, block: Block, owners: Owners) {
        if owners.strong > 0 {
            self.skip_for(SkipReason::Weak, block.address, Some((block.owner, block.bytes)));
        }
        if let Some(missing) = self.sharing.missing(&block, owners) {
            missing.weak = missing.weak.wrapping_sub(1);
        } else if owners.strong == 0 && self.count_once(block) {
            self.sketch.iter_mut().for_each(|sketch| _ = sketch.add_shared(block));
        }
    }

    /// A shared block that is static, and counts once as that.
    #[cold]
    pub(super) fn shared_static(&mut self, block: Block) {
        if self.sharing.mark(block.address) == Ok(true) {
            self.size.static_objects += 1;
            self.size.static_bytes += block.bytes as u64;
            self.skip_for(SkipReason::Static, block.address, Some((block.owner, block.bytes)));
        }
    }

    /// Returns whether this was the first handle to the block.
    #[inline]
    fn count_once(&mut self, block: Block) -> bool {
        let outcome = self.sharing.mark(block.address);
        match outcome {
            Ok(true) => self.count(&block),
            Ok(false) => self.sketch.iter_mut().for_each(|sketch| sketch.point_at_shared(block.address)),
            Err(reason) => self.gap(reason, &block),
        }
        outcome == Ok(true)
    }
}
