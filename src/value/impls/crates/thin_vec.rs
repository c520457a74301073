use crate::value::impls::collections::sequence;
use crate::value::{Block, Visit, Walk};

/// Its length and capacity lie before its elements. With no room for any, it allocates nothing.
impl<T: Walk> Walk for thin_vec::ThinVec<T> {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let elements = Block::array::<Self, T>(self.as_ptr(), self.len(), self.capacity());
        // Only some versions allocate for elements of no size.
        let allocations = usize::from(self.capacity() != Self::new().capacity());
        let header = allocations * align_of::<T>().max(2 * size_of::<usize>());
        sequence(Block { bytes: header + elements.bytes, allocations, ..elements }, self, visit);
    }
}
