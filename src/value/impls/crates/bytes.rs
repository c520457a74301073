//! A view does not tell how large its buffer is. So each byte that some view
//! shows counts once, and the result is incomplete. That makes a lower bound even
//! where another thread frees a buffer, and a new one gets its address.

use bytes::{Buf, Bytes, BytesMut};

use crate::graph::fallible::filled;
use crate::memory::Address;
use crate::model::Kind;
use crate::value::layouts::probed::{Outcome, Probed};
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

fn owners_are_as_assumed(visit: &mut Visit<'_>) -> bool {
    fn probe() -> Outcome {
        let mut owned = Bytes::from(filled(0, 8)?);
        let is_right = has_no_owner(&Bytes::from_static(b"static")) && !has_no_owner(&owned);
        owned.advance(1);
        Ok((is_right && !has_no_owner(&owned)).then_some([0; 3]))
    }
    static PROBED: Probed = Probed::new();
    PROBED.get(probe).inspect_err(|_| visit.run_out_of_memory()).is_ok_and(|found| found.is_some())
}

/// No other view shows the bytes of one that `is_exclusive`, whatever lay there before.
fn count_view<V>(start: Address, length: usize, is_exclusive: bool, visit: &mut Visit<'_>) {
    let range = start..start.plus(length as u64);
    let counted = if is_exclusive { 0 } else { visit.sharing.viewed.overlap(&range) as usize };
    if visit.sharing.viewed.insert(range).is_err() {
        return visit.run_out_of_memory();
    }
    visit.leaf(Block { kind: Kind::Bytes, ..Block::new::<V>(start, length - counted) });
}

impl Walk for Bytes {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        if has_no_owner(self) && owners_are_as_assumed(visit) {
            visit.borrow(&**self);
        } else {
            visit.unknown_size(self);
            let is_unique = self.is_unique();
            if is_unique || !visit.sharing.is_for_retained_size() {
                count_view::<Self>(self.as_ptr().into(), self.len(), is_unique, visit);
            }
        }
    }
}

impl Walk for BytesMut {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        if words(self).is_none_or(|own| Some(own) != words(&BytesMut::new())) {
            visit.unknown_size(self);
            if !visit.sharing.is_for_retained_size() {
                count_view::<Self>(self.as_ptr().into(), self.capacity(), true, visit);
            }
        }
    }
}
