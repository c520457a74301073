//! One snapshot, from the walk to the file, in whichever process takes it.

use std::any::Any;
use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Error, Snapshots, file_error};
use crate::graph::Graph;
use crate::graph::fallible::copied;
use crate::model::GapReason;
use crate::snapshot::append::{Appender, check_name};
use crate::snapshot::summary::Entry;

const KEPT: RangeInclusive<usize> = 2..=1000;

pub(super) struct Job<'j> {
    pub(super) snapshots: &'j Snapshots,
    /// It is of the program, so it is made before the fork.
    entry: Entry<'j>,
    capture: &'j dyn Fn() -> Graph,
}

impl Snapshots {
    pub(super) fn check(&self) -> Result<(), Error> {
        check_name(&self.name).map_err(|error| Error::BadSetting(error.to_string()))?;
        let problem = match () {
            () if self.keep.is_some_and(|count| !KEPT.contains(&count)) => {
                "a file keeps from 2 to 1,000 snapshots"
            }
            () if self.every.is_zero() => "the interval between snapshots is 0",
            () if self.deadline.is_zero() => "the deadline of a snapshot is 0",
            () if self.memory_limit == Some(0) => "the limit on memory is 0",
            () => return Ok(()),
        };
        Err(Error::BadSetting(problem.to_owned()))
    }
}

impl<'j> Job<'j> {
    pub(super) fn new(snapshots: &'j Snapshots, capture: &'j dyn Fn() -> Graph) -> Self {
        let Snapshots { name, keep, is_at_exit, .. } = snapshots;
        let entry = Entry { name, is_disposable: keep.is_some(), is_at_exit: *is_at_exit, ..Entry::now() };
        Self { snapshots, entry, capture }
    }

    pub(super) fn run(&self) -> Result<(), Error> {
        let work = AssertUnwindSafe(|| unrecorded(|| self.capture_and_write()));
        catch_unwind(work).unwrap_or_else(|panic| Err(panicked(&*panic)))
    }

    fn capture_and_write(&self) -> Result<(), Error> {
        let Snapshots { path, keep, may_try_again, .. } = self.snapshots;
        let graph = (self.capture)();
        if *may_try_again && graph.size().gap_count(GapReason::Locked) > 0 {
            return Err(Error::Locked);
        }
        let mut series = Appender::open(path).map_err(|error| file_error(path, error))?;
        series.append(&graph, self.entry).map_err(|error| file_error(path, error))?;
        keep.map_or(Ok(()), |most| series.thin(path, most)).map_err(|error| {
            file_error(
                path,
                format_args!("the snapshot was added, but older ones could not be dropped: {error}"),
            )
        })
    }
}

pub(super) fn panicked(panic: &(dyn Any + Send)) -> Error {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or_else(|| panic.downcast_ref::<&str>().copied());
    Error::Panicked(copied(message.unwrap_or_default()).unwrap_or_default())
}

/// What `work` allocates is no part of the program's heap.
pub(super) fn unrecorded<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(feature = "track")]
    return crate::track::hooks::unrecorded(work);
    #[cfg(not(feature = "track"))]
    work()
}
