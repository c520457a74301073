//! Results that C reads in place: a struct, and all that it points at.

use std::ffi::c_char;
use std::fmt::Display;
use std::ptr;

use bumpalo::Bump;
use heapwalk::toolkit::fallible::TryVec;

use crate::allocation::boxed;
use crate::boundary::{NO_MEMORY, Result};
use crate::text_for_c::TextForC;

/// C holds a pointer to this, and sees only its first member.
#[derive(Debug)]
#[repr(C)]
pub struct WithArena<T> {
    value: T,
    arena: Bump,
}

impl<T> WithArena<T> {
    pub fn build(build: impl FnOnce(&mut Arena) -> Result<T>) -> Result<Box<Self>> {
        let mut arena = Arena(Bump::try_with_capacity(800).map_err(|_| NO_MEMORY)?);
        boxed(Self { value: build(&mut arena)?, arena: arena.0 })
    }
}

/// A result's many small blocks would cost more than a short walk. Moving an arena
/// leaves them where they are.
#[derive(Debug)]
pub struct Arena(Bump);

impl Arena {
    pub fn text(&mut self, text: impl Display) -> Result<*const c_char> {
        let text = TextForC::new(text)?;
        let room = self.0.try_alloc_slice_fill_copy(text.bytes(), 0u8).map_err(|_| NO_MEMORY)?;
        text.write_to(room)?;
        Ok(room.as_ptr().cast())
    }

    pub fn optional_text(&mut self, text: Option<&str>) -> Result<*const c_char> {
        text.map_or(Ok(ptr::null()), |text| self.text(text))
    }

    pub fn array<T: Copy>(&mut self, values: impl ExactSizeIterator<Item = T>) -> Result<*const T> {
        if values.len() == 0 {
            return Ok(ptr::null());
        }
        Ok(self.0.try_alloc_slice_fill_iter(values).map_err(|_| NO_MEMORY)?.as_ptr())
    }

    pub fn optional<S, T>(
        &mut self,
        source: Option<S>,
        convert: impl FnOnce(S, &mut Self) -> Result<T>,
    ) -> Result<*const T> {
        const { assert!(!std::mem::needs_drop::<T>()) };
        let Some(source) = source else { return Ok(ptr::null()) };
        let value = convert(source, self)?;
        Ok(self.0.try_alloc(value).map_err(|_| NO_MEMORY)?)
    }

    /// An array of pointers, so that a struct can grow without moving the next.
    pub fn rows<S, T>(
        &mut self,
        sources: impl IntoIterator<Item = S>,
        convert: impl Fn(S, &mut Self) -> Result<T>,
    ) -> Result<Rows<T>> {
        let mut items = Vec::new();
        for source in sources {
            items.try_push(self.optional(Some(source), &convert)?)?;
        }
        Ok(Rows { count: items.len(), items: self.array(items.into_iter())? })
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

impl<T> List<T> {
    pub fn new<S>(
        sources: impl IntoIterator<Item = S>,
        convert: impl Fn(S, &mut Arena) -> Result<T>,
        arena: &mut Arena,
    ) -> Result<Self> {
        Ok(Self { struct_size: size_of::<Self>(), rows: arena.rows(sources, convert)? })
    }

    pub fn pack<S>(
        sources: impl IntoIterator<Item = S>,
        convert: impl Fn(S, &mut Arena) -> Result<T>,
    ) -> Result<Box<WithArena<Self>>> {
        WithArena::build(|arena| Self::new(sources, convert, arena))
    }
}
