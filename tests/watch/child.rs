//! What a child gives, and what it leaves alone.

use std::collections::HashMap;
use std::hint::black_box;
use std::io::Read;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use heapwalk::snapshot::{self, Series};
use heapwalk::watch::{Error, Snapshots};
use heapwalk::{Graph, track};

use crate::alone::{alone, is_alone, must_pass, this_test};
use crate::{children, eventually, fresh_path, never_ends, path_of_test, send, summaries};

fn exported(graph: &Graph) -> Vec<u8> {
    let mut text = Vec::new();
    snapshot::export(graph, &mut text).unwrap();
    text
}

#[test]
fn its_graph_is_the_blocking_one_of_the_moment_of_the_call() {
    let (path, shared) = (fresh_path(), Arc::new("shared".to_owned()));
    let mut cache =
        HashMap::<u32, _>::from_iter((0..50_000).map(|key| (key, (key.to_string(), shared.clone()))));
    snapshot::append(&path, &heapwalk::capture(&cache)).unwrap();
    let background = Snapshots::to(&path).take(&cache).unwrap();
    cache.clear();
    eventually(|| background.is_finished().then_some(()));
    background.wait().unwrap();

    let mut series = Series::open(&path).unwrap();
    let [blocking, forked] = [0, 1].map(|index| series.load(index).unwrap());
    assert!(blocking.size().objects() > 50_000 && blocking.size() == forked.size());
    assert!(exported(&blocking) == exported(&forked));
    assert!(blocking.nodes().map(|node| node.address()).eq(forked.nodes().map(|node| node.address())));
}

#[test]
fn it_runs_no_handler_of_the_hosts_and_is_no_child_to_the_hosts_wait() {
    static TRACE: std::sync::OnceLock<std::ffi::CString> = std::sync::OnceLock::new();
    /// A file is a sign that any process can leave.
    extern "C" fn leave_trace() {
        // SAFETY: the path is a C string.
        unsafe { libc::creat(TRACE.get().unwrap().as_ptr(), 0o600) };
    }
    extern "C" fn on_signal(_: i32) {
        leave_trace();
    }
    if !alone() {
        return;
    }
    let (path, trace) = (fresh_path(), path_of_test().with_extension("trace"));
    _ = std::fs::remove_file(&trace);
    TRACE.set(std::ffi::CString::new(trace.to_str().unwrap()).unwrap()).unwrap();
    // SAFETY: the handlers have these types, and make one system call.
    unsafe {
        libc::pthread_atfork(Some(leave_trace), Some(leave_trace), Some(leave_trace));
        libc::atexit(leave_trace);
        for signal in [libc::SIGCHLD, libc::SIGUSR1, libc::SIGTERM, libc::SIGSEGV, libc::SIGABRT] {
            libc::signal(signal, on_signal as extern "C" fn(i32) as libc::sighandler_t);
        }
    }
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| leave_trace()));
    // Our guard now stands before the host's handler.
    heapwalk::Source::guarded().read(heapwalk::Address::new(0x1000), &mut [0]).unwrap_err();

    let snapshots = Snapshots::to(&path);
    let endless = snapshots.take_with(never_ends).unwrap();
    // SAFETY: it writes nothing.
    let waited = unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG) };
    [libc::SIGUSR1, libc::SIGTERM].into_iter().for_each(|signal| send(children()[0], signal));
    let crash = || {
        heapwalk::Source::guarded().read(heapwalk::Address::new(0x1000), &mut [0]).unwrap_err();
        // SAFETY: it touches no memory.
        unsafe { libc::raise(libc::SIGSEGV) };
        never_ends()
    };
    let outcomes = [
        endless.wait(),
        snapshots.take(&1).unwrap().wait(),
        snapshots.take_with(|| panic!("an impl is {}", black_box("wrong"))).unwrap().wait(),
        snapshots.take_with(crash).unwrap().wait(),
        snapshots.take_with(|| std::process::abort()).unwrap().wait(),
    ];
    std::panic::set_hook(hook);
    let expected =
        r#"[Err(Killed(15)), Ok(()), Err(Panicked("an impl is wrong")), Err(Killed(11)), Err(Killed(6))]"#;
    assert_eq!((format!("{outcomes:?}"), waited, trace.exists()), (expected.to_owned(), -1, false));
    assert_eq!(summaries(&path).len(), 1);
}

#[test]
fn it_holds_no_socket_goes_first_when_memory_is_short_and_leaves_no_zombie() {
    if !alone() {
        return;
    }
    let (ours, mut theirs) = UnixStream::pair().unwrap();
    theirs.set_nonblocking(true).unwrap();
    drop(Snapshots::to(fresh_path()).take_with(never_ends).unwrap());
    drop(ours);
    assert_eq!(theirs.read(&mut [0]).unwrap(), 0);

    let child = children()[0];
    eventually(|| {
        (std::fs::read_to_string(format!("/proc/{child}/oom_score_adj")).unwrap() == "1000\n").then_some(())
    });
    send(child, libc::SIGKILL);
    eventually(|| children().is_empty().then_some(()));
}

#[test]
fn a_handle_is_harmless_in_a_fork_of_the_host() {
    if !alone() {
        return;
    }
    let snapshots = Snapshots::to(fresh_path());
    let (waited, dropped) = (snapshots.take(&1).unwrap(), snapshots.take(&2).unwrap());
    // SAFETY: the child only allocates, which the C library allows, and never returns.
    unsafe {
        let (child, mut status) = (libc::fork(), -1);
        if child == 0 {
            libc::alarm(120);
            drop(dropped);
            let is_right = matches!(waited.wait(), Err(Error::OtherProcess))
                && snapshots.take(&3).unwrap().wait().is_ok();
            libc::_exit(i32::from(!is_right));
        }
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
    [waited, dropped].into_iter().for_each(|background| background.wait().unwrap());
    assert_eq!(summaries(&path_of_test()).len(), 3);
}

static IS_OVER: AtomicBool = AtomicBool::new(false);
static STATE: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

fn allocate() {
    // They are too many and too large for a thread's own cache.
    black_box(Vec::from_iter((1..40).map(|size| Vec::<u8>::with_capacity(size * 100))));
}

fn lock() {
    let mut state = STATE.lock().unwrap();
    state.rotate_left(1);
    state[0] = vec![0; 100];
    drop(state);
    std::thread::yield_now();
}

fn fork_and_wait_for_any() {
    // SAFETY: the child ends at once.
    unsafe {
        let (child, mut status) = (libc::fork(), -1);
        if child == 0 {
            libc::_exit(7);
        }
        assert_eq!((libc::wait(&mut status), status), (child, 7 << 8));
    }
}

fn start_and_exit() {
    std::thread::spawn(allocate).join().unwrap();
}

/// Open files, threads, and shared pages.
fn resources() -> [usize; 3] {
    let [files, threads] =
        ["fd", "task"].map(|folder| std::fs::read_dir(format!("/proc/self/{folder}")).unwrap().count());
    [files, threads, std::fs::read_to_string("/proc/self/maps").unwrap().matches(" rw-s ").count()]
}

fn snapshots_beside_busy_threads(count: usize) {
    let (path, before) = (fresh_path(), resources());
    *STATE.lock().unwrap() = vec![vec![0; 100]; 100];
    let bytes = heapwalk::measure(&STATE).bytes();
    let chores: [fn(); 5] = [allocate, allocate, lock, fork_and_wait_for_any, start_and_exit];
    let threads = chores.map(|chore| {
        std::thread::spawn(move || {
            while !IS_OVER.load(Relaxed) {
                chore();
            }
        })
    });
    for _ in 0..count / 10 {
        let ten = [(); 10].map(|()| Snapshots::to(&path).take(&*STATE.lock().unwrap()).unwrap());
        ten.into_iter().for_each(|background| background.wait().unwrap());
    }
    IS_OVER.store(true, Relaxed);
    threads.into_iter().for_each(|thread| thread.join().unwrap());

    let all = summaries(&path);
    assert!(all.len() == count && all.iter().all(|summary| (summary.bytes(), summary.gaps()) == (bytes, 0)));
    eventually(|| (resources() == before && children().is_empty()).then_some(()));
}

#[test]
fn a_thousand_beside_threads_that_allocate_lock_fork_and_exit() {
    if is_alone() {
        return snapshots_beside_busy_threads(1000);
    }
    // With one arena, a fork often finds the allocator locked.
    must_pass(this_test().env("MALLOC_ARENA_MAX", "1"));
}

/// The kernel copies the number of the heap's end before it copies the heap.
#[test]
fn beside_a_thread_that_keeps_moving_the_end_of_the_heap() {
    if !is_alone() {
        let no_slack = [("MALLOC_ARENA_MAX", "1"), ("MALLOC_TOP_PAD_", "0"), ("MALLOC_TRIM_THRESHOLD_", "0")];
        return must_pass(this_test().envs(no_slack));
    }
    let path = fresh_path();
    let spin = || {
        let began = Instant::now();
        while began.elapsed() < Duration::from_micros(300) {}
    };
    std::thread::spawn(move || {
        loop {
            let block = black_box(Vec::<u8>::with_capacity(100_000));
            spin();
            drop(block);
            spin();
        }
    });
    // On a slow machine, every fork for a snapshot may find the allocator locked.
    let taken = |_| match Snapshots::to(&path).take(&vec![0u8; 10]).and_then(|background| background.wait()) {
        Err(Error::Locked) => 0,
        outcome => outcome.map(|()| 1).unwrap(),
    };
    assert_eq!((0..300).map(taken).sum::<usize>(), summaries(&path).len());
}

#[test]
fn some_beside_those_threads_with_every_stack_tracked() {
    if !alone() {
        return;
    }
    track::start();
    snapshots_beside_busy_threads(20);
    assert!(track::profile().is_complete());
    assert!(summaries(&path_of_test()).iter().all(|summary| summary.unreached_bytes().is_some()));
}
