//! Snapshots that do not stop the program, and a watcher that takes them.
//!
//! The program pauses only to fork. The child walks its copy of the heap and writes the file.
//!
//! ```
//! use std::sync::{Arc, Mutex};
//! use std::time::Duration;
//!
//! use heapwalk::watch::Snapshots;
//!
//! # let path = std::env::temp_dir().join(format!("watch-{}.heapwalk", std::process::id()));
//! let cache = Arc::new(Mutex::new(vec!["heapwalk".to_owned()]));
//!
//! // One snapshot. The lock is held only for the fork.
//! let background = Snapshots::to(&path).name("at start").take(&*cache.lock().unwrap())?;
//! background.wait()?;
//!
//! // One now, one a minute, and more as memory nears the container's limit.
//! let watcher = Snapshots::to(&path).every(Duration::from_secs(60)).watch(&cache)?;
//! # watcher.stop()?;
//! # std::fs::remove_file(path).unwrap();
//! # Ok::<(), heapwalk::watch::Error>(())
//! ```
//!
//! Only Linux forks. Elsewhere the calling thread takes the snapshot, and only intervals make one due.
#![cfg_attr(not(feature = "toolkit"), allow(unreachable_pub))]

mod background;
pub(crate) mod cgroup;
mod job;
pub(crate) mod schedule;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other_os.rs")]
mod system;
pub(crate) mod watcher;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use background::Background;
pub use watcher::Watcher;

/// Where snapshots go, and for a watcher when they are due.
#[derive(Clone, Debug)]
#[must_use]
pub struct Snapshots {
    path: PathBuf,
    name: String,
    deadline: Duration,
    keep: Option<usize>,
    every: Duration,
    signal: Option<i32>,
    memory_limit: Option<u64>,
    /// Whether a child that finds a lock taken writes nothing, so that another can try.
    may_try_again: bool,
    is_at_exit: bool,
}

impl Snapshots {
    /// They are added to this `.heapwalk` file.
    pub fn to(path: impl AsRef<Path>) -> Self {
        const TEN_MINUTES: Duration = Duration::from_secs(600);
        Self {
            path: path.as_ref().to_owned(),
            name: String::new(),
            deadline: TEN_MINUTES,
            keep: None,
            every: TEN_MINUTES,
            signal: None,
            memory_limit: None,
            may_try_again: false,
            is_at_exit: false,
        }
    }

    /// A name for them of at most 64 bytes, which `heapwalk summary` shows.
    pub fn name(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// A child that takes longer is killed. By default it has ten minutes.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// The file keeps at most so many of them, from 2 to 1,000: the first and the last of each run, and
    /// others evenly between. By default a watcher keeps 20. A snapshot that was taken with no such limit always stays.
    pub fn keep(self, count: usize) -> Self {
        Self { keep: Some(count), ..self }
    }

    /// A watcher takes one at this interval, by default ten minutes. [`Duration::MAX`] is never.
    pub fn every(self, interval: Duration) -> Self {
        Self { every: interval, ..self }
    }

    /// A watcher takes one when the process gets this signal, such as `libc::SIGUSR2`.
    /// The program must have no handler of its own for it, and some thread that does not block it.
    pub fn on_signal(self, signal: i32) -> Self {
        Self { signal: Some(signal), ..self }
    }

    /// A watcher takes one as the resident set passes 50, 60, 70, 80 and 90% of so many bytes.
    /// It does so for the limit of the process's cgroup without being asked.
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: Some(bytes), ..self }
    }
}

/// Why a snapshot was not taken. The file still has all that it had.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// One of the settings of [`Snapshots`] cannot be used.
    #[error("{0}")]
    BadSetting(String),
    /// The system gave no process, thread or memory for it.
    #[error("cannot start a snapshot: {0}")]
    CannotStart(#[source] io::Error),
    /// The file could not be written, or is of another format. The text has its path and the cause.
    #[error("{0}")]
    File(String),
    /// The walk panicked, with this message.
    #[error("the walk for a snapshot panicked: {0}")]
    Panicked(String),
    /// The child was killed by this signal. It is 0 if something else took the child's status.
    #[error("the process that took a snapshot was killed by signal {0}")]
    Killed(i32),
    /// The child was ended at its [deadline](Snapshots::deadline).
    #[error("a snapshot was not done by its deadline")]
    TimedOut,
    /// The child was ended, since the cgroup or the machine had nearly no memory left.
    #[error("a snapshot was given up, to leave the program its memory")]
    LowMemory,
    /// The child needed a lock that another thread held at the fork. Another try may well work.
    #[error("a snapshot needed a lock that another thread held at the fork")]
    Locked,
    /// The handle was made by the process that this one was forked from.
    #[error("the snapshot belongs to another process")]
    OtherProcess,
}

fn file_error(path: &Path, cause: impl std::fmt::Display) -> Error {
    let text = crate::graph::fallible::shown(format_args!("{}: {cause}", path.display()));
    Error::File(text.unwrap_or_default())
}
