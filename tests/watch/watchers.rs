//! When watchers take snapshots, and which they keep.

use std::hint::black_box;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use heapwalk::snapshot::{self, Series};
use heapwalk::watch::{Error, Snapshots};

use crate::alone::alone;
use crate::{eventually, fresh_path, send, summaries};

fn wait_for_count(path: &Path, count: usize) {
    eventually(|| (Series::open(path).ok()?.summaries().len() >= count).then_some(()));
}

#[test]
fn the_file_stays_short_and_keeps_the_first_the_last_and_all_that_others_add() {
    let (path, taken) = (fresh_path(), Arc::new(AtomicUsize::new(0)));
    let link = path.with_extension("link");
    _ = std::fs::remove_file(&link);
    std::os::unix::fs::symlink(&path, &link).unwrap();
    std::fs::write(&path, include_bytes!("../engine/snapshots/version-1.heapwalk")).unwrap();
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
    let (old, counter) = (summaries(&path), taken.clone());

    let snapshots = Snapshots::to(&link).every(Duration::from_millis(1)).keep(8);
    let watcher =
        snapshots.watch_with(move |snapshots| snapshots.take(&vec![0u8; 1 + counter.fetch_add(1, Relaxed)]));
    let mut added = 0;
    while taken.load(Relaxed) < 60 {
        snapshot::append(&path, &heapwalk::capture(&())).unwrap();
        added += 1;
        std::thread::sleep(Duration::from_millis(2));
    }
    watcher.unwrap().stop().unwrap();

    let all = summaries(&path);
    let watched =
        Vec::from_iter(all[old.len()..].iter().map(|summary| summary.bytes()).filter(|&bytes| bytes > 0));
    assert_eq!((&all[..old.len()], all.len() - old.len() - watched.len()), (&old[..], added));
    assert!((6..=8).contains(&watched.len()), "{watched:?}");
    assert_eq!((watched[0], watched[watched.len() - 1]), (1, taken.load(Relaxed) as u64));
    assert!(link.is_symlink() && path.metadata().unwrap().permissions().mode() & 0o777 == 0o640);
}

#[test]
fn a_signal_asks_for_one() {
    extern "C" fn hosts_own(_: i32) {}
    if !alone() {
        return;
    }
    let (path, value) = (fresh_path(), Arc::new(vec![1]));
    let on = |signal| Snapshots::to(&path).every(Duration::MAX).on_signal(signal).watch(&value);
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGUSR1, hosts_own as extern "C" fn(i32) as libc::sighandler_t) };
    let refusals = [libc::SIGUSR1, libc::SIGKILL, libc::SIGSEGV, -1, 1000]
        .map(|signal| on(signal).unwrap_err().to_string());
    assert_eq!(refusals[0], "signal 10 cannot ask for a snapshot: the program has a handler for it");
    assert!(refusals[1..].iter().all(|refusal| refusal.ends_with("it cannot be caught")));

    let watcher = on(libc::SIGUSR2).unwrap();
    for count in 1..4 {
        wait_for_count(&path, count);
        send(std::process::id() as i32, libc::SIGUSR2);
    }
    wait_for_count(&path, 4);
    watcher.stop().unwrap();
    send(std::process::id() as i32, libc::SIGUSR2);
    assert_eq!(summaries(&path).len(), 4);
}

#[test]
fn memory_near_a_figure_asks_for_one() {
    if !alone() {
        return;
    }
    let (path, value) = (fresh_path(), Arc::new(vec![1]));
    let watcher = Snapshots::to(&path).every(Duration::MAX).memory_limit(200 << 20).watch(&value).unwrap();
    wait_for_count(&path, 1);
    let _ballast = black_box(vec![1u8; 100 << 20]);
    wait_for_count(&path, 2);
    watcher.stop().unwrap();
    let resident =
        Vec::from_iter(summaries(&path).iter().map(|summary| summary.resident_bytes().unwrap() >> 20));
    assert!(matches!(resident[..], [..50, 100..120]), "{resident:?}");
}

#[test]
fn it_forks_again_if_a_lock_was_taken_and_in_the_end_writes_what_it_has() {
    for (tries_with_lock, gaps) in [(2, 0), (100, 1)] {
        let (path, tries, state) = (fresh_path(), Arc::new(AtomicUsize::new(0)), Mutex::new(vec![1]));
        let counter = tries.clone();
        let watcher = Snapshots::to(&path).watch_with(move |snapshots| {
            let _guard = (counter.fetch_add(1, Relaxed) < tries_with_lock).then(|| state.lock().unwrap());
            snapshots.take(&state)
        });
        watcher.unwrap().stop().unwrap();
        let found = Vec::from_iter(summaries(&path).iter().map(|summary| summary.gaps()));
        assert_eq!((found, tries.load(Relaxed)), (vec![gaps], (tries_with_lock + 1).min(4)));
    }
}

#[test]
fn it_keeps_nothing_alive_and_tells_of_its_first_failure() {
    let (path, value) = (fresh_path(), Arc::new(vec![1]));
    let watcher = Snapshots::to(&path).every(Duration::from_millis(1)).watch(&value).unwrap();
    wait_for_count(&path, 2);
    let weak = Arc::downgrade(&value);
    drop(value);
    eventually(|| (weak.strong_count() == 0).then_some(()));
    watcher.stop().unwrap();

    let failing = Snapshots::to(&path).watch_with(|snapshots| snapshots.take_with(|| panic!("no")));
    assert!(matches!(failing.unwrap().stop(), Err(Error::Panicked(text)) if text == "no"));
}

#[test]
fn bad_settings_are_refused_at_once() {
    let to = || Snapshots::to(fresh_path());
    for (snapshots, message) in [
        (to().keep(1), "a file keeps from 2 to 1,000 snapshots"),
        (to().every(Duration::ZERO), "the interval between snapshots is 0"),
        (to().deadline(Duration::ZERO), "the deadline of a snapshot is 0"),
        (to().memory_limit(0), "the limit on memory is 0"),
        (to().name(&"x".repeat(65)), "a snapshot's name has at most 64 bytes, and no NUL"),
    ] {
        assert_eq!(snapshots.take(&1).unwrap_err().to_string(), message);
        assert_eq!(snapshots.watch(&Arc::new(1)).unwrap_err().to_string(), message);
    }
}

#[test]
#[cfg(target_env = "gnu")]
fn the_whole_process_can_be_watched_once_its_blocks_are_known() {
    if !alone() {
        return;
    }
    let snapshots = Snapshots::to(fresh_path()).name("all");
    assert!(
        matches!(snapshots.clone().watch_process(), Err(Error::BadSetting(text)) if text.contains("native::start"))
    );
    heapwalk::native::start();
    let _block = black_box(vec![0u8; 1_234_567]);
    snapshots.watch_process().unwrap().stop().unwrap();
    let mut series = Series::open(crate::path_of_test()).unwrap();
    assert_eq!(series.load(0).unwrap().largest(1)[0].bytes(), 1_234_567);
    assert_eq!(series.name(0), Some("all"));
}
