//! Where a graph's bytes are, by field path, with no address and no index.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use hashbrown::HashMap;

use crate::graph::{Edge, Graph};
use crate::model::Grouped;

/// Deeper and further paths go to the one above them.
const DEEPEST: usize = 16;
const MOST_PATHS: usize = 10_000;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Weight {
    pub(super) bytes: u64,
    pub(super) spare_bytes: u64,
}

/// Each closure counts once, under its shortest path. The keys are a path and a type.
#[derive(Debug, Default)]
pub(super) struct Breakdown(pub(super) BTreeMap<String, Weight>);

struct Row<'g> {
    above: Option<usize>,
    label: String,
    type_name: &'g str,
    path: String,
    weight: Weight,
}

#[derive(Default)]
struct Rows<'g> {
    rows: Vec<Row<'g>>,
    below: HashMap<(Option<usize>, String, &'g str), usize>,
}

impl<'g> Rows<'g> {
    fn after(&mut self, above: Option<usize>, edge: Edge<'g>) -> usize {
        let label = edge.label();
        let is_index = label.starts_with('[') && label.ends_with(']') && !label.contains('.');
        let (label, type_name) = (if is_index { "[]" } else { &label }, edge.target().type_name());
        let rows = &mut self.rows;
        *self.below.entry((above, label.to_owned(), type_name)).or_insert_with(|| {
            let ancestors = || std::iter::successors(above, |&row| rows[row].above);
            // A list or a tree is one path, however deep.
            let repeated =
                ancestors().find(|&row| rows[row].type_name == type_name && rows[row].label == label);
            let too_many = above.filter(|_| rows.len() >= MOST_PATHS || ancestors().count() > DEEPEST);
            repeated.or(too_many).unwrap_or_else(|| {
                let path = match above.map(|row| rows[row].path.as_str()) {
                    None => String::new(),
                    Some(path) if label.starts_with('[') => format!("{path}{label}"),
                    Some(path) => format!("{path}.{label}"),
                };
                rows.push(Row { above, label: label.to_owned(), type_name, path, weight: Weight::default() });
                rows.len() - 1
            })
        })
    }
}

impl Breakdown {
    pub(super) fn of(graph: &Graph) -> Self {
        let mut rows = Rows::default();
        let mut is_seen = vec![false; graph.nodes().len() + 1];
        let mut queue: VecDeque<_> = graph.roots().map(|edge| (None, edge)).collect();
        while let Some((above, edge)) = queue.pop_front() {
            let node = edge.target();
            if !std::mem::replace(&mut is_seen[node.id() as usize], true) {
                let row = rows.after(above, edge);
                rows.rows[row].weight.bytes += node.heap_bytes();
                rows.rows[row].weight.spare_bytes += node.spare_bytes();
                queue.extend(node.edges().map(|edge| (Some(row), edge)));
            }
        }
        let mut breakdown = Self::default();
        for row in rows.rows.iter().filter(|row| row.weight.bytes > 0) {
            let key = format!("{}: {}", if row.path.is_empty() { "." } else { &row.path }, row.type_name);
            // A key is one line of a baseline, whose spacing may be changed.
            let weight = breakdown.0.entry(key.split_whitespace().collect::<Vec<_>>().join(" ")).or_default();
            weight.bytes += row.weight.bytes;
            weight.spare_bytes += row.weight.spare_bytes;
        }
        breakdown
    }
}

impl fmt::Display for Breakdown {
    /// The heaviest paths, each on a new line.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows: Vec<_> = self.0.iter().collect();
        rows.sort_by_key(|(_, weight)| Reverse(weight.bytes));
        f.write_str(if rows.is_empty() { "" } else { "\nheaviest paths:" })?;
        for (path, weight) in rows.iter().take(8) {
            write!(f, "\n{:>14}  {path}", Grouped(weight.bytes).to_string())?;
            if weight.spare_bytes > 0 {
                write!(f, " ({} spare)", Grouped(weight.spare_bytes))?;
            }
        }
        Ok(())
    }
}
