//! The guarded read, and a walker's options.

use std::ffi::c_void;
use std::time::Duration;

use heapwalk::ghc::Ghc;
use heapwalk::{Address, Source};

use crate::arguments::Text;
use crate::boundary::{Out, Status, bad_argument, call, call_for, required};
use crate::codes::{STATICS, decode};

pub type Walker = heapwalk::Walker<Ghc>;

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
        match option {
            0 => _ = walker.set_statics(decode(STATICS, value, "statics policy")?),
            1 => _ = walker.set_follow_weak(flag()?),
            2 => _ = walker.set_max_objects(budget),
            3 => _ = walker.set_max_time(budget.map(Duration::from_nanos)),
            4 => _ = walker.set_max_scratch_bytes(budget.and_then(|bytes| bytes.try_into().ok())),
            5 => _ = walker.set_source(if flag()? { Source::system_calls() } else { Source::guarded() }),
            6 => walker.runtime_mut().set_paused(flag()?),
            _ => return Err(bad_argument(format!("{option} is no option"))),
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
        required(walker, "walker")?.skip_range(start..start.plus(length as u64));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_walker_skip_type(walker: Option<&mut Walker>, type_name: Text<'_>) -> Status {
    call(|| {
        required(walker, "walker")?.skip_type(type_name.required("type_name")?);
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
        required(walker, "walker")?.skip_field(type_name.required("type_name")?, field.required("field")?);
        Ok(())
    })
}
