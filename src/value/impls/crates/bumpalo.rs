use crate::value::impls::collections::hidden;
use crate::value::visit::address_of;
use crate::value::{Block, Visit, Walk};

/// What each chunk has besides its room.
const FOOTER: usize = 6 * size_of::<usize>();

/// It never drops what lies in it, so it owns only its chunks.
impl Walk for bumpalo::Bump {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let bytes = self.allocated_bytes_including_metadata();
        let block = Block::new::<Self>(address_of(self), bytes).with_spare(self.chunk_capacity());
        let block =
            hidden(self, block.with_allocations((bytes - self.allocated_bytes()).div_ceil(FOOTER)), visit);
        visit.leaf(block);
    }
}
