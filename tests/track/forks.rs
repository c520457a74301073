//! No child waits for a lock that one of its parent's other threads held.
#![cfg(target_os = "linux")]
#![cfg_attr(not(target_env = "gnu"), allow(dead_code))]

use std::ffi::{c_int, c_void};
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use heapwalk::track::{self, Metric};

use crate::alone;

static IS_OVER: AtomicBool = AtomicBool::new(false);

/// Runs `work` while each chore is repeated on a thread of its own.
fn beside(chores: &[fn()], work: impl FnOnce()) {
    let threads = Vec::from_iter(chores.iter().map(|&chore| {
        std::thread::spawn(move || {
            while !IS_OVER.load(Relaxed) {
                chore();
            }
        })
    }));
    work();
    IS_OVER.store(true, Relaxed);
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}

/// A child that hangs is ended by its alarm.
fn fork_from_three_threads(times: usize, child: fn() -> bool) {
    let fork_and_wait = || {
        let mut status = -1;
        // SAFETY: the child only allocates and reads files, which the C library allows, and never returns.
        unsafe {
            let process = libc::fork();
            if process == 0 {
                libc::alarm(120);
                libc::_exit(i32::from(!child()));
            }
            libc::waitpid(process, &mut status, 0);
        }
        assert_eq!(status, 0);
    };
    std::thread::scope(|scope| {
        (0..3).for_each(|_| drop(scope.spawn(|| (0..times).for_each(|_| fork_and_wait()))))
    });
}

fn allocate() {
    drop(black_box(vec![0u8; 100]));
}

fn unwind() {
    assert!(std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(()))).is_err());
}

fn hold_the_lock_of_backtrace() {
    backtrace::trace(|_| {
        std::thread::sleep(Duration::from_millis(5));
        false
    });
}

fn hold_the_loaders_lock() {
    extern "C" fn linger(_: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        std::thread::sleep(Duration::from_millis(5));
        1
    }
    // SAFETY: the callback touches none of its arguments.
    unsafe { libc::dl_iterate_phdr(Some(linger), std::ptr::null_mut()) };
}

fn load_a_library() {
    // SAFETY: it is a part of the C library, and nothing uses it.
    unsafe {
        let library = libc::dlopen(c"libresolv.so.2".as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null() && libc::dlclose(library) == 0);
    }
}

#[inline(never)]
fn capture_names_this_function() -> bool {
    let graph = heapwalk::capture(&black_box(vec![0u8; 77]));
    let mut stack = graph.largest(1)[0].allocation_stack();
    stack.any(|call| call.function().ends_with("capture_names_this_function"))
}

#[test]
#[cfg(target_env = "gnu")]
fn children_get_named_stacks_beside_threads_that_hold_every_lock() {
    fn name_addresses() {
        black_box(capture_names_this_function());
        std::thread::sleep(Duration::from_millis(1));
    }
    if !alone() {
        return;
    }
    track::start();
    let chores =
        [allocate, unwind, hold_the_lock_of_backtrace, hold_the_loaders_lock, load_a_library, name_addresses];
    beside(&chores, || fork_from_three_threads(6, capture_names_this_function));
}

#[test]
fn a_slow_fork_leaves_later_children_a_sound_table() {
    static HAS_ALLOCATED: AtomicBool = AtomicBool::new(false);
    static IS_FORKING: AtomicBool = AtomicBool::new(false);
    /// It runs while the table is locked. The first time, it waits until a thread has given up on the lock.
    extern "C" fn before() {
        IS_FORKING.store(true, Relaxed);
        while !HAS_ALLOCATED.load(Relaxed) {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    fn allocate_and_tell() {
        let was_forking = IS_FORKING.load(Relaxed);
        allocate();
        HAS_ALLOCATED.fetch_or(was_forking, Relaxed);
    }
    /// The check fails if it cannot get the table's lock.
    fn clearing_works() -> bool {
        track::clear();
        track::missed_blocks(|| ()).is_ok()
    }
    if !alone() {
        return;
    }
    // SAFETY: the handler takes no arguments.
    unsafe { libc::pthread_atfork(Some(before), None, None) };
    track::start();
    beside(&[allocate_and_tell], || fork_from_three_threads(300, clearing_works));
    assert!(!track::profile().is_complete() && track::profile().total(Metric::Allocations) > 0);
}
