//! The walkers that the Haskell and OCaml packages make.

use std::ffi::{c_char, c_void};
use std::{ptr, slice};

use heapwalk::Location;
use heapwalk::ghc::{Entry, Ghc, LayoutError};
use heapwalk::ocaml::{Ocaml, Region};

use crate::any_walker::{Change, RuntimeForC};
use crate::arguments::{Structs, Text};
use crate::boundary::{Error, Out, Result, Status, call_for, required};
use crate::codes::REGIONS;
use crate::walker::{Walker, change};

/// More than a layout allocates for each of its entries.
pub const FOR_AN_ENTRY: usize = 1024;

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
        Self::new(if is_bad_entry { Status::BadArgument } else { Status::Unsupported }, error)
    }
}

impl<'a> Structs<'a, CEntry<'a>> {
    /// # Safety
    /// As for [`elements`](Self::elements).
    pub unsafe fn entries(&self, count: usize) -> Result<Vec<Entry<'a>>> {
        let convert =
            |entry: &CEntry<'a>| Ok(Entry::member(entry.name.required("name")?, entry.value, entry.width));
        // SAFETY: passed on to our caller.
        unsafe { self.elements(count, "entries") }?.iter().map(convert).collect()
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_ghc_walker_new<'a>(
    entries: Structs<'a, CEntry<'a>>,
    count: usize,
    out: Out<'_, Box<Walker>>,
) -> Status {
    // SAFETY: the header asks for an array of `count` entries.
    let ghc = || Ok(Ghc::new(&unsafe { entries.entries(count) }?)?);
    call_for(out, || Walker::new(count.saturating_mul(FOR_AN_ENTRY), ghc))
}

type PageTable = unsafe extern "C" fn(*const c_void) -> u32;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_ocaml_walker_new<'a>(
    entries: Structs<'a, CEntry<'a>>,
    count: usize,
    page_table: Option<PageTable>,
    out: Out<'_, Box<Walker>>,
) -> Status {
    let ocaml = || {
        // SAFETY: the header asks for an array of `count` entries.
        let mut ocaml = Ocaml::new(&unsafe { entries.entries(count) }?)?;
        if let Some(lookup) = page_table {
            ocaml.set_page_table(move |address| {
                // SAFETY: whoever gave the function promised that it takes any address.
                let code = unsafe { lookup(address.get() as *const c_void) };
                REGIONS.get(code as usize).copied().unwrap_or(Region::Heap)
            });
        }
        Ok(ocaml)
    };
    call_for(out, || Walker::new(count.saturating_mul(FOR_AN_ENTRY), ocaml))
}

pub type Locator = unsafe extern "C" fn(*const c_void, &mut *const c_char, &mut usize, &mut u32) -> bool;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_ghc_set_locator(
    walker: Option<&mut Walker>,
    locator: Option<Locator>,
) -> Status {
    change(walker, || Ok(Change::Locator(required(locator, "locator")?)))
}

impl RuntimeForC for Ghc {
    const HAS_FIELD_TEXTS: bool = true;

    fn set_paused(&mut self, is_paused: bool) -> Result<()> {
        self.set_paused(is_paused);
        Ok(())
    }

    fn as_ghc(&mut self) -> Result<&mut Ghc> {
        Ok(self)
    }

    fn set_locator(&mut self, locator: Locator) -> Result<()> {
        self.set_locator(move |memory, info| {
            let (mut file, mut length, mut line) = (ptr::null(), 0, 0);
            // SAFETY: whoever registered the locator promised that any thread may
            // call it, and that on success it gives `length` readable bytes.
            let file = unsafe {
                let is_found = locator(info.get() as *const c_void, &mut file, &mut length, &mut line);
                (is_found && !file.is_null()).then(|| slice::from_raw_parts(file.cast(), length))?
            };
            Some(Location::new(memory.text_of_bytes(file), line))
        });
        Ok(())
    }
}
