//! A walker's handle, its options and its static ranges.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use heapwalk::{Address, Source, StaticRanges};

use crate::allocation::{boxed, with_reserve};
use crate::any_walker::{AnyWalker, Change, RuntimeForC};
use crate::arguments::Text;
use crate::boundary::{Out, Result, Status, call, call_for, required};
use crate::callbacks::{Context, Label};
use crate::codes::{OPTIONS, STATICS, Setting, decode};

/// More than learning where a thousand libraries lie allocates.
const FOR_IMAGES: usize = 2 << 20;
/// More than a change allocates, apart from the rules and ranges that it copies.
const FOR_A_CHANGE: usize = 16 << 10;
const FOR_A_RANGE: usize = 512;

/// Clones and unfinished graphs share the walker within, until one is changed.
#[derive(Clone)]
pub struct Walker {
    shared: Arc<dyn AnyWalker>,
    /// More than a copy of its rules allocates.
    rule_bytes: usize,
    /// How many static ranges are registered.
    range_count: Arc<AtomicUsize>,
}

impl std::fmt::Debug for Walker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Walker").finish_non_exhaustive()
    }
}

impl Walker {
    /// `runtime` allocates fewer than `bytes`.
    pub fn new<R: RuntimeForC>(bytes: usize, runtime: impl FnOnce() -> Result<R>) -> Result<Box<Self>> {
        with_reserve(bytes.saturating_add(FOR_IMAGES), || {
            let shared = Arc::new(heapwalk::Walker::new(runtime()?));
            boxed(Self { shared, rule_bytes: 0, range_count: Arc::default() })
        })
    }

    pub fn change(&mut self, change: Change<'_>) -> Result<()> {
        let rule_bytes = self.rule_bytes + change.most_bytes();
        with_reserve(FOR_A_CHANGE + rule_bytes, || {
            if Arc::get_mut(&mut self.shared).is_none() {
                self.shared = self.shared.copy();
            }
            Arc::get_mut(&mut self.shared).expect("a copy has one owner").change(change)
        })?;
        self.rule_bytes = rule_bytes;
        Ok(())
    }
}

pub fn walker_of(walker: Option<&Walker>) -> Result<&Arc<dyn AnyWalker>> {
    Ok(&required(walker, "walker")?.shared)
}

pub fn change<'a>(walker: Option<&mut Walker>, change: impl FnOnce() -> Result<Change<'a>>) -> Status {
    call(|| required(walker, "walker")?.change(change()?))
}

/// `work` copies the ranges, and allocates fewer than `bytes` besides.
fn change_ranges(
    walker: Option<&Walker>,
    bytes: usize,
    work: impl FnOnce(&StaticRanges, &AtomicUsize) -> Result<()>,
) -> Result<()> {
    let Walker { shared, range_count, .. } = required(walker, "walker")?;
    let bytes = bytes + FOR_A_CHANGE + FOR_A_RANGE * range_count.load(Relaxed);
    with_reserve(bytes, || work(shared.static_ranges(), range_count))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_clone(walker: Option<&Walker>, out: Out<'_, Box<Walker>>) -> Status {
    call_for(out, || boxed(required(walker, "walker")?.clone()))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_free(_: Option<Box<Walker>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_set(walker: Option<&mut Walker>, option: u32, value: u64) -> Status {
    change(walker, || {
        let flag = || decode(&[false, true], value, "truth value");
        let budget = Some(value).filter(|&value| value != u64::MAX);
        Ok(match decode(OPTIONS, option.into(), "option")? {
            Setting::Statics => Change::Statics(decode(STATICS, value, "statics policy")?),
            Setting::FollowWeak => Change::FollowWeak(flag()?),
            Setting::MaxObjects => Change::MaxObjects(budget),
            Setting::MaxNanoseconds => Change::MaxTime(budget.map(Duration::from_nanos)),
            Setting::MaxScratchBytes => {
                Change::MaxScratchBytes(budget.and_then(|bytes| bytes.try_into().ok()))
            }
            Setting::SystemCalls => {
                Change::Source(if flag()? { Source::system_calls() } else { Source::guarded() })
            }
            Setting::ExcerptBytes => Change::ExcerptBytes(value.try_into().unwrap_or(usize::MAX)),
            Setting::Paused => Change::Paused(flag()?),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_skip_range(
    walker: Option<&mut Walker>,
    start: *const c_void,
    length: usize,
) -> Status {
    let start = Address::from(start);
    change(walker, || Ok(Change::SkipRange(start..start.plus(length as u64))))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_skip_type(walker: Option<&mut Walker>, type_name: Text<'_>) -> Status {
    change(walker, || Ok(Change::SkipType { type_name: type_name.required("type_name")? }))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_skip_field(
    walker: Option<&mut Walker>,
    type_name: Text<'_>,
    field: Text<'_>,
) -> Status {
    change(walker, || {
        Ok(Change::SkipField { type_name: type_name.required("type_name")?, field: field.required("field")? })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_walker_label_with(
    walker: Option<&mut Walker>,
    type_name: Text<'_>,
    label: Option<Label>,
    context: *mut c_void,
) -> Status {
    change(walker, || {
        let (type_name, label) = (type_name.required("type_name")?, required(label, "label")?);
        // SAFETY: the header asks that `label` keep the rules for callbacks.
        Ok(Change::LabelWith { type_name, label, context: unsafe { Context::new(context) } })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_label_field(
    walker: Option<&mut Walker>,
    type_name: Text<'_>,
    name: Text<'_>,
    number: u32,
) -> Status {
    change(walker, || {
        Ok(Change::LabelField {
            type_name: type_name.required("type_name")?,
            name: name.required("name")?,
            number,
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_register_static(
    walker: Option<&Walker>,
    name: Text<'_>,
    start: *const c_void,
    length: usize,
) -> Status {
    call(|| {
        let name = name.required("name")?;
        change_ranges(walker, 4 * name.len(), |ranges, count| {
            ranges.register(name, start.into(), length as u64)?;
            count.fetch_add(1, Relaxed);
            Ok(())
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_remove_static(walker: Option<&Walker>, start: *const c_void) -> Status {
    call(|| {
        change_ranges(walker, 0, |ranges, count| {
            ranges.remove(start.into())?;
            // Another thread may have registered it, and not yet counted it.
            _ = count.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1));
            Ok(())
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_reload_images(walker: Option<&Walker>) -> Status {
    call(|| {
        change_ranges(walker, FOR_IMAGES, |ranges, _| {
            ranges.reload_images();
            Ok(())
        })
    })
}
