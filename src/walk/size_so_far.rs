//! What a walk has counted and left out, before anything has a name.

use hashbrown::HashMap;

use super::pending::{Link, Reference};
use super::scratch::Scratch;
use crate::graph::fallible::{OutOfMemory, TryVec, collected};
use crate::memory::{Address, Memory, NamedRange};
use crate::model::{
    External, Fault, Field, Gap, GapReason, Header, Kind, Referrer, Runtime, Size, Skip, SkipReason,
    list_if_large,
};

/// How much is known of what was skipped.
#[derive(Clone, Debug)]
pub(super) enum Skipped {
    Unread,
    Object(Header),
    Range(NamedRange),
}

impl Skipped {
    fn bytes(&self) -> Option<u64> {
        match self {
            Self::Unread => None,
            Self::Object(header) => Some(header.bytes),
            Self::Range(range) => Some(range.length),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct SizeSoFar {
    /// Its lists stay empty until [`SizeSoFar::close`].
    pub(super) totals: Size,
    gaps: Vec<(Fault, Reference)>,
    /// Largest first.
    skips: Vec<(SkipReason, Reference, Skipped)>,
    externals: HashMap<Address, External>,
    ranges: HashMap<Address, NamedRange>,
    /// Whether there was no memory to list some gap or skip.
    has_lost_entries: bool,
}

impl SizeSoFar {
    #[inline(always)]
    pub(super) fn count_heap(&mut self, header: &Header) {
        self.totals.objects += 1;
        self.totals.bytes += header.bytes;
        if header.kind == Kind::Thunk {
            self.totals.thunks += 1;
        }
    }

    pub(super) fn count_static(&mut self, bytes: u64, kind: Kind) {
        self.totals.static_objects += 1;
        self.totals.static_bytes = self.totals.static_bytes.saturating_add(bytes);
        self.totals.thunks += u64::from(kind == Kind::Thunk);
    }

    pub(super) fn count_range(
        &mut self,
        range: &NamedRange,
        from: Reference,
        scratch: &mut Scratch,
    ) -> Result<(), GapReason> {
        if !self.ranges.contains_key(&range.start) {
            scratch.insert(&mut self.ranges, range.start, range.clone())?;
            self.count_static(range.length, Kind::Bytes);
            self.skip(SkipReason::Static, from, Skipped::Range(range.clone()));
        }
        Ok(())
    }

    pub(super) fn count_external(
        &mut self,
        identity: Address,
        size: External,
        scratch: &mut Scratch,
    ) -> Result<(), GapReason> {
        let totals = &mut self.totals;
        match self.externals.get_mut(&identity) {
            None => scratch.insert(&mut self.externals, identity, size)?,
            Some(known) if *known >= size => return Ok(()),
            Some(known) => {
                totals.external_bytes = totals.external_bytes.saturating_sub(known.bytes());
                totals.unsized_externals -= u64::from(*known == External::Unknown);
                *known = size;
            }
        }
        totals.external_bytes = totals.external_bytes.saturating_add(size.bytes());
        totals.unsized_externals += u64::from(size == External::Unknown);
        Ok(())
    }

    #[cold]
    pub(super) fn gap(&mut self, fault: Fault, at: Reference) {
        if self.totals.count_gap(fault.reason()) {
            self.has_lost_entries |= self.gaps.try_push((fault, at)).is_err();
        }
    }

    /// The gap that ends the walk, which is always listed.
    pub(super) fn last_gap(&mut self, reason: GapReason, at: Reference) {
        self.totals.count_gap(reason);
        self.has_lost_entries |= self.gaps.try_push((reason.into(), at)).is_err();
    }

    pub(super) fn skip(&mut self, reason: SkipReason, at: Reference, skipped: Skipped) {
        self.totals.skip_counts[reason as usize] += 1;
        if self.skips.try_reserve(1).is_err() {
            self.has_lost_entries = true;
            return;
        }
        let weigh = |(_, at, skipped): &(_, Reference, Skipped)| (at.target, skipped.bytes());
        list_if_large(&mut self.skips, (at.target, skipped.bytes()), weigh, || (reason, at, skipped));
    }

    /// Starts counting again. All that was seen stays seen. Gaps stay too, and
    /// so do skipped threads, which may own more than was marked.
    pub(super) fn restart(&mut self) {
        let threads = self.totals.skip_count(SkipReason::Thread);
        self.totals = Size { gap_counts: self.totals.gap_counts, ..Size::default() };
        self.totals.skip_counts[SkipReason::Thread as usize] = threads;
        // No later size can beat this one, so each stays with those who were counted first.
        self.externals.values_mut().for_each(|size| *size = External::Exact(u64::MAX));
        self.skips.retain(|(reason, ..)| *reason == SkipReason::Thread);
    }

    /// After [`restart`](Self::restart), drops its gaps and skips too.
    pub(super) fn forget_omissions(&mut self) {
        self.totals = Size::default();
        self.gaps.clear();
        self.skips.clear();
    }

    /// The external blocks whose sizes are known, with those, in the order of their identities.
    pub(super) fn sized_externals(&mut self) -> Vec<(Address, u64)> {
        let all = self.externals.iter().map(|(&identity, size)| (identity, size.bytes()));
        let mut sized = collected(all.filter(|&(_, bytes)| bytes > 0))
            .inspect_err(|_| self.has_lost_entries = true)
            .unwrap_or_default();
        sized.sort_unstable();
        sized
    }

    /// The registered ranges that were counted, in the order of their addresses.
    pub(super) fn ranges(&mut self) -> Vec<NamedRange> {
        let mut ranges = collected(self.ranges.values().cloned())
            .inspect_err(|_| self.has_lost_entries = true)
            .unwrap_or_default();
        ranges.sort_unstable_by_key(|range| range.start);
        ranges
    }

    /// Names what is listed. The heap must not have moved.
    pub(super) fn close<R: Runtime>(self, runtime: &R, cache: &mut R::Cache, memory: &Memory) -> Size {
        let mut namer = Namer { runtime, cache, memory, types: Vec::new() };
        let Self { totals: mut size, gaps, skips, has_lost_entries, .. } = self;
        let list_all = || -> Result<(), OutOfMemory> {
            size.gaps.try_reserve_exact(gaps.len())?;
            for (fault, at) in gaps {
                size.gaps.push(Gap { fault, address: at.target, referrer: namer.referrer(at) });
            }
            size.skips.try_reserve_exact(skips.len())?;
            for (reason, at, skipped) in skips {
                let target = match skipped {
                    Skipped::Unread => None,
                    Skipped::Object(header) => Some((namer.type_name(header.type_key), header.bytes)),
                    Skipped::Range(range) => Some((memory.text(&range.name), range.length)),
                };
                size.skips.push(Skip { reason, address: at.target, target, referrer: namer.referrer(at) });
            }
            Ok(())
        };
        let is_whole = list_all().is_ok() && !memory.has_lost_text() && !has_lost_entries;
        if !is_whole && size.gap_count(GapReason::OutOfMemory) == 0 {
            size.end_with(GapReason::OutOfMemory);
        }
        size
    }
}

struct Namer<'a, R: Runtime> {
    runtime: &'a R,
    cache: &'a mut R::Cache,
    memory: &'a Memory,
    types: Vec<(u64, String)>,
}

impl<R: Runtime> Namer<'_, R> {
    fn type_name(&mut self, key: u64) -> String {
        if let Some((_, name)) = self.types.iter().find(|(known, _)| *known == key) {
            return self.memory.text(name);
        }
        let name = self.runtime.type_name(self.memory, key);
        // Without memory for this, the runtime is only asked again.
        _ = self.types.try_push((key, self.memory.text(&name)));
        name
    }

    fn referrer(&mut self, at: Reference) -> Option<Referrer> {
        if at.is_root() {
            return None;
        }
        // Reading the header again here keeps the type out of the work list.
        let Link { field, source_hint, .. } = at.link;
        let (type_name, field) =
            match self.runtime.hinted_header(self.cache, self.memory, at.source, source_hint) {
                Ok(Header { type_key, .. }) => {
                    (self.type_name(type_key), name_or_number(self.runtime, self.memory, type_key, field))
                }
                Err(_) => (self.memory.text("an object that has since changed"), self.memory.text(field)),
            };
        Some(Referrer { address: at.source, type_name, field })
    }
}

/// The field's name, or else its number or index.
pub(super) fn name_or_number(runtime: &impl Runtime, memory: &Memory, type_key: u64, field: Field) -> String {
    field
        .number()
        .and_then(|number| runtime.field_name(memory, type_key, number))
        .unwrap_or_else(|| memory.text(field))
}
