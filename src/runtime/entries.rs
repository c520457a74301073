//! The numbers that a binding takes from its runtime's own headers.

use std::ops::RangeInclusive;

/// One number from a runtime's headers. Its package's `layout.c` lists those
/// that are needed; others are ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    pub(super) name: &'a str,
    pub(super) value: u64,
    pub(super) width: u64,
}

impl<'a> Entry<'a> {
    /// A constant such as `THUNK`, a struct's size such as `StgTSO`, or the
    /// address of a symbol such as `stg_arg_bitmaps`.
    pub const fn number(name: &'a str, value: u64) -> Self {
        Self { name, value, width: 0 }
    }

    /// The offset and size of a struct's member, such as `StgTSO.stackobj`.
    pub const fn member(name: &'a str, offset: u64, size: u64) -> Self {
        Self { name, value: offset, width: size }
    }
}

/// Why heapwalk cannot decode this build of a runtime.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LayoutError {
    /// heapwalk does not know this version's closures.
    #[error("{runtime} {}.{} is not supported: this heapwalk knows {known}", version / 100, version % 100)]
    UnknownVersion {
        /// The runtime's name.
        runtime: &'static str,
        /// Its major version times 100, plus its minor one.
        version: u64,
        /// The versions that it does know.
        known: &'static str,
    },
    /// The runtime was built for another word size or byte order, or with unusual options.
    #[error("this build of {runtime} is not supported: it lacks {feature}")]
    UnsupportedBuild {
        /// The runtime's name.
        runtime: &'static str,
        /// What it lacks.
        feature: &'static str,
    },
    /// An entry that is needed is missing, or has an impossible value.
    #[error("the layout has no valid entry `{name}`")]
    BadEntry {
        /// The entry's name.
        name: String,
    },
}

pub(super) fn bad_entry(name: &str) -> LayoutError {
    LayoutError::BadEntry { name: name.to_owned() }
}

pub(super) struct Entries<'a>(pub(super) &'a [Entry<'a>]);

impl Entries<'_> {
    pub(super) fn find(&self, name: &str) -> Result<&Entry<'_>, LayoutError> {
        self.0.iter().find(|entry| entry.name == name).ok_or_else(|| bad_entry(name))
    }

    pub(super) fn within(&self, name: &str, range: RangeInclusive<u64>) -> Result<u64, LayoutError> {
        Some(self.find(name)?.value).filter(|value| range.contains(value)).ok_or_else(|| bad_entry(name))
    }

    /// Small enough that no sum or product of a few can overflow.
    pub(super) fn small(&self, name: &str) -> Result<u64, LayoutError> {
        self.within(name, 0..=4096)
    }

    /// `word_entry` is the size of the runtime's word.
    pub(super) fn check_words(&self, runtime: &'static str, word_entry: &str) -> Result<(), LayoutError> {
        if size_of::<usize>() != 8 || cfg!(target_endian = "big") || self.small(word_entry)? != 8 {
            return Err(LayoutError::UnsupportedBuild { runtime, feature: "little-endian 64-bit words" });
        }
        Ok(())
    }
}
