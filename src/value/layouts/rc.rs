//! The blocks of `Rc` and `Arc`: two counts, and then the value.
#![allow(unsafe_code)]

use std::alloc::Layout;
use std::cell::UnsafeCell;
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::rc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{self, Arc};

const COUNTS: usize = 2 * size_of::<usize>();

#[inline]
pub(in crate::value) fn block_bytes(value: Layout) -> usize {
    (COUNTS.next_multiple_of(value.align()) + value.size())
        .next_multiple_of(value.align().max(align_of::<usize>()))
}

/// Whether an `Arc`'s value lies in the static block that all empty defaults share.
#[inline]
pub(in crate::value) fn is_static_default<T: ?Sized>(value: &T) -> bool {
    static DEFAULT: AtomicUsize = AtomicUsize::new(0);
    let default = || {
        if DEFAULT.load(Relaxed) == 0 {
            DEFAULT.store(Arc::into_raw(Arc::<[u8]>::default()).addr(), Relaxed);
        }
        DEFAULT.load(Relaxed)
    };
    // The default `CStr` has one byte.
    size_of_val(value) <= 1 && std::ptr::from_ref(value).addr() == default()
}

/// What a weak handle still knows of its block.
#[derive(Clone, Copy, Debug)]
pub(in crate::value) struct WeakTarget {
    pub(in crate::value) value: *const (),
    pub(in crate::value) bytes: usize,
    /// The number of weak handles once the value is dropped, when std says 0.
    pub(in crate::value) dead_count: Option<usize>,
}

impl WeakTarget {
    /// `None` for `Weak::new()`, which has no block.
    pub(in crate::value) fn of_rc<T: ?Sized>(weak: &rc::Weak<T>) -> Option<Self> {
        // SAFETY: it is from a weak handle that we borrow.
        (!std::ptr::addr_eq(weak.as_ptr(), rc::Weak::<()>::new().as_ptr()))
            .then(|| unsafe { Self::of(weak, weak.as_ptr(), weak.strong_count() == 0) })
    }

    pub(in crate::value) fn of_arc<T: ?Sized>(weak: &sync::Weak<T>) -> Option<Self> {
        // SAFETY: it is from a weak handle that we borrow.
        (!std::ptr::addr_eq(weak.as_ptr(), sync::Weak::<()>::new().as_ptr()))
            .then(|| unsafe { Self::of(weak, weak.as_ptr(), weak.strong_count() == 0) })
    }

    /// # Safety
    /// `value` is `as_ptr` of `weak`, which has a block.
    unsafe fn of<T: ?Sized>(weak: &impl Clone, value: *const T, is_dead: bool) -> Self {
        // SAFETY: the handle keeps the block allocated and aligned. The value may
        // be dropped or being dropped, which these two wrappers allow, and only
        // the pointer's metadata is used. If the block has ever held a value, its type
        // has values. One case is not covered: a handle from `new_cyclic` for a type that
        // has none. Its counts are those of a dropped value, so it cannot be told apart,
        // and only the unstable `for_value_raw` gives a `?Sized` layout with no reference.
        let layout = Layout::for_value(unsafe { &*(value as *const UnsafeCell<ManuallyDrop<T>>) });
        // SAFETY: our caller's promise. `from_raw` relies on the same offset.
        let count = || unsafe { weak_word(value.cast(), layout.align()) };
        let dead_count = (is_dead && counts_are_as_assumed(weak, count)).then(count);
        Self { value: value.cast(), bytes: block_bytes(layout), dead_count }
    }
}

/// # Safety
/// `value` points at the value of an allocated `Rc` or `Arc`, and may reach its whole block.
unsafe fn weak_word(value: *const u8, align: usize) -> usize {
    // SAFETY: the counts fill the start of the block, so this is the second. An
    // `Arc` changes it atomically, and an `Rc` only on this thread.
    unsafe { (*value.sub(COUNTS.next_multiple_of(align)).cast::<AtomicUsize>().add(1)).load(Relaxed) }
}

/// Whether the second word counts weak handles, which a clone of one shows with no allocation.
/// Only a yes is kept, since other threads' clones can spoil the test.
fn counts_are_as_assumed<W: Clone>(weak: &W, count: impl Fn() -> usize) -> bool {
    static IS_SHOWN: AtomicBool = AtomicBool::new(false);
    if !IS_SHOWN.load(Relaxed) {
        let (before, _clone) = (count(), weak.clone());
        IS_SHOWN.fetch_or(count() == before + 1, Relaxed);
    }
    IS_SHOWN.load(Relaxed)
}

/// The pointer within a `Pin`. It goes only to our own impls, which move nothing.
pub(in crate::value) fn unpinned<P>(pin: &Pin<P>) -> &P {
    // SAFETY: `Pin` is documented as a transparent wrapper.
    unsafe { &*std::ptr::from_ref(pin).cast() }
}
