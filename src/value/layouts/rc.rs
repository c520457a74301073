//! The blocks of `Rc` and `Arc`: two counts, and then the value.
#![allow(unsafe_code)]

use std::alloc::Layout;
use std::cell::UnsafeCell;
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::rc::{self, Rc};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{self, Arc, LazyLock};

const COUNTS: usize = 2 * size_of::<usize>();

#[inline]
pub(in crate::value) fn block_bytes(value: Layout) -> usize {
    (COUNTS.next_multiple_of(value.align()) + value.size())
        .next_multiple_of(value.align().max(align_of::<usize>()))
}

/// Whether an `Arc`'s value lies in the static block that all empty defaults share.
#[inline]
pub(in crate::value) fn is_static_default<T: ?Sized>(value: &T) -> bool {
    static DEFAULT: LazyLock<Arc<[u8]>> = LazyLock::new(Arc::default);
    // The default `CStr` has one byte.
    size_of_val(value) <= 1 && std::ptr::addr_eq(value, Arc::as_ptr(&DEFAULT))
}

/// What a weak handle still knows of its block.
#[derive(Clone, Copy, Debug)]
pub(in crate::value) struct Weakly {
    pub(in crate::value) value: *const (),
    pub(in crate::value) bytes: usize,
    /// The number of weak handles once the value is dropped, when std says 0.
    pub(in crate::value) dead_count: Option<usize>,
}

impl Weakly {
    /// `None` for `Weak::new()`, which has no block.
    pub(in crate::value) fn of_rc<T: ?Sized>(weak: &rc::Weak<T>) -> Option<Self> {
        // SAFETY: it is from a weak handle that we borrow.
        (!std::ptr::addr_eq(weak.as_ptr(), rc::Weak::<()>::new().as_ptr()))
            .then(|| unsafe { Self::of(weak.as_ptr()) })
    }

    pub(in crate::value) fn of_arc<T: ?Sized>(weak: &sync::Weak<T>) -> Option<Self> {
        // SAFETY: it is from a weak handle that we borrow.
        (!std::ptr::addr_eq(weak.as_ptr(), sync::Weak::<()>::new().as_ptr()))
            .then(|| unsafe { Self::of(weak.as_ptr()) })
    }

    /// # Safety
    /// `value` is `as_ptr` of a live weak handle that has a block.
    unsafe fn of<T: ?Sized>(value: *const T) -> Self {
        // SAFETY: the handle keeps the block allocated and aligned. The value may
        // be dropped or being dropped, which these two wrappers allow, and only
        // the pointer's metadata is used. They do not cover a type with no value
        // at all, inside `new_cyclic`; only the unstable `for_value_raw` would.
        let layout = Layout::for_value(unsafe { &*(value as *const UnsafeCell<ManuallyDrop<T>>) });
        // SAFETY: our caller's promise, and the check that counts lie there.
        let dead_count = COUNTS_ARE_AS_ASSUMED.then(|| unsafe { weak_word(value.cast(), layout.align()) });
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

static COUNTS_ARE_AS_ASSUMED: LazyLock<bool> = LazyLock::new(|| {
    let (rc, arc) = (Rc::downgrade(&Rc::new(0usize)), Arc::downgrade(&Arc::new(0usize)));
    let _two_more_of_each = [(); 2].map(|()| (rc.clone(), arc.clone()));
    // SAFETY: these handles are live, and `from_raw` relies on the same offset.
    let count = |value: &*const usize| unsafe { weak_word(value.cast(), align_of::<usize>()) };
    [rc.as_ptr(), arc.as_ptr()].iter().all(|value| count(value) == 3)
});

/// The pointer within a `Pin`. It goes only to our own impls, which move nothing.
pub(in crate::value) fn unpinned<P>(pin: &Pin<P>) -> &P {
    // SAFETY: `Pin` is documented as a transparent wrapper.
    unsafe { &*std::ptr::from_ref(pin).cast() }
}
