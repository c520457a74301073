//! The real buckets of a std hash table.
//!
//! `capacity()` shrinks as entries are removed, and can be 0 for a table of
//! megabytes. But a new iterator holds two pointers into the control bytes,
//! which lie apart by the buckets less one group.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::words::word;

#[derive(Clone, Copy, Debug)]
struct Probe {
    iterator_size: usize,
    next_word: usize,
    end_word: usize,
    group_width: usize,
}

impl Probe {
    #[inline]
    fn get() -> Option<Self> {
        static PROBE: LazyLock<Option<Probe>> = LazyLock::new(Probe::find);
        *PROBE
    }

    #[cold]
    fn find() -> Option<Self> {
        let samples =
            [0, 3, 100, 1000].map(|capacity| HashMap::<u64, u64, ()>::with_capacity_and_hasher(capacity, ()));
        let iterator_size = size_of_val(&samples[0].iter());
        let words = || 0..iterator_size / size_of::<usize>();
        let pairs = words().flat_map(|next_word| words().map(move |end_word| (next_word, end_word)));
        let mut probes = pairs.flat_map(|(next_word, end_word)| {
            [16, 8].map(|group_width| Self { iterator_size, next_word, end_word, group_width })
        });
        probes.find(|probe| {
            samples.iter().all(|map| probe.buckets(&map.iter()) == Some(least_buckets(map.capacity())))
        })
    }

    #[inline]
    fn buckets<I>(&self, iterator: &I) -> Option<usize> {
        let distance = word(iterator, self.end_word)?.wrapping_sub(word(iterator, self.next_word)?);
        Some(distance.wrapping_add(self.group_width))
            .filter(|buckets| buckets.is_power_of_two() && size_of::<I>() == self.iterator_size)
    }
}

/// A table fills 7 in 8 buckets, and a small one all but one.
fn least_buckets(capacity: usize) -> usize {
    if capacity < 8 { capacity + 1 } else { capacity.saturating_mul(8) / 7 }.next_power_of_two()
}

/// A table's allocation, and whether it is exact or only a lower bound.
#[derive(Clone, Copy, Debug)]
pub(in crate::value) struct Table {
    pub(in crate::value) bytes: usize,
    pub(in crate::value) spare_bytes: usize,
    pub(in crate::value) is_exact: bool,
}

impl Table {
    /// `iterator` is a new one over a std map or set of `Entry`.
    #[inline]
    pub(in crate::value) fn of<Entry>(iterator: &impl ExactSizeIterator, capacity: usize) -> Self {
        let least = least_buckets(capacity);
        let buckets =
            Probe::get().and_then(|probe| probe.buckets(iterator)).filter(|&buckets| buckets >= least);
        let table = Self::with_buckets::<Entry>(buckets.unwrap_or(least), iterator.len());
        Self { is_exact: table.is_exact && buckets.is_some(), ..table }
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
        Self { bytes, spare_bytes, is_exact: probe.is_some() }
    }
}

#[cfg(test)]
mod tests {
    use super::Table;

    #[test]
    fn an_iterator_of_another_layout_gives_a_lower_bound() {
        let table = Table::of::<u64>(&[0u64; 3].iter(), 3);
        assert!(!table.is_exact && table.bytes >= 4 * 9);
    }
}
