//! What the table's locks need of the system. A child must not inherit one from some other thread.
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
/// Its caller may hold a lock that a `fork` is waiting for, so it gives up on ours as an allocation does.
#[cfg(all(feature = "watch", target_os = "linux"))]
pub(crate) fn holding_locks(copy: impl FnOnce() -> i32) -> i32 {
    use std::sync::atomic::Ordering::Relaxed;

    let table = super::locks::Turn::take().and_then(super::table::Table::lock);
    let child = copy();
    if child == 0 && table.is_some() {
        super::names::forget_open_files();
        _ = super::locks::HOME_PROCESS
            .fetch_update(Relaxed, Relaxed, |home| (home != 0).then(std::process::id));
    }
    child
}

/// The C library's own sleep would let `pthread_cancel` end a thread in the middle of its allocator.
pub(super) fn nap() {
    const TIME: std::time::Duration = std::time::Duration::from_micros(20);
    // SAFETY: zeros are a valid time, which the kernel only reads.
    #[cfg(all(target_os = "linux", target_pointer_width = "64"))]
    unsafe {
        let time = libc::timespec { tv_nsec: TIME.subsec_nanos().into(), ..std::mem::zeroed() };
        libc::syscall(libc::SYS_nanosleep, &raw const time, 0usize);
    }
    #[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
    std::thread::sleep(TIME);
}
