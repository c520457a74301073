//! What a type's functions are given to fill in.

use std::fmt;

use super::keys::{buffer_header, field_of_callback};
use super::{Role, Table};
use crate::memory::Address;
use crate::model::{Buffer, Field, Kind, Runtime, TypeHint, Visitor};

/// What the table says of one object, for [`Type::describe_with`](super::Type::describe_with) to correct.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Description {
    /// Its own size, before rounding. A block that it points at is a [buffer](Report::buffer).
    pub bytes: u64,
    /// What sort of thing it is.
    pub kind: Kind,
    /// Whether it lies outside the collected heap.
    pub is_static: bool,
    /// A C string to name it by, or null for the type's name.
    pub name: Address,
}

/// Takes an object's pointers from [`Type::pointers_with`](super::Type::pointers_with).
///
/// A word is treated as in a row: with no `target` it may be an immediate, and
/// a `target` that the table lacks is a gap.
pub struct Report<'r> {
    pub(super) table: &'r Table,
    pub(super) owner: u16,
    pub(super) visitor: &'r mut dyn Visitor,
    pub(super) hides_memory: bool,
}

impl Report<'_> {
    /// The field with this number. Numbers stop at 2²⁷ − 1.
    pub fn field(&mut self, number: u32, word: u64, role: Role, target: Option<&str>) {
        self.word(field_of_callback(number), word, role, target);
    }

    /// The element with this index.
    pub fn element(&mut self, index: u64, word: u64, role: Role, target: Option<&str>) {
        self.word(Field::element(index), word, role, target);
    }

    /// Memory of the heap that the field with this number owns: a block, or several
    /// taken as one. It counts once for each `start`, and its size is believed.
    pub fn buffer(&mut self, number: u32, start: Address, bytes: u64) {
        if start != Address::default() && bytes > 0 {
            let header = Some(buffer_header(self.owner, Kind::Bytes, bytes).into_scattered());
            self.visitor.buffer(field_of_callback(number), Buffer::new(start, header, None));
        }
    }

    /// As [`Visitor::external`].
    pub fn external(&mut self, identity: Address, bytes: Option<u64>) {
        self.visitor.external(identity, bytes);
    }

    /// Says that the object holds memory that cannot be described. It is a gap.
    pub fn hidden(&mut self) {
        self.hides_memory = true;
    }

    /// As [`Visitor::has_enough`].
    pub fn has_enough(&mut self) -> bool {
        self.visitor.has_enough()
    }

    fn word(&mut self, field: Field, word: u64, role: Role, target: Option<&str>) {
        let hint = target.map_or(TypeHint::NONE, |name| self.table.hint_for(name));
        if let Some(target) = hint.target(word, self.table) {
            self.visitor.edge(field, target, hint, role.skip_reason());
        }
    }
}

impl fmt::Debug for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report").finish_non_exhaustive()
    }
}
