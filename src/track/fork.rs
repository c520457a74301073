//! Keeps a child from inheriting the table's locks from some other thread.
#![cfg_attr(unix, allow(unsafe_code))]

#[cfg(not(unix))]
pub(super) fn guard_against() {}

#[cfg(unix)]
pub(super) fn guard_against() {
    use std::cell::Cell;
    use std::mem::ManuallyDrop;
    use std::sync::atomic::Ordering::Relaxed;

    use super::locks::{HOME_PROCESS, IS_FORKING, Turn};
    use super::table::Table;

    thread_local!(static HELD: Cell<Option<ManuallyDrop<Table>>> = const { Cell::new(None) });

    extern "C" fn before() {
        let table = Turn::take_for_fork().and_then(Table::lock);
        HELD.set(table.map(ManuallyDrop::new).inspect(|_| IS_FORKING.store(true, Relaxed)));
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

/// The same for a copy of the process that is made without `fork` and its handlers. `copy` returns 0 in the child.
#[cfg(all(feature = "watch", target_os = "linux"))]
pub(crate) fn holding_locks(copy: impl FnOnce() -> i32) -> i32 {
    use std::sync::atomic::Ordering::Relaxed;

    let table = super::locks::Turn::take_for_fork().and_then(super::table::Table::lock);
    let child = copy();
    if child == 0 && table.is_some() {
        super::names::forget_open_files();
        _ = super::locks::HOME_PROCESS
            .fetch_update(Relaxed, Relaxed, |home| (home != 0).then(std::process::id));
    }
    child
}
