//! Watchers, and schedules for a runtime that takes its snapshots itself.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use heapwalk::toolkit::fallible::{collected, reserved, shown};
use heapwalk::toolkit::watching::Trigger;
use heapwalk::watch::Watcher;
use heapwalk::{Address, Root};

use crate::arguments::{CRoot, Struct, Structs};
use crate::background::CPlan;
use crate::boundary::{Out, Result, Status, call, call_for, required};
use crate::walker::{Walker, walker_of};

struct OwnedRoot {
    address: Address,
    name: String,
    type_name: Option<String>,
}

impl OwnedRoot {
    fn of(root: &CRoot<'_>) -> Result<Self> {
        Ok(Self {
            address: root.address(),
            name: shown(root.name()?)?,
            type_name: root.type_name()?.map(shown).transpose()?,
        })
    }

    fn borrowed(&self) -> Root<'_> {
        let root = Root::named(&self.name, self.address);
        self.type_name.as_deref().map_or(root, |name| root.of_type(name))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_watch<'a>(
    walker: Option<&Walker>,
    roots: Structs<'a, CRoot<'a>>,
    count: usize,
    plan: Struct<'a, CPlan<'a>>,
    out: Out<'_, Box<Watcher>>,
) -> Status {
    call_for(out, || {
        // SAFETY: the header asks for an array of `count` roots.
        let (walker, given) = (walker_of(walker)?.clone(), unsafe { roots.elements(count, "roots") }?);
        let mut roots = reserved(given.len())?;
        for root in given {
            roots.push(OwnedRoot::of(root)?);
        }
        plan.start(|snapshots| {
            Ok(snapshots.watch_with(move |snapshots| {
                let roots = collected(roots.iter().map(OwnedRoot::borrowed));
                let roots = roots.map_err(|error| heapwalk::watch::Error::CannotStart(error.into()))?;
                snapshots.take_with(|| walker.capture(&roots))
            })?)
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_watch_process<'a>(
    plan: Struct<'a, CPlan<'a>>,
    out: Out<'_, Box<Watcher>>,
) -> Status {
    call_for(out, || plan.start(|snapshots| Ok(snapshots.watch_process()?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_watcher_stop(watcher: Option<Box<Watcher>>) -> Status {
    call(|| Ok(required(watcher, "watcher")?.stop()?))
}

pub type Schedule = Mutex<Trigger>;

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_schedule_new<'a>(
    plan: Struct<'a, CPlan<'a>>,
    out: Out<'_, Box<Schedule>>,
) -> Status {
    call_for(out, || plan.start(|snapshots| Ok(Mutex::new(Trigger::new(&snapshots)?))))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_schedule_wait(
    schedule: Option<&Schedule>,
    milliseconds: u64,
    out: Out<'_, bool>,
) -> Status {
    call_for(out, || {
        let (schedule, began) = (required(schedule, "schedule")?, Instant::now());
        let trigger = || schedule.lock().unwrap_or_else(PoisonError::into_inner);
        while !trigger().is_due() {
            let Some(left) = Duration::from_millis(milliseconds).checked_sub(began.elapsed()) else {
                return Ok(false);
            };
            let next = trigger().time_to_wait();
            std::thread::sleep(left.min(next));
        }
        Ok(true)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_schedule_free(_: Option<Box<Schedule>>) {}
