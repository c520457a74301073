//! Hears of every change in the program, its threads and its copies.

use std::collections::HashMap;
use std::ffi::c_int;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use super::system::{self, Id, Signals, Trace};

/// Why a traced thread has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// We asked it to.
    Interrupted,
    /// The whole program is stopped, as by Ctrl-Z.
    Suspended,
    /// It is about to get this signal.
    Signal(c_int),
    AtSystemCall,
    Forked,
}

impl Stop {
    fn of(status: c_int) -> Option<Self> {
        libc::WIFSTOPPED(status).then(|| match (status >> 16, libc::WSTOPSIG(status)) {
            (libc::PTRACE_EVENT_STOP, libc::SIGTRAP) => Self::Interrupted,
            (libc::PTRACE_EVENT_STOP, _) => Self::Suspended,
            (0, signal) if signal == libc::SIGTRAP | 0x80 => Self::AtSystemCall,
            (0, signal) => Self::Signal(signal),
            _ => Self::Forked,
        })
    }

    /// Lets the thread go on, with the signal that it was about to get.
    pub(super) fn release(self, thread: Id) -> std::io::Result<()> {
        system::trace(thread, Trace::Detach(if let Self::Signal(signal) = self { signal } else { 0 }))
    }
}

pub(super) struct Children {
    pub(super) program: Id,
    pub(super) exit_status: Option<ExitStatus>,
    /// What nobody has asked for yet. `None` is an end.
    changes: HashMap<Id, Option<Stop>>,
}

/// Whether a thread has ended. The first thread of a process is not reported until all have.
pub(super) fn has_ended(thread: Id) -> bool {
    let status = std::fs::read(format!("/proc/{thread}/stat")).unwrap_or_default();
    status
        .rsplit(|&byte| byte == b')')
        .next()
        .and_then(|rest| rest.get(1))
        .is_none_or(|state| b"ZX".contains(state))
}

impl Children {
    pub(super) fn of(program: Id) -> Self {
        Self { program, exit_status: None, changes: HashMap::new() }
    }

    fn collect(&mut self) {
        while let Some((id, status)) = system::next_change() {
            if id == self.program && Stop::of(status).is_none() {
                self.exit_status = Some(ExitStatus::from_raw(status));
            }
            self.changes.insert(id, Stop::of(status));
        }
    }

    /// The next stop of a traced thread. `None` if it has ended instead, or the deadline has passed.
    pub(super) fn wait_for(&mut self, thread: Id, deadline: Option<Instant>) -> Option<Stop> {
        loop {
            self.collect();
            if let Some(change) = self.changes.remove(&thread) {
                return change;
            }
            let is_quiet = Signals::of([libc::SIGCHLD]).wait(Duration::from_millis(5)).is_none();
            if is_quiet && has_ended(thread) || deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return None;
            }
        }
    }

    /// Releases the threads that stopped too late for their snapshot. Gives the signal that has suspended the program, if any has.
    pub(super) fn tidy_up(&mut self) -> Option<c_int> {
        self.collect();
        let mut suspension = None;
        for (id, stop) in self.changes.drain().filter_map(|(id, change)| Some((id, change?))) {
            // Only a thread that we trace can be released.
            if let (Err(_), Stop::Signal(signal)) = (stop.release(id), stop) {
                suspension = suspension.or((id == self.program).then_some(signal));
            }
        }
        suspension
    }
}
