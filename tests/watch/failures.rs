//! Each failure is an error in the parent, and loses only its own snapshot.

use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use heapwalk::snapshot::Series;
use heapwalk::watch::{Error, Snapshots};

use crate::alone::{alone, is_alone, this_test};
use crate::{children, eventually, fresh_path, never_ends, path_of_test, send, summaries};

fn add_one(path: &Path) {
    Snapshots::to(path).take(&vec![1]).unwrap().wait().unwrap();
}

fn large() -> Vec<Vec<u8>> {
    Vec::from_iter((0..300_000).map(|index| Vec::with_capacity(1 + index * 7919 % 200)))
}

/// Stops it while the file ends in a part of its snapshot. It may be too quick for that, so this tries again.
fn stopped_while_writing<T>(path: &Path, mut start: impl FnMut() -> (i32, T)) -> (i32, T) {
    let is_cut = || Series::open(path).unwrap().cut_off_at().is_some();
    eventually(|| {
        let before = std::fs::read(path).unwrap();
        let (child, handle) = start();
        while path.metadata().unwrap().len() == before.len() as u64 {}
        // SAFETY: it touches no memory.
        unsafe { libc::kill(child, libc::SIGSTOP) };
        let state = || std::fs::read_to_string(format!("/proc/{child}/stat")).unwrap_or(") T ".into());
        eventually(|| state().contains(") T ").then_some(()));
        if is_cut() {
            return Some((child, handle));
        }
        // SAFETY: likewise.
        unsafe { libc::kill(child, libc::SIGKILL) };
        eventually(|| children().is_empty().then_some(()));
        std::fs::write(path, before).unwrap();
        None
    })
}

#[test]
fn a_child_that_is_killed_as_it_writes() {
    if !alone() {
        return;
    }
    let (path, value) = (fresh_path(), large());
    add_one(&path);
    let (child, background) = stopped_while_writing(&path, || {
        let background = Snapshots::to(&path).take(&value).unwrap();
        (children()[0], background)
    });
    send(child, libc::SIGKILL);
    assert!(matches!(background.wait(), Err(Error::Killed(libc::SIGKILL))));
    add_one(&path);
    assert_eq!((summaries(&path).len(), Series::open(&path).unwrap().cut_off_at()), (2, None));
}

#[test]
fn after_its_parent_is_killed_a_child_finishes_or_ends_at_its_deadline() {
    let (path, noted) = (path_of_test(), path_of_test().with_extension("id"));
    if is_alone() {
        let _endless = Snapshots::to(&path).deadline(Duration::from_secs(3)).take_with(never_ends).unwrap();
        std::fs::write(&noted, children()[0].to_string()).unwrap();
        let parent = std::process::id();
        let as_an_orphan = || {
            eventually(|| (std::os::unix::process::parent_id() != parent).then_some(()));
            heapwalk::capture(&vec![1])
        };
        let _orphan = Snapshots::to(&path).take_with(as_an_orphan).unwrap();
        send(parent as i32, libc::SIGKILL);
    }
    add_one(&fresh_path());
    assert_eq!(this_test().output().unwrap().status.code(), None);
    eventually(|| (Series::open(&path).ok()?.summaries().len() == 2).then_some(()));
    let stat = format!("/proc/{}/stat", std::fs::read_to_string(noted).unwrap());
    eventually(|| std::fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z ")).then_some(()));
    assert_eq!(summaries(&path).len(), 2);
}

fn limit(resource: u32, value: u64) {
    let limit = libc::rlimit { rlim_cur: value, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: it only reads the limit.
    assert_eq!(unsafe { libc::setrlimit(resource as _, &limit) }, 0);
}

#[test]
fn a_full_disk() {
    if !alone() {
        return;
    }
    let path = fresh_path();
    add_one(&path);
    let before = std::fs::read(&path).unwrap();
    limit(libc::RLIMIT_FSIZE as _, 8192);
    let error = Snapshots::to(&path).take(&large()).unwrap().wait().unwrap_err().to_string();
    assert_eq!(error, format!("{}: File too large (os error 27)", path.display()));
    assert_eq!(std::fs::read(&path).unwrap(), before);
    add_one(&path);
    assert_eq!(summaries(&path).len(), 2);
}

#[test]
fn with_any_amount_of_memory_left_it_works_or_says_why_not() {
    if !alone() {
        return;
    }
    let (path, value) = (fresh_path(), large());
    let pages: u64 =
        std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').next().unwrap().parse().unwrap();
    let outcomes = [0, 1 << 12, 1 << 16, 1 << 18, 1 << 20, 1 << 22, 1 << 24, 1 << 30].map(|spare| {
        limit(libc::RLIMIT_AS as _, pages * 4096 + spare);
        let outcome = Snapshots::to(&path).take(&value).and_then(|background| background.wait());
        limit(libc::RLIMIT_AS as _, libc::RLIM_INFINITY);
        outcome
    });
    assert!(matches!(outcomes, [Err(Error::CannotStart(_)), .., Ok(())]), "{outcomes:?}");
    let (all, bytes) = (summaries(&path), heapwalk::measure(&value).bytes());
    assert_eq!(all.len(), outcomes.iter().flatten().count());
    assert!(all.iter().all(|summary| summary.bytes() == bytes || summary.gaps() > 0));
}

#[test]
fn a_deadline_and_a_lock_that_will_never_be_released() {
    let snapshots = Snapshots::to(fresh_path());
    let late = snapshots.clone().deadline(Duration::from_millis(300)).take_with(never_ends);
    assert!(matches!(late.and_then(|background| background.wait()), Err(Error::TimedOut)));

    let state = Mutex::new(1);
    let guard = state.lock().unwrap();
    let stuck = snapshots.take_with(|| heapwalk::capture(&*state.lock().unwrap())).unwrap();
    drop(guard);
    assert!(matches!(stuck.wait(), Err(Error::Locked)));
    assert!(!path_of_test().exists());
}

#[test]
fn a_file_of_another_kind_is_left_alone() {
    let path = fresh_path();
    std::fs::write(&path, "notes").unwrap();
    let expected = format!("{}: this is no .heapwalk file", path.display());
    assert_eq!(Snapshots::to(&path).take(&1).unwrap().wait().unwrap_err().to_string(), expected);
    assert_eq!(Snapshots::to(&path).watch(&std::sync::Arc::new(1)).unwrap_err().to_string(), expected);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "notes");
}
