//! The totals of each snapshot, and where it came from.

use std::fmt::Write;
use std::time::SystemTime;

use heapwalk::snapshot::Process;
use serde_json::{Map, Value, json};

use super::leaks::unreached::percent_explained;
use super::merged;
use crate::formats::Summary;
use crate::output::{Answer, number, short, size, table};

type Cell<'c> = &'c dyn Fn(&Summary) -> Option<String>;

/// `None` for a year of five digits.
fn shown_time(time: SystemTime) -> Option<String> {
    let mut shown = String::new();
    write!(shown, "{}", humantime::format_rfc3339_seconds(time)).ok().map(|()| shown)
}

pub(super) fn shown_process(process: Process) -> String {
    let start =
        process.start().and_then(shown_time).map_or(String::new(), |start| format!(", started {start}"));
    format!("process {}{start}", process.id())
}

fn explained(summary: &Summary) -> Option<u64> {
    Some(percent_explained(summary.bytes, summary.unreached_bytes?))
}

pub(crate) fn summary(snapshots: &[(usize, Summary)]) -> Answer {
    let processes = snapshots.iter().fold(Vec::new(), |mut processes, (_, summary)| {
        processes.extend(summary.process.filter(|process| !processes.contains(process)));
        processes
    });
    let has_several_runs = processes.len() > 1;
    // One is shown if any snapshot has something for it.
    let optional: [(&str, Cell<'_>); 6] = [
        ("resident", &|summary| summary.resident_bytes.map(size)),
        ("unreached", &|summary| summary.unreached_bytes.map(size)),
        ("process", &|summary| {
            summary.process.filter(|_| has_several_runs).map(|process| process.id().to_string())
        }),
        ("<time", &|summary| summary.time.and_then(shown_time)),
        ("<name", &|summary| summary.name.as_deref().map(short)),
        ("<", &|summary| summary.is_at_exit.then(|| "at exit".to_owned())),
    ];
    let is_shown = |cell: Cell<'_>| snapshots.iter().any(|(_, summary)| cell(summary).is_some());
    let optional = Vec::from_iter(optional.into_iter().filter(|(_, cell)| is_shown(cell)));

    let mut titles = vec!["snapshot", "bytes", "objects", "references"];
    titles.extend(snapshots.iter().take(1).flat_map(|(_, summary)| &summary.more).map(|(name, _)| name));
    let counted = titles.len() - 1;
    titles.extend(optional.iter().map(|(title, _)| title));
    let row = |(index, summary): &(usize, Summary)| {
        let more = summary.more.iter().map(|&(_, count)| count);
        let counts = [summary.objects, summary.references].into_iter().chain(more).map(number);
        let numbers = [size(summary.bytes)]
            .into_iter()
            .chain(counts)
            .chain(std::iter::repeat(String::new()))
            .take(counted);
        let others = optional.iter().map(|(_, cell)| cell(summary).unwrap_or_default());
        [index.to_string()].into_iter().chain(numbers).chain(others).collect()
    };
    let mut notes =
        Vec::from_iter(processes.into_iter().map(|process| format!("From {}.\n", shown_process(process))));
    notes.extend(snapshots.last().and_then(|(index, summary)| {
        Some(format!("In snapshot {index}, your roots explain {}% of the heap.\n", explained(summary)?))
    }));
    let gap = if notes.is_empty() { "" } else { "\n" };
    Answer {
        text: table(&titles, snapshots.iter().map(row)) + gap + &notes.concat(),
        json: json!({"snapshots": Value::from_iter(snapshots.iter().map(object))}),
    }
}

fn object((index, summary): &(usize, Summary)) -> Value {
    let Summary { bytes, objects, references, resident_bytes, unreached_bytes, name, .. } = summary;
    let more: Map<_, _> =
        summary.more.iter().map(|&(name, count)| (name.replace(' ', "_"), count.into())).collect();
    let process = summary
        .process
        .map(|process| json!({"id": process.id(), "start": process.start().and_then(shown_time)}));
    merged(
        Value::Object(more),
        json!({
            "index": index, "bytes": bytes, "objects": objects, "references": references,
            "time": summary.time.and_then(shown_time), "at_exit": summary.is_at_exit.then_some(true),
            "name": name, "process": process, "resident_bytes": resident_bytes,
            "unreached_bytes": unreached_bytes, "explained_percent": explained(summary),
        }),
    )
}
