//! One snapshot in the background, and its handle.

use std::hint::black_box;
use std::thread::{self, JoinHandle};

use super::job::{Job, panicked, unrecorded};
use super::{Error, Snapshots, system};
use crate::graph::Graph;
use crate::graph::fallible::reserved;
use crate::value::Walk;

/// Starting a thread aborts if memory runs out, so nothing starts without this much to spare.
const SPARE_BYTES: usize = 64 << 10;

impl Snapshots {
    /// Forks, and returns as soon as the child is on its own. The snapshot is of the value as it is now.
    ///
    /// A lock within the value that another thread holds at that moment is a gap. So take
    /// the lock first, and give what it guards.
    pub fn take<T: Walk + ?Sized>(&self, value: &T) -> Result<Background, Error> {
        self.take_with(|| crate::capture(value))
    }

    /// As [`take`](Self::take), for any capture, such as a [`Walker`](crate::Walker)'s.
    ///
    /// `capture` runs in the child, which has no other thread and none of the program's open files.
    pub fn take_with(&self, capture: impl Fn() -> Graph) -> Result<Background, Error> {
        unrecorded(|| {
            black_box(reserved::<u8>(SPARE_BYTES).map_err(|error| Error::CannotStart(error.into()))?);
            self.check()?;
            system::start(&Job::new(self, &capture))
        })
    }
}

/// A snapshot that is being taken. If this is dropped, the snapshot goes on and nobody hears of its failure.
#[derive(Debug)]
pub struct Background(State);

#[derive(Debug)]
enum State {
    Done(Result<(), Error>),
    Running(OwnThread),
}

impl Background {
    #[cfg_attr(all(target_os = "linux", not(feature = "native")), allow(dead_code))]
    pub(super) fn done(outcome: Result<(), Error>) -> Self {
        Self(State::Done(outcome))
    }

    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub(super) fn running(thread: OwnThread) -> Self {
        Self(State::Running(thread))
    }

    /// Waits until the snapshot is in the file, or has failed.
    pub fn wait(self) -> Result<(), Error> {
        match self.0 {
            State::Done(outcome) => outcome,
            State::Running(thread) => thread.join(),
        }
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_finished(&self) -> bool {
        match &self.0 {
            State::Done(_) => true,
            State::Running(thread) => thread.handle().is_none_or(JoinHandle::is_finished),
        }
    }
}

/// A thread that gets none of the host's signals, and that a forked copy of the host leaves alone.
#[derive(Debug)]
pub(super) struct OwnThread {
    handle: Option<JoinHandle<Result<(), Error>>>,
    process: u32,
}

impl OwnThread {
    pub(super) fn start(
        stack_bytes: usize,
        work: impl FnOnce() -> Result<(), Error> + Send + 'static,
    ) -> Result<Self, Error> {
        let builder = thread::Builder::new().name("heapwalk".into()).stack_size(stack_bytes);
        let handle = system::with_signals_blocked(|| builder.spawn(|| unrecorded(work)));
        Ok(Self { handle: Some(handle.map_err(Error::CannotStart)?), process: std::process::id() })
    }

    /// `None` in another process.
    pub(super) fn handle(&self) -> Option<&JoinHandle<Result<(), Error>>> {
        self.handle.as_ref().filter(|_| self.process == std::process::id())
    }

    pub(super) fn join(mut self) -> Result<(), Error> {
        let handle =
            self.handle.take_if(|_| self.process == std::process::id()).ok_or(Error::OtherProcess)?;
        handle.join().unwrap_or_else(|panic| Err(panicked(&*panic)))
    }
}

impl Drop for OwnThread {
    fn drop(&mut self) {
        // There the C library may have given the thread's id to another.
        if self.handle().is_none() {
            std::mem::forget(self.handle.take());
        }
    }
}
