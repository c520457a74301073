//! A bitmap hides the capacities of its vectors, so only what they hold is certain.

use roaring::{RoaringBitmap, RoaringTreemap};

use crate::value::visit::address_of;
use crate::value::{Block, Visit, Walk};

const BITSET_BYTES: usize = 8192;

impl Walk for RoaringBitmap {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let parts = self.statistics();
        let in_arrays = parts.n_values_array_containers as usize * size_of::<u16>();
        let bytes = in_arrays + parts.n_bitset_containers as usize * BITSET_BYTES;
        visit.unknown_size(self);
        visit.leaf(Block::new::<Self>(address_of(self), bytes));
    }
}

impl Walk for RoaringTreemap {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.unknown_size(self);
        visit.elements(self.bitmaps().map(|(_, bitmap)| bitmap));
    }
}
