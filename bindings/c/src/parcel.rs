//! Results that C reads in place: a struct, and all that it points at.

use std::any::Any;
use std::ffi::{CString, c_char};
use std::ptr;

/// C holds a pointer to this, and sees only its first member.
#[derive(Debug)]
#[repr(C)]
pub struct Parcel<T> {
    value: T,
    contents: Contents,
}

impl<T> Parcel<T> {
    pub fn pack(build: impl FnOnce(&mut Contents) -> T) -> Box<Self> {
        let mut contents = Contents::default();
        Box::new(Self { value: build(&mut contents), contents })
    }
}

/// Keeps vectors alive. Moving one leaves its elements where they are.
#[derive(Debug, Default)]
pub struct Contents {
    texts: Vec<Vec<u8>>,
    arrays: Vec<Box<dyn Any>>,
}

impl Contents {
    pub fn text(&mut self, text: &str) -> *const c_char {
        let bytes = c_string(text).into_bytes_with_nul();
        let start = bytes.as_ptr();
        self.texts.push(bytes);
        start.cast()
    }

    pub fn optional_text(&mut self, text: Option<&str>) -> *const c_char {
        text.map_or(ptr::null(), |text| self.text(text))
    }

    pub fn array<T: 'static>(&mut self, values: Vec<T>) -> *const T {
        if values.is_empty() {
            return ptr::null();
        }
        let start = values.as_ptr();
        self.arrays.push(Box::new(values));
        start
    }

    pub fn optional<S, T: 'static>(
        &mut self,
        source: Option<S>,
        convert: impl FnOnce(S, &mut Self) -> T,
    ) -> *const T {
        let converted = source.map(|source| convert(source, self));
        self.array(converted.into_iter().collect())
    }

    /// An array of pointers, so that a struct can grow without moving the next.
    pub fn rows<S, T: 'static>(
        &mut self,
        sources: impl IntoIterator<Item = S>,
        convert: impl Fn(S, &mut Self) -> T,
    ) -> Rows<T> {
        let values: Vec<T> = sources.into_iter().map(|source| convert(source, self)).collect();
        let count = values.len();
        let first = self.array(values);
        Rows { count, items: self.array((0..count).map(|index| first.wrapping_add(index)).collect()) }
    }
}

#[derive(Debug)]
#[repr(C)]
pub struct Rows<T> {
    count: usize,
    items: *const *const T,
}

/// A result that is only rows.
#[derive(Debug)]
#[repr(C)]
pub struct List<T> {
    struct_size: usize,
    rows: Rows<T>,
}

impl<T: 'static> List<T> {
    pub fn new<S>(
        sources: impl IntoIterator<Item = S>,
        convert: impl Fn(S, &mut Contents) -> T,
        contents: &mut Contents,
    ) -> Self {
        Self { struct_size: size_of::<Self>(), rows: contents.rows(sources, convert) }
    }

    pub fn pack<S>(
        sources: impl IntoIterator<Item = S>,
        convert: impl Fn(S, &mut Contents) -> T,
    ) -> Box<Parcel<Self>> {
        Parcel::pack(|contents| Self::new(sources, convert, contents))
    }
}

/// A NUL inside would end the text early, so it becomes U+FFFD.
pub fn c_string(text: &str) -> CString {
    CString::new(text).or_else(|_| CString::new(text.replace('\0', "\u{fffd}"))).unwrap_or_default()
}
