use std::sync::Arc;

use arc_swap::{ArcSwap, ArcSwapOption};

use crate::value::{Visit, Walk};

/// A load keeps the value alive as a guard does. It adds no owner, unless this thread has many loads open.
macro_rules! swapped {
    ($($type:ty, $owners:expr;)*) => {$(
        impl<T: Walk> Walk for $type {
            fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
                let loaded = self.load();
                if visit.sharing.is_for_retained_size() && $owners(&loaded) != $owners(&self.load()) {
                    visit.unknown_size(self);
                }
                visit.guarded(self, Some(loaded));
            }
        }
    )*};
}

swapped! {
    ArcSwap<T>, Arc::strong_count;
    ArcSwapOption<T>, |loaded: &Option<Arc<T>>| loaded.as_ref().map(Arc::strong_count);
}
