//! Rust types that end in a slice or a trait object. Debug information gives them as if they ended before it.

use super::Layouts;
use crate::native::debug::{Form, Offset, Type, TypeId};

/// Only damaged information nests more of them.
const DEEPEST: usize = 16;

impl Layouts {
    /// The type, with a last field that goes on to the end of its block. That field is given as one element.
    pub(super) fn with_slice_as_tail(&mut self, id: TypeId) -> TypeId {
        self.slice_as_tail(id, DEEPEST).unwrap_or(TypeId::VOID)
    }

    fn slice_as_tail(&mut self, id: TypeId, depth: usize) -> Option<TypeId> {
        let mut outer = Type::clone(&self.debug.get(id));
        let Form::Record(record) = &mut outer.form else { return None };
        let last = record.members.last_mut()?;
        let (Offset::Fixed(offset), inner) = (last.offset, self.debug.get(last.type_id)) else { return None };
        last.type_id = if inner.record().is_some() && offset.checked_add(inner.bytes)? <= outer.bytes {
            self.slice_as_tail(last.type_id, depth.checked_sub(1)?)?
        } else {
            let form = Form::Array { element: last.type_id, count: None };
            self.debug.add_type(Type { bytes: 0, form, ..Type::clone(&inner) })
        };
        Some(self.debug.add_type(outer))
    }

    /// The type, with `concrete` in the place of its `dyn`.
    pub(in crate::native) fn with_tail(&mut self, id: TypeId, concrete: TypeId, alignment: u64) -> TypeId {
        if let Some(&known) = self.with_tail.get(&(id, concrete)) {
            return known;
        }
        let made =
            self.concrete_as_tail(id, concrete, alignment, DEEPEST).map_or(TypeId::VOID, |(made, _)| made);
        self.with_tail.insert((id, concrete), made);
        made
    }

    /// Also gives the name of the `dyn`.
    fn concrete_as_tail(
        &mut self,
        id: TypeId,
        concrete: TypeId,
        alignment: u64,
        depth: usize,
    ) -> Option<(TypeId, String)> {
        let mut outer = Type::clone(&self.debug.get(id));
        if outer.name.trim_start_matches('(').starts_with("dyn ") {
            return Some((concrete, outer.name));
        }
        let Form::Record(record) = &mut outer.form else { return None };
        let last = record.members.last_mut()?;
        let Offset::Fixed(offset) = last.offset else { return None };
        let offset = offset.checked_next_multiple_of(alignment)?;
        let (inner, name) =
            self.concrete_as_tail(last.type_id, concrete, alignment, depth.checked_sub(1)?)?;
        (last.offset, last.type_id) = (Offset::Fixed(offset), inner);
        outer.bytes = offset
            .checked_add(self.debug.get(inner).bytes)?
            .checked_next_multiple_of(outer.alignment.max(alignment))?;
        outer.name = outer.name.replace(&name, &self.debug.get(concrete).name);
        Some((self.debug.add_type(outer), name))
    }
}
