//! Growing collections without the abort that std's own methods end in when memory runs out.

use std::collections::TryReserveError;
use std::fmt::{self, Display, Write};
use std::hash::Hash;
use std::io;

use hashbrown::HashMap;

use crate::model::GapReason;

/// The allocator had no more memory, or a graph no more ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("out of memory")]
#[non_exhaustive]
pub struct OutOfMemory;

impl From<TryReserveError> for OutOfMemory {
    fn from(_: TryReserveError) -> Self {
        Self
    }
}

impl From<OutOfMemory> for GapReason {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

impl From<OutOfMemory> for io::Error {
    fn from(_: OutOfMemory) -> Self {
        io::ErrorKind::OutOfMemory.into()
    }
}

/// For a function that returns no `Result`. A panic can be caught, where an abort cannot.
pub(crate) trait OrPanic<T> {
    fn or_panic(self) -> T;
}

impl<T> OrPanic<T> for Result<T, OutOfMemory> {
    #[inline]
    fn or_panic(self) -> T {
        self.unwrap_or_else(|_| panic!("heapwalk ran out of memory for an analysis"))
    }
}

/// Room for `count` values. Pages that are never written cost nothing.
pub fn reserved<T>(count: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut values = Vec::new();
    values.try_reserve_exact(count)?;
    Ok(values)
}

/// As `vec![value; count]`.
pub(crate) fn filled<T: Clone>(value: T, count: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut values = reserved(count)?;
    values.resize(count, value);
    Ok(values)
}

/// As `Vec::from_iter`.
pub fn collected<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>, OutOfMemory> {
    all_collected(items.into_iter().map(Ok))
}

/// Likewise, for items that may themselves run out of memory.
pub(crate) fn all_collected<T>(
    mut items: impl Iterator<Item = Result<T, OutOfMemory>>,
) -> Result<Vec<T>, OutOfMemory> {
    let mut values = reserved(items.size_hint().0)?;
    items.try_for_each(|item| values.try_push(item?))?;
    Ok(values)
}

/// As `to_owned`.
pub(crate) fn copied(text: &str) -> Result<String, OutOfMemory> {
    let mut copy = String::new();
    copy.try_reserve_exact(text.len())?;
    copy.push_str(text);
    Ok(copy)
}

/// As `to_string`.
pub fn shown(value: impl Display) -> Result<String, OutOfMemory> {
    let mut text = String::new();
    append(&mut text, value)?;
    Ok(text)
}

/// As `write!(text, "{value}")`.
pub fn append(text: &mut String, value: impl Display) -> Result<(), OutOfMemory> {
    struct Growing<'t>(&'t mut String);
    impl Write for Growing<'_> {
        fn write_str(&mut self, piece: &str) -> fmt::Result {
            self.0.try_reserve(piece.len()).map_err(|_| fmt::Error)?;
            self.0.write_str(piece)
        }
    }
    write!(Growing(text), "{value}").map_err(|_| OutOfMemory)
}

/// Growing a `Vec`.
pub trait TryVec<T> {
    /// As `push`.
    fn try_push(&mut self, value: T) -> Result<(), OutOfMemory>;
    /// Makes it at least so long.
    fn try_lengthen(&mut self, length: usize, value: T) -> Result<(), OutOfMemory>
    where
        T: Clone;
}

impl<T> TryVec<T> for Vec<T> {
    #[inline]
    fn try_push(&mut self, value: T) -> Result<(), OutOfMemory> {
        if self.len() == self.capacity() {
            self.try_reserve(1)?;
        }
        self.push(value);
        Ok(())
    }

    #[inline]
    fn try_lengthen(&mut self, length: usize, value: T) -> Result<(), OutOfMemory>
    where
        T: Clone,
    {
        if length > self.len() {
            self.try_reserve(length - self.len())?;
            self.resize(length, value);
        }
        Ok(())
    }
}

pub(crate) trait TryMap<K, V> {
    /// The map, with room for one more key.
    fn with_room(&mut self) -> Result<&mut Self, OutOfMemory>;

    /// The value of `key`. If there is none, that of `make` is kept.
    fn get_or_make(
        &mut self,
        key: K,
        make: impl FnOnce() -> Result<V, OutOfMemory>,
    ) -> Result<V, OutOfMemory>
    where
        V: Copy;
}

impl<K: Hash + Eq, V> TryMap<K, V> for HashMap<K, V> {
    #[inline]
    fn with_room(&mut self) -> Result<&mut Self, OutOfMemory> {
        self.try_reserve(1).map_err(|_| OutOfMemory)?;
        Ok(self)
    }

    #[inline]
    fn get_or_make(&mut self, key: K, make: impl FnOnce() -> Result<V, OutOfMemory>) -> Result<V, OutOfMemory>
    where
        V: Copy,
    {
        match self.get(&key) {
            Some(&value) => Ok(value),
            None => Ok(*self.with_room()?.entry(key).or_insert(make()?)),
        }
    }
}
