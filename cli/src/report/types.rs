//! Each type's totals in each snapshot that is compared.

use std::cmp::Reverse;

use hashbrown::HashMap;
use heapwalk::Graph;
use heapwalk::toolkit::inspect::{GraphParts, TypeParts};
use serde_json::{Value, json};

use super::document::first_rows;
use crate::queries::{merged, type_json};

/// A count, own bytes and retained bytes.
type Figures = [u64; 3];

#[derive(Default)]
pub(super) struct Types {
    snapshots: usize,
    /// By the text of its identity, since ids differ between snapshots.
    all: HashMap<String, (Value, Vec<Figures>)>,
}

impl Types {
    pub(super) fn add(&mut self, graph: &Graph) {
        self.snapshots += 1;
        for row in graph.census() {
            let identity = type_json(graph, row.own_type());
            let (_, history) = self.all.entry(identity.to_string()).or_insert((identity, Vec::new()));
            history.resize(self.snapshots, Figures::default());
            let more = [row.count(), row.bytes(), row.retained_bytes()];
            for (sum, more) in history[self.snapshots - 1].iter_mut().zip(more) {
                *sum = sum.saturating_add(more);
            }
        }
    }

    /// Adds the last snapshot. Gives the heaviest rows that fit in `room` bytes, and the row of each of its types.
    pub(super) fn finish(mut self, last: &Graph, room: usize) -> (Value, Vec<Option<u32>>) {
        self.add(last);
        let mut all = Vec::from_iter(self.all);
        all.sort_by_cached_key(|(key, (_, history))| {
            (Reverse(history.iter().map(|&[_, _, retained]| retained).max()), key.clone())
        });
        let (keys, rows): (Vec<_>, Vec<_>) = all
            .into_iter()
            .map(|(key, (identity, mut history))| {
                history.resize(self.snapshots, Figures::default());
                (key, merged(identity, json!({"history": history})))
            })
            .unzip();
        let table = first_rows(rows, room);
        let kept = table["rows"].as_array().map_or(0, Vec::len);
        let places: HashMap<_, _> = keys.into_iter().take(kept).zip(0..).collect();
        let row_of = |found| places.get(&type_json(last, found).to_string()).copied();
        (table, last.types().iter().map(row_of).collect())
    }
}
