use tinyvec::{Array, ArrayVec, TinyVec};

use crate::value::{Visit, Walk};

/// The slots after its length hold values too, which are dropped with it.
impl<A: Array<Item: Walk>> Walk for ArrayVec<A> {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.elements(self.iter().chain(self.grab_spare_slice()));
    }

    #[inline]
    fn owns_nothing() -> bool {
        A::Item::owns_nothing()
    }
}

impl<A: Array<Item: Walk>> Walk for TinyVec<A> {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        match self {
            TinyVec::Inline(elements) => visit.inner(elements),
            TinyVec::Heap(elements) => visit.inner(elements),
        }
    }
}
