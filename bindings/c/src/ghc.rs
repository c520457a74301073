//! Walkers of GHC's heap.

use std::ffi::{c_char, c_void};
use std::{ptr, slice};

use heapwalk::Location;
use heapwalk::ghc::{Entry, Ghc, LayoutError};

use crate::arguments::{Text, elements};
use crate::boundary::{Error, Out, Result, Status, call, call_for, required};
use crate::walker::Walker;

#[derive(Debug)]
#[repr(C)]
pub struct CEntry<'a> {
    struct_size: usize,
    name: Text<'a>,
    value: u64,
    width: u64,
}

impl From<LayoutError> for Error {
    fn from(error: LayoutError) -> Self {
        let is_bad_entry = matches!(error, LayoutError::BadEntry { .. });
        Self(if is_bad_entry { Status::BadArgument } else { Status::Unsupported }, error.to_string())
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_ghc_walker_new(
    entries: *const CEntry<'_>,
    count: usize,
    out: Out<'_, Box<Walker>>,
) -> Status {
    call_for(out, || {
        // SAFETY: the header asks for an array of `count` entries.
        let entries = unsafe { elements(entries, count, "entries") }?.iter();
        let entries =
            entries.map(|entry| Ok(Entry::member(entry.name.required("name")?, entry.value, entry.width)));
        Ok(Box::new(Walker::new(Ghc::new(&entries.collect::<Result<Vec<_>>>()?)?)))
    })
}

type Locator = unsafe extern "C" fn(*const c_void, &mut *const c_char, &mut usize, &mut u32) -> bool;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_ghc_set_locator(
    walker: Option<&mut Walker>,
    locator: Option<Locator>,
) -> Status {
    call(|| {
        let locator = required(locator, "locator")?;
        required(walker, "walker")?.runtime_mut().set_locator(move |info| {
            let (mut file, mut length, mut line) = (ptr::null(), 0, 0);
            // SAFETY: whoever registered the locator promised that any thread may
            // call it, and that on success it gives `length` readable bytes.
            let file = unsafe {
                let is_found = locator(info.get() as *const c_void, &mut file, &mut length, &mut line);
                (is_found && !file.is_null()).then(|| slice::from_raw_parts(file.cast(), length))?
            };
            Some(Location::new(String::from_utf8_lossy(file), line))
        });
        Ok(())
    })
}
