//! Results that C reads in place: a struct, and all that it points at.

use std::borrow::Cow;
use std::ffi::{CString, c_char};
use std::ptr;

use bumpalo::Bump;

/// C holds a pointer to this, and sees only its first member.
#[derive(Debug)]
#[repr(C)]
pub struct Parcel<T> {
    value: T,
    contents: Contents,
}

impl<T> Parcel<T> {
    pub fn pack(build: impl FnOnce(&mut Contents) -> T) -> Box<Self> {
        let mut contents = Contents(Bump::with_capacity(800));
        Box::new(Self { value: build(&mut contents), contents })
    }
}

/// One arena, since a result's many small blocks would cost more than a short walk.
/// Moving it leaves them where they are.
#[derive(Debug)]
pub struct Contents(Bump);

impl Contents {
    pub fn text(&mut self, text: &str) -> *const c_char {
        let text = without_nul(text);
        let bytes = self.0.alloc_slice_fill_copy(text.len() + 1, 0u8);
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        bytes.as_ptr().cast()
    }

    pub fn optional_text(&mut self, text: Option<&str>) -> *const c_char {
        text.map_or(ptr::null(), |text| self.text(text))
    }

    pub fn array<T: 'static>(&mut self, values: Vec<T>) -> *const T {
        if values.is_empty() {
            return ptr::null();
        }
        const { assert!(!std::mem::needs_drop::<T>()) };
        self.0.alloc_slice_fill_iter(values).as_ptr()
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
fn without_nul(text: &str) -> Cow<'_, str> {
    if text.contains('\0') { text.replace('\0', "\u{fffd}").into() } else { text.into() }
}

pub fn c_string(text: &str) -> CString {
    CString::new(&*without_nul(text)).unwrap_or_default()
}
