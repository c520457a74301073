//! Keeps a child from inheriting the table's lock from some other thread.
#![cfg_attr(unix, allow(unsafe_code))]

#[cfg(not(unix))]
pub(super) fn guard_against() {}

#[cfg(unix)]
pub(super) fn guard_against() {
    use std::cell::Cell;
    use std::mem::ManuallyDrop;
    use std::sync::atomic::Ordering::Relaxed;

    use super::table::{HOME_PROCESS, IS_FORKING, Lock};

    thread_local!(static HELD: Cell<Option<ManuallyDrop<Lock>>> = const { Cell::new(None) });

    extern "C" fn before() {
        HELD.set(Lock::take_for_fork().map(ManuallyDrop::new).inspect(|_| IS_FORKING.store(true, Relaxed)));
    }

    fn release() -> bool {
        HELD.take().inspect(|_| IS_FORKING.store(false, Relaxed)).map(ManuallyDrop::into_inner).is_some()
    }

    extern "C" fn in_parent() {
        release();
    }

    extern "C" fn in_child() {
        if release() {
            HOME_PROCESS.store(std::process::id(), Relaxed);
        }
        #[cfg(not(target_os = "linux"))]
        super::names::IS_CHILD.store(true, Relaxed);
    }

    // A `Once` would itself be a lock to inherit.
    if HOME_PROCESS.compare_exchange(0, std::process::id(), Relaxed, Relaxed).is_ok() {
        // SAFETY: the handlers take no arguments and do not unwind, and libc forgets them if this library is unloaded.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    }
}
