//! Memory that no type explains. Each word that has the address of a block is taken for a pointer.

use std::ops::Range;

use super::{Cursor, Scan, Scope, Source};
use crate::native::layout::Hold;

impl Scan<'_> {
    /// Calls `found` with each word's place, its block, and whether it points at that block's start.
    pub(super) fn for_each_address(
        &mut self,
        range: Range<u64>,
        mut found: impl FnMut(&mut Self, u64, u32, bool),
    ) {
        let mut page = [0; 4096];
        let range = range.start.next_multiple_of(8)..range.end & !7;
        let parts = if range.is_empty() { Vec::new() } else { self.process.memory.used_parts(range) };
        for Range { mut start, end } in parts {
            while start < end {
                let bytes = &mut page[..(end - start).min(4096 - start % 4096) as usize];
                let length = bytes.len() as u64;
                let words = if self.process.memory.read(start, bytes) { &*bytes } else { &[] };
                for (slot, word) in (start..).step_by(8).zip(words.chunks_exact(8)) {
                    let address = word.try_into().map_or(0, u64::from_le_bytes);
                    let is_in_value = matches!(&self.scope, Scope::Value(own) if own.contains(&address));
                    if let Some(block) =
                        (address >> 16 != 0 && !is_in_value).then(|| self.block_at(address)).flatten()
                    {
                        found(self, slot, block, self.blocks.range(block).start == address);
                    }
                }
                start += length;
            }
        }
    }

    pub(super) fn scan_words(&mut self, range: Range<u64>, at: Cursor, hold: Hold) {
        self.for_each_address(range, |scan, _, block, is_start| scan.add_guess(at, block, hold, is_start));
    }

    pub(super) fn add_guess(&mut self, at: Cursor, block: u32, hold: Hold, is_start: bool) {
        if at.source.block() != Some(block) {
            self.add_edge(at, block, hold.max(if is_start { Hold::Word } else { Hold::InteriorWord }));
        }
    }

    /// Scans the blocks whose types leave words unexplained. For a value, that finds more blocks.
    pub(super) fn scan_unexplained(&mut self) {
        let mut block = 0;
        while block < self.blocks.count() && self.room.is_ok() {
            if self.knowledge[block as usize].needs_scan {
                let range = self.blocks.range(block);
                self.scan_words(
                    range.clone(),
                    Cursor::new(Source::of_block(block), Hold::Word, range.end),
                    Hold::Word,
                );
            }
            block += 1;
        }
    }
}
