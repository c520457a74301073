//! `heapwalk run`: snapshots of a program that knows nothing of us.
//!
//! The program gets our `malloc`, which only keeps a registry of its blocks. For a snapshot we stop
//! its threads, make it fork, and let it go on. The copy is then read from here, so the program
//! never holds its own debug information or graph.

#[cfg_attr(
    not(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")),
    path = "unsupported.rs"
)]
mod linux;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

pub(crate) use linux::run;

/// What to run, and when to take snapshots of it.
#[derive(Debug)]
#[allow(dead_code, reason = "other systems only refuse it")]
pub(crate) struct Request {
    /// The program and its arguments.
    pub(crate) command: Vec<OsString>,
    pub(crate) output: PathBuf,
    pub(crate) every: Option<Duration>,
    /// A size of the resident set.
    pub(crate) above: Option<u64>,
    /// How many snapshots the file keeps, if not all.
    pub(crate) keep: Option<usize>,
}
