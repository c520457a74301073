//! Locks and cells, which are tried and never waited for.

use std::cell::RefCell;
use std::sync::{Mutex, RwLock, TryLockError, TryLockResult};

use crate::model::GapReason;
use crate::value::deferred::StableGuard;
use crate::value::{Visit, Walk};

/// Poison says that the value may be half updated, and its memory is as real.
fn even_if_poisoned<G>(attempt: TryLockResult<G>) -> Option<G> {
    match attempt {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

#[inline]
pub(super) fn walk_locked<'a, L: ?Sized, G: StableGuard<Target: Walk> + 'a>(
    lock: &L,
    guard: Option<G>,
    visit: &mut Visit<'a>,
) {
    match guard {
        Some(guard) => visit.while_holding(guard, Visit::inner),
        None => visit.gap(GapReason::Locked, lock),
    }
}

macro_rules! lock {
    ($($type:ty, |$lock:ident| $attempt:expr;)*) => {$(
        impl<T: Walk + ?Sized> Walk for $type {
            #[inline]
            fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
                let $lock = self;
                $crate::value::impls::locks::walk_locked(self, $attempt, visit);
            }
        }
    )*};
}
#[cfg(feature = "parking_lot")]
pub(super) use lock;

lock! {
    RefCell<T>, |cell| cell.try_borrow().ok();
    Mutex<T>, |lock| even_if_poisoned(lock.try_lock());
    RwLock<T>, |lock| even_if_poisoned(lock.try_read());
}
