//! What changed between snapshots.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use heapwalk::Graph;
use heapwalk::toolkit::inspect::TypeParts;
use serde_json::{Value, json};

use super::Page;
use super::nodes::{merged, type_json, type_title};
use crate::output::{self, Answer, change_in_words, signed, size, table};

/// A type's count, bytes and retained bytes, before and after.
#[derive(Default)]
struct Change {
    title: String,
    identity: Value,
    figures: [[u64; 3]; 2],
}

impl Change {
    fn differences(&self) -> [i128; 3] {
        std::array::from_fn(|index| i128::from(self.figures[1][index]) - i128::from(self.figures[0][index]))
    }
}

/// `load` gives the earlier snapshot for 0 and the later for 1. Only one is in memory at a time.
pub(crate) fn diff(mut load: impl FnMut(usize) -> Result<Graph>, page: Page) -> Result<Answer> {
    let (mut changes, mut total) = (BTreeMap::<String, Change>::new(), Change::default());
    for side in 0..2 {
        let graph = load(side)?;
        total.figures[side] = [graph.size().objects(), graph.size().bytes(), 0];
        for row in graph.census() {
            let identity = type_json(&graph, row.own_type());
            let change = changes.entry(identity.to_string()).or_default();
            (change.title, change.identity) = (type_title(&graph, row.own_type(), true), identity);
            change.figures[side] = [row.count(), row.bytes(), row.retained_bytes()];
        }
    }
    let mut all: Vec<_> =
        changes.into_values().filter(|change| change.differences()[..2] != [0, 0]).collect();
    all.sort_by_key(|change| Reverse(change.differences()[1].abs()));

    let cells = |change: &Change| {
        let [count, bytes, retained] = change.differences();
        let now = size(change.figures[1][1]);
        vec![output::change(bytes), signed(count), output::change(retained), now, change.title.clone()]
    };
    let object = |change: &Change| {
        let ([count, bytes, retained], [growth_count, growth_bytes, growth_retained]) =
            (change.figures[1], change.differences().map(|number| number as i64));
        let growth = json!({"growth_count": growth_count, "growth_bytes": growth_bytes, "growth_retained": growth_retained});
        merged(
            merged(change.identity.clone(), growth),
            json!({"count": count, "bytes": bytes, "retained": retained}),
        )
    };
    let [objects, bytes, _] = total.differences();
    let rows =
        table(&["bytes", "count", "retained", "bytes now", "<type"], page.shown(&all).iter().map(cells));
    Ok(Answer {
        text: format!(
            "{}, {} objects\n\n{rows}{}",
            change_in_words(bytes),
            signed(objects),
            page.rest(all.len())
        ),
        json: page.json(
            json!({"growth_bytes": bytes as i64, "growth_count": objects as i64}),
            "rows",
            &all,
            object,
        ),
    })
}
