//! Snapshots in the background and watchers, with real forks, signals and files.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

#[path = "../common/alone.rs"]
mod alone;
mod child;
mod failures;
mod provenance;
mod watchers;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use heapwalk::Graph;
use heapwalk::snapshot::{Series, Summary};
use heapwalk::track::Tracker;

#[global_allocator]
static ALLOCATOR: Tracker = Tracker::new(std::alloc::System);

/// It is the same in a test's own process.
fn path_of_test() -> PathBuf {
    let name = std::thread::current().name().unwrap().replace(':', "-");
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.heapwalk"))
}

fn fresh_path() -> PathBuf {
    _ = std::fs::remove_file(path_of_test());
    path_of_test()
}

/// Each must load.
fn summaries(path: &Path) -> Vec<Summary> {
    let mut series = Series::open(path).unwrap();
    (0..series.summaries().len()).for_each(|index| drop(series.load(index).unwrap()));
    series.summaries().to_vec()
}

/// The limit only catches a hang.
fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The ids of this process's children, zombies too.
fn children() -> Vec<i32> {
    let is_child = |id: &i32| {
        let status = std::fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
        status.contains(&format!("\nPPid:\t{}\n", std::process::id()))
    };
    let ids = std::fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    ids.filter(is_child).collect()
}

fn never_ends() -> Graph {
    loop {
        std::thread::sleep(Duration::from_secs(1));
    }
}

fn send(process: i32, signal: i32) {
    // SAFETY: it touches no memory.
    assert_eq!(unsafe { libc::kill(process, signal) }, 0);
}
