use std::collections::TryReserveError;
use std::ops::Range;

use super::Address;

/// A longer page is split, so that an insertion moves little.
const LONGEST_PAGE: usize = if cfg!(test) { 3 } else { 256 };

/// A set of addresses, as ranges that neither overlap nor touch.
///
/// It is a sorted list in pages, none empty. std's B-tree would abort when memory runs out.
#[derive(Clone, Debug, Default)]
pub(crate) struct RangeSet(Vec<Vec<Range<Address>>>);

impl RangeSet {
    /// After an error the set is as it was.
    pub(crate) fn insert(&mut self, range: Range<Address>) -> Result<(), TryReserveError> {
        if range.is_empty() {
            return Ok(());
        }
        if self.0.is_empty() {
            let mut page = Vec::new();
            page.try_reserve(1)?;
            self.0.try_reserve(1)?;
            page.push(range);
            self.0.push(page);
            return Ok(());
        }
        let (page, index) = self.first_to_reach(range.start);
        let is_full = self.0[page].len() >= LONGEST_PAGE;
        match self.0[page].get_mut(index).filter(|met| met.start <= range.end) {
            Some(met) => {
                *met = met.start.min(range.start)..met.end.max(range.end);
                self.absorb_followers(page, index);
            }
            None if is_full => {
                self.split(page)?;
                self.insert(range)?;
            }
            None => {
                self.0[page].try_reserve(1)?;
                self.0[page].insert(index, range);
            }
        }
        Ok(())
    }

    /// How many addresses of `range` it holds.
    #[cfg(any(test, feature = "bytes"))]
    pub(crate) fn overlap(&self, range: &Range<Address>) -> u64 {
        let overlapping = self.ending_after(range.start).take_while(|held| held.start < range.end);
        overlapping.map(|held| held.end.min(range.end).get() - held.start.max(range.start).get()).sum()
    }

    pub(crate) fn contains(&self, address: Address) -> bool {
        self.overlaps(&(address..address.plus(1)))
    }

    pub(crate) fn overlaps(&self, range: &Range<Address>) -> bool {
        let (page, index) = self.first_to_reach(range.start.plus(1));
        self.0.get(page).and_then(|page| page.get(index)).is_some_and(|held| held.start < range.end)
    }

    #[cfg(any(test, feature = "bytes"))]
    fn ending_after(&self, address: Address) -> impl Iterator<Item = &Range<Address>> {
        let (page, index) = self.first_to_reach(address.plus(1));
        self.0[page..].iter().flatten().skip(index)
    }

    /// The page and index of the first range whose end is at least `address`, or of the list's end.
    fn first_to_reach(&self, address: Address) -> (usize, usize) {
        let all_but_last = &self.0[..self.0.len().saturating_sub(1)];
        let page = all_but_last.partition_point(|page| page[page.len() - 1].end < address);
        (page, self.0.get(page).map_or(0, |page| page.partition_point(|held| held.end < address)))
    }

    /// Joins to a range that has grown those that it now touches.
    fn absorb_followers(&mut self, page: usize, index: usize) {
        loop {
            let is_last = index + 1 == self.0[page].len();
            let (next_page, next) = if is_last { (page + 1, 0) } else { (page, index + 1) };
            let end = self.0[page][index].end;
            if self.0.get(next_page).is_none_or(|ranges| ranges[next].start > end) {
                return;
            }
            self.0[page][index].end = end.max(self.0[next_page].remove(next).end);
            if self.0[next_page].is_empty() {
                self.0.remove(next_page);
            }
        }
    }

    fn split(&mut self, page: usize) -> Result<(), TryReserveError> {
        let mut upper = Vec::new();
        upper.try_reserve(LONGEST_PAGE)?;
        self.0.try_reserve(1)?;
        upper.extend(self.0[page].drain(LONGEST_PAGE / 2..));
        self.0.insert(page + 1, upper);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn holds_exactly_what_was_inserted(
            ranges in prop::collection::vec((0..200u64, prop_oneof![9 => 0..4u64, 1 => 0..80u64]), 0..40),
        ) {
            let mut set = RangeSet::default();
            for &(start, length) in &ranges {
                set.insert(Address::new(start)..Address::new(start + length)).unwrap();
            }
            let is_held = |at: &u64| ranges.iter().any(|&(start, length)| (start..start + length).contains(at));
            for at in 0..281 {
                prop_assert_eq!(set.contains(Address::new(at)), is_held(&at));
                let held = (at..at + 30).filter(is_held).count() as u64;
                prop_assert_eq!(set.overlap(&(Address::new(at)..Address::new(at + 30))), held);
            }
        }
    }
}
