use std::fmt;

use super::{Counted, Gap, GapReason, Skip, SkipReason};

/// How big a value is, and what was left out.
///
/// The numbers are exact if [`is_complete`](Self::is_complete). Otherwise they
/// are what could be counted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Size {
    // The three sums of a Rust collection are no neighbours, or the optimiser
    // packs them into a vector at twice the cost.
    pub(crate) bytes: u64,
    pub(crate) inline_bytes: u64,
    pub(crate) objects: u64,
    pub(crate) thunks: u64,
    pub(crate) spare_bytes: u64,
    pub(crate) static_bytes: u64,
    pub(crate) static_objects: u64,
    pub(crate) external_bytes: u64,
    pub(crate) unsized_externals: u64,
    pub(crate) guessed_bytes: u64,
    pub(crate) gap_counts: [u64; GapReason::COUNT],
    pub(crate) skip_counts: [u64; SkipReason::Rule as usize + 1],
    pub(crate) gaps: Vec<Gap>,
    pub(crate) skips: Vec<Skip>,
}

impl Size {
    /// Counts a gap, and returns whether it is among the first, which are listed.
    pub(crate) fn count_gap(&mut self, reason: GapReason) -> bool {
        self.gap_counts[reason as usize] += 1;
        self.all_gaps() <= 16
    }

    pub(crate) fn all_gaps(&self) -> u64 {
        self.gap_counts.iter().fold(0, |sum, &count| sum.saturating_add(count))
    }

    /// Lists a gap that has been counted. If there is no memory for that, it stays counted.
    pub(crate) fn list_gap(&mut self, gap: Gap) {
        if self.gaps.try_reserve(1).is_ok() {
            self.gaps.push(gap);
        }
    }

    /// Adds a gap that has no place, however many are listed.
    pub(crate) fn end_with(&mut self, reason: GapReason) {
        self.count_gap(reason);
        self.list_gap(Gap::anywhere(reason));
    }

    /// The bytes of all heap objects reached, headers included, each once. For
    /// a Rust value, the bytes that were requested from the allocator.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// How many heap objects those are.
    pub fn objects(&self) -> u64 {
        self.objects
    }

    /// A Rust value's own bytes, as `size_of_val` gives them. Not part of [`bytes`](Self::bytes).
    pub fn inline_bytes(&self) -> u64 {
        self.inline_bytes
    }

    /// The part of [`bytes`](Self::bytes) that is unused capacity of Rust collections.
    pub fn spare_bytes(&self) -> u64 {
        self.spare_bytes
    }

    /// The part of [`bytes`](Self::bytes) that only [guesses](crate::Edge::is_guess) reach.
    pub fn guessed_bytes(&self) -> u64 {
        self.guessed_bytes
    }

    /// How many objects reached, static ones too, are unevaluated.
    pub fn thunks(&self) -> u64 {
        self.thunks
    }

    /// The bytes of all static objects and registered ranges reached.
    pub fn static_bytes(&self) -> u64 {
        self.static_bytes
    }

    /// How many static objects and registered ranges those are.
    pub fn static_objects(&self) -> u64 {
        self.static_objects
    }

    /// The bytes outside the heap that objects own, where their number is known.
    pub fn external_bytes(&self) -> u64 {
        self.external_bytes
    }

    /// How many blocks outside the heap are owned whose size is unknown. They
    /// are no gaps: the heap's total does not depend on them.
    pub fn unsized_externals(&self) -> u64 {
        self.unsized_externals
    }

    /// Whether there was no gap.
    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty() && self.gap_counts.iter().all(|&count| count == 0)
    }

    /// The first 16 gaps, and the one that ended the walk, if any did. If there was no
    /// memory to list any, one gap says so.
    pub fn gaps(&self) -> &[Gap] {
        static UNLISTED: [Gap; 1] = [Gap::anywhere(GapReason::OutOfMemory)];
        if self.gaps.is_empty() && !self.is_complete() { &UNLISTED } else { &self.gaps }
    }

    /// How many gaps had this reason, listed or not.
    pub fn gap_count(&self, reason: GapReason) -> u64 {
        self.gap_counts[reason as usize]
    }

    /// The 8 largest skips, largest first. One of unknown size may hide
    /// anything, so it ranks as one kibibyte. Of a Rust value, only
    /// [`capture`](crate::capture) lists them, so that measuring need not allocate.
    pub fn skips(&self) -> &[Skip] {
        &self.skips
    }

    /// How many skips had this reason, listed or not. A static, or an object
    /// skipped for its type, counts once; otherwise each pointer counts.
    pub fn skip_count(&self, reason: SkipReason) -> u64 {
        self.skip_counts[reason as usize]
    }
}

impl fmt::Display for Size {
    /// One line of totals, then a line for each listed gap.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", Counted(self.bytes, "byte"), Counted(self.objects, "object"))?;
        let extras = [
            Counted(self.spare_bytes, "spare byte"),
            Counted(self.guessed_bytes, "guessed byte"),
            Counted(self.thunks, "thunk"),
            Counted(self.static_bytes, "static byte"),
            Counted(self.external_bytes, "external byte"),
            Counted(self.unsized_externals, "unsized external block"),
        ];
        extras.iter().filter(|extra| extra.0 > 0).try_for_each(|extra| write!(f, ", {extra}"))?;
        if !self.is_complete() {
            write!(f, "; incomplete, with {}", Counted(self.all_gaps(), "gap"))?;
        }
        self.gaps().iter().try_for_each(|gap| write!(f, "\n  {gap}"))
    }
}
