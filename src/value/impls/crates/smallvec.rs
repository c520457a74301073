use smallvec::{Array, SmallVec};

use crate::value::impls::collections::sequence;
use crate::value::{Block, Visit, Walk};

impl<A: Array<Item: Walk>> Walk for SmallVec<A> {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        if self.spilled() {
            sequence(Block::array::<Self, _>(self.as_ptr(), self.len(), self.capacity()), self, visit);
        } else {
            visit.elements(self);
        }
    }
}
