//! Keeps a child from inheriting a lock that some other thread held.
#![cfg_attr(unix, allow(unsafe_code))]

#[cfg(not(unix))]
pub(super) fn guard_against() {}

#[cfg(unix)]
pub(super) fn guard_against() {
    use std::cell::Cell;
    use std::mem::ManuallyDrop;
    use std::sync::Once;
    use std::sync::atomic::Ordering::Relaxed;

    use super::names;
    use super::table::{IS_FORKING, Lock};

    thread_local!(static HELD: Cell<Option<ManuallyDrop<Lock>>> = const { Cell::new(None) });

    extern "C" fn before() {
        HELD.set(Lock::take().map(ManuallyDrop::new).inspect(|_| IS_FORKING.store(true, Relaxed)));
    }

    extern "C" fn in_parent() {
        drop(HELD.take().inspect(|_| IS_FORKING.store(false, Relaxed)).map(ManuallyDrop::into_inner));
    }

    extern "C" fn in_child() {
        in_parent();
        names::give_up_if_locked();
    }

    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        // SAFETY: the handlers take no arguments and do not unwind, and libc forgets them if this library is unloaded.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    });
}
