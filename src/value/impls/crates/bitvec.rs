use bitvec::prelude::{BitArray, BitBox, BitOrder, BitStore, BitVec};
use bitvec::view::BitViewSized;

use crate::value::impls::plain::owns_nothing;
use crate::value::{Block, Visit, Walk};

owns_nothing!([A: BitViewSized, O: BitOrder] BitArray<A, O>);

impl<T: BitStore, O: BitOrder> Walk for BitVec<T, O> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        // Its capacity leaves out the bits before the first, which are less than an element.
        let (elements, capacity) = (self.as_raw_slice(), self.capacity().div_ceil(8 * size_of::<T>()));
        visit.leaf(Block::array::<Self, T>(elements.as_ptr(), elements.len(), capacity));
    }
}

impl<T: BitStore, O: BitOrder> Walk for BitBox<T, O> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let elements = self.as_raw_slice();
        visit.leaf(Block::array::<Self, T>(elements.as_ptr(), elements.len(), elements.len()));
    }
}
