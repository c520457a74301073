//! Snapshots in a child, and the plan that says where they go.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use heapwalk::watch::{self, Snapshots};

use crate::allocation::{boxed, with_reserve};
use crate::arguments::{CRoot, Struct, Structs, Text};
use crate::boundary::{Error, Out, Result, Status, call, call_for, required};
use crate::walker::{Walker, walker_of};

/// More than starting a child or a watcher allocates, apart from copies of the plan's texts.
const FOR_A_START: usize = 96 << 10;

#[derive(Debug)]
#[repr(C)]
pub struct CPlan<'a> {
    struct_size: usize,
    path: Text<'a>,
    name: Text<'a>,
    deadline_milliseconds: u64,
    keep: u32,
    signal: i32,
    every_milliseconds: u64,
    memory_limit: u64,
}

impl<'a> Struct<'a, CPlan<'a>> {
    pub fn start<T>(&self, start: impl FnOnce(Snapshots) -> Result<T>) -> Result<Box<T>> {
        let plan = self.get("plan")?;
        let texts = 8 * (plan.path.length() + plan.name.length());
        with_reserve(FOR_A_START + texts, || boxed(start(plan.snapshots()?)?))
    }
}

impl CPlan<'_> {
    fn snapshots(&self) -> Result<Snapshots> {
        let mut snapshots =
            Snapshots::to(self.path.path()?).name(self.name.optional("name")?.unwrap_or_default());
        if self.deadline_milliseconds != 0 {
            snapshots = snapshots.deadline(Duration::from_millis(self.deadline_milliseconds));
        }
        if self.keep != 0 {
            snapshots = snapshots.keep(self.keep as usize);
        }
        if self.signal != 0 {
            snapshots = snapshots.on_signal(self.signal);
        }
        if self.every_milliseconds != 0 {
            snapshots = snapshots.every(Duration::from_millis(self.every_milliseconds));
        }
        if self.memory_limit != 0 {
            snapshots = snapshots.memory_limit(self.memory_limit);
        }
        Ok(snapshots)
    }
}

impl From<&watch::Error> for Error {
    fn from(error: &watch::Error) -> Self {
        let status = match error {
            watch::Error::BadSetting(_) | watch::Error::OtherProcess => Status::BadArgument,
            watch::Error::File(_) => Status::BadFile,
            watch::Error::Panicked(_) => Status::Internal,
            _ => Status::NoSnapshot,
        };
        Self::new(status, error)
    }
}

impl From<watch::Error> for Error {
    fn from(error: watch::Error) -> Self {
        Self::from(&error)
    }
}

/// The snapshot until somebody has waited for it, and then its outcome.
#[derive(Debug)]
pub struct Background(Mutex<(Option<watch::Background>, std::result::Result<(), watch::Error>)>);

impl Background {
    pub fn of(running: watch::Background) -> Self {
        Self(Mutex::new((Some(running), Ok(()))))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_snapshot_in_background<'a>(
    walker: Option<&Walker>,
    roots: Structs<'a, CRoot<'a>>,
    count: usize,
    plan: Struct<'a, CPlan<'a>>,
    out: Out<'_, Box<Background>>,
) -> Status {
    call_for(out, || {
        // SAFETY: the header asks for an array of `count` roots.
        let (walker, roots) = (walker_of(walker)?, unsafe { roots.roots(count) }?);
        plan.start(|snapshots| Ok(Background::of(snapshots.take_with(|| walker.capture(&roots))?)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_background_wait(background: Option<&Background>) -> Status {
    call(|| {
        let (running, outcome) =
            &mut *required(background, "background")?.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(running) = running.take() {
            *outcome = running.wait();
        }
        Ok(outcome.as_ref().copied()?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_background_is_finished(
    background: Option<&Background>,
    out: Out<'_, bool>,
) -> Status {
    call_for(out, || {
        // Whoever has the lock is waiting for it.
        let state = required(background, "background")?.0.try_lock();
        Ok(state.is_ok_and(|state| state.0.as_ref().is_none_or(watch::Background::is_finished)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_background_free(_: Option<Box<Background>>) {}
