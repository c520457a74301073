//! Where a graph's bytes are, by field path, with no address and no index.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::VecDeque;
use std::fmt;

use hashbrown::HashMap;

use super::language::Language;
use crate::graph::fallible::{OrPanic, OutOfMemory, TryMap, TryVec, append, collected, filled, shown};
use crate::graph::{Edge, Graph, SCOPES, is_key, is_one_of_many_keys};
use crate::model::{Grouped, Inert};

/// Deeper and further paths go to the one above them.
const DEEPEST: usize = 16;
const MOST_PATHS: usize = 10_000;
pub(super) const MOST_SHOWN: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Weight {
    pub(super) bytes: u64,
    pub(super) spare_bytes: u64,
}

/// Each object counts once, under its shortest path. The keys are a path and a type, in order.
#[derive(Debug, Default)]
pub(super) struct Breakdown(pub(super) Vec<(String, Weight)>);

/// What a type's name tells of a node, and so when two nodes are levels of one list or tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(unreachable_pub)] // A sealed trait names it.
pub enum TypeNames {
    /// All of its type, as in Rust. The same field and type further down are a recursion.
    Exact,
    /// Perhaps only its shape, as OCaml's `block(tag 0, size 3)` or Haskell's `:`, which unrelated
    /// values share. Only steps that follow themselves at once are a recursion.
    Loose,
}

/// A field, or `[]` for any index, and the type that it leads to.
#[derive(PartialEq, Eq, Hash)]
struct Step<'g> {
    label: Cow<'g, str>,
    type_name: &'g str,
}

impl<'g> Step<'g> {
    fn along(edge: Edge<'g>) -> Self {
        let label = edge.label();
        let is_index = label.starts_with('[') && label.ends_with(']') && !label.contains('.');
        let is_index = if is_key(&label) { is_one_of_many_keys(edge) } else { is_index };
        Self { label: if is_index { "[]".into() } else { label }, type_name: edge.target().type_name() }
    }

    fn added_to(&self, path: &str) -> Result<String, OutOfMemory> {
        if SCOPES.contains(&&*self.label) {
            return shown(path);
        }
        shown(format_args!("{path}{}{}", if self.label.starts_with('[') { "" } else { "." }, self.label))
    }
}

struct Row<'g> {
    above: Option<usize>,
    step: Step<'g>,
    path: String,
    weight: Weight,
}

struct Rows<'g> {
    type_names: TypeNames,
    rows: Vec<Row<'g>>,
    below: HashMap<(Option<usize>, Step<'g>), usize>,
    /// For each node that has been seen, the edge that first led to it.
    first_edges: Vec<Option<Edge<'g>>>,
}

impl<'g> Rows<'g> {
    /// The row of an edge's target, given that of its source.
    fn after(&mut self, above: Option<usize>, edge: Edge<'g>) -> Result<usize, OutOfMemory> {
        let key = (above, Step::along(edge));
        if let Some(&row) = self.below.get(&key) {
            return Ok(row);
        }
        let ancestors = collected(std::iter::successors(above, |&row| self.rows[row].above))?;
        let too_many = above.filter(|_| self.rows.len() >= MOST_PATHS || ancestors.len() > DEEPEST);
        let known = self.repeated(&key.1, &ancestors)?.or(too_many);
        if known.is_none() {
            let path = match (self.unfolded_path(edge)?, above) {
                (Some(path), _) => path,
                (None, Some(row)) => key.1.added_to(&self.rows[row].path)?,
                (None, None) => String::new(),
            };
            self.rows.try_push(Row { above, step: Step::along(edge), path, weight: Weight::default() })?;
        }
        let row = known.unwrap_or(self.rows.len() - 1);
        self.below.with_room()?.insert(key, row);
        Ok(row)
    }

    /// The row that a step comes back to, so that a list or a tree has few paths, however deep.
    /// The nearest of the `ancestors` comes first.
    fn repeated(&self, step: &Step<'g>, ancestors: &[usize]) -> Result<Option<usize>, OutOfMemory> {
        let steps = collected([step].into_iter().chain(ancestors.iter().map(|&row| &self.rows[row].step)))?;
        let comes_back_after = |&length: &usize| match self.type_names {
            TypeNames::Exact => steps[length] == step,
            TypeNames::Loose => steps[length..].starts_with(&steps[..length]),
        };
        Ok((1..steps.len()).find(comes_back_after).map(|length| ancestors[length - 1]))
    }

    /// Nested pairs look like a list, but only the innermost may have this field. So a new row
    /// gets the very path of its first node, unless that is too long to be anything but a list.
    fn unfolded_path(&self, edge: Edge<'g>) -> Result<Option<String>, OutOfMemory> {
        let upwards =
            std::iter::successors(Some(edge), |edge| self.first_edges[edge.source()?.id() as usize]);
        let fields = collected(upwards.take_while(|edge| edge.source().is_some()).take(DEEPEST + 1))?;
        (self.type_names == TypeNames::Loose && fields.len() <= DEEPEST)
            .then(|| {
                fields.into_iter().try_rfold(String::new(), |path, edge| Step::along(edge).added_to(&path))
            })
            .transpose()
    }
}

impl Breakdown {
    pub(super) fn of(graph: &Graph, type_names: TypeNames) -> Self {
        Self::in_language(graph, type_names, Language::Rust)
    }

    pub(super) fn in_language(graph: &Graph, type_names: TypeNames, language: Language) -> Self {
        Self::try_of(graph, type_names, language).or_panic()
    }

    /// The paths that have gained most, each on a new line.
    pub(super) fn growth_since(&self, old: &Self) -> String {
        let gains = self.0.iter().map(|(path, weight)| {
            let before =
                old.0.binary_search_by_key(&path, |(path, _)| path).map(|index| old.0[index].1.bytes);
            (Reverse(weight.bytes.saturating_sub(before.unwrap_or(0))), path, before.is_err())
        });
        let mut gains = collected(gains.filter(|(Reverse(gain), ..)| *gain > 0)).or_panic();
        gains.sort_unstable();
        gains.into_iter().take(MOST_SHOWN).fold(String::new(), |lines, (Reverse(gain), path, is_new)| {
            text!(
                "{lines}\n{:>14}  {path}{}",
                text!("+{}", Grouped(gain)),
                if is_new { " (new)" } else { "" }
            )
        })
    }

    fn try_of(graph: &Graph, type_names: TypeNames, language: Language) -> Result<Self, OutOfMemory> {
        let first_edges = filled(None, graph.nodes().len() + 1)?;
        let mut rows = Rows { type_names, rows: Vec::new(), below: HashMap::new(), first_edges };
        let mut queue = VecDeque::from(collected(graph.roots().map(|edge| (None, edge)))?);
        while let Some((above, edge)) = queue.pop_front() {
            let node = edge.target();
            if let unseen @ None = &mut rows.first_edges[node.id() as usize] {
                *unseen = Some(edge);
                let row = rows.after(above, edge)?;
                rows.rows[row].weight.bytes += node.heap_bytes();
                if language.counts_external_bytes() {
                    let bytes = &mut rows.rows[row].weight.bytes;
                    *bytes = bytes.saturating_add(node.external_bytes());
                }
                rows.rows[row].weight.spare_bytes += node.spare_bytes();
                queue.try_reserve(node.edges().len())?;
                queue.extend(node.edges().map(|edge| (Some(row), edge)));
            }
        }
        let mut paths = Vec::new();
        for row in rows.rows.iter().filter(|row| row.weight.bytes > 0) {
            let path = if row.path.is_empty() { "." } else { &row.path };
            // A key is one line of a baseline, whose spacing may be changed.
            let mut key = String::new();
            for word in shown(format_args!("{path}: {}", row.step.type_name))?.split_whitespace() {
                let space = if key.is_empty() { "" } else { " " };
                append(&mut key, format_args!("{space}{}", Inert(word)))?;
            }
            paths.try_push((key, row.weight))?;
        }
        paths.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        paths.dedup_by(|(key, weight), (earlier_key, sum)| {
            let is_same = key == earlier_key;
            if is_same {
                sum.bytes += weight.bytes;
                sum.spare_bytes += weight.spare_bytes;
            }
            is_same
        });
        Ok(Self(paths))
    }
}

impl fmt::Display for Breakdown {
    /// The heaviest paths, each on a new line.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = collected(&self.0).or_panic();
        rows.sort_unstable_by_key(|(path, weight)| (Reverse(weight.bytes), path));
        f.write_str(if rows.is_empty() { "" } else { "\nheaviest paths:" })?;
        for (path, weight) in rows.iter().take(MOST_SHOWN) {
            write!(f, "\n{:>14}  {path}", shown(Grouped(weight.bytes)).or_panic())?;
            if weight.spare_bytes > 0 {
                write!(f, " ({} spare)", Grouped(weight.spare_bytes))?;
            }
        }
        Ok(())
    }
}
