//! What is known of a snapshot besides its graph.

use std::time::SystemTime;

use super::process::{Process, microseconds_of, resident_bytes, this_process, time_of};
use crate::graph::Graph;

/// A longer name does not fit a snapshot's trailer.
pub(super) const LONGEST_NAME: usize = 64;

/// How a graph goes into a series.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry<'n> {
    /// When it was taken, if that is known.
    pub time: Option<SystemTime>,
    /// The process that it is of.
    pub process: Option<Process>,
    /// That process's resident set at the time.
    pub resident_bytes: Option<u64>,
    /// Empty, or what the user calls it.
    pub name: &'n str,
    /// Whether it was taken as the program exited.
    pub is_at_exit: bool,
    /// Whether a watcher may drop it to make room.
    pub is_disposable: bool,
    /// Whether the texts of strings and other arrays of bytes are left out.
    pub omits_payloads: bool,
}

impl Entry<'_> {
    /// All of a graph that has just been taken of this process.
    pub fn now() -> Self {
        Self {
            time: Some(SystemTime::now()),
            process: Some(this_process()),
            // The first thread's folder says nothing once that thread has ended.
            resident_bytes: resident_bytes("thread-self"),
            ..Self::default()
        }
    }
}

/// What a file tells of a snapshot without decoding it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub(super) microseconds: u64,
    pub(super) bytes: u64,
    pub(super) objects: u64,
    pub(super) references: u64,
    pub(super) gaps: u64,
    /// Its id is 0 if it is not known.
    pub(super) process: Process,
    /// 0 if it is not known.
    pub(super) resident_bytes: u64,
    /// 0, or 1 more than they are.
    pub(super) unreached_bytes: u64,
    pub(super) is_at_exit: bool,
    pub(super) is_disposable: bool,
}

impl Summary {
    pub(super) fn of(graph: &Graph, entry: Entry<'_>) -> Self {
        Self {
            microseconds: microseconds_of(entry.time),
            bytes: graph.size().bytes(),
            objects: graph.size().objects(),
            references: graph.reference_count(),
            gaps: graph.size().all_gaps(),
            process: entry.process.unwrap_or_default(),
            resident_bytes: entry.resident_bytes.unwrap_or(0),
            unreached_bytes: graph.unreached().map_or(0, |unreached| unreached.bytes.saturating_add(1)),
            is_at_exit: entry.is_at_exit,
            is_disposable: entry.is_disposable,
        }
    }

    /// When it was taken, if that is known.
    pub fn time(&self) -> Option<SystemTime> {
        time_of(self.microseconds)
    }

    /// As [`Size::bytes`](crate::Size::bytes).
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// As [`Size::objects`](crate::Size::objects).
    pub fn objects(&self) -> u64 {
        self.objects
    }

    /// As [`Graph::reference_count`].
    pub fn references(&self) -> u64 {
        self.references
    }

    /// How many gaps the walk had.
    pub fn gaps(&self) -> u64 {
        self.gaps
    }

    /// Whether it was taken as the program exited, when it may have freed much of its heap.
    pub fn is_at_exit(&self) -> bool {
        self.is_at_exit
    }

    /// The run of the program that it is of, if that is known.
    pub fn process(&self) -> Option<Process> {
        Some(self.process).filter(|process| process.id != 0)
    }

    /// The resident set of that process at the time. Only Linux tells.
    pub fn resident_bytes(&self) -> Option<u64> {
        Some(self.resident_bytes).filter(|&bytes| bytes > 0)
    }

    /// The live bytes that the tracker knew of and the roots did not reach, if the tracker was on.
    /// It is an estimate if the tracker was sampling.
    pub fn unreached_bytes(&self) -> Option<u64> {
        self.unreached_bytes.checked_sub(1)
    }
}
