use crossbeam_utils::CachePadded;
use crossbeam_utils::atomic::AtomicCell;

use crate::value::impls::wrappers::wrapper;
use crate::value::{Visit, Walk};

wrapper! {
    <T> CachePadded<T>, |this, visit| visit.inner::<T>(this);
}

/// What it holds cannot be looked at.
impl<T: Walk> Walk for AtomicCell<T> {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        if !T::owns_nothing() {
            visit.unknown_size(self);
        }
    }

    #[inline]
    fn owns_nothing() -> bool {
        T::owns_nothing()
    }
}
