//! The real buckets of a std hash table.
//!
//! `capacity()` shrinks as entries are removed, and can be 0 for a table of
//! megabytes. But a new iterator holds two pointers into the control bytes,
//! which lie apart by the buckets less one group.

use std::collections::{HashMap, hash_map};
use std::hash::{BuildHasherDefault, DefaultHasher};

use super::probed::{Outcome, Probed};
use super::words::word;
use crate::model::GapReason;

const ITERATOR_SIZE: usize = size_of::<hash_map::Iter<'_, u64, u64>>();

#[derive(Clone, Copy, Debug)]
struct Probe {
    next_word: usize,
    end_word: usize,
    group_width: usize,
}

impl Probe {
    /// The error is the reason for a gap.
    #[inline]
    fn get() -> Result<Self, GapReason> {
        static PROBED: Probed = Probed::new();
        let found = PROBED.get(Self::find)?;
        let [next_word, end_word, group_width] = found.ok_or(GapReason::UnknownSize)?.map(usize::from);
        Ok(Self { next_word, end_word, group_width })
    }

    fn find() -> Outcome {
        let mut samples = [(); 4].map(|()| HashMap::<u64, u64, BuildHasherDefault<DefaultHasher>>::default());
        for (sample, capacity) in samples.iter_mut().zip([0, 3, 100, 1000]) {
            sample.try_reserve(capacity)?;
        }
        let words = || 0..(ITERATOR_SIZE / size_of::<usize>()) as u8;
        let pairs = words().flat_map(|next| words().map(move |end| (next, end)));
        Ok(pairs.flat_map(|(next, end)| [[next, end, 16], [next, end, 8]]).find(|numbers| {
            let [next_word, end_word, group_width] = numbers.map(usize::from);
            let probe = Self { next_word, end_word, group_width };
            samples.iter().all(|map| probe.buckets(&map.iter()) == Some(least_buckets(map.capacity())))
        }))
    }

    #[inline]
    fn buckets<I>(&self, iterator: &I) -> Option<usize> {
        let distance = word(iterator, self.end_word)?.wrapping_sub(word(iterator, self.next_word)?);
        Some(distance.wrapping_add(self.group_width))
            .filter(|buckets| buckets.is_power_of_two() && size_of::<I>() == ITERATOR_SIZE)
    }
}

/// A table fills 7 in 8 buckets, and a small one all but one.
fn least_buckets(capacity: usize) -> usize {
    if capacity < 8 { capacity + 1 } else { capacity.saturating_mul(8) / 7 }.next_power_of_two()
}

/// A hash table's allocation.
#[derive(Clone, Copy, Debug)]
pub(in crate::value) struct Buckets {
    pub(in crate::value) bytes: usize,
    pub(in crate::value) spare_bytes: usize,
    /// Why it is only a lower bound, if it is.
    pub(in crate::value) gap: Option<GapReason>,
}

impl Buckets {
    /// `iterator` is a new one over a std map or set of `Entry`.
    #[inline]
    pub(in crate::value) fn of<Entry>(iterator: &impl ExactSizeIterator, capacity: usize) -> Self {
        let least = least_buckets(capacity);
        let buckets = Probe::get().and_then(|probe| {
            probe.buckets(iterator).filter(|&buckets| buckets >= least).ok_or(GapReason::UnknownSize)
        });
        let table = Self::with_buckets::<Entry>(buckets.unwrap_or(least), iterator.len());
        Self { gap: buckets.err().or(table.gap), ..table }
    }

    /// Entries, padded to a group; then a control byte for each and one more group.
    pub(super) fn with_buckets<Entry>(buckets: usize, length: usize) -> Self {
        let probe = Probe::get();
        let group_width = probe.map_or(1, |probe| probe.group_width);
        let entries = (buckets * size_of::<Entry>()).next_multiple_of(group_width.max(align_of::<Entry>()));
        let (bytes, spare_bytes) = match buckets {
            1 => (0, 0), // All empty tables share one static bucket.
            _ => (entries + buckets + group_width, (buckets - length) * size_of::<Entry>()),
        };
        Self { bytes, spare_bytes, gap: probe.err() }
    }
}

#[cfg(test)]
mod tests {
    use super::Buckets;

    #[test]
    fn an_iterator_of_another_layout_gives_a_lower_bound() {
        let table = Buckets::of::<u64>(&[0u64; 3].iter(), 3);
        assert!(table.gap.is_some() && table.bytes >= 4 * 9);
    }
}
