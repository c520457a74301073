//! One value of this process, which other threads may be changing.

use super::edges::Grouped;
use super::field::{Findings, OfField};
use super::looks::Style;
use super::ownership::Ownership;
use super::pointers::Target;
use super::roots::Root;
use super::{Cursor, Scan, Scope, Stacks};
use crate::graph::{Graph, GraphBuilder, OutOfMemory};
use crate::memory::Address;
use crate::model::{GapReason, Size};
use crate::native::debug::TypeId;
use crate::native::layout::{Action, Hold, Layouts, Route, Step};
use crate::native::process::{Blocks, Process, Registry};

/// How often a value behind a lock is read, for two readings in a row to agree.
const MOST_READINGS: usize = 6;
/// No more references are looked through at the root.
const MOST_REFERENCES: usize = 16;

/// A reference to the value: where it lies, and its type.
#[derive(Clone, Copy, Debug)]
pub(in crate::native) struct Handle {
    pub(in crate::native) address: u64,
    pub(in crate::native) type_id: TypeId,
    pub(in crate::native) inline_bytes: u64,
}

pub(in crate::native) fn size_of_value(
    layouts: &mut Layouts,
    process: &mut Process,
    registry: Registry,
    handle: Handle,
) -> Result<Size, OutOfMemory> {
    read_steadily(layouts, process, registry, handle, None, |scan, _, _| Ok(std::mem::take(&mut scan.size)))
}

pub(in crate::native) fn graph_of_value(
    layouts: &mut Layouts,
    process: &mut Process,
    registry: Registry,
    handle: Handle,
) -> Result<Graph, OutOfMemory> {
    read_steadily(layouts, process, registry, handle, None, |scan, graph, ownership| {
        let builder = scan.build(graph, &ownership, &[], &mut Stacks::default())?;
        Ok(GraphBuilder::finish_walk(Ok(builder), std::mem::take(&mut scan.size)))
    })
}

/// `lasting` gives the names that go into the result.
pub(in crate::native) fn findings_of_field(
    layouts: &mut Layouts,
    process: &mut Process,
    registry: Registry,
    handle: Handle,
    is_counted: &dyn Fn(Address) -> bool,
    lasting: fn(&str) -> &'static str,
) -> Result<Findings, OutOfMemory> {
    read_steadily(layouts, process, registry, handle, Some(is_counted), |scan, graph, ownership| {
        scan.findings(&graph, &ownership, lasting)
    })
}

/// No lock is taken. So what lies behind one counts only if two readings agree, and neither found it held.
fn read_steadily<T>(
    layouts: &mut Layouts,
    process: &mut Process,
    registry: Registry,
    handle: Handle,
    is_counted: Option<&dyn Fn(Address) -> bool>,
    finish: impl FnOnce(&mut Scan<'_>, Grouped, Ownership) -> Result<T, OutOfMemory>,
) -> Result<T, OutOfMemory> {
    let (mut readings, mut earlier) = (0, None);
    loop {
        let mut scan = Scan::new(Scope::Value(0..0), layouts, process, Blocks::on_demand(registry));
        scan.of_field = is_counted.map(|is_counted| OfField { is_counted, sharing: Default::default() });
        scan.read_value(handle);
        let graph = scan.take_grouped()?;
        readings += 1;
        let now = (scan.size.gap_count(GapReason::Locked) == 0).then(|| scan.fingerprint(&graph));
        let is_steady = !scan.has_passed_a_lock || now.is_some() && now == earlier;
        if is_steady || readings == MOST_READINGS {
            if !is_steady && now.is_some() {
                scan.size.end_with(GapReason::Locked);
            }
            let ownership = Ownership::from_roots(&graph)?;
            scan.count(&graph, &ownership)?;
            return finish(&mut scan, graph, ownership);
        }
        earlier = now;
    }
}

impl Scan<'_> {
    fn fingerprint(&self, graph: &Grouped) -> u64 {
        use std::hash::{Hash, Hasher};
        let mut hasher = std::hash::DefaultHasher::new();
        (0..graph.blocks).for_each(|block| {
            (self.blocks.range(block), self.knowledge[block as usize].spare_bytes).hash(&mut hasher)
        });
        (graph.edges.iter().map(|edge| edge.target)).for_each(|target| target.hash(&mut hasher));
        self.size.all_gaps().hash(&mut hasher);
        hasher.finish()
    }

    /// What the handle refers to, through any number of references. But a field that is one is a borrow.
    fn referent(&mut self, handle: Handle) -> Target {
        let mut target = Target { address: handle.address, type_id: handle.type_id, length: None };
        for _ in 0..if self.of_field.is_some() { 1 } else { MOST_REFERENCES } {
            let (plan, found) = (self.layouts.plan(target.type_id), self.layouts.debug.get(target.type_id));
            let ([Step { offset, action: Action::Pointer(pointer), .. }], None) =
                (&*plan.steps, target.length)
            else {
                break;
            };
            let base = target.address + offset;
            let address = self.process.memory.word(base + pointer.at).filter(|_| found.name.starts_with('&'));
            let Some(inner) = address.and_then(|address| self.target_of(pointer, base, address)) else {
                break;
            };
            target = inner;
        }
        target
    }

    fn read_value(&mut self, handle: Handle) {
        let Target { address, type_id, length } = self.referent(handle);
        let plan = self.layouts.plan(type_id);
        let is_sized = !plan.is_flexible && !plan.is_unknown;
        self.size.inline_bytes =
            if is_sized { plan.bytes * length.unwrap_or(1) } else { handle.inline_bytes };
        let range = address..address + self.size.inline_bytes;
        self.scope = Scope::Value(range.clone());
        let look = self.look(type_id, if length.is_some() { Style::Array } else { Style::One });
        let at = self.add_root(Root::new("root".to_owned(), look, range.clone()), Hold::Owner);
        match length {
            _ if plan.is_unknown => {
                self.add_gap(GapReason::NoDebugInformation, address, at);
                self.scan_words(range, at, Hold::Word);
            }
            Some(_) if plan.steps.is_empty() => {}
            Some(length) => (0..length).for_each(|index| {
                self.run(&plan.steps, address + index * plan.bytes, Cursor { route: Route::ELEMENT, ..at })
            }),
            None => self.run(&plan.steps, address, at),
        }
        self.settle();
        self.scan_unexplained();
    }
}
