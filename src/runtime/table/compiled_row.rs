//! Rows, made ready to run.

use super::keys::{FIRST_ROW, buffer_header};
use super::number_reader::{Condition, NumberReader, View, Window};
use super::row::Form;
use super::short_path::PlainPointer;
use super::{Row, Table};
use crate::memory::{Address, Memory, WORD};
use crate::model::{Buffer, Elements, Fault, Field, GapReason, Kind, SkipReason, TypeHint, Visitor};

/// Any row.
#[derive(Clone, Debug)]
pub(super) struct CompiledRow {
    form: Form,
    field: Field,
    hint: TypeHint,
    skip: Option<SkipReason>,
    condition: Condition,
    pointer: Option<NumberReader>,
    bytes: Option<NumberReader>,
    start: Option<NumberReader>,
    count: Option<NumberReader>,
    stride: u64,
}

/// The object that a row runs on.
#[derive(Debug, Default)]
pub(super) struct CurrentObject {
    pub(super) view: View,
    pub(super) type_index: u16,
    pub(super) bytes: u64,
}

impl CompiledRow {
    pub(super) fn new(row: &Row, index: usize, hint: TypeHint, window: Window) -> Self {
        let reader = |number| NumberReader::new(number, window);
        Self {
            form: row.form,
            field: Field::numbered(FIRST_ROW.saturating_add(index as u32)),
            hint,
            skip: row.role.skip_reason(),
            condition: Condition::new(row.when, row.unless, window),
            pointer: row.pointer.map(reader),
            bytes: row.bytes.map(reader),
            start: row.start.map(reader),
            count: row.count.map(reader),
            stride: row.stride.unwrap_or(WORD as u64),
        }
    }

    pub(super) fn as_plain_pointer(&self) -> Option<PlainPointer> {
        let (slot, mask) = self.pointer?.as_flags()?;
        let (flags_slot, flags) = self.condition.unless.map_or(Some((0, 0)), |unless| unless.as_flags())?;
        let is_plain = self.form == Form::Pointer
            && mask == u64::MAX
            && self.skip.is_none()
            && self.condition.when.is_none();
        is_plain.then_some(PlainPointer { slot, flags_slot, hint: self.hint, field: self.field, flags })
    }

    pub(super) fn run(
        &self,
        table: &Table,
        on: &CurrentObject,
        memory: &Memory,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        if !self.condition.holds(&on.view, memory)? {
            return Ok(());
        }
        let read = |reader: &Option<NumberReader>| {
            reader.as_ref().map(|reader| reader.read(&on.view, memory)).transpose()
        };
        match (self.form, read(&self.pointer)?.unwrap_or(0)) {
            (Form::Hidden, _) => return Err(GapReason::UnknownSize.into()),
            (Form::Run, _) => {
                let prefix = table.compiled[usize::from(on.type_index)].declared.prefix;
                if let Some(elements) =
                    self.elements(on.view.address, Some(on.bytes - u64::from(prefix)), on, memory)?
                {
                    if visitor.follows_field(self.field, elements.start) {
                        visitor.elements(elements);
                    }
                }
            }
            (Form::Pointer, word) => {
                if let Some(target) = self.hint.target(word, table) {
                    visitor.edge(self.field, target, self.hint, self.skip);
                }
            }
            (_, 0) => {}
            (Form::External, start) if !visitor.follows_field(self.field, Address::new(start)) => {}
            (Form::External, start) => visitor.external(Address::new(start), read(&self.bytes)?),
            (Form::Buffer, start) => {
                let (start, bytes) = (Address::new(start), read(&self.bytes)?);
                let kind = if self.count.is_some() { Kind::Array } else { Kind::Bytes };
                let header =
                    bytes.filter(|&bytes| bytes > 0).map(|bytes| buffer_header(on.type_index, kind, bytes));
                let elements = self.elements(start, bytes, on, memory)?;
                if header.is_some() || elements.is_some() {
                    visitor.buffer(self.field, Buffer::new(start, header, elements));
                }
            }
        }
        Ok(())
    }

    /// The run in a block, which must have room for it.
    fn elements(
        &self,
        block: Address,
        room: Option<u64>,
        on: &CurrentObject,
        memory: &Memory,
    ) -> Result<Option<Elements>, Fault> {
        let read = |reader: &Option<NumberReader>| {
            reader.as_ref().map_or(Ok(0), |reader| reader.read(&on.view, memory))
        };
        let count @ 1.. = read(&self.count)? else { return Ok(None) };
        let start = read(&self.start)?;
        let end = (count - 1)
            .checked_mul(self.stride)
            .and_then(|last| last.checked_add(start)?.checked_add(WORD as u64));
        if end.is_none_or(|end| end > room.unwrap_or(u64::MAX - block.get())) {
            return Err(Fault::bad_length(count));
        }
        let elements = Elements::new(block.plus(start), count).with_stride(self.stride);
        Ok(Some(elements.with_hint(self.hint).with_skip(self.skip)))
    }
}
