use std::collections::BTreeMap;
use std::ops::Range;

use super::{Address, os};

/// A set of addresses: the start and end of ranges that neither overlap nor touch.
#[derive(Clone, Debug, Default)]
pub(crate) struct RangeSet(BTreeMap<Address, Address>);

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
        while let Some((&start, &end)) =
            self.0.range(..=range.end).next_back().filter(|(_, end)| **end >= range.start)
        {
            self.0.remove(&start);
            range = range.start.min(start)..range.end.max(end);
        }
        self.0.insert(range.start, range.end);
    }

    /// How many addresses of `range` it holds.
    #[cfg(feature = "bytes")]
    pub(crate) fn overlap(&self, range: &Range<Address>) -> u64 {
        let overlapping = self.0.range(..range.end).rev().take_while(|(_, end)| **end > range.start);
        overlapping.map(|(&start, &end)| end.min(range.end).get() - start.max(range.start).get()).sum()
    }

    pub(crate) fn contains(&self, address: Address) -> bool {
        self.overlaps(&(address..address.plus(1)))
    }

    pub(crate) fn overlaps(&self, range: &Range<Address>) -> bool {
        self.0.range(..range.end).next_back().is_some_and(|(_, &end)| end > range.start)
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
