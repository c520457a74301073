//! The pages of another process, which stands still.

use std::fs::File;
use std::os::unix::fs::FileExt;

use super::PAGE;
use super::excerpts::Excerpts;
use crate::graph::OutOfMemory;
use crate::graph::fallible::filled;

/// It holds so many pages, each in one place.
const PAGES: usize = 16 << 10;
const MOST_READ_AHEAD: usize = 64;
/// A longer fetch is part of a sweep, which will not come back.
const MOST_SCATTERED: usize = 4;
const NO_PAGE: u64 = u64::MAX;

/// It reads `/proc/ID/mem`. `process_vm_readv` would make the kernel copy each page that the process shares.
pub(super) struct Cache {
    file: File,
    numbers: Vec<u64>,
    pages: Vec<u8>,
    /// The page after the last that was fetched, and how many that were.
    last_fetch: (u64, usize),
    excerpts: Excerpts,
}

impl Cache {
    pub(super) fn of(file: File) -> Result<Self, OutOfMemory> {
        let (numbers, pages) = (filled(NO_PAGE, PAGES)?, filled(0, PAGES * PAGE as usize)?);
        Ok(Self { file, numbers, pages, last_fetch: (0, 0), excerpts: Excerpts::default() })
    }

    pub(super) fn spend_on_excerpts(&mut self, bytes: usize) {
        self.excerpts = Excerpts::within(bytes);
    }

    /// Some bytes from an address on, at least to the end of its word.
    #[inline]
    pub(super) fn starting_at(&mut self, address: u64) -> Option<&[u8]> {
        let number = address / PAGE;
        let slot = number as usize % PAGES;
        if self.numbers[slot] != number {
            if let Some(line) = self.excerpts.line_of(address) {
                return Some(self.excerpts.rest_of(line, address));
            }
            self.fetch(number)?;
        }
        Some(&self.pages[slot * PAGE as usize..][(address % PAGE) as usize..PAGE as usize])
    }

    /// It reads further ahead for as long as the reads go forward.
    #[cold]
    fn fetch(&mut self, number: u64) -> Option<()> {
        let (slot, (next, count)) = (number as usize % PAGES, self.last_fetch);
        let wanted = if number.wrapping_sub(next) < 2 { (2 * count).clamp(1, MOST_READ_AHEAD) } else { 1 };
        let (wanted, is_crowded) = (wanted.min(PAGES - slot), self.numbers[slot] != NO_PAGE);
        self.numbers[slot..slot + wanted].fill(NO_PAGE);
        let landing = &mut self.pages[slot * PAGE as usize..][..wanted * PAGE as usize];
        let count = self.file.read_at(landing, number.checked_mul(PAGE)?).ok()? / PAGE as usize;
        self.numbers[slot..slot + count].iter_mut().zip(number..).for_each(|(slot, number)| *slot = number);
        self.last_fetch = (number + count as u64, count);
        if is_crowded && count <= MOST_SCATTERED {
            let pages = landing.chunks_exact(PAGE as usize).take(count);
            (number..).zip(pages).for_each(|(number, page)| self.excerpts.add(number, page));
        }
        (count > 0).then_some(())
    }

    pub(super) fn read(&mut self, mut address: u64, mut out: &mut [u8]) -> Option<()> {
        while !out.is_empty() {
            let rest = self.starting_at(address)?;
            let length = rest.len().min(out.len());
            out[..length].copy_from_slice(&rest[..length]);
            (address, out) = (address.checked_add(length as u64)?, &mut out[length..]);
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scattered_reads_are_right_and_excerpts_keep_to_their_room() {
        // One word in 16 looks like an address. The others are small, or text.
        let word = |index: usize| match index % 16 {
            7 => (1 << 40) + index as u64,
            0..7 => index as u64 % 1000,
            _ => u64::from_le_bytes(*b"text 000") + index as u64,
        };
        let words = Vec::from_iter((0..3 * PAGES * PAGE as usize / 8).map(word));
        let address_of = |index: usize| &raw const words[index] as u64;
        let scattered = || (0..words.len() / 16).map(|turn| turn * 104_729 % (words.len() / 16) * 16);

        // Half of each page is worth keeping, so 8 MiB hold a twelfth of the pages.
        // The first third finds the cache empty, and is kept only if it is fetched again.
        for (bytes, kept) in [(0, 0..1), (8 << 20, 8..9), (usize::MAX, 0..1), (128 << 20, 66..101)] {
            let mut cache = Cache::of(File::open("/proc/self/mem").unwrap()).unwrap();
            cache.spend_on_excerpts(bytes);
            for first in scattered().take(6 * PAGES) {
                let (mut found, wanted) = ([0; 125], words[first..first + 16].iter());
                cache.read(address_of(first) + 3, &mut found).unwrap();
                assert!(found.into_iter().eq(wanted.flat_map(|word| word.to_le_bytes()).skip(3)));
            }
            // The words beside a pointer are kept too.
            let is_kept = |index| cache.excerpts.line_of(address_of(index)).is_some();
            let one_in_each_page = (0..words.len()).step_by(PAGE as usize / 8);
            let pages = one_in_each_page.filter(|first| (first + 6..=first + 8).all(is_kept)).count();
            let percent = 100 * pages / (3 * PAGES);
            assert!(kept.contains(&percent), "{percent}% are kept in {bytes} bytes");
        }
    }
}
