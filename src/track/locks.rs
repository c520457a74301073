//! The tracker's locks. A thread gives up on one that may never be released.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

/// One is held for nanoseconds, and a lock that can wake a sleeper costs twice as much.
pub(super) use spin::mutex::{SpinMutex as Lock, SpinMutexGuard as Guard};

/// A thread that forks keeps the locks while other handlers run, and those may wait for our caller.
pub(super) static IS_FORKING: AtomicBool = AtomicBool::new(false);
/// The process in which the locks are known to be sound, or 0. A child that was forked without
/// our handlers has another id, and may have inherited a lock from a thread that it lacks.
pub(super) static HOME_PROCESS: AtomicU32 = AtomicU32::new(0);
pub(super) static HAS_GIVEN_UP: AtomicBool = AtomicBool::new(false);
/// About a second.
const TRIES_BEFORE_GIVING_UP: u64 = 10_000;

thread_local! {
    /// A signal handler or a handler of `fork` may allocate while its own thread has a lock.
    static HAS_TURN: Cell<bool> = const { Cell::new(false) };
}

/// The right of this thread to take locks.
pub(super) struct Turn {
    /// A `fork` outwaits another, since its own child would otherwise inherit a lock.
    is_for_fork: bool,
}

impl Turn {
    /// `None` if this thread is within the tracker already.
    #[inline]
    pub(super) fn take() -> Option<Self> {
        (!HAS_TURN.replace(true)).then(|| Self { is_for_fork: false })
    }

    #[cfg(unix)]
    pub(super) fn take_for_fork() -> Option<Self> {
        (!HAS_TURN.replace(true)).then(|| Self { is_for_fork: true })
    }

    /// `None` if waiting might never end.
    #[inline]
    pub(super) fn lock<T>(&self, lock: &'static Lock<T>) -> Option<Guard<'static, T>> {
        lock.try_lock().or_else(|| self.wait_for(lock))
    }

    /// It ends by sleeping, so that a holder of lower priority gets to run.
    #[cold]
    fn wait_for<T>(&self, lock: &'static Lock<T>) -> Option<Guard<'static, T>> {
        let may_never_end = || {
            !self.is_for_fork && IS_FORKING.load(Relaxed) || HOME_PROCESS.load(Relaxed) != std::process::id()
        };
        let mut tries = 0u64;
        loop {
            match tries {
                0..200 => std::hint::spin_loop(),
                _ if (tries > TRIES_BEFORE_GIVING_UP || HAS_GIVEN_UP.load(Relaxed)) && may_never_end() => {
                    HAS_GIVEN_UP.store(true, Relaxed);
                    return None;
                }
                _ => super::fork::nap(),
            }
            if let Some(guard) = (!lock.is_locked()).then(|| lock.try_lock()).flatten() {
                return Some(guard);
            }
            tries += 1;
        }
    }
}

impl Drop for Turn {
    #[inline]
    fn drop(&mut self) {
        HAS_TURN.set(false);
    }
}
