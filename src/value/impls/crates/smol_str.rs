use std::alloc::Layout;
use std::sync::Arc;

use crate::value::layouts::rc::block_bytes;
use crate::value::{Block, Owners, Visit, Walk};

/// A long one is an `Arc<str>`, whose counts only a clone of it tells.
impl Walk for smol_str::SmolStr {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        if self.is_heap_allocated() {
            let owners = || {
                let handle = Arc::<str>::from(self.clone());
                Owners::new(Arc::strong_count(&handle) - 1, Arc::weak_count(&handle))
            };
            let bytes = block_bytes(Layout::for_value(self.as_str()));
            visit.shared(Block::new::<Self>(self.as_ptr(), bytes), owners, |_| {});
        }
    }
}
