//! The guarded read, and a walker's options.

use std::ffi::c_void;
use std::time::Duration;

use heapwalk::ghc::Ghc;
use heapwalk::ocaml::Ocaml;
use heapwalk::table::Table;
use heapwalk::{Address, Source, StaticRanges};

use crate::arguments::Text;
use crate::boundary::{Out, Result, Status, bad_argument, call, call_for, required};
use crate::callbacks::{Context, Label};
use crate::codes::{OPTIONS, STATICS, Setting, decode};

#[derive(Clone, Debug)]
pub enum Walker {
    Table(heapwalk::Walker<Table>),
    Ghc(heapwalk::Walker<Ghc>),
    Ocaml(heapwalk::Walker<Ocaml>),
}

/// Runs the same code on the walker of any runtime.
macro_rules! with_any {
    ($any:expr, |$walker:ident| $body:expr) => {
        match $any {
            Walker::Table($walker) => $body,
            Walker::Ghc($walker) => $body,
            Walker::Ocaml($walker) => $body,
        }
    };
}
pub(crate) use with_any;

impl Walker {
    pub fn ghc(&mut self) -> Result<&mut Ghc> {
        match self {
            Self::Ghc(walker) => Ok(walker.runtime_mut()),
            _ => Err(bad_argument("this is only for a walker of GHC".to_owned())),
        }
    }
}

fn static_ranges(walker: Option<&Walker>) -> Result<&StaticRanges> {
    Ok(with_any!(required(walker, "walker")?, |walker| walker.static_ranges()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_read(address: *const c_void, out: *mut u8, length: usize) -> Status {
    call(|| {
        required((length == 0 || !out.is_null()).then_some(()), "out")?;
        // `out` may be uninitialised, or overlap the source, so it is never a Rust slice.
        let mut buffer = [0; 4096];
        let memory = Source::guarded();
        for offset in (0..length).step_by(buffer.len()) {
            let piece = &mut buffer[..(length - offset).min(4096)];
            memory.read(Address::from(address).plus(offset as u64), piece)?;
            // SAFETY: the header asks that `out` have room for `length` bytes.
            unsafe { out.add(offset).copy_from_nonoverlapping(piece.as_ptr(), piece.len()) };
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_clone(walker: Option<&Walker>, out: Out<'_, Box<Walker>>) -> Status {
    call_for(out, || Ok(Box::new(required(walker, "walker")?.clone())))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_free(_: Option<Box<Walker>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_set(walker: Option<&mut Walker>, option: u32, value: u64) -> Status {
    call(|| {
        let walker = required(walker, "walker")?;
        let flag = || decode(&[false, true], value, "truth value");
        let budget = Some(value).filter(|&value| value != u64::MAX);
        match decode(OPTIONS, option.into(), "option")? {
            Setting::Statics => {
                let policy = decode(STATICS, value, "statics policy")?;
                with_any!(walker, |walker| _ = walker.set_statics(policy));
            }
            Setting::FollowWeak => with_any!(walker, |walker| _ = walker.set_follow_weak(flag()?)),
            Setting::MaxObjects => with_any!(walker, |walker| _ = walker.set_max_objects(budget)),
            Setting::MaxNanoseconds => {
                with_any!(walker, |walker| _ = walker.set_max_time(budget.map(Duration::from_nanos)))
            }
            Setting::MaxScratchBytes => {
                let bytes = budget.and_then(|bytes| bytes.try_into().ok());
                with_any!(walker, |walker| _ = walker.set_max_scratch_bytes(bytes));
            }
            Setting::SystemCalls => {
                let source = if flag()? { Source::system_calls() } else { Source::guarded() };
                with_any!(walker, |walker| _ = walker.set_source(source));
            }
            Setting::ExcerptBytes => with_any!(walker, |walker| _ =
                walker.set_excerpt_bytes(value.try_into().unwrap_or(usize::MAX))),
            Setting::Paused => walker.ghc()?.set_paused(flag()?),
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_skip_range(
    walker: Option<&mut Walker>,
    start: *const c_void,
    length: usize,
) -> Status {
    call(|| {
        let start = Address::from(start);
        with_any!(required(walker, "walker")?, |walker| _ =
            walker.skip_range(start..start.plus(length as u64)));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_skip_type(walker: Option<&mut Walker>, type_name: Text<'_>) -> Status {
    call(|| {
        let type_name = type_name.required("type_name")?;
        with_any!(required(walker, "walker")?, |walker| _ = walker.skip_type(type_name));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_skip_field(
    walker: Option<&mut Walker>,
    type_name: Text<'_>,
    field: Text<'_>,
) -> Status {
    call(|| {
        let (type_name, field) = (type_name.required("type_name")?, field.required("field")?);
        with_any!(required(walker, "walker")?, |walker| _ = walker.skip_field(type_name, field));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_walker_label_with(
    walker: Option<&mut Walker>,
    type_name: Text<'_>,
    label: Option<Label>,
    context: *mut c_void,
) -> Status {
    call(|| {
        let (type_name, label) = (type_name.required("type_name")?, required(label, "label")?);
        // SAFETY: the header asks that `label` keep the rules for callbacks.
        let context = unsafe { Context::new(context) };
        with_any!(required(walker, "walker")?, |walker| _ =
            walker.label_with(type_name, move |_, closure| context.label(label, closure)));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_label_field(
    walker: Option<&mut Walker>,
    type_name: Text<'_>,
    name: Text<'_>,
    number: u32,
) -> Status {
    call(|| {
        let (type_name, name) = (type_name.required("type_name")?, name.required("name")?);
        match required(walker, "walker")? {
            Walker::Table(_) => return Err(bad_argument("a table's labels need a callback".to_owned())),
            any => with_any!(any, |walker| _ = walker.label_field(type_name, name, number)),
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_register_static(
    walker: Option<&Walker>,
    name: Text<'_>,
    start: *const c_void,
    length: usize,
) -> Status {
    call(|| Ok(static_ranges(walker)?.register(name.required("name")?, start.into(), length as u64)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_remove_static(walker: Option<&Walker>, start: *const c_void) -> Status {
    call(|| Ok(static_ranges(walker)?.remove(start.into())?))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_reload_images(walker: Option<&Walker>) -> Status {
    call(|| static_ranges(walker).map(StaticRanges::reload_images))
}
