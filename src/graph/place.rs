//! Where in a program something is kept, as one line in the program's own names.

use super::fallible::{OutOfMemory, TryVec, append, copied};
use super::{Edge, Node, Path, Step};
use crate::model::Kind;

/// The root of the blocks that no other root reaches. Its edges are titles, and not fields.
pub const UNREACHABLE: &str = "(unreachable)";
const ELEMENT: &str = "[]";
/// A longer place has its middle left out.
const MOST_PARTS: usize = 32;
/// A link of a list or a tree leads back to its own type within so many steps.
const LONGEST_LINK: usize = 3;
/// A dictionary with more edges than this is a collection. In a smaller one, keys are names.
const MOST_EDGES_OF_A_RECORD: usize = 32;
/// Edges to where an object keeps its variables, which the program does not spell.
pub(crate) const SCOPES: [&str; 2] = ["__dict__", "__closure__"];
/// Types that hold anything, so that one within another is no list.
const CONTAINERS: [&str; 6] = ["dict", "list", "tuple", "cell", "function", "type"];

/// Whether the label is that of a dictionary's key or value, as `['name']` is.
pub(crate) fn is_key(label: &str) -> bool {
    let inner = label.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    inner.is_some_and(|key| {
        key.starts_with('\'') || ["key", "value"].contains(&key) || key.parse::<i64>().is_ok()
    })
}

/// Whether such an edge says no more than an index does.
pub(crate) fn is_one_of_many_keys(edge: Edge<'_>) -> bool {
    !edge.label().starts_with("['")
        || edge.source().is_some_and(|source| source.edges().len() > MOST_EDGES_OF_A_RECORD)
}

/// The fields on a path to `node`, as in `app.store.receipts[]`. With `is_one_of_many`, it ends in an element.
pub(super) fn place_of(node: Node<'_>, path: &Path<'_>, is_one_of_many: bool) -> Result<String, OutOfMemory> {
    let mut place = Place::default();
    path.steps().iter().try_for_each(|step| place.follow(step))?;
    if place.parts.is_empty() {
        place.push(node.type_name())?;
    }
    if place.parts[0] == UNREACHABLE {
        place.parts.truncate(2);
        return place.text();
    }
    if is_one_of_many && !matches!(&place.parts[..], [only] if is_task(only)) {
        let is_linked = node.edges().any(|edge| is_same_type(edge.target(), node));
        place.end_in_element(is_linked)?;
    }
    let text = place.text()?;
    if node.graph.storage.properties.is_of_whole_process && !place.is_nowhere {
        without_dependencies(&text)
    } else {
        Ok(text)
    }
}

fn is_task(name: &str) -> bool {
    name.starts_with("task ")
}

/// A dependency's fields are in brackets. They go, but for the one that leads to the first of the program's own.
fn without_dependencies(place: &str) -> Result<String, OutOfMemory> {
    let mut fields: Vec<(&str, bool)> = Vec::new();
    for field in place.split('.') {
        let is_of_entry = ["key", "value"].contains(&field.trim_end_matches(ELEMENT));
        let follows_foreign = fields.last().is_some_and(|&(_, is_own)| !is_own);
        let is_own = !(field.starts_with('(') || is_of_entry && follows_foreign);
        fields.try_push((field, is_own))?;
    }
    let is_in_foreign_task = is_task(fields[0].0) && fields.get(1).is_some_and(|&(_, is_own)| !is_own);
    let first_own = (usize::from(is_in_foreign_task)..fields.len()).find(|&index| fields[index].1);
    let Some(start) = first_own.map(|first| first.saturating_sub(1).max(is_in_foreign_task.into())) else {
        return copied(place);
    };
    let mut text = String::new();
    for &(field, is_own) in &fields[start..] {
        match (text.is_empty(), is_own) {
            (true, false) => field.split(['(', ')']).try_for_each(|piece| append(&mut text, piece))?,
            (true, true) => append(&mut text, field)?,
            (false, true) => append(&mut text, format_args!(".{field}"))?,
            (false, false) if field.ends_with(ELEMENT) && !text.ends_with(ELEMENT) => {
                append(&mut text, ELEMENT)?
            }
            (false, false) => {}
        }
    }
    Ok(text)
}

/// Names such as `Object` and `(untyped)` stand for many types.
fn is_same_type(one: Node<'_>, other: Node<'_>) -> bool {
    let is_vague = one.graph.storage.properties.addresses_are_ids || one.type_name().starts_with('(');
    // A struct of such a name is a link all the same.
    let is_container = one.kind() != Kind::Record && CONTAINERS.contains(&one.type_name());
    one.type_name() == other.type_name() && !is_vague && !is_container
}

/// `App` for `Arc<App>`.
fn without_counts(name: &str) -> &str {
    let inner =
        ["Arc<", "Rc<", "shared_ptr<"].iter().find_map(|start| name.strip_prefix(start)?.strip_suffix('>'));
    inner.unwrap_or(name)
}

#[derive(Default)]
struct Place<'g> {
    parts: Vec<String>,
    /// The nodes on the way, each with how many parts lead to it.
    way: Vec<(Node<'g>, usize)>,
    /// Whether the last part stands for the links of a list or a tree.
    ends_in_links: bool,
    /// Whether it has only a name that is not the program's, such as `(stack of main)`. Any other says more.
    is_nowhere: bool,
}

impl<'g> Place<'g> {
    fn push(&mut self, part: &str) -> Result<(), OutOfMemory> {
        self.ends_in_links = false;
        self.is_nowhere &= part.starts_with('[');
        if part.is_empty() { Ok(()) } else { self.parts.try_push(copied(part)?) }
    }

    fn follow(&mut self, step: &Step<'g>) -> Result<(), OutOfMemory> {
        let (name, target) = (step.edge().label(), step.edge().target());
        let is_index =
            name.strip_prefix('[').is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
                || is_key(&name) && is_one_of_many_keys(step.edge());
        // A Rust handle and the block behind it have one type's name, and are no list.
        let is_link = |&(earlier, _): &(Node<'_>, usize)| {
            is_same_type(earlier, target)
                && !(name == "*" && earlier.shape().is_inline())
                && !super::haskell::holds_anything(target)
        };
        let same = self.way.iter().rev().take(LONGEST_LINK).position(is_link);
        if target.kind() == Kind::Thread && is_task(target.type_name()) && !step.edge().is_guess() {
            // The way to a task leads through its scheduler, unless it has finished and only a handle keeps it.
            *self = Self::default();
            self.push(target.type_name())?;
        } else if let Some(start) = super::haskell::start_of_place(step.edge())? {
            *self = Self::default();
            self.push(&start)?;
        } else if same.is_some() || step.count() > 1 {
            // However far along a list something lies, it is one of its elements.
            self.way.truncate(self.way.len() - same.unwrap_or(0));
            self.parts.truncate(self.way.last().map_or(0, |&(_, parts)| parts));
            if !self.parts.last().is_some_and(|last| last.ends_with(ELEMENT)) {
                self.push(ELEMENT)?;
                self.ends_in_links = true;
            }
            self.way.pop();
        } else if ["*", "?", "root"].contains(&&*name) || SCOPES.contains(&&*name) {
            let is_named_better = self.is_nowhere && !target.type_name().starts_with('(');
            if step.edge().source().is_none() || is_named_better {
                self.parts.clear();
                self.push(without_counts(target.type_name()))?;
            }
        } else if super::haskell::is_in_container(step.edge()) {
            if !self.parts.last().is_some_and(|last| last.ends_with(ELEMENT)) {
                self.push(ELEMENT)?;
            }
        } else if super::haskell::has_no_name(step.edge()) {
            // What a root variable holds says more than the variable's type.
            if matches!(&self.parts[..], [only] if self.way.last().is_some_and(|(cell, _)| cell.type_name() == only))
            {
                self.parts.clear();
                self.push(target.type_name())?;
            }
        } else {
            let name = if is_index { ELEMENT } else { &name };
            if self.is_nowhere && !name.starts_with('[') {
                self.parts.clear();
            }
            let within_element = name.strip_prefix(ELEMENT).filter(|_| self.ends_in_links);
            self.push(within_element.map_or(name, |rest| rest.trim_start_matches('.')))?;
            self.is_nowhere |= step.edge().source().is_none() && name.starts_with('(') && name != UNREACHABLE;
        }
        self.way.try_push((target, self.parts.len()))
    }

    /// What piles up in `receipts[].text` is the receipts. But a list may begin at a field of an element.
    fn end_in_element(&mut self, is_linked: bool) -> Result<(), OutOfMemory> {
        let Some(last) = self.parts.last_mut() else { return Ok(()) };
        if is_key(last) {
            last.truncate(1);
            return append(last, ']');
        }
        match last.rfind(ELEMENT).map(|start| start + ELEMENT.len()) {
            Some(end) if end == last.len() || !is_linked => last.truncate(end),
            _ => self.push(ELEMENT)?,
        }
        Ok(())
    }

    fn text(&self) -> Result<String, OutOfMemory> {
        let (mut text, hidden) =
            (String::new(), MOST_PARTS / 2..self.parts.len().saturating_sub(MOST_PARTS / 2));
        for (index, part) in self.parts.iter().enumerate() {
            let separator = match part {
                _ if index == 0 || part.starts_with('[') => "",
                _ if text == UNREACHABLE => " ",
                _ => ".",
            };
            if !hidden.contains(&index) {
                append(&mut text, format_args!("{separator}{part}"))?;
            } else if index == hidden.start {
                append(&mut text, ".(...)")?;
            }
        }
        Ok(text)
    }
}
