//! Strings and arrays that C passes in.

use std::ffi::{CStr, c_char, c_void};
use std::fmt::Display;
use std::marker::PhantomData;
use std::path::Path;

use heapwalk::toolkit::fallible::reserved;
use heapwalk::{Address, Root};

use crate::boundary::{Result, bad_argument, required};

/// Null, or a C string that lives for `'a`. Only C can make one.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Text<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> Text<'a> {
    fn bytes(self) -> Option<&'a CStr> {
        // SAFETY: the type's invariant, which the header asks of callers.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    /// 0 for null.
    pub fn length(self) -> usize {
        self.bytes().map_or(0, CStr::count_bytes)
    }

    pub fn optional(self, name: &str) -> Result<Option<&'a str>> {
        self.bytes()
            .map(CStr::to_str)
            .transpose()
            .map_err(|_| bad_argument(format_args!("`{name}` is not UTF-8")))
    }

    pub fn path(self) -> Result<&'a Path> {
        let path = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(
            required(self.bytes(), "path")?.to_bytes(),
        );
        Ok(Path::new(path))
    }

    pub fn required(self, name: &str) -> Result<&'a str> {
        required(self.optional(name)?, name)
    }
}

/// Null, or `count` structs that begin with their `struct_size` and live for
/// `'a`. Only C can make one. Until its size is checked, no more of one is read.
#[derive(Debug)]
#[repr(transparent)]
pub struct Structs<'a, T>(*const T, PhantomData<&'a T>);

impl<'a, T> Structs<'a, T> {
    /// # Safety
    /// `count` is the one that came with the pointer.
    pub unsafe fn elements(&self, count: usize, name: &str) -> Result<&'a [T]> {
        if count == 0 {
            return Ok(&[]);
        }
        required((!self.0.is_null()).then_some(()), name)?;
        for index in 0..count {
            // SAFETY: the elements before this one had our size, so one begins here.
            let struct_size = unsafe { self.0.add(index).cast::<usize>().read() };
            check_size::<T>(struct_size, format_args!("{name}[{index}]"))?;
        }
        // SAFETY: the type's invariant, now that each element is known to be a `T`.
        Ok(unsafe { std::slice::from_raw_parts(self.0, count) })
    }
}

/// As [`Structs`], for one.
#[derive(Debug)]
#[repr(transparent)]
pub struct Struct<'a, T>(Structs<'a, T>);

impl<'a, T> Struct<'a, T> {
    pub fn get(&self, name: &str) -> Result<&'a T> {
        // SAFETY: the type's invariant.
        Ok(&unsafe { self.0.elements(1, name) }?[0])
    }
}

pub fn check_size<T>(struct_size: usize, name: impl Display) -> Result<()> {
    match size_of::<T>() {
        expected if expected == struct_size => Ok(()),
        expected => Err(bad_argument(format_args!("`{name}.struct_size` is {struct_size}, not {expected}"))),
    }
}

#[derive(Debug)]
#[repr(C)]
pub struct CRoot<'a> {
    struct_size: usize,
    address: *const c_void,
    name: Text<'a>,
    type_name: Text<'a>,
}

impl<'a> CRoot<'a> {
    pub fn name(&self) -> Result<&'a str> {
        Ok(self.name.optional("name")?.unwrap_or("root"))
    }

    pub fn address(&self) -> Address {
        Address::from(self.address)
    }

    pub fn type_name(&self) -> Result<Option<&'a str>> {
        self.type_name.optional("type_name")
    }

    pub fn to_root(&self) -> Result<Root<'a>> {
        let root = Root::named(self.name()?, self.address());
        Ok(self.type_name()?.map_or(root, |name| root.of_type(name)))
    }
}

impl<'a> Structs<'a, CRoot<'a>> {
    /// # Safety
    /// As for [`elements`](Self::elements).
    pub unsafe fn roots(&self, count: usize) -> Result<Vec<Root<'a>>> {
        // SAFETY: passed on to our caller.
        let given = unsafe { self.elements(count, "roots") }?;
        let mut roots = reserved(given.len())?;
        for root in given {
            roots.push(root.to_root()?);
        }
        Ok(roots)
    }
}
