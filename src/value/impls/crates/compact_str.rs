use crate::value::{Block, Visit, Walk};

/// A 32-bit string keeps a larger capacity before its text.
const LARGEST_INLINE_CAPACITY: usize = (usize::MAX >> 8) - 1;

impl Walk for compact_str::CompactString {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        self.as_leaf().into_iter().for_each(|block| visit.leaf(block));
    }

    #[inline]
    fn as_leaf(&self) -> Option<Block> {
        if !self.is_heap_allocated() {
            return Some(Block::NONE);
        }
        let header = if self.capacity() > LARGEST_INLINE_CAPACITY { size_of::<usize>() } else { 0 };
        Some(Block::text::<Self>(self.as_bytes(), header + self.capacity()))
    }
}
