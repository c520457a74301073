//! Corrects a plan by the parts of a rule.

use std::ops::Range;

use super::names::without_any_arguments;
use super::paths::Field;
use super::rule::{Element, Live, Part, Path};
use super::{
    Action, Buffer, Extent, Hold, Layouts, Liveness, Name, Plan, Pointer, Refinement, Route, Step, Steps,
    cpp, rust,
};
use crate::native::debug::{Form, Member, Offset, Record, Type, TypeId};

/// The node of a list or a tree: where it has its links, and where its element would begin if it needed no padding.
#[derive(Clone, Copy)]
pub(super) struct Node {
    element: TypeId,
    links: &'static [u64],
    offset: u64,
}

/// One rule on its way through one type.
struct Correction<'c> {
    layouts: &'c mut Layouts,
    id: TypeId,
    found: &'c Type,
    /// Those of the fields, as far as no part has replaced them.
    kept: Vec<Step>,
    added: Vec<Step>,
    refinement: Refinement,
    inline_capacity: u64,
}

impl Layouts {
    /// Returns whether the type has a rule that fits it.
    pub(super) fn apply_rule(
        &mut self,
        id: TypeId,
        found: &Type,
        plan: &mut Plan,
        steps: &mut Vec<Step>,
    ) -> bool {
        let (name, tables) =
            (without_any_arguments(&found.name), if plan.is_rust { rust::RULES } else { cpp::RULES });
        tables.iter().copied().flatten().filter(|(own, _)| *own == name).any(|(_, parts)| {
            let (kept, refinement) = (steps.clone(), plan.refinement);
            let mut correction = Correction {
                layouts: self,
                id,
                found,
                kept,
                added: Vec::new(),
                refinement,
                inline_capacity: 0,
            };
            let fits = parts.iter().all(|&part| correction.apply(part).is_some());
            if fits {
                (*steps, plan.refinement) =
                    ([correction.kept, correction.added].concat(), correction.refinement);
            }
            fits
        })
    }
}

fn on_pointers(change: impl Fn(&mut Pointer)) -> impl Fn(&mut Action) {
    move |action| {
        if let Action::Pointer(pointer) = action {
            change(pointer);
        }
    }
}

fn make_link(pointer: &mut Pointer) {
    (pointer.hold, pointer.extent, pointer.name) = (Hold::Owner, Extent::Node, Name::OfSource);
}

impl Correction<'_> {
    fn apply(&mut self, part: Part) -> Option<()> {
        let own = self.id;
        let action = match part {
            Part::Owns(path) => return self.change(path, |pointer| pointer.hold = Hold::Owner),
            Part::Shares(path) => {
                return self.change(path, |pointer| (pointer.hold, pointer.is_shared) = (Hold::Owner, true));
            }
            Part::Borrows(path) => return self.change(path, |pointer| pointer.hold = Hold::Borrow),
            Part::Link(path) => return self.change(path, make_link),
            Part::Weak(path, offset) => {
                return self
                    .change(path, |pointer| (pointer.hold, pointer.owners_at) = (Hold::Weak, Some(offset)));
            }
            Part::Ignore(path) => return self.take(path).map(drop),
            Part::Doubt(path) => {
                let (_, range) = self.find(path)?;
                let within = self.kept.iter_mut().filter(|step| range.contains(&step.offset));
                within.for_each(|step| step.limit = step.limit.max(Hold::Doubtful));
                return Some(());
            }
            Part::NamesItsBlocks => {
                self.name_blocks();
                return Some(());
            }
            Part::GrowsInto(path) => {
                self.refinement = Refinement::BySize(self.take_pointer(path)?.type_id);
                return Some(());
            }
            Part::TaskHeader { functions } => {
                self.refinement = Refinement::ByTaskFunctions(self.take_pointer(functions)?.offset);
                return Some(());
            }
            Part::Inline(path, element, live, name) => {
                return self.add_inline(path, element, live, name, None);
            }
            Part::InlineOwners(path, element, live) => {
                return self.add_inline(path, element, live, "", Some(|pointer| pointer.hold = Hold::Owner));
            }
            Part::InlineLinks(path, live) => {
                return self.add_inline(path, Element::Initialized, live, "", Some(make_link));
            }
            Part::FirstLink(path, context) => {
                let (Field { offset, type_id }, context) =
                    (self.take_pointer(path)?, Some(self.number(context)?));
                Action::Pointer(Pointer {
                    extent: Extent::Node,
                    context,
                    ..Pointer::new(offset, Hold::Owner, type_id)
                })
            }
            Part::Buffer(path, element, live) => {
                let pointer = self.take_pointer(path)?;
                let element = self.parameter(element).unwrap_or(Some(pointer.type_id))?;
                Action::Buffer(Buffer { at: pointer.offset, element, name: own, live: self.liveness(live)? })
            }
            Part::Nodes(path, element, links, offset) => {
                let (at, element) = (self.take_pointer(path)?.offset, self.parameter(element)??);
                let node = self.layouts.node_type(element, links, offset);
                Action::Pointer(Pointer {
                    extent: Extent::Node,
                    name: Name::Of(own),
                    ..Pointer::new(at, Hold::Owner, node)
                })
            }
            Part::Lock(path, is_held) => Action::Lock { state: self.number(path)?, is_held },
            Part::Table { control, mask } => {
                let entry = self.found.record()?.parameter("T")?;
                let entry = self.layouts.with_key_and_value(entry);
                Action::Table {
                    control: self.take_pointer(control)?.offset,
                    mask: self.number(mask)?,
                    entry,
                    name: own,
                }
            }
            Part::Chunks { list, ends: [[first, first_slot], [last, last_slot]] } => {
                let element = self.take_pointer(first)?.type_id;
                let mut at = |path| Some(self.take_pointer(path)?.offset);
                Action::Chunks {
                    list: at(list)?,
                    ends: [[at(first)?, at(first_slot)?], [at(last)?, at(last_slot)?]],
                    element,
                    name: own,
                }
            }
            Part::Tasks(head) => {
                let Field { offset, type_id } = self.take_pointer(head)?;
                // Other lists of this type hold waiters, and so themselves.
                let is_of_tasks = self.layouts.debug.get(type_id).name.ends_with("::task::core::Header");
                is_of_tasks.then_some(Action::Tasks { head: offset, header: type_id })?
            }
            Part::Callable { storage, manager } => {
                Action::Callable { storage: self.take(storage)?.offset, manager: self.take(manager)?.offset }
            }
            Part::Variant { union, index } => {
                Action::Choice { cases: self.alternatives(union)?.into(), tag: self.number(index)? }
            }
        };
        self.added.push(Step::new(0, action));
        Some(())
    }

    fn find(&mut self, path: Path) -> Option<(Field, Range<u64>)> {
        let field = self.layouts.field(self.id, path)?;
        let bytes = self.layouts.debug.get(field.type_id).bytes.max(1);
        Some((field, field.offset..field.offset.saturating_add(bytes)))
    }

    /// Drops the steps that a field had.
    fn take(&mut self, path: Path) -> Option<Field> {
        let (field, range) = self.find(path)?;
        // A field of no size has the offset of the next, unless it is the flexible last one.
        let plan = self.layouts.plan(field.type_id);
        if plan.bytes > 0 || plan.is_flexible || plan.is_unknown {
            self.kept.retain(|step| !range.contains(&step.offset));
        }
        Some(field)
    }

    fn take_pointer(&mut self, path: Path) -> Option<Field> {
        let field = self.take(path)?;
        self.layouts.pointer(field)
    }

    fn number(&mut self, path: Path) -> Option<super::Number> {
        let field = self.take(path)?;
        self.layouts.number(field)
    }

    fn change(&mut self, path: Path, change: impl Fn(&mut Pointer)) -> Option<()> {
        let ((_, range), change) = (self.find(path)?, on_pointers(change));
        self.kept
            .iter_mut()
            .filter(|step| range.contains(&step.offset))
            .for_each(|step| step.change_all(&change));
        Some(())
    }

    fn name_blocks(&mut self) {
        let own = self.id;
        let rename = |action: &mut Action| match action {
            Action::Pointer(pointer) if pointer.hold == Hold::Owner => pointer.name = Name::Of(own),
            Action::Buffer(Buffer { name, .. })
            | Action::Table { name, .. }
            | Action::Chunks { name, .. } => *name = own,
            _ => {}
        };
        self.kept.iter_mut().for_each(|step| step.change_all(&rename));
    }

    /// `None` if the element is no parameter, and `Some(None)` if the type lacks it.
    fn parameter(&self, element: Element) -> Option<Option<TypeId>> {
        let Element::Parameter(name) = element else { return None };
        Some(self.found.record().and_then(|record| record.parameter(name)))
    }

    fn liveness(&mut self, Live(paths, elements): Live) -> Option<Liveness> {
        let inputs = paths.iter().map(|path| self.number(path)).collect::<Option<_>>()?;
        let rust_version = self.found.rust_version.unwrap_or(0);
        Some(Liveness { inputs, elements, rust_version, inline_capacity: self.inline_capacity })
    }

    fn add_inline(
        &mut self,
        path: Path,
        element: Element,
        live: Live,
        name: &str,
        change: Option<fn(&mut Pointer)>,
    ) -> Option<()> {
        let field = self.take(path)?;
        let (field, capacity) = match element {
            Element::Initialized => self.layouts.initialized(field)?,
            _ => (Field { type_id: self.parameter(element).unwrap_or(Some(field.type_id))?, ..field }, 1),
        };
        self.inline_capacity = capacity;
        let (inner, live) = (self.layouts.plan(field.type_id), self.liveness(live)?);
        let mut steps = inner.steps.to_vec();
        if let Some(change) = change {
            steps.iter_mut().for_each(|step| step.change_all(&on_pointers(change)));
        }
        if !steps.is_empty() {
            let action =
                Action::Inline { at: field.offset, steps: steps.into(), each: inner.bytes, capacity, live };
            self.added.push(Step { route: self.layouts.routes.named(name), ..Step::new(0, action) });
        }
        Some(())
    }

    /// `std::variant` keeps them in a union of the first and the rest.
    fn alternatives(&mut self, union: Path) -> Option<Vec<(Option<u64>, Steps)>> {
        let (whole, mut cases) = (self.take(union)?, Vec::new());
        let mut rest = whole.type_id;
        while let Some(first) = self.layouts.field(rest, "_M_first").filter(|_| cases.len() < 1 << 16) {
            let alternative = self.layouts.debug.get(first.type_id).record()?.parameter("_Type")?;
            let steps = self.layouts.plan(alternative).steps.clone();
            cases.push((
                Some(cases.len() as u64),
                self.layouts.moved(&steps, whole.offset, Route::EMPTY).into(),
            ));
            rest = self.layouts.field(rest, "_M_rest")?.type_id;
        }
        Some(cases)
    }
}

impl Layouts {
    /// The program does not describe the node of a container that it only passes on. The element
    /// may contain that container, so the node's plan is made only when a pointer leads to one.
    fn node_type(&mut self, element: TypeId, links: &'static [u64], offset: u64) -> TypeId {
        let id = self.debug.add_type(Type { form: Form::Record(Record::default()), ..Type::default() });
        self.nodes.insert(id, Node { element, links, offset });
        id
    }

    pub(super) fn plan_of_node(
        &mut self,
        id: TypeId,
        Node { element, links, offset }: Node,
        plan: &mut Plan,
    ) {
        let inner = self.plan(element);
        let offset = offset.next_multiple_of(self.alignment(element, 8));
        plan.bytes = offset.saturating_add(inner.bytes);
        let mut steps = self.moved(&inner.steps, offset, Route::ELEMENT);
        for &at in links {
            let mut link = Pointer::new(at, Hold::Owner, id);
            make_link(&mut link);
            steps.push(Step::new(0, Action::Pointer(link)));
        }
        plan.steps = steps.into();
    }

    /// That of the most aligned field down to this depth, and at least that of a pointer.
    fn alignment(&mut self, id: TypeId, depth: usize) -> u64 {
        let found = self.debug.get(id);
        let inner = match &found.form {
            Form::Integer | Form::Float if found.bytes == 16 => return 16,
            &Form::Array { element, .. } => vec![element],
            Form::Record(record) => record.members.iter().map(|member| member.type_id).collect(),
            _ => Vec::new(),
        };
        let inner = inner.into_iter().filter(|_| depth > 0).map(|inner| self.alignment(inner, depth - 1));
        inner.fold(found.alignment.max(8), u64::max)
    }

    /// The entry of a map is a tuple, whose fields have better names.
    fn with_key_and_value(&mut self, entry: TypeId) -> TypeId {
        let found = self.debug.get(entry);
        match found.record().map(|record| &record.members[..]) {
            Some(&[key @ Member { name: "__0", offset: Offset::Fixed(_), .. }, value])
                if found.name.starts_with('(') =>
            {
                let members = vec![Member { name: "key", ..key }, Member { name: "value", ..value }];
                self.debug.add_type(Type {
                    form: Form::Record(Record { members, ..Record::default() }),
                    ..Type::clone(&found)
                })
            }
            _ => entry,
        }
    }
}
