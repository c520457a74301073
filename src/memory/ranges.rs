use std::ops::Range;

use super::{Address, os};

/// A set of addresses, as sorted ranges that neither overlap nor touch.
#[derive(Clone, Debug, Default)]
pub(crate) struct RangeSet(Vec<Range<Address>>);

impl RangeSet {
    /// The program and its shared libraries. Takes the loader's lock.
    pub(crate) fn loaded_images() -> Self {
        let mut images = Self::default();
        os::image_segments().into_iter().for_each(|segment| images.insert(segment));
        images
    }

    pub(crate) fn insert(&mut self, mut range: Range<Address>) {
        if range.is_empty() {
            return;
        }
        let first = self.0.partition_point(|other| other.end < range.start);
        let last = self.0.partition_point(|other| other.start <= range.end);
        if first < last {
            range = range.start.min(self.0[first].start)..range.end.max(self.0[last - 1].end);
        }
        self.0.splice(first..last, [range]);
    }

    pub(crate) fn contains(&self, address: Address) -> bool {
        self.overlaps(&(address..address.plus(1)))
    }

    pub(crate) fn overlaps(&self, range: &Range<Address>) -> bool {
        let first = self.0.partition_point(|other| other.end <= range.start);
        self.0.get(first).is_some_and(|other| other.start < range.end)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn holds_exactly_what_was_inserted(ranges in prop::collection::vec((0..60u64, 0..60u64), 0..8)) {
            let mut set = RangeSet::default();
            for &(start, end) in &ranges {
                set.insert(Address::new(start)..Address::new(end));
            }
            for at in 0..61 {
                let expected = ranges.iter().any(|&(start, end)| (start..end).contains(&at));
                prop_assert_eq!(set.contains(Address::new(at)), expected);
            }
        }
    }
}
