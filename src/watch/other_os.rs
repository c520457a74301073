//! Stands where `linux/` would. The calling thread takes the snapshot.

use super::job::Job;
use super::{Background, Error};

pub(super) fn start(job: &Job<'_>) -> Result<Background, Error> {
    Ok(Background::done(job.run()))
}

pub(super) fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[derive(Debug)]
pub(super) enum Listener {}

impl Listener {
    pub(super) fn of(_: i32) -> Result<Self, Error> {
        Err(Error::BadSetting("snapshots on a signal need Linux".to_owned()))
    }

    pub(super) fn has_heard(&mut self) -> bool {
        match *self {}
    }
}
