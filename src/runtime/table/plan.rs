//! Types, made ready to run.

use super::keys::Key;
use super::probe::{Condition, Probe, Window};
use super::steps::{Current, QuickStep, Step};
use super::{Description, Report, Row, Table, Type};
use crate::memory::{Address, Memory};
use crate::model::{Fault, GapReason, Header, Hint, Visitor};

/// Longer text is more likely a pointer to something else.
const LONGEST_STRING: u64 = 256 << 20;

#[derive(Debug)]
pub(super) struct Plan {
    pub(super) declared: Type,
    /// Runs before the type is known, and so before its window is read.
    pub(super) condition: Condition,
    pub(super) interior: Option<Probe>,
    window: Window,
    bytes: Option<Probe>,
    is_static: Option<Probe>,
    name: Option<Probe>,
    /// Whether its size is all that varies.
    is_simple: bool,
    /// The first rows, as far as they are quick, and the rest.
    quick_steps: Vec<QuickStep>,
    steps: Vec<Step>,
    has_more_than_quick_steps: bool,
}

impl Plan {
    pub(super) fn new(declared: Type, hint_for: impl Fn(&str) -> Hint) -> Self {
        let own = [&declared.bytes, &declared.is_static, &declared.name_address].into_iter().flatten();
        let of_rows = declared.rows.iter().flat_map(Row::numbers).map(|(_, number)| number);
        let window = Window::around(own.chain(of_rows), declared.certain_extent().0);
        let probe = |number| Probe::new(number, window);
        let step = |(index, row): (usize, &Row)| {
            Step::new(row, index, row.target.as_deref().map_or(Hint::NONE, &hint_for), window)
        };
        let mut steps: Vec<_> = declared.rows.iter().enumerate().map(step).collect();
        let quick_steps: Vec<_> = steps.iter().map_while(Step::as_quick).collect();
        steps.drain(..quick_steps.len());
        let Type { is_static, name_address, describe, granule, .. } = &declared;
        Self {
            condition: Condition::new(declared.when, declared.unless, Window::default()),
            interior: declared.interior.map(|number| Probe::new(number, Window::default())),
            window,
            bytes: declared.bytes.map(probe),
            is_static: is_static.map(probe),
            name: name_address.map(probe),
            is_simple: is_static.is_none() && name_address.is_none() && describe.is_none() && *granule == 1,
            has_more_than_quick_steps: !steps.is_empty() || declared.list_pointers.is_some(),
            quick_steps,
            steps,
            declared,
        }
    }

    #[inline(always)]
    pub(super) fn header(&self, on: &mut Current, memory: &Memory) -> Result<Header, Fault> {
        on.view.fill(self.window, memory)?;
        let prefix = self.declared.prefix;
        let bytes = match &self.bytes {
            Some(bytes) => bytes.read(&on.view, memory)?,
            None if self.declared.is_c_string => string_bytes(on.view.address, memory)? + u64::from(prefix),
            None => 0,
        };
        let header = match self.is_simple {
            true => Header::new(self.declared.kind, on.type_index.into(), bytes),
            false => self.any_header(bytes, on, memory)?,
        };
        on.extent = header.bytes.checked_sub(prefix.into()).ok_or(Fault::bad_length(header.bytes))?;
        Ok(header.with_prefix(prefix))
    }

    #[inline(never)]
    fn any_header(&self, bytes: u64, on: &Current, memory: &Memory) -> Result<Header, Fault> {
        let read = |probe: &Option<Probe>| probe.as_ref().map_or(Ok(0), |probe| probe.read(&on.view, memory));
        let (is_static, name) = (read(&self.is_static)? != 0, Address::new(read(&self.name)?));
        let mut found = Description { bytes, kind: self.declared.kind, is_static, name };
        if let Some(describe) = &self.declared.describe {
            describe(memory, on.view.address, &mut found)?;
        }
        let bytes = found
            .bytes
            .checked_next_multiple_of(self.declared.granule)
            .ok_or(Fault::bad_length(found.bytes))?;
        let header = Header::new(found.kind, Key::new(on.type_index, found.name).0, bytes);
        Ok(if found.is_static { header.into_static() } else { header })
    }

    #[inline(always)]
    pub(super) fn pointers(
        &self,
        table: &Table,
        on: &Current,
        memory: &Memory,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        for &QuickStep { slot, flags_slot, hint, field, flags } in &self.quick_steps {
            if on.view.word(flags_slot) & flags == 0 {
                if let Some(target) = hint.target(on.view.word(slot), table) {
                    visitor.edge(field, target, hint, None);
                }
            }
        }
        if self.has_more_than_quick_steps { self.other_pointers(table, on, memory, visitor) } else { Ok(()) }
    }

    /// A row that fails does not keep the later ones from running.
    #[inline(never)]
    fn other_pointers(
        &self,
        table: &Table,
        on: &Current,
        memory: &Memory,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        let mut outcome = Ok(());
        for step in &self.steps {
            outcome = outcome.and(step.run(table, on, memory, visitor));
        }
        let Some(list) = &self.declared.list_pointers else { return outcome };
        let mut report = Report { table, owner: on.type_index, visitor, hides_memory: false };
        outcome.and(list(memory, on.view.address, &mut report))?;
        if report.hides_memory { Err(GapReason::UnknownSize.into()) } else { Ok(()) }
    }
}

#[inline(never)]
fn string_bytes(start: Address, memory: &Memory) -> Result<u64, Fault> {
    let length = memory.c_string(start, LONGEST_STRING, |_| {})?;
    length.map(|length| length + 1).ok_or(Fault::bad_length(LONGEST_STRING))
}
