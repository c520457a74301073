//! Work that was put off to spare the stack, and the guards that it borrows from.
//!
//! One rule makes it sound: a guard lies beneath everything that borrows from
//! it, and entries leave only from the top. A guard that is kept to the end of the
//! walk moves to a queue, after all that borrowed from it, and that queue leaves first.
#![allow(unsafe_code)]

use std::cell::Ref;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{MutexGuard, RwLockReadGuard};

use super::Visit;
use crate::graph::fallible::collected;

/// A guard whose target stays valid, and stays where it is, until it is dropped.
///
/// # Safety
/// Moving the guard must neither move its target nor claim unique access to it.
pub(super) unsafe trait StableGuard: Deref {
    /// Whether another thread may change the target once it is dropped.
    const IS_LOCK: bool = true;
}

// SAFETY: each of these holds only a shared pointer to where its target lies.
unsafe impl<T: ?Sized> StableGuard for Ref<'_, T> {
    const IS_LOCK: bool = false;
}
// SAFETY: as above.
unsafe impl<T: ?Sized> StableGuard for MutexGuard<'_, T> {}
// SAFETY: as above.
unsafe impl<T: ?Sized> StableGuard for RwLockReadGuard<'_, T> {}
// SAFETY: moving a `Vec` leaves its elements, and references to them, alone.
unsafe impl<G> StableGuard for OnHeap<G> {}
// SAFETY: as for std's guards.
#[cfg(feature = "parking_lot")]
unsafe impl<T: ?Sized> StableGuard for parking_lot::MutexGuard<'_, T> {}
// SAFETY: as above.
#[cfg(feature = "parking_lot")]
unsafe impl<T: ?Sized> StableGuard for parking_lot::RwLockReadGuard<'_, T> {}
// SAFETY: as above.
#[cfg(feature = "dashmap")]
unsafe impl<T> StableGuard for dashmap::RwLockReadGuard<'_, T> {}
// SAFETY: as above.
#[cfg(feature = "tokio")]
unsafe impl<T: ?Sized> StableGuard for tokio::sync::MutexGuard<'_, T> {}
// SAFETY: as above.
#[cfg(feature = "tokio")]
unsafe impl<T: ?Sized> StableGuard for tokio::sync::RwLockReadGuard<'_, T> {}

/// A user's guard, which may hold its target inline and so must not move.
pub(super) struct OnHeap<G>(Vec<G>);

impl<G> OnHeap<G> {
    pub(super) fn new(guard: G) -> Option<Self> {
        collected([guard]).ok().map(Self)
    }
}

impl<G> Deref for OnHeap<G> {
    type Target = G;

    fn deref(&self) -> &G {
        &self.0[0]
    }
}

/// As `Box::new`, but it gives the value back if there is no memory.
pub(super) fn boxed<T>(value: T) -> Result<Box<T>, T> {
    let mut room = Vec::new();
    if room.try_reserve_exact(1).is_err() {
        return Err(value);
    }
    room.push(value);
    // SAFETY: a slice of one element has that element's layout.
    Ok(unsafe { Box::from_raw(Box::into_raw(room.into_boxed_slice()).cast()) })
}

type Entries<'a> = Vec<Box<dyn FnOnce(&mut Visit<'a>) + 'a>>;

/// Gives `work` back if there is no memory for it.
fn insert<'a, F: FnOnce(&mut Visit<'a>) + 'a>(
    entries: &mut Entries<'a>,
    index: usize,
    work: F,
) -> Result<(), F> {
    if entries.try_reserve(1).is_err() {
        return Err(work);
    }
    entries.insert(index, boxed(work)?);
    Ok(())
}

/// Whatever its destructor does.
fn discard<T>(entry: T) {
    std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(entry))));
}

#[derive(Default)]
pub(super) struct Deferred<'a> {
    stack: Entries<'a>,
    /// The guards that are kept to the end, each before any that it borrows from.
    kept: Entries<'a>,
    /// How many were ever kept.
    kept_count: usize,
}

impl Deferred<'_> {
    /// Nearly, since the entries differ.
    pub(super) fn scratch_bytes(&self) -> usize {
        const FOR_AN_ENTRY: usize = 80;
        FOR_AN_ENTRY * (self.stack.capacity() + self.kept.capacity())
    }

    /// Drops the kept guards, and then the entries above `height`, the top first.
    #[cold]
    fn abandon_above(&mut self, height: usize) {
        self.kept.drain(..).for_each(discard);
        self.stack.drain(height..).rev().for_each(discard);
    }
}

impl<'a> Visit<'a> {
    pub(super) fn put_off(&mut self, work: impl FnOnce(&mut Self) + 'a) {
        let height = self.deferred.stack.len();
        if insert(&mut self.deferred.stack, height, work).is_err() {
            self.run_out_of_memory();
        }
    }

    /// Runs `start`, and then all that it put off.
    #[inline]
    pub(super) fn with_all_deferred(&mut self, start: impl FnOnce(&mut Self)) {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            start(self);
            while let Some(work) = self.deferred.stack.pop() {
                work(self);
            }
        }));
        // A guard that is dropped during a panic poisons its lock. These are not.
        if outcome.is_err() || self.deferred.kept_count > 0 {
            self.deferred.abandon_above(0);
        }
        outcome.unwrap_or_else(|panic| resume_unwind(panic));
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
        if G::IS_LOCK {
            let before = self.sharing.locks.enter();
            self.hold(guard, walk, move |visit, is_borrowed| visit.leave_lock(before, is_borrowed));
        } else {
            self.hold(guard, walk, |_, is_borrowed| is_borrowed);
        }
    }

    /// `must_keep` is told whether a kept guard may borrow from this one.
    #[inline]
    fn hold<G: StableGuard + 'a>(
        &mut self,
        guard: G,
        walk: fn(&mut Self, &'a G::Target),
        must_keep: impl FnOnce(&mut Self, bool) -> bool + 'a,
    ) {
        let (height, kept_count) = (self.deferred.stack.len(), self.deferred.kept_count);
        // SAFETY: the reference can outlive this call only in entries above `height`, and
        // in guards that are kept from now on. Each path below drops those first, or puts
        // the guard where it outlives them; and moving a `StableGuard` leaves it valid.
        let target = unsafe { &*std::ptr::from_ref(&*guard) };
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| walk(self, target))) {
            self.deferred.abandon_above(height);
            drop(guard);
            resume_unwind(panic);
        }
        let release = move |visit: &mut Self| {
            let is_borrowed = visit.deferred.kept_count != kept_count;
            if must_keep(visit, is_borrowed) || is_borrowed {
                visit.keep(guard);
            }
        };
        if self.deferred.stack.len() == height {
            release(self);
        } else if let Err(release) = insert(&mut self.deferred.stack, height, release) {
            self.deferred.abandon_above(height);
            self.run_out_of_memory();
            release(self);
        }
    }

    #[cold]
    fn keep<G: 'a>(&mut self, guard: G) {
        let Deferred { kept, kept_count, stack } = &mut self.deferred;
        let (last, height) = (kept.len(), stack.len());
        *kept_count += 1;
        if let Err(_guard) = insert(kept, last, move |_| drop(guard)) {
            self.deferred.abandon_above(height);
            self.run_out_of_memory();
        }
    }
}
