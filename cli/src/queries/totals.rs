//! Totals for snapshots and for types.

use std::cmp::Reverse;

use anyhow::Result;
use heapwalk::Graph;
use heapwalk::toolkit::inspect::TypeParts;
use serde_json::{Map, Value, json};

use super::nodes::{merged, type_json, type_title};
use super::{Group, Page, text};
use crate::formats::Summary;
use crate::output::{Answer, number, short, table};

pub(crate) fn summary(snapshots: &[(usize, Summary)]) -> Answer {
    let time = |summary: &Summary| {
        summary.time.and_then(|time| {
            // It fails for years of five digits.
            let mut shown = String::new();
            std::fmt::write(&mut shown, format_args!("{}", humantime::format_rfc3339_seconds(time)))
                .ok()
                .map(|()| shown)
        })
    };
    let has_times = snapshots.iter().any(|(_, summary)| summary.time.is_some());
    let mut titles = vec!["snapshot", "bytes", "objects", "references"];
    titles.extend(snapshots.iter().take(1).flat_map(|(_, summary)| &summary.more).map(|(name, _)| name));
    titles.extend(has_times.then_some("<time"));
    let has_exit = snapshots.iter().any(|(_, summary)| summary.is_at_exit);
    titles.extend(has_exit.then_some("<"));
    let row = |(index, summary): &(usize, Summary)| {
        let numbers = [summary.bytes, summary.objects, summary.references]
            .into_iter()
            .chain(summary.more.iter().map(|&(_, count)| count));
        [index.to_string()]
            .into_iter()
            .chain(numbers.map(number))
            .chain(has_times.then(|| time(summary).unwrap_or_default()))
            .chain(has_exit.then(|| if summary.is_at_exit { "at exit" } else { "" }.to_owned()))
            .collect()
    };
    let object = |(index, summary): &(usize, Summary)| {
        let Summary { bytes, objects, references, .. } = summary;
        let more: Map<_, _> =
            summary.more.iter().map(|&(name, count)| (name.replace(' ', "_"), count.into())).collect();
        merged(
            Value::Object(more),
            json!({"index": index, "bytes": bytes, "objects": objects, "references": references, "time": time(summary), "at_exit": summary.is_at_exit.then_some(true)}),
        )
    };
    Answer {
        text: table(&titles, snapshots.iter().map(row)),
        json: json!({"snapshots": Value::from_iter(snapshots.iter().map(object))}),
    }
}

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
        [row.bytes(), row.count(), row.retained_bytes()].map(number).into_iter().chain(names).collect()
    });
    let objects = rows.iter().map(|row| {
        merged(
            type_json(graph, row.own_type()),
            json!({"count": row.count(), "bytes": row.bytes(), "retained": row.retained_bytes()}),
        )
    });
    let text = table(&titles[..4 + usize::from(has_representations)], cells) + &page.rest(all.len());
    Ok(Answer { text, json: json!({"rows": Value::from_iter(objects)}) })
}
