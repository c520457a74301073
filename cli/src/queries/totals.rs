//! Totals for types.

use std::cmp::Reverse;

use anyhow::Result;
use heapwalk::toolkit::inspect::TypeParts;
use heapwalk::{CensusRow, Graph};
use serde_json::json;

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
    let weight = |row: &CensusRow<'_>| row.bytes().saturating_add(row.external_bytes());
    all.sort_by_key(|row| Reverse([weight(row), row.count(), row.retained_bytes()][order as usize]));
    let rows = page.shown(&all);

    let has_external = rows.iter().any(|row| row.external_bytes() > 0);
    let has_representations = rows.iter().any(|row| row.own_type().representation.is_some());
    let is_shown = [true, has_external, true, true, true, has_representations];
    let titles = ["bytes", "external", "count", "retained", "<type", "<repr"];
    let titles = Vec::from_iter(
        titles.into_iter().zip(is_shown).filter_map(|(title, is_shown)| is_shown.then_some(title)),
    );
    let cells = rows.iter().map(|row| {
        let cells = [
            size(row.bytes()),
            size(row.external_bytes()),
            number(row.count()),
            size(row.retained_bytes()),
            type_title(graph, row.own_type(), false),
            short(text(graph, row.own_type().representation).unwrap_or_default()),
        ];
        cells.into_iter().zip(is_shown).filter_map(|(cell, is_shown)| is_shown.then_some(cell)).collect()
    });
    let object = |row: &CensusRow<'_>| {
        merged(
            type_json(graph, row.own_type()),
            json!({"count": row.count(), "bytes": row.bytes(), "retained": row.retained_bytes(), "external_bytes": Some(row.external_bytes()).filter(|&bytes| bytes > 0)}),
        )
    };
    let text = table(&titles, cells) + &page.rest(all.len());
    let skipped = skips::of(graph.size());
    let text = if skipped.text.is_empty() { text } else { text + "\n" + &skipped.text };
    Ok(Answer { text, json: merged(page.json(json!({}), "rows", &all, object), skipped.json) })
}
