//! The retained size of a value, with no graph: mark from the other roots with
//! the value blocked, then count what is left.

use super::pending::Reference;
use super::pointer_list::{Part, PointerList, Target};
use super::recorder::TotalsOnly;
use super::traversal::Traversal;
use super::{Root, Walker};
use crate::graph::fallible::TryVec;
use crate::memory::Memory;
use crate::model::{GapReason, Kind, Runtime, Size};

/// Runtimes shorten chains of indirections, so a longer one is corrupt.
const LONGEST_CHAIN: usize = 1024;

impl<R: Runtime> Walker<R> {
    /// What would be freed if every reference to `value` vanished, while
    /// `other_roots` lived on. If some roots are missing, it is an upper bound.
    ///
    /// A reference to what an [indirection](Kind::Indirection) stands for counts as one to the value.
    ///
    /// The other roots keep alive whatever they reach, so skip rules and the
    /// statics policy do not apply to them. Their gaps are gaps of the result.
    /// A registered range or a skipped thread among them acts as a missing root.
    pub fn retained<'r>(
        &self,
        value: impl Into<Root<'r>>,
        other_roots: impl IntoIterator<Item = impl Into<Root<'r>>>,
    ) -> Size {
        let (memory, mut cache) = (self.source.open(), R::Cache::default());
        let statics = self.statics.table();
        let mut traversal =
            Traversal::new(&self.runtime, &memory, statics.clone(), &self.options, TotalsOnly);

        // A reference to what the value stands for is a reference to the value.
        let (value, mut blocked) = (value.into(), Vec::new());
        let mut next = Some(self.target_of(value));
        while let Some(target) = next.filter(|_| blocked.len() < LONGEST_CHAIN) {
            if statics.registered_at(target.address).is_some()
                || !traversal.block(target.address, target.hint)
            {
                break;
            }
            if blocked.try_push(target.address).is_err() {
                traversal.stop(GapReason::OutOfMemory, Reference::root(target.address, target.hint));
            }
            next = self.stands_for(&mut cache, &memory, target).unwrap_or_else(|reason| {
                traversal.stop(reason, Reference::root(target.address, target.hint));
                None
            });
        }
        traversal.exclude(&mut cache, other_roots.into_iter().map(Into::into));
        blocked.into_iter().for_each(|address| traversal.marks.remove(address));

        traversal.count(&mut cache, [value].into_iter());
        traversal.so_far.close(&self.runtime, &mut cache, &memory)
    }

    /// The target of an indirection, or the object around an interior address.
    fn stands_for(
        &self,
        cache: &mut R::Cache,
        memory: &Memory,
        target: Target,
    ) -> Result<Option<Target>, GapReason> {
        let Ok(header) = self.header_of(cache, memory, target) else { return Ok(None) };
        if header.kind != Kind::Indirection {
            return Ok(header.base().map(|(address, hint)| Target::new(address, hint)));
        }
        let mut pointers = PointerList::new(self.statics.table(), 1);
        let is_read = self.runtime.pointers(cache, memory, target.address, &mut pointers).is_ok();
        match pointers.parts[..] {
            _ if pointers.is_out_of_memory => Err(GapReason::OutOfMemory),
            [Part::One(_, target, None)] if is_read && !pointers.is_cut => Ok(Some(target)),
            _ => Ok(None),
        }
    }
}
