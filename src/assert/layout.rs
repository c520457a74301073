//! Assertions on a type's inline layout.

use super::limit::Limit;
use crate::model::Counted;
use crate::value::shortened;

/// One field that [`assert_layout!`](crate::assert_layout) lists.
#[derive(Clone, Copy, Debug)]
pub struct FieldLayout {
    name: &'static str,
    offset: usize,
    bytes: usize,
    expected_offset: Option<usize>,
}

impl FieldLayout {
    /// `project` is never called. It only tells the field's type.
    pub fn new<T, F>(
        name: &'static str,
        offset: usize,
        _project: fn(&T) -> *const F,
        expected_offset: &[usize],
    ) -> Self {
        Self { name, offset, bytes: size_of::<F>(), expected_offset: expected_offset.first().copied() }
    }
}

/// Behind [`assert_layout!`](crate::assert_layout).
#[track_caller]
pub fn check_layout<T>(size: Limit, align: &[Limit], fields: &mut [FieldLayout]) {
    let mut problems = String::new();
    for (what, limit, bytes) in
        [("size", Some(&size), size_of::<T>()), ("alignment", align.first(), align_of::<T>())]
    {
        if let Some(limit) = limit.filter(|limit| !limit.allows(bytes as u64)) {
            let (found, accepting) = (Counted(bytes as u64, "byte"), limit.allowing(bytes as u64));
            problems +=
                &format!("\n  its {what} is {found}, and the limit is {limit} (to accept: `{accepting}`)");
        }
    }
    for field in &*fields {
        if let Some(expected) = field.expected_offset.filter(|&expected| expected != field.offset) {
            problems += &format!("\n  `{}` is at {}, not at {expected}", field.name, field.offset);
        }
    }
    if !problems.is_empty() {
        panic!(
            "the layout of `{}` is not as asserted:{problems}{}",
            shortened(std::any::type_name::<T>()),
            map(fields, size_of::<T>())
        );
    }
}

fn map(fields: &mut [FieldLayout], size: usize) -> String {
    if fields.is_empty() {
        return "\nlist its fields in the assertion to see the padding".to_owned();
    }
    fields.sort_by_key(|field| (field.offset, field.bytes));
    let (mut text, mut end) = ("\n  offset   bytes".to_owned(), 0);
    let listed = fields.iter().map(|field| (field.offset, field.bytes, Some(field.name)));
    for (offset, bytes, name) in listed.chain([(size, 0, None)]) {
        if offset > end {
            text += &format!("\n{end:>8}{:>8}  (padding, or fields not listed)", offset - end);
        }
        if let Some(name) = name {
            text += &format!("\n{offset:>8}{bytes:>8}  {name}");
        }
        end = end.max(offset + bytes);
    }
    text
}
