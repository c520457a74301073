//! Work that was put off to spare the stack, and the guards that it borrows from.
//!
//! One rule makes it sound: a guard lies beneath everything that borrows from
//! it, and entries leave only from the top.
#![allow(unsafe_code)]

use std::cell::Ref;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::sync::{MutexGuard, RwLockReadGuard};

use super::Visit;

/// A guard whose target stays valid, and stays where it is, until it is dropped.
///
/// # Safety
/// Moving the guard must neither move its target nor claim unique access to it.
pub(super) unsafe trait StableGuard: Deref {}

// SAFETY: each of these holds only a shared pointer to where its target lies.
unsafe impl<T: ?Sized> StableGuard for Ref<'_, T> {}
// SAFETY: as above.
unsafe impl<T: ?Sized> StableGuard for MutexGuard<'_, T> {}
// SAFETY: as above.
unsafe impl<T: ?Sized> StableGuard for RwLockReadGuard<'_, T> {}
// SAFETY: as above.
unsafe impl<T: ?Sized> StableGuard for Rc<T> {}
// SAFETY: as above.
#[cfg(feature = "parking_lot")]
unsafe impl<T: ?Sized> StableGuard for parking_lot::MutexGuard<'_, T> {}
// SAFETY: as above.
#[cfg(feature = "parking_lot")]
unsafe impl<T: ?Sized> StableGuard for parking_lot::RwLockReadGuard<'_, T> {}
// SAFETY: as above.
#[cfg(feature = "dashmap")]
unsafe impl<T> StableGuard for dashmap::RwLockReadGuard<'_, T> {}

type Entry<'a> = Box<dyn FnOnce(&mut Visit<'a>) + 'a>;

#[derive(Default)]
pub(super) struct Deferred<'a>(Vec<Entry<'a>>);

impl<'a> Deferred<'a> {
    pub(super) fn push(&mut self, work: impl FnOnce(&mut Visit<'a>) + 'a) {
        self.0.push(Box::new(work));
    }

    /// Drops the entries above `height`, the top first, whatever their destructors do.
    #[cold]
    fn abandon_above(&mut self, height: usize) {
        while self.0.len() > height {
            std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(self.0.pop()))));
        }
    }
}

impl<'a> Visit<'a> {
    /// Runs `start`, and then all that it put off.
    #[inline]
    pub(super) fn with_all_deferred(&mut self, start: impl FnOnce(&mut Self)) {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            start(self);
            while let Some(work) = self.deferred.0.pop() {
                work(self);
            }
        }));
        // A guard that is dropped during a panic poisons its lock. These are not.
        if let Err(panic) = outcome {
            self.deferred.abandon_above(0);
            resume_unwind(panic);
        }
    }

    /// Gives `walk` the guard's target, and holds the guard until all that
    /// `walk` put off is done too.
    ///
    /// `walk` is a `fn`, so it has nowhere to keep the reference but the visit.
    /// Nor has a user's impl: it is generic over `'a`, and cannot name it.
    #[inline]
    pub(super) fn while_holding<G: StableGuard + 'a>(
        &mut self,
        guard: G,
        walk: fn(&mut Self, &'a G::Target),
    ) {
        let height = self.deferred.0.len();
        // SAFETY: the reference can outlive this call only in entries above
        // `height`. Each path below drops those first, or puts the guard beneath
        // them; and moving a `StableGuard` leaves the reference valid.
        let target = unsafe { &*std::ptr::from_ref(&*guard) };
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| walk(self, target))) {
            self.deferred.abandon_above(height);
            drop(guard);
            resume_unwind(panic);
        }
        if self.deferred.0.len() > height {
            self.deferred.0.insert(height, Box::new(move |_| drop(guard)));
        }
    }
}
