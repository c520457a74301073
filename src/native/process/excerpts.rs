//! The parts of pages that may hold pointers.
//!
//! A scattered heap leads back to each page many times, long after the cache has dropped it, and each
//! fetch is a system call. A scan reads little but pointers and their neighbours, which take far less room.

use std::ops::Range;

use hashbrown::HashMap;

use super::{HIGHEST_ADDRESS, LOWEST_ADDRESS, PAGE};
use crate::graph::fallible::reserved;

const LINE: usize = PAGE as usize / u128::BITS as usize;
const ADDRESSES: Range<u64> = LOWEST_ADDRESS..HIGHEST_ADDRESS;

/// It keeps nothing until it is given room.
#[derive(Default)]
pub(super) struct Excerpts {
    pages: HashMap<u64, Excerpt>,
    /// It never grows past its first capacity.
    lines: Vec<[u8; LINE]>,
}

#[derive(Clone, Copy)]
struct Excerpt {
    /// A bit for each line of the page that is kept.
    kept: u128,
    first_line: usize,
}

impl Excerpts {
    /// They only save time, so a lack of memory is no error.
    pub(super) fn within(bytes: usize) -> Self {
        Self { pages: HashMap::new(), lines: reserved(bytes / LINE).unwrap_or_default() }
    }

    pub(super) fn add(&mut self, number: u64, page: &[u8]) {
        let is_full = self.lines.capacity() - self.lines.len() < page.len() / LINE;
        if is_full || self.pages.contains_key(&number) || self.pages.try_reserve(1).is_err() {
            return;
        }
        let (mut in_fronts, mut in_backs) = (0u128, 0u128);
        for line in page.chunks_exact(LINE).rev() {
            let (front, back) = line.split_at(LINE / 2);
            in_fronts = in_fronts << 1 | u128::from(has_address(front));
            in_backs = in_backs << 1 | u128::from(has_address(back));
        }
        // A pointer's length, capacity or tag may lie in the line beside it.
        let kept = in_fronts >> 1 | in_fronts | in_backs | in_backs << 1;
        let excerpt = Excerpt { kept, first_line: self.lines.len() };
        let lines = page.chunks_exact(LINE).enumerate().filter(|(index, _)| kept >> index & 1 == 1);
        self.lines.extend(lines.filter_map(|(_, line)| line.first_chunk()));
        self.pages.insert(number, excerpt);
    }

    /// The number of the line that has an address, if it was kept.
    #[inline]
    pub(super) fn line_of(&self, address: u64) -> Option<usize> {
        let Excerpt { kept, first_line } = *self.pages.get(&(address / PAGE))?;
        let bit = 1 << (address % PAGE / LINE as u64);
        (kept & bit != 0).then(|| first_line + (kept & (bit - 1)).count_ones() as usize)
    }

    #[inline]
    pub(super) fn rest_of(&self, line: usize, address: u64) -> &[u8] {
        &self.lines[line][address as usize % LINE..]
    }
}

fn has_address(words: &[u8]) -> bool {
    let words = words.chunks_exact(8).filter_map(|word| word.first_chunk());
    words.fold(false, |found, word| found | ADDRESSES.contains(&u64::from_le_bytes(*word)))
}
