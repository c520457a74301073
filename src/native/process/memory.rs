//! Reads of a process. Any of them may fail, and none can crash.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::graph::fallible::filled;
use crate::memory::{self, Address, Source};

const PAGE: u64 = 4096;
/// The cache of another process has so many pages, each in one place.
const PAGES: usize = 16 << 10;
const MOST_READ_AHEAD: usize = 64;
/// No process has such an address.
const PIECES: u64 = 1 << 62;

pub(in crate::native) struct Memory {
    backend: Backend,
    /// A variable that was put together from registers, and seems to lie at [`PIECES`].
    pieces: Vec<u8>,
}

enum Backend {
    Own(memory::Memory),
    Other(Box<Cache>),
}

/// It reads `/proc/ID/mem`. `process_vm_readv` would make the kernel copy each page that the process shares.
struct Cache {
    file: File,
    residency: Option<File>,
    numbers: Vec<u64>,
    pages: Vec<u8>,
    /// The page after the last that was fetched, and how many that were.
    last_fetch: (u64, usize),
}

impl Cache {
    #[inline]
    fn page(&mut self, number: u64) -> Option<&[u8]> {
        let slot = number as usize % PAGES;
        if self.numbers[slot] != number {
            self.fetch(number)?;
        }
        Some(&self.pages[slot * PAGE as usize..][..PAGE as usize])
    }

    /// It reads further ahead for as long as the reads go forward.
    #[cold]
    fn fetch(&mut self, number: u64) -> Option<()> {
        let (slot, (next, count)) = (number as usize % PAGES, self.last_fetch);
        let wanted = if number.wrapping_sub(next) < 2 { (2 * count).clamp(1, MOST_READ_AHEAD) } else { 1 };
        let wanted = wanted.min(PAGES - slot);
        self.numbers[slot..slot + wanted].fill(u64::MAX);
        let landing = &mut self.pages[slot * PAGE as usize..][..wanted * PAGE as usize];
        let count = self.file.read_at(landing, number.checked_mul(PAGE)?).ok()? / PAGE as usize;
        self.numbers[slot..slot + count].iter_mut().zip(number..).for_each(|(slot, number)| *slot = number);
        self.last_fetch = (number + count as u64, count);
        (count > 0).then_some(())
    }

    fn read(&mut self, mut address: u64, mut out: &mut [u8]) -> Option<()> {
        while !out.is_empty() {
            let rest = &self.page(address / PAGE)?[(address % PAGE) as usize..];
            let length = rest.len().min(out.len());
            out[..length].copy_from_slice(&rest[..length]);
            (address, out) = (address.checked_add(length as u64)?, &mut out[length..]);
        }
        Some(())
    }
}

impl Memory {
    pub(super) fn own() -> Self {
        Self { backend: Backend::Own(Source::guarded().open()), pieces: Vec::new() }
    }

    pub(super) fn other(folder: &Path) -> io::Result<Self> {
        let cache = Cache {
            file: File::open(folder.join("mem"))?,
            residency: File::open(folder.join("pagemap")).ok(),
            numbers: filled(u64::MAX, PAGES)?,
            pages: filled(0, PAGES * PAGE as usize)?,
            last_fetch: (0, 0),
        };
        Ok(Self { backend: Backend::Other(Box::new(cache)), pieces: Vec::new() })
    }

    #[must_use]
    pub(in crate::native) fn read(&mut self, address: u64, out: &mut [u8]) -> bool {
        match &mut self.backend {
            _ if address >= PIECES => {
                let found =
                    self.pieces.get((address - PIECES) as usize..).and_then(|rest| rest.get(..out.len()));
                found.map(|bytes| out.copy_from_slice(bytes)).is_some()
            }
            Backend::Own(memory) => memory.read(Address::new(address), out).is_ok(),
            Backend::Other(cache) => cache.read(address, out).is_some(),
        }
    }

    #[inline]
    pub(in crate::native) fn word(&mut self, address: u64) -> Option<u64> {
        if let Backend::Other(cache) = &mut self.backend {
            if address % 8 == 0 && address < PIECES {
                return Some(u64::from_le_bytes(
                    *cache.page(address / PAGE)?[(address % PAGE) as usize..].first_chunk()?,
                ));
            }
        }
        self.number(address, 8)
    }

    /// One of at most 8 bytes.
    pub(in crate::native) fn number(&mut self, address: u64, bytes: u64) -> Option<u64> {
        let mut word = [0; 8];
        self.read(address, word.get_mut(..bytes as usize)?).then(|| u64::from_le_bytes(word))
    }

    /// Gives `bytes` an address, until the next call.
    pub(in crate::native) fn lend_address(&mut self, bytes: Vec<u8>) -> u64 {
        self.pieces = bytes;
        PIECES
    }

    /// The parts of `range` that may have been written. A program can reserve far more than it uses.
    pub(in crate::native) fn used_parts(&mut self, range: Range<u64>) -> Vec<Range<u64>> {
        const IS_PRESENT_OR_SWAPPED: u8 = 0xc0;
        let residency = match &self.backend {
            Backend::Other(cache) if range.end - range.start >= 1 << 18 => cache.residency.as_ref(),
            _ => None,
        };
        let Some(residency) = residency else { return vec![range] };
        let (mut parts, mut entries) = (Vec::<Range<u64>>::new(), [0; 8 << 10]);
        for first in (range.start / PAGE..range.end.div_ceil(PAGE)).step_by(entries.len() / 8) {
            if residency.read_exact_at(&mut entries, first * 8).is_err() {
                entries.fill(IS_PRESENT_OR_SWAPPED);
            }
            for (page, _) in
                (first..).zip(entries.chunks(8)).filter(|(_, entry)| entry[7] & IS_PRESENT_OR_SWAPPED != 0)
            {
                let part = (page * PAGE).max(range.start)..((page + 1) * PAGE).min(range.end);
                match parts.last_mut() {
                    _ if part.is_empty() => {}
                    Some(last) if last.end == part.start => last.end = part.end,
                    _ => parts.push(part),
                }
            }
        }
        parts
    }
}
