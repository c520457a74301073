use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::row::present;
use super::{Description, Number, Report, Row};
use crate::memory::{Address, Memory};
use crate::model::{Fault, Kind};

type Describe = dyn Fn(&Memory, Address, &mut Description) -> Result<(), Fault> + Send + Sync;
type ListPointers = dyn Fn(&Memory, Address, &mut Report<'_>) -> Result<(), Fault> + Send + Sync;
type NameField = dyn Fn(&Memory, u32) -> Option<String> + Send + Sync;

/// One sort of object in a [`Table`](super::Table). It needs a size: from
/// [`bytes`](Self::bytes), [`c_string`](Self::c_string) or [`describe_with`](Self::describe_with).
#[derive(Clone)]
#[must_use]
pub struct Type {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) tags: Option<RangeInclusive<u64>>,
    pub(super) when: Option<Number>,
    pub(super) unless: Option<Number>,
    pub(super) bytes: Option<Number>,
    pub(super) granule: u64,
    pub(super) prefix: u16,
    pub(super) is_c_string: bool,
    pub(super) interior: Option<Number>,
    pub(super) base: Option<String>,
    pub(super) is_static: Option<Number>,
    pub(super) name_address: Option<Number>,
    pub(super) rows: Vec<Row>,
    pub(super) describe: Option<Arc<Describe>>,
    pub(super) list_pointers: Option<Arc<ListPointers>>,
    pub(super) name_field: Option<Arc<NameField>>,
}

impl Type {
    /// A type that only [targets](Row::target) and [roots](crate::Root::of_type)
    /// lead to, until it has tags.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            kind: Kind::Record,
            tags: None,
            when: None,
            unless: None,
            bytes: None,
            granule: 1,
            prefix: 0,
            is_c_string: false,
            interior: None,
            base: None,
            is_static: None,
            name_address: None,
            rows: Vec::new(),
            describe: None,
            list_pointers: None,
            name_field: None,
        }
    }

    /// What sort of thing it is. By default a record.
    pub fn kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// The value of the table's [tag](super::Builder::tag) that means this type.
    pub fn tag(self, tag: u64) -> Self {
        self.tags(tag..=tag)
    }

    /// As [`tag`](Self::tag), for several.
    pub fn tags(self, tags: RangeInclusive<u64>) -> Self {
        Self { tags: Some(tags), ..self }
    }

    /// Its tags mean it only if `condition` is not 0. Otherwise later types are tried.
    pub fn when(self, condition: impl Into<Number>) -> Self {
        Self { when: Some(condition.into()), ..self }
    }

    /// Its tags mean it only if `condition` is 0.
    pub fn unless(self, condition: impl Into<Number>) -> Self {
        Self { unless: Some(condition.into()), ..self }
    }

    /// Its whole size, with its header and its prefix.
    pub fn bytes(self, bytes: impl Into<Number>) -> Self {
        Self { bytes: Some(bytes.into()), ..self }
    }

    /// Rounds its size up to a multiple.
    pub fn granule(self, bytes: u64) -> Self {
        Self { granule: bytes, ..self }
    }

    /// How many of its bytes lie before the address that pointers hold.
    pub fn prefix(self, bytes: u16) -> Self {
        Self { prefix: bytes, ..self }
    }

    /// It ends with its first NUL, which counts. One of 256 MiB or more is a gap.
    pub fn c_string(self) -> Self {
        Self { is_c_string: true, kind: Kind::Bytes, ..self }
    }

    /// It is a place within another object, which begins so many bytes earlier.
    /// It has no size and no rows.
    pub fn interior(self, distance: impl Into<Number>) -> Self {
        Self { interior: Some(distance.into()), ..self }
    }

    /// Names the type of the object that it is [interior](Self::interior) to, if no tag tells.
    pub fn base(self, type_name: &str) -> Self {
        Self { base: Some(type_name.to_owned()), ..self }
    }

    /// It lies outside the collected heap if `condition` is not 0.
    pub fn static_when(self, condition: impl Into<Number>) -> Self {
        Self { is_static: Some(condition.into()), ..self }
    }

    /// Names each object by the C string at this address, such as its class's name.
    pub fn name_from(self, address: impl Into<Number>) -> Self {
        Self { name_address: Some(address.into()), ..self }
    }

    /// Adds a row.
    pub fn row(mut self, row: Row) -> Self {
        self.rows.push(row);
        self
    }

    /// Lets a function correct what the table says of each object. It may be
    /// called several times for one.
    pub fn describe_with(
        self,
        describe: impl Fn(&Memory, Address, &mut Description) -> Result<(), Fault> + Send + Sync + 'static,
    ) -> Self {
        Self { describe: Some(Arc::new(describe)), ..self }
    }

    /// Lets a function report pointers, after those of the rows.
    pub fn pointers_with(
        self,
        list: impl Fn(&Memory, Address, &mut Report<'_>) -> Result<(), Fault> + Send + Sync + 'static,
    ) -> Self {
        Self { list_pointers: Some(Arc::new(list)), ..self }
    }

    /// Names the fields that such a function [numbered](Report::field).
    pub fn field_names_with(self, name: impl Fn(u32) -> Option<String> + Send + Sync + 'static) -> Self {
        self.field_names_from_memory(move |_, number| name(number))
    }

    /// As [`field_names_with`](Self::field_names_with), for a function that reads memory or
    /// makes its names with [`Memory::text`].
    pub fn field_names_from_memory(
        self,
        name: impl Fn(&Memory, u32) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        Self { name_field: Some(Arc::new(name)), ..self }
    }

    pub(super) fn numbers(&self) -> impl Iterator<Item = (&'static str, &Number)> {
        let Self { when, unless, bytes, interior, is_static, name_address, .. } = self;
        let all = [when, unless, bytes, interior, is_static, name_address];
        present(["when", "unless", "bytes", "interior", "static_when", "name_from"], all)
    }

    /// The offsets that every object of the type has, and whether it has no others.
    pub(super) fn certain_extent(&self) -> (std::ops::Range<i64>, bool) {
        let size = self.bytes.filter(|bytes| bytes.equals.is_none() && self.describe.is_none());
        let (start, least) = (-i64::from(self.prefix), size.map_or(0, |bytes| bytes.plus.max(0)));
        (start..start + least, size.is_some_and(|bytes| bytes.width.is_none()))
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Type").field("name", &self.name).field("rows", &self.rows).finish_non_exhaustive()
    }
}
