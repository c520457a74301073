//! Totals for types.

use std::cmp::Reverse;

use anyhow::Result;
use heapwalk::Graph;
use heapwalk::toolkit::inspect::TypeParts;
use serde_json::{Value, json};

use super::nodes::{merged, type_json, type_title};
use super::{Group, Page, skips, text};
use crate::output::{Answer, number, short, size, table};

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub(crate) enum Order {
    /// Their own bytes
    #[default]
    Size,
    /// How many there are
    Count,
    /// The bytes that only they keep alive
    Retained,
}

pub(crate) fn top(graph: &Graph, group: Group, order: Order, page: Page) -> Result<Answer> {
    group.must_be_in(graph)?;
    let mut all = graph.census();
    all.retain(|row| group.has(row.own_type(), graph));
    all.sort_by_key(|row| Reverse([row.bytes(), row.count(), row.retained_bytes()][order as usize]));
    let rows = page.of(&all);

    let has_representations = rows.iter().any(|row| row.own_type().representation.is_some());
    let titles = ["bytes", "count", "retained", "<type", "<repr"];
    let cells = rows.iter().map(|row| {
        let names = [
            type_title(graph, row.own_type(), false),
            short(text(graph, row.own_type().representation).unwrap_or_default()),
        ];
        [size(row.bytes()), number(row.count()), size(row.retained_bytes())]
            .into_iter()
            .chain(names)
            .collect()
    });
    let objects = rows.iter().map(|row| {
        merged(
            type_json(graph, row.own_type()),
            json!({"count": row.count(), "bytes": row.bytes(), "retained": row.retained_bytes()}),
        )
    });
    let text = table(&titles[..4 + usize::from(has_representations)], cells) + &page.rest(all.len());
    let skipped = skips::of(graph.size());
    let text = if skipped.text.is_empty() { text } else { text + "\n" + &skipped.text };
    Ok(Answer { text, json: merged(json!({"rows": Value::from_iter(objects)}), skipped.json) })
}
