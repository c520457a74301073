//! Strings and arrays that C passes in.

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;

use heapwalk::{Address, Root};

use crate::boundary::{Result, bad_argument, required};

/// Null, or a C string that lives for `'a`. Only C can make one.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Text<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> Text<'a> {
    pub fn optional(self, name: &str) -> Result<Option<&'a str>> {
        if self.0.is_null() {
            return Ok(None);
        }
        // SAFETY: the type's invariant, which the header asks of callers.
        let text = unsafe { CStr::from_ptr(self.0) };
        text.to_str().map(Some).map_err(|_| bad_argument(format!("`{name}` is not UTF-8")))
    }

    pub fn required(self, name: &str) -> Result<&'a str> {
        required(self.optional(name)?, name)
    }
}

/// The elements of an array of structs that begin with their `struct_size`.
///
/// # Safety
/// `first` is null, or points at `count` such structs that live for `'a`.
pub unsafe fn elements<'a, T>(first: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    required((!first.is_null()).then_some(()), name)?;
    for index in 0..count {
        // SAFETY: the elements before this one had our size, so one begins here.
        let struct_size = unsafe { first.add(index).cast::<usize>().read() };
        if struct_size != size_of::<T>() {
            let expected = size_of::<T>();
            return Err(bad_argument(format!(
                "`{name}[{index}].struct_size` is {struct_size}, not {expected}"
            )));
        }
    }
    // SAFETY: the caller's promise, now that each element is known to be a `T`.
    Ok(unsafe { std::slice::from_raw_parts(first, count) })
}

#[derive(Debug)]
#[repr(C)]
pub struct CRoot<'a> {
    struct_size: usize,
    address: *const c_void,
    name: Text<'a>,
}

/// # Safety
/// As for [`elements`].
pub unsafe fn roots<'a>(first: *const CRoot<'a>, count: usize) -> Result<Vec<Root<'a>>> {
    let convert = |root: &CRoot<'a>| {
        let address = Address::from(root.address);
        Ok(root.name.optional("name")?.map_or(address.into(), |name| Root::named(name, address)))
    };
    // SAFETY: passed on to our caller.
    unsafe { elements(first, count, "roots") }?.iter().map(convert).collect()
}
