//! Threads, reentrancy, thread exit, fork, and stacks that are hard to unwind.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;

use heapwalk::track::{self, Metric::*};

use crate::{ALLOCATES_ITSELF, alone, at_line, tracked};

#[test]
fn threads_that_free_each_others_blocks_and_allocate_as_they_exit() {
    struct AtExit;
    const LINE: u32 = line!() + 3;
    impl Drop for AtExit {
        fn drop(&mut self) {
            black_box(vec![0u8; 1000]).leak();
        }
    }
    thread_local!(static AT_EXIT: AtExit = const { AtExit });
    if !alone() {
        return;
    }
    let (sender, receiver) = mpsc::channel();
    let (line, make) = (line!(), || black_box(vec![0u8; 100]));
    let work = move || {
        AT_EXIT.with(|_| ALLOCATES_ITSELF.set(true));
        (0..20_000).for_each(|_| sender.send(make()).unwrap());
    };
    tracked(|| {
        let threads = [(); 8].map(|()| std::thread::spawn(work.clone()));
        drop(work);
        assert_eq!(receiver.iter().count(), 160_000);
        threads.map(|thread| thread.join().unwrap())
    });
    // The inner allocator takes a byte of its own with each block.
    let profile = track::profile();
    assert_eq!(
        [AllocatedBytes, LiveBytes].map(|metric| at_line(&profile, metric, file!(), line)),
        [160_000 * 101, 0]
    );
    assert_eq!(at_line(&profile, LiveBytes, file!(), LINE), 8000);
}

#[test]
#[cfg(unix)]
fn a_child_can_allocate_and_report() {
    static IS_OVER: AtomicBool = AtomicBool::new(false);
    if !alone() {
        return;
    }
    track::start();
    let busy = [(); 3].map(|()| {
        std::thread::spawn(|| {
            while !IS_OVER.load(Relaxed) {
                drop(black_box(vec![0u8; 100]));
            }
        })
    });
    track::profile();
    for _ in 0..50 {
        // SAFETY: the child only allocates, which the C library allows after a fork, and never returns.
        unsafe {
            let (child, mut status) = (libc::fork(), -1);
            if child == 0 {
                libc::alarm(60);
                track::clear();
                drop(black_box(vec![0u8; 77]));
                libc::_exit(track::profile().total(AllocatedBytes) as i32);
            }
            libc::waitpid(child, &mut status, 0);
            assert_eq!(status, 77 << 8);
        }
    }
    IS_OVER.store(true, Relaxed);
    busy.into_iter().for_each(|thread| thread.join().unwrap());
}

#[test]
#[cfg(unix)]
fn an_earlier_handler_of_fork_may_wait_for_a_thread_that_allocates() {
    static IS_FORKING: AtomicBool = AtomicBool::new(false);
    static HAS_ALLOCATED: AtomicBool = AtomicBool::new(false);
    fn wait_for(flag: &AtomicBool) {
        while !flag.load(Relaxed) {
            std::thread::yield_now();
        }
    }
    extern "C" fn before() {
        IS_FORKING.store(true, Relaxed);
        wait_for(&HAS_ALLOCATED);
    }
    if !alone() {
        return;
    }
    let other = std::thread::spawn(|| {
        wait_for(&IS_FORKING);
        black_box(vec![0u8; 100]);
        HAS_ALLOCATED.store(true, Relaxed);
    });
    // SAFETY: the handler takes no arguments, and the child ends at once.
    unsafe {
        libc::alarm(60);
        libc::pthread_atfork(Some(before), None, None);
        if tracked(|| libc::fork()) == 0 {
            libc::_exit(0);
        }
    }
    other.join().unwrap();
    assert!(!track::profile().is_complete());
}

#[inline(never)]
fn functions_of(block: &Vec<u8>) -> Vec<String> {
    heapwalk::capture(block).largest(1)[0].allocation_stack().map(|call| call.function().to_owned()).collect()
}

#[test]
fn deep_stacks_are_whole_or_say_that_they_are_cut() {
    #[inline(never)]
    fn descend(depth: u32) -> Vec<u8> {
        black_box(if depth == 0 { vec![0; 100] } else { descend(depth - 1) })
    }
    if !alone() {
        return;
    }
    let whole = functions_of(&tracked(|| descend(200)));
    assert_eq!(whole.iter().filter(|name| name.ends_with("descend")).count(), 201);
    assert_eq!(functions_of(&tracked(|| descend(1000))).last().unwrap(), "(more callers)");
}

#[test]
#[cfg(target_os = "linux")]
fn stacks_pass_c_without_frame_pointers_and_signal_handlers() {
    static BLOCKS: std::sync::Mutex<Vec<Vec<u8>>> = std::sync::Mutex::new(Vec::new());
    extern "C" fn handle(_: i32) {
        BLOCKS.lock().unwrap().push(vec![0; 100]);
    }
    extern "C" fn compare(_: *const libc::c_void, _: *const libc::c_void) -> i32 {
        handle(0);
        0
    }
    #[inline(never)]
    fn call_c() {
        // SAFETY: the array has two bytes, and the handler runs at a point where it may lock and allocate.
        unsafe {
            libc::qsort([0u8; 2].as_mut_ptr().cast(), 2, 1, Some(compare));
            libc::signal(libc::SIGUSR1, handle as extern "C" fn(i32) as libc::sighandler_t);
            black_box(libc::raise(libc::SIGUSR1));
        }
    }
    if !alone() {
        return;
    }
    tracked(call_c);
    let stacks = Vec::from_iter(BLOCKS.lock().unwrap().iter().map(functions_of));
    assert!(
        stacks.len() == 2 && stacks.iter().all(|stack| stack.iter().any(|name| name.ends_with("call_c"))),
        "{stacks:#?}"
    );
}

#[test]
fn a_stack_is_right_whatever_stack_came_before_it() {
    /// `turns` has a bit for each level. Both sides have frames of one size, so old return addresses lie where new ones do.
    #[inline(never)]
    fn descend<const SIDE: u32>(levels: u32, turns: u32) -> Vec<u8> {
        let block = match levels {
            0 => vec![0; 100],
            _ if turns >> (levels % 32) & 1 == 1 => descend::<1>(levels - 1, turns),
            _ => descend::<0>(levels - 1, turns),
        };
        black_box((block, SIDE)).0
    }
    const LEFT: u32 = line!() - 5;
    if !alone() {
        return;
    }
    let routes = Vec::from_iter((0..300u32).map(|round| {
        let random = round.wrapping_mul(0x9e37_79b1);
        ([6, 6, 6, 7, 2, 200, 150, 400][random as usize >> 29], random >> 8)
    }));
    let blocks =
        tracked(|| Vec::from_iter(routes.iter().map(|&(levels, turns)| descend::<0>(levels, turns))));
    for (block, (levels, turns)) in blocks.iter().zip(routes) {
        let graph = heapwalk::capture(block);
        let calls = graph.largest(1)[0].allocation_stack().filter(|call| call.function().contains("descend"));
        let found = Vec::from_iter(calls.skip(1).map(|call| call.location().unwrap().line() == LEFT));
        let expected = (1..=levels).map(|level| turns >> (level % 32) & 1 == 1);
        assert!(
            found.len() >= levels.min(240) as usize && found.iter().copied().eq(expected.take(found.len()))
        );
        assert!(found.len() <= levels as usize);
    }
}
