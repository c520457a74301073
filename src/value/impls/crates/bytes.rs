//! A view does not tell how large its buffer is. So each byte that some view
//! shows counts once, and the result is incomplete.

use std::sync::LazyLock;

use bytes::{Bytes, BytesMut};

use crate::memory::{Address, RangeSet};
use crate::model::Kind;
use crate::value::{Block, Visit, Walk};

static IMAGES: LazyLock<RangeSet> = LazyLock::new(RangeSet::loaded_images);

fn walk_view<V>(view: &V, start: Address, length: usize, is_sole_owner: bool, visit: &mut Visit<'_>) {
    visit.unknown_size(view);
    if is_sole_owner || !visit.sharing.is_for_retained_size() {
        let range = start..start.plus(length as u64);
        let new_bytes = length - visit.sharing.viewed.overlap(&range) as usize;
        visit.sharing.viewed.insert(range);
        visit.leaf(Block { kind: Kind::Bytes, ..Block::new::<V>(start, new_bytes) });
    }
}

impl Walk for Bytes {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let is_sole_owner = self.is_unique();
        let is_static = self.as_ptr() == Bytes::new().as_ptr() || IMAGES.contains(self.as_ptr().into());
        if is_static && !is_sole_owner {
            visit.borrow(&**self);
        } else {
            walk_view(self, self.as_ptr().into(), self.len(), is_sole_owner, visit);
        }
    }
}

impl Walk for BytesMut {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        if self.as_ptr() != std::ptr::dangling() {
            walk_view(self, self.as_ptr().into(), self.capacity(), false, visit);
        }
    }
}
