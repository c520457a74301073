use arcstr::{ArcStr, Substr};

use crate::memory::Address;
use crate::model::Kind;
use crate::value::{Block, Owners, Visit, Walk};

/// A length and a count.
const HEADER: usize = 2 * size_of::<usize>();

impl Walk for ArcStr {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let Some(count) = ArcStr::strong_count(self) else { return visit.borrow(self.as_str()) };
        let block =
            Block::new::<Self>(Address::from(self.as_ptr()).minus(HEADER as u64), HEADER + self.len());
        visit.shared(Block { kind: Kind::Bytes, ..block }, || Owners::new(count, 0), |_| {});
    }
}

impl Walk for Substr {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.inner(self.parent());
    }
}
