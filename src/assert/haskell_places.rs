//! Where a Haskell value's bytes are, by place. By path, each branch of a `Map` would have a row of its own.

use std::borrow::Cow;
use std::collections::VecDeque;

use hashbrown::HashMap;

use super::breakdown::{Breakdown, Weight};
use crate::graph::fallible::{OutOfMemory, TryMap, TryVec, all_collected, collected, filled, shown};
use crate::graph::{Edge, Graph, haskell};
use crate::model::Inert;

const ELEMENT: &str = "[]";
/// Deeper places go to the one above them.
const DEEPEST: usize = 12;
const MOST_PLACES: usize = 10_000;

/// A field with the constructor that it is of, or an element.
type Step<'g> = (Cow<'g, str>, &'g str);

struct Place<'g> {
    above: Option<usize>,
    step: Step<'g>,
    text: String,
}

struct Places<'g> {
    /// The root's comes first.
    all: Vec<Place<'g>>,
    below: HashMap<(usize, Step<'g>), usize>,
}

impl<'g> Places<'g> {
    /// The place of an edge's target, given that of its source.
    fn after(&mut self, above: usize, edge: Edge<'g>) -> Result<usize, OutOfMemory> {
        let step = match edge.source() {
            _ if haskell::is_in_container(edge) && self.all[above].step.0 != ELEMENT => (ELEMENT.into(), ""),
            Some(source) if !haskell::holds_anything(source) => (edge.label(), source.type_name()),
            _ => return Ok(above),
        };
        let Self { all, below } = self;
        below.get_or_make((above, step.clone()), || {
            let mut ancestors = std::iter::successors(Some(above), |&place| all[place].above);
            let is_full = all.len() >= MOST_PLACES || ancestors.clone().count() > DEEPEST;
            // The same field further down is a recursion.
            let known = ancestors.find(|&place| step.0 != ELEMENT && all[place].step == step);
            if let Some(place) = known.or(is_full.then_some(above)) {
                return Ok(place);
            }
            let dot = if step.0 == ELEMENT { "" } else { "." };
            let text = shown(format_args!("{}{dot}{}", all[above].text, Inert(&step.0)))?;
            all.try_push(Place { above: Some(above), step, text }).map(|()| all.len() - 1)
        })
    }
}

/// Each object counts once, in the place that its shortest path leads to.
pub(super) fn by_place(graph: &Graph) -> Result<Breakdown, OutOfMemory> {
    let top = Place { above: None, step: Step::default(), text: String::new() };
    let mut places = Places { all: collected([top])?, below: HashMap::new() };
    let (mut is_seen, mut bytes) = (filled(false, graph.nodes().len() + 1)?, HashMap::new());
    let mut queue = VecDeque::from(collected(graph.roots().map(|edge| (0, edge)))?);
    while let Some((above, edge)) = queue.pop_front() {
        let node = edge.target();
        if !std::mem::replace(&mut is_seen[node.id() as usize], true) {
            let place = places.after(above, edge)?;
            *bytes.with_room()?.entry((place, node.type_name())).or_insert(0) += node.heap_bytes();
            queue.try_reserve(node.edges().len())?;
            queue.extend(node.edges().map(|edge| (place, edge)));
        }
    }
    let mut rows =
        all_collected(bytes.into_iter().filter(|&(_, bytes)| bytes > 0).map(|((place, name), bytes)| {
            let text = Some(&*places.all[place].text).filter(|text| !text.is_empty()).unwrap_or(".");
            shown(format_args!("{text}: {}", Inert(name))).map(|key| (key, Weight { bytes, spare_bytes: 0 }))
        }))?;
    rows.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
    Ok(Breakdown(rows))
}
