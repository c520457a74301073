//! What a walk has counted and left out, before anything has a name.

use hashbrown::HashMap;

use super::pending::{Link, Reference};
use super::scratch::Scratch;
use crate::memory::{Address, Memory, NamedRange};
use crate::model::{
    External, Fault, Field, Gap, GapReason, Header, Kind, Referrer, Runtime, Size, Skip, SkipReason,
    list_if_large,
};

/// How much is known of what was skipped.
#[derive(Clone, Debug)]
pub(super) enum Skipped {
    Unread,
    Closure(Header),
    Range(NamedRange),
}

impl Skipped {
    fn bytes(&self) -> Option<u64> {
        match self {
            Self::Unread => None,
            Self::Closure(header) => Some(header.bytes),
            Self::Range(range) => Some(range.length),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    /// Its lists stay empty until [`Ledger::close`].
    pub(super) totals: Size,
    gaps: Vec<(Fault, Reference)>,
    /// Largest first.
    skips: Vec<(SkipReason, Reference, Skipped)>,
    externals: HashMap<Address, External>,
    ranges: HashMap<Address, NamedRange>,
}

impl Ledger {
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
            self.gaps.push((fault, at));
        }
    }

    /// The gap that ends the walk, which is always listed.
    pub(super) fn last_gap(&mut self, reason: GapReason, at: Reference) {
        self.totals.count_gap(reason);
        self.gaps.push((reason.into(), at));
    }

    pub(super) fn skip(&mut self, reason: SkipReason, at: Reference, skipped: Skipped) {
        self.totals.skip_counts[reason as usize] += 1;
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

    /// The registered ranges that were counted, in the order of their addresses.
    pub(super) fn ranges(&self) -> Vec<NamedRange> {
        let mut ranges: Vec<_> = self.ranges.values().cloned().collect();
        ranges.sort_by_key(|range| range.start);
        ranges
    }

    /// Names what is listed. The heap must not have moved.
    pub(super) fn close<R: Runtime>(self, runtime: &R, cache: &mut R::Cache, memory: &Memory) -> Size {
        let mut namer = Namer { runtime, cache, memory, types: Vec::new() };
        let mut size = self.totals;
        for (fault, at) in self.gaps {
            size.gaps.push(Gap { fault, address: at.target, referrer: namer.referrer(at) });
        }
        for (reason, at, skipped) in self.skips {
            let target = match skipped {
                Skipped::Unread => None,
                Skipped::Closure(header) => Some((namer.type_name(header.type_key), header.bytes)),
                Skipped::Range(range) => Some((range.name.to_string(), range.length)),
            };
            size.skips.push(Skip { reason, address: at.target, target, referrer: namer.referrer(at) });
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
            return name.clone();
        }
        let name = self.runtime.type_name(self.memory, key);
        self.types.push((key, name.clone()));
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
                    (self.type_name(type_key), field_label(self.runtime, self.memory, type_key, field))
                }
                Err(_) => ("a closure that has since changed".to_owned(), field.to_string()),
            };
        Some(Referrer { address: at.source, type_name, field })
    }
}

/// The field's name, or else its number or index.
pub(super) fn field_label(runtime: &impl Runtime, memory: &Memory, type_key: u64, field: Field) -> String {
    field
        .number()
        .and_then(|number| runtime.field_name(memory, type_key, number))
        .unwrap_or_else(|| field.to_string())
}
