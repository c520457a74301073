//! Types, made ready to run.

use super::keys::Key;
use super::probe::{Condition, Probe, Window};
use super::quick::Quick;
use super::steps::{Current, Step};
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
    /// The rows that are not quick.
    steps: Vec<Step>,
}

impl Plan {
    pub(super) fn new(declared: Type, hint_for: impl Fn(&str) -> Hint) -> (Self, Quick) {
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
        let quick = Quick::new(&declared, window, quick_steps.into());
        let plan = Self {
            condition: Condition::new(declared.when, declared.unless, Window::default()),
            interior: declared.interior.map(|number| Probe::new(number, Window::default())),
            window,
            bytes: declared.bytes.map(probe),
            is_static: declared.is_static.map(probe),
            name: declared.name_address.map(probe),
            steps,
            declared,
        };
        (plan, quick)
    }

    pub(super) fn header(&self, on: &mut Current, memory: &Memory) -> Result<Header, Fault> {
        on.view.fill(self.window, memory)?;
        let prefix = self.declared.prefix;
        let read = |probe: &Option<Probe>| probe.as_ref().map_or(Ok(0), |probe| probe.read(&on.view, memory));
        let bytes = if self.declared.is_c_string {
            let length = memory.string_length(on.view.address, LONGEST_STRING)?;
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
