use std::ops::Range;

use super::Number;
use crate::memory::WORD;
use crate::model::SkipReason;

/// What a pointer means for its target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// It keeps it alive.
    #[default]
    Strong,
    /// It does not. It is a skip, unless the walker [follows those](crate::Walker::set_follow_weak).
    Weak,
    /// It belongs to somebody else, like a parent or a class. Always a skip.
    Borrowed,
}

impl Role {
    pub(super) fn skip_reason(self) -> Option<SkipReason> {
        match self {
            Self::Strong => None,
            Self::Weak => Some(SkipReason::Weak),
            Self::Borrowed => Some(SkipReason::Borrow),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Pointer,
    Run,
    Buffer,
    External,
    Hidden,
}

/// One thing that the objects of a [`Type`](super::Type) hold.
#[derive(Clone, Debug)]
#[must_use]
pub struct Row {
    pub(super) form: Form,
    pub(super) name: String,
    pub(super) pointer: Option<Number>,
    pub(super) bytes: Option<Number>,
    pub(super) start: Option<Number>,
    pub(super) count: Option<Number>,
    pub(super) stride: Option<u64>,
    pub(super) target: Option<String>,
    pub(super) role: Role,
    pub(super) when: Option<Number>,
    pub(super) unless: Option<Number>,
}

impl Row {
    fn new(form: Form, name: &str, pointer: Option<Number>) -> Self {
        Self {
            form,
            name: name.to_owned(),
            pointer,
            bytes: None,
            start: None,
            count: None,
            stride: None,
            target: None,
            role: Role::Strong,
            when: None,
            unless: None,
        }
    }

    /// One pointer, or an immediate value in its place.
    pub fn pointer(name: &str, pointer: impl Into<Number>) -> Self {
        Self::new(Form::Pointer, name, Some(pointer.into()))
    }

    /// Pointers within the object. It needs a [`count`](Self::count). Paths show them as `[index]`.
    pub fn run(name: &str) -> Self {
        Self::new(Form::Run, name, None)
    }

    /// The run that fills a range from [`span_of!`](super::span_of).
    pub fn span(name: &str, members: Range<usize>) -> Self {
        // Rounded up, so that a span of more than pointers shows in the check or as a gap.
        Self::run(name).start(members.start).count(members.len().div_ceil(WORD))
    }

    /// A block that only this object can describe. With [`bytes`](Self::bytes) it
    /// counts, once however many share it. With a [`count`](Self::count) it holds
    /// a run of pointers, which paths show as the object's own.
    pub fn buffer(name: &str, pointer: impl Into<Number>) -> Self {
        Self::new(Form::Buffer, name, Some(pointer.into()))
    }

    /// A block outside the heap. It counts once as external, with its
    /// [`bytes`](Self::bytes) or as unsized.
    pub fn external(name: &str, pointer: impl Into<Number>) -> Self {
        Self::new(Form::External, name, Some(pointer.into()))
    }

    /// Memory that the table cannot describe. It is a gap.
    pub fn hidden(name: &str) -> Self {
        Self::new(Form::Hidden, name, None)
    }

    /// The size of a buffer or an external block: its capacity, not its length.
    pub fn bytes(self, bytes: impl Into<Number>) -> Self {
        Self { bytes: Some(bytes.into()), ..self }
    }

    /// The offset of a run's first pointer, in the object or the buffer. By default 0.
    pub fn start(self, offset: impl Into<Number>) -> Self {
        Self { start: Some(offset.into()), ..self }
    }

    /// How many pointers a run has.
    pub fn count(self, count: impl Into<Number>) -> Self {
        Self { count: Some(count.into()), ..self }
    }

    /// The bytes from one pointer of a run to the next. By default a pointer's size.
    pub fn stride(self, bytes: usize) -> Self {
        Self { stride: Some(bytes as u64), ..self }
    }

    /// Names the type that its pointers lead to. They are then plain C pointers,
    /// with no tags, of any alignment.
    pub fn target(self, type_name: &str) -> Self {
        Self { target: Some(type_name.to_owned()), ..self }
    }

    /// Says what a pointer, or those of a run, mean for their targets.
    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Applies it only if `condition` is not 0.
    pub fn when(self, condition: impl Into<Number>) -> Self {
        Self { when: Some(condition.into()), ..self }
    }

    /// Applies it only if `condition` is 0.
    pub fn unless(self, condition: impl Into<Number>) -> Self {
        Self { unless: Some(condition.into()), ..self }
    }

    pub(super) fn numbers(&self) -> impl Iterator<Item = (&'static str, &Number)> {
        let Self { pointer, bytes, start, count, when, unless, .. } = self;
        let all = [pointer, bytes, start, count, when, unless];
        present(["pointer", "bytes", "start", "count", "when", "unless"], all)
    }
}

pub(super) fn present<'n, const N: usize>(
    names: [&'static str; N],
    numbers: [&'n Option<Number>; N],
) -> impl Iterator<Item = (&'static str, &'n Number)> {
    names.into_iter().zip(numbers).filter_map(|(name, number)| Some((name, number.as_ref()?)))
}
