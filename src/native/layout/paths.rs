//! Finds the fields that rules name.

use super::{Layouts, Number};
use crate::native::debug::{Form, Member, Offset, Record, TypeId};

/// Only damaged information has more wrappers around one field.
const MOST_WRAPPERS: usize = 24;

#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    pub(super) offset: u64,
    pub(super) type_id: TypeId,
}

impl Field {
    pub(super) fn whole(type_id: TypeId) -> Self {
        Self { offset: 0, type_id }
    }

    fn member(self, member: &Member) -> Option<Self> {
        let Offset::Fixed(offset) = member.offset else { return None };
        Some(Self { offset: self.offset.checked_add(offset)?, type_id: member.type_id })
    }
}

/// The variants of an enum count as its members.
fn members(record: &Record) -> impl Iterator<Item = &Member> {
    record
        .members
        .iter()
        .chain(record.variants.iter().flat_map(|variants| &variants.cases).map(|(_, case)| case))
}

impl Layouts {
    pub(super) fn field(&mut self, within: TypeId, path: &str) -> Option<Field> {
        path.split('.')
            .try_fold(Field::whole(within), |outer, name| self.member_named(outer, name, MOST_WRAPPERS))
    }

    /// Where a tokio task points at the next one that its runtime owns.
    pub(in crate::native) fn link_of_task(&mut self, task: TypeId) -> Option<u64> {
        if let Some(&known) = self.links_of_tasks.get(&task) {
            return known;
        }
        let offset = self.field(task, "trailer.owned.next").map(|link| link.offset);
        *self.links_of_tasks.entry(task).or_insert(offset)
    }

    fn member_named(&mut self, outer: Field, name: &str, depth: usize) -> Option<Field> {
        let (found, depth) = (self.debug.get(outer.type_id), depth.checked_sub(1)?);
        let record = found.record()?;
        if let Some(member) = members(record).find(|member| member.name == name) {
            return outer.member(member);
        }
        let bases = record
            .members
            .iter()
            .filter(|member| member.name.is_empty())
            .filter_map(|base| outer.member(base));
        let wrapped = self.wrapped(outer);
        bases.chain(wrapped).find_map(|inner| self.member_named(inner, name, depth))
    }

    /// The only member that takes any room.
    pub(super) fn wrapped(&mut self, outer: Field) -> Option<Field> {
        let found = self.debug.get(outer.type_id);
        let mut filled =
            members(found.record()?).filter(|member| !self.is_empty(member.type_id, MOST_WRAPPERS));
        let only = filled.next()?;
        outer.member(only).filter(|_| filled.next().is_none())
    }

    /// C++ gives an empty class one byte, and Rust gives a variant the size of its enum.
    fn is_empty(&mut self, id: TypeId, depth: usize) -> bool {
        let found = self.debug.get(id);
        let is_hollow = |record: &Record| {
            record.variants.is_none()
                && record.members.iter().all(|member| self.is_empty(member.type_id, depth - 1))
        };
        found.bytes == 0 || depth > 0 && found.record().is_some_and(is_hollow)
    }

    /// The field, and then what each wraps.
    pub(super) fn unwrapped(&mut self, outer: Field) -> Vec<Field> {
        std::iter::successors(Some(outer), |&field| self.wrapped(field)).take(MOST_WRAPPERS).collect()
    }

    pub(super) fn number(&mut self, field: Field) -> Option<Number> {
        self.unwrapped(field).into_iter().find_map(|inner| {
            let bytes = self.debug.get(inner.type_id).bytes;
            (1..=8).contains(&bytes).then_some(Number { offset: inner.offset, bytes })
        })
    }

    /// Where the pointer within a field lies, and the type of its target.
    pub(super) fn pointer(&mut self, field: Field) -> Option<Field> {
        let inner = self.unwrapped(field).pop()?;
        let inner = self.member_named(inner, "data_ptr", 1).unwrap_or(inner);
        let Form::Pointer { target, .. } = self.debug.get(inner.type_id).form else { return None };
        Some(Field { offset: inner.offset, type_id: target })
    }

    /// The type within the `MaybeUninit`, or the array of them, that a field wraps, and how many there are.
    pub(super) fn initialized(&mut self, mut field: Field) -> Option<(Field, u64)> {
        let mut elements = None;
        for _ in 0..MOST_WRAPPERS {
            let found = self.debug.get(field.type_id);
            field = match &found.form {
                &Form::Array { element, count } => {
                    elements = count;
                    Field { type_id: element, ..field }
                }
                Form::Record(record) if found.name_without_arguments().ends_with("::MaybeUninit") => {
                    let inner = Field { type_id: record.parameter("T")?, ..field };
                    return Some(match (elements, &self.debug.get(inner.type_id).form) {
                        (None, &Form::Array { element, count }) => {
                            (Field { type_id: element, ..inner }, count?)
                        }
                        _ => (inner, elements.unwrap_or(1)),
                    });
                }
                _ => self.wrapped(field)?,
            };
        }
        None
    }
}
