//! Finds the owners that no walk can see, by comparing each object's count of references with
//! the pointers to it that a walk meets.

use hashbrown::HashMap;

use super::pending::Reference;
use super::recorder::{Recorder, TotalsOnly};
use super::scratch::Scratch;
use super::traversal::Traversal;
use super::{Root, Walker};
use crate::graph::EdgeTag;
use crate::graph::fallible::{OutOfMemory, TryVec, collected, copied};
use crate::memory::{Address, Memory};
use crate::model::{CountingRuntime, GapReason, Header, Size, TypeHint};

const HELD_FROM_C: &str = "(held from C)";

/// For each object, how many of its references have not been met.
struct Unexplained<'w, R> {
    runtime: &'w R,
    memory: &'w Memory,
    /// An object with one reference, which was met, needs no entry. Most are like that.
    counts: HashMap<Address, u64>,
}

impl<R: CountingRuntime> Recorder for Unexplained<'_, R> {
    const ALLOWS_DELAY: bool = true;
    const LATER_BYTES_PER_CHUNK: usize = 0;

    fn root(&mut self, root: Root<'_>, scratch: &mut Scratch) -> Result<(), GapReason> {
        match self.runtime.reference_count(self.memory, root.address) {
            Some(count) if !self.counts.contains_key(&root.address) => {
                scratch.insert(&mut self.counts, root.address, count)
            }
            _ => Ok(()),
        }
    }

    /// A walk from a static root would enter it.
    fn node(&mut self, address: Address, header: &Header, _: &mut Scratch) -> Result<(), GapReason> {
        if let Some(count) = header.is_static().then(|| self.counts.get_mut(&address)).flatten() {
            *count = 0;
        }
        Ok(())
    }

    fn edge(&mut self, tag: EdgeTag, target: Address, scratch: &mut Scratch) -> Result<(), GapReason> {
        let met = u64::from(!tag.is_weak());
        if let Some(count) = self.counts.get_mut(&target) {
            *count = count.saturating_sub(met);
        } else if let Some(count) = self.runtime.reference_count(self.memory, target).filter(|&all| all > met)
        {
            scratch.insert(&mut self.counts, target, count - met)?;
        }
        Ok(())
    }

    fn alias(&mut self, _: Address, _: Address, _: &mut Scratch) -> Result<(), GapReason> {
        Ok(())
    }
}

/// Where a walk of the whole heap begins.
#[derive(Debug, Default)]
pub(crate) struct HeapRoots {
    named: Vec<(String, Address)>,
    held: Vec<Address>,
    /// Why some may be missing.
    pub(crate) gap: Option<GapReason>,
}

impl HeapRoots {
    pub(crate) fn iter(&self) -> impl Iterator<Item = Root<'_>> {
        let held = |&address| Root::named(HELD_FROM_C, address).into_last_resort();
        self.named.iter().map(|(name, address)| Root::named(name, *address)).chain(self.held.iter().map(held))
    }
}

impl<R: CountingRuntime> Walker<R> {
    /// What would be freed if every reference to `value` vanished. It needs no other roots, and
    /// walks only what the value reaches: a part with more references than those explain has another owner.
    pub fn retained_by_counts<'r>(&self, value: impl Into<Root<'r>>) -> Size {
        let (memory, mut cache, value) = (self.source.open(), R::Cache::default(), value.into());
        let held = self.held_from_outside(&memory, &[value.address], [value.address]);
        let mut traversal =
            Traversal::new(&self.runtime, &memory, self.statics.table(), &self.options, TotalsOnly);
        match held {
            Ok(held) => {
                let is_blocked = traversal.block(value.address, value.hint(&self.runtime));
                traversal.exclude_held(&mut cache, held.into_iter().map(Root::from));
                if is_blocked {
                    traversal.marks.remove(value.address);
                }
                traversal.count(&mut cache, [value].into_iter());
            }
            Err(reason) => traversal.stop(reason, Reference::root(value.address, TypeHint::NONE)),
        }
        traversal.so_far.close(&self.runtime, &mut cache, &memory)
    }

    pub(crate) fn roots_of_heap(&self) -> HeapRoots {
        let mut roots = HeapRoots::default();
        roots.gap = self.find_roots(&mut roots).err();
        roots
    }

    fn find_roots(&self, roots: &mut HeapRoots) -> Result<(), GapReason> {
        let (memory, mut objects, mut room) = (self.source.open(), Vec::new(), Ok::<_, OutOfMemory>(()));
        let named = self.runtime.roots(&memory, &mut |name, address| {
            room = room.and_then(|()| roots.named.try_push((copied(name)?, address)));
        });
        let listed = self.runtime.objects(&memory, &mut |address| {
            room = room.and_then(|()| objects.try_push(address));
            room.is_ok()
        });
        room?;
        let known = collected(roots.named.iter().map(|&(_, address)| address))?;
        roots.held =
            self.held_from_outside(&memory, &known, objects.into_iter().chain(known.iter().copied()))?;
        if memory.has_lost_text() {
            return Err(GapReason::OutOfMemory);
        }
        named.and(listed).map_err(|fault| fault.reason())
    }

    /// Of `objects` and all that they reach, those that something else holds too, but for the `known` ones.
    fn held_from_outside(
        &self,
        memory: &Memory,
        known: &[Address],
        objects: impl IntoIterator<Item = Address>,
    ) -> Result<Vec<Address>, GapReason> {
        let (runtime, mut cache) = (&self.runtime, R::Cache::default());
        let unexplained = Unexplained { runtime, memory, counts: HashMap::new() };
        let mut traversal = Traversal::new(runtime, memory, self.statics.table(), &self.options, unexplained);
        traversal.count(&mut cache, objects.into_iter().map(Root::from));
        if let Some(reason) = traversal.stopped_by {
            return Err(reason);
        }
        let mut counts = traversal.recorder.counts;
        known.iter().for_each(|address| _ = counts.remove(address));
        let mut held = collected(counts.into_iter().filter(|&(_, count)| count > 0).map(|(held, _)| held))?;
        // So that results repeat.
        held.sort_unstable();
        Ok(held)
    }
}
