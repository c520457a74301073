//! A view does not tell how large its buffer is. So each byte that some view
//! shows counts once, and the result is incomplete.

use std::sync::LazyLock;

use bytes::{Bytes, BytesMut};

use crate::memory::Address;
use crate::model::Kind;
use crate::value::layouts::words::word;
use crate::value::{Block, Visit, Walk};

fn words<V>(view: &V) -> Option<[usize; 4]> {
    Some([word(view, 0)?, word(view, 1)?, word(view, 2)?, word(view, 3)?])
}

/// Of its words, only the length and the pointer to an owner can be 0.
fn has_no_owner(view: &Bytes) -> bool {
    words(view).is_some_and(|words| {
        words.iter().filter(|&&word| word == 0).count() == 1 + usize::from(view.is_empty())
    })
}

static OWNERS_ARE_AS_ASSUMED: LazyLock<bool> = LazyLock::new(|| {
    let owned = Bytes::from(vec![0; 8]);
    has_no_owner(&Bytes::from_static(b"static")) && !has_no_owner(&owned) && !has_no_owner(&owned.slice(1..))
});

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
        if has_no_owner(self) && *OWNERS_ARE_AS_ASSUMED {
            visit.borrow(&**self);
        } else {
            walk_view(self, self.as_ptr().into(), self.len(), self.is_unique(), visit);
        }
    }
}

impl Walk for BytesMut {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        if words(self).is_none_or(|own| Some(own) != words(&BytesMut::new())) {
            walk_view(self, self.as_ptr().into(), self.capacity(), false, visit);
        }
    }
}
