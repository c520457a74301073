//! References, boxes and counted pointers.

use std::alloc::Layout;
use std::cell::{Ref, RefMut};
use std::pin::Pin;
use std::rc::{self, Rc};
use std::sync::{self, Arc, MutexGuard, RwLockReadGuard, RwLockWriteGuard};

use crate::memory::{Address, prefetch};
use crate::value::layouts::rc::{WeakTarget, block_bytes, is_static_default, unpinned};
use crate::value::layouts::words::first_words;
use crate::value::locked::hash;
use crate::value::visit::address_of;
use crate::value::{Block, Owners, Visit, Walk};

macro_rules! borrows {
    ($($type:ty),*) => {$(
        impl<T: Walk + ?Sized> Walk for $type {
            #[inline]
            fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
                visit.borrow::<T>(self);
            }

            #[inline]
            fn walk_as_root<'a>(&'a self, visit: &mut Visit<'a>) {
                T::walk_as_root(self, visit);
            }
        }
    )*};
}

borrows!(&T, &mut T, Pin<&T>, Pin<&mut T>, Ref<'_, T>, RefMut<'_, T>);
borrows!(MutexGuard<'_, T>, RwLockReadGuard<'_, T>, RwLockWriteGuard<'_, T>);

impl<T: Walk + ?Sized> Walk for Box<T> {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let value: &T = self;
        visit.block(Block::new::<Self>(address_of(value), size_of_val(value)), move |visit| {
            fetch_targets(value);
            visit.inner(value)
        });
    }
}

/// A node's later children then arrive while the first is walked. Any other word is a harmless hint.
#[inline]
fn fetch_targets<T: ?Sized>(node: &T) {
    const MOST_WORDS: usize = 4;
    if std::mem::needs_drop::<T>() && size_of_val(node) <= MOST_WORDS * size_of::<usize>() {
        first_words(node).for_each(|word| prefetch(Address::new(word as u64)));
    }
}

/// A value of no size lies just past its block, which has only the two counts.
#[inline]
fn counted_block<Owner>(value: Address, bytes: usize) -> Block {
    let word = size_of::<usize>();
    Block::new::<Owner>(if bytes == 2 * word { value.minus(word as u64) } else { value }, bytes)
}

fn digest<T: ?Sized>(value: &T) -> u64 {
    first_words(value)
        .fold(size_of_val(value) as u64, |digest, word| hash(digest ^ word as u64).rotate_left(32))
}

macro_rules! counted {
    ($strong:ident, $weak:ty, $target_of:path, $is_static:expr) => {
        impl<T: Walk + ?Sized> Walk for $strong<T> {
            // Left to itself, the optimiser keeps it out of the loop over a collection.
            #[inline(always)]
            fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
                let value: &T = self;
                let block = counted_block::<Self>(address_of(value), block_bytes(Layout::for_value(value)));
                if $is_static(value) {
                    return visit.shared_static(block);
                }
                let owners = || Owners::new(Self::strong_count(self), Self::weak_count(self));
                let look = move || digest(value);
                visit.shared_that_looks(block, owners, look, move |visit| visit.inner(value));
            }
        }

        impl<T: ?Sized> Walk for $weak {
            fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
                let Some(WeakTarget { value, bytes, dead_count }) = $target_of(self) else { return };
                let strong = self.strong_count();
                let weak = if strong > 0 { Some(self.weak_count()) } else { dead_count };
                if weak.is_none() && visit.sharing.is_for_retained_size() {
                    visit.unknown_size(self);
                }
                visit
                    .weak(counted_block::<Self>(value.into(), bytes), Owners::new(strong, weak.unwrap_or(0)));
            }
        }
    };
}

counted!(Rc, rc::Weak<T>, WeakTarget::of_rc, |_| false);
counted!(Arc, sync::Weak<T>, WeakTarget::of_arc, is_static_default);

macro_rules! pinned {
    ($($pointer:ident),*) => {$(
        impl<T: Walk + ?Sized> Walk for Pin<$pointer<T>> {
            #[inline]
            fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
                visit.inner(unpinned(self));
            }
        }
    )*};
}

pinned!(Box, Rc, Arc);
