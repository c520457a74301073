use std::alloc::Layout;

use crate::value::{Block, Owners, Visit, Walk};

/// One count, and then the value.
impl<T: Walk + ?Sized> Walk for triomphe::Arc<T> {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let value: &T = self;
        let Ok((layout, _)) = Layout::new::<usize>().extend(Layout::for_value(value)) else { return };
        let block = Block::new::<Self>(self.heap_ptr(), layout.pad_to_align().size());
        visit.shared(block, || Owners::new(Self::strong_count(self), 0), move |visit| visit.inner(value));
    }
}
