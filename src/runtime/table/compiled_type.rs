//! Types, made ready to run.

use super::compiled_row::{CompiledRow, CurrentObject};
use super::keys::Key;
use super::number_reader::{Condition, NumberReader, Window};
use super::short_path::ShortPath;
use super::{Description, Report, Row, Table, Type};
use crate::memory::{Address, Memory};
use crate::model::{Fault, GapReason, Header, TypeHint, Visitor};

/// Longer text is more likely a pointer to something else.
const LONGEST_STRING: u64 = 256 << 20;

#[derive(Debug)]
pub(super) struct CompiledType {
    pub(super) declared: Type,
    /// Runs before the type is known, and so before its window is read.
    pub(super) condition: Condition,
    pub(super) interior: Option<NumberReader>,
    window: Window,
    bytes: Option<NumberReader>,
    is_static: Option<NumberReader>,
    name: Option<NumberReader>,
    /// The rows that are no plain pointers.
    rows: Vec<CompiledRow>,
}

impl CompiledType {
    pub(super) fn new(declared: Type, hint_for: impl Fn(&str) -> TypeHint) -> (Self, ShortPath) {
        let own = [&declared.bytes, &declared.is_static, &declared.name_address].into_iter().flatten();
        let of_rows = declared.rows.iter().flat_map(Row::numbers).map(|(_, number)| number);
        let window = Window::around(own.chain(of_rows), declared.certain_extent().0);
        let reader = |number| NumberReader::new(number, window);
        let compile = |(index, row): (usize, &Row)| {
            CompiledRow::new(row, index, row.target.as_deref().map_or(TypeHint::NONE, &hint_for), window)
        };
        let mut rows: Vec<_> = declared.rows.iter().enumerate().map(compile).collect();
        let plain_pointers: Vec<_> = rows.iter().map_while(CompiledRow::as_plain_pointer).collect();
        rows.drain(..plain_pointers.len());
        let short_path = ShortPath::new(&declared, window, plain_pointers.into());
        let compiled = Self {
            condition: Condition::new(declared.when, declared.unless, Window::default()),
            interior: declared.interior.map(|number| NumberReader::new(number, Window::default())),
            window,
            bytes: declared.bytes.map(reader),
            is_static: declared.is_static.map(reader),
            name: declared.name_address.map(reader),
            rows,
            declared,
        };
        (compiled, short_path)
    }

    pub(super) fn header(&self, on: &mut CurrentObject, memory: &Memory) -> Result<Header, Fault> {
        on.view.fill(self.window, memory)?;
        let prefix = self.declared.prefix;
        let read = |reader: &Option<NumberReader>| {
            reader.as_ref().map_or(Ok(0), |reader| reader.read(&on.view, memory))
        };
        let bytes = if self.declared.is_c_string {
            let length = memory.c_string_length(on.view.address, LONGEST_STRING)?;
            length.ok_or(Fault::bad_length(LONGEST_STRING))? + 1 + u64::from(prefix)
        } else {
            read(&self.bytes)?
        };
        let (is_static, name) = (read(&self.is_static)? != 0, Address::new(read(&self.name)?));
        let mut found = Description { bytes, kind: self.declared.kind, is_static, name };
        if let Some(describe) = &self.declared.describe {
            describe(memory, on.view.address, &mut found)?;
        }
        let bytes = found.bytes.checked_next_multiple_of(self.declared.granule);
        let bytes = bytes.filter(|&bytes| bytes >= prefix.into()).ok_or(Fault::bad_length(found.bytes))?;
        let header =
            Header::new(found.kind, Key::new(on.type_index, found.name).0, bytes).with_prefix(prefix);
        Ok(if found.is_static { header.into_static() } else { header })
    }

    /// A row that fails does not keep the later ones from running.
    #[inline(never)]
    pub(super) fn other_pointers(
        &self,
        table: &Table,
        on: &CurrentObject,
        memory: &Memory,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        let mut outcome = Ok(());
        for row in &self.rows {
            outcome = outcome.and(row.run(table, on, memory, visitor));
        }
        let Some(list) = &self.declared.list_pointers else { return outcome };
        let mut report = Report { table, owner: on.type_index, visitor, hides_memory: false };
        outcome.and(list(memory, on.view.address, &mut report))?;
        if report.hides_memory { Err(GapReason::UnknownSize.into()) } else { Ok(()) }
    }
}
