//! Locks and cells, which are tried, and waited for only on request.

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

/// Most locks are held for well under a microsecond, so a busy one is tried again for a few.
/// A result that has met a held lock is not worth those. The thread sleeps only if it was told to wait.
#[inline]
pub(super) fn try_briefly<G: StableGuard>(attempt: impl Fn() -> Option<G>, visit: &Visit<'_>) -> Option<G> {
    #[cold]
    fn try_again<G>(attempt: impl Fn() -> Option<G>, visit: &Visit<'_>) -> Option<G> {
        const TRIES: u32 = 256;
        let tries = if visit.size.gap_count(GapReason::Locked) == 0 { TRIES } else { 0 };
        let spin = |tries| {
            (0..tries).find_map(|_| {
                std::hint::spin_loop();
                attempt()
            })
        };
        spin(tries).or_else(|| visit.limits?.wait_for(|| spin(TRIES)))
    }
    attempt().or_else(|| if G::IS_LOCK { try_again(attempt, visit) } else { None })
}

#[inline]
pub(super) fn walk_locked<'a, L: ?Sized, G: StableGuard<Target: Walk> + 'a>(
    lock: &L,
    attempt: impl Fn() -> Option<G>,
    visit: &mut Visit<'a>,
) {
    match try_briefly(attempt, visit) {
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
                $crate::value::impls::locks::walk_locked(self, || $attempt, visit);
            }
        }
    )*};
}
#[cfg(any(feature = "parking_lot", feature = "tokio"))]
pub(super) use lock;

lock! {
    RefCell<T>, |cell| cell.try_borrow().ok();
    Mutex<T>, |lock| even_if_poisoned(lock.try_lock());
    RwLock<T>, |lock| even_if_poisoned(lock.try_read());
}
