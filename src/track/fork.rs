//! Keeps a child from inheriting a lock that some other thread held.
#![cfg_attr(unix, allow(unsafe_code))]

#[cfg(not(unix))]
pub(super) fn guard_against() {}

#[cfg(unix)]
pub(super) fn guard_against() {
    use std::cell::Cell;
    use std::mem::ManuallyDrop;
    use std::sync::{MutexGuard, Once};

    use super::{names, table};

    type Locks = (Option<table::Lock>, MutexGuard<'static, ()>);
    thread_local!(static HELD: Cell<Option<ManuallyDrop<Locks>>> = const { Cell::new(None) });

    extern "C" fn before() {
        // Naming frees blocks, so its lock comes first.
        let naming = names::lock();
        HELD.set(Some(ManuallyDrop::new((table::Lock::take(), naming))));
    }

    extern "C" fn after() {
        drop(HELD.take().map(ManuallyDrop::into_inner));
    }

    static REGISTERED: Once = Once::new();
    // SAFETY: the handlers take no arguments and do not unwind, and libc forgets them if this library is unloaded.
    REGISTERED.call_once(|| _ = unsafe { libc::pthread_atfork(Some(before), Some(after), Some(after)) });
}
