use arrayvec::{ArrayString, ArrayVec};

use crate::value::impls::plain::owns_nothing;
use crate::value::{Visit, Walk};

owns_nothing!([const N: usize] ArrayString<N>);

impl<T: Walk, const N: usize> Walk for ArrayVec<T, N> {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.elements(self);
    }

    #[inline]
    fn owns_nothing() -> bool {
        T::owns_nothing()
    }
}
