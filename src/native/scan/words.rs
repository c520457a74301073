//! Memory that no type explains. Each word that has the address of a block is taken for a pointer.

use std::ops::Range;

use super::{Cursor, Scan, Scope, Source};
use crate::native::layout::Hold;
use crate::native::process::{LOWEST_ADDRESS, PAGE};

impl Scan<'_> {
    /// Calls `found` with each word's place, its block, and whether it points at that block's start.
    pub(super) fn for_each_address(
        &mut self,
        range: Range<u64>,
        mut found: impl FnMut(&mut Self, u64, u32, bool),
    ) {
        let range = range.start.next_multiple_of(8)..range.end & !7;
        if range.end <= range.start + PAGE {
            return self.for_each_in_page(range, &mut found);
        }
        for part in self.process.memory.used_parts(range) {
            for page in (part.start / PAGE * PAGE..part.end).step_by(PAGE as usize) {
                self.for_each_in_page(page.max(part.start)..part.end.min(page + PAGE), &mut found);
            }
        }
    }

    /// It ends at a word that cannot be read.
    #[inline]
    fn for_each_in_page(&mut self, range: Range<u64>, found: &mut impl FnMut(&mut Self, u64, u32, bool)) {
        for slot in range.step_by(8) {
            let Some(address) = self.process.memory.word(slot) else { return };
            if address < LOWEST_ADDRESS || matches!(&self.scope, Scope::Value(own) if own.contains(&address))
            {
                continue;
            }
            if let Some(block) = self.block_at(address) {
                found(self, slot, block, self.blocks.range(block).start == address);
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
