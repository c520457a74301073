//! Reads of a process. Any of them may fail, and none can crash.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::PAGE;
use super::cache::Cache;
use crate::memory::{self, Address, Source};

/// No process has such an address.
const PIECES: u64 = 1 << 62;

pub(in crate::native) struct Memory {
    backend: Backend,
    /// A variable that was put together from registers, and seems to lie at [`PIECES`].
    pieces: Vec<u8>,
}

enum Backend {
    Own(memory::Memory),
    Other { cache: Box<Cache>, residency: Option<File> },
}

impl Memory {
    pub(super) fn own() -> Self {
        Self { backend: Backend::Own(Source::guarded().open()), pieces: Vec::new() }
    }

    pub(super) fn other(folder: &Path) -> io::Result<Self> {
        let cache = Box::new(Cache::of(File::open(folder.join("mem"))?)?);
        let backend = Backend::Other { cache, residency: File::open(folder.join("pagemap")).ok() };
        Ok(Self { backend, pieces: Vec::new() })
    }

    /// Spends up to so many bytes on reading a scattered heap faster, and frees what it spent before.
    pub(in crate::native) fn spend_on_excerpts(&mut self, bytes: usize) {
        if let Backend::Other { cache, .. } = &mut self.backend {
            cache.spend_on_excerpts(bytes);
        }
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
            Backend::Other { cache, .. } => cache.read(address, out).is_some(),
        }
    }

    #[inline]
    pub(in crate::native) fn word(&mut self, address: u64) -> Option<u64> {
        if let Backend::Other { cache, .. } = &mut self.backend {
            if address % 8 == 0 && address < PIECES {
                return Some(u64::from_le_bytes(*cache.starting_at(address)?.first_chunk()?));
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
            Backend::Other { residency, .. } if range.end - range.start >= 1 << 18 => residency.as_ref(),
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
