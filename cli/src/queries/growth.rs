//! What changed between snapshots.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use heapwalk::toolkit::inspect::TypeParts;
use heapwalk::{Graph, Growth, Leaks, Suspect};
use serde_json::{Value, json};

use super::neighbours::{steps_json, steps_table};
use super::nodes::{merged, node_json, title, type_json, type_title};
use super::stacks::origins;
use super::unreached::UnreachedGrowth;
use super::{Page, Sifted};
use crate::output::{Answer, number, short, signed, table};
use crate::subject::{Comparison, Timeline, id};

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
        let [count, bytes, retained] = change.differences().map(signed);
        vec![bytes, count, retained, number(change.figures[1][1]), change.title.clone()]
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
    let rows = table(&["bytes", "count", "retained", "bytes now", "<type"], page.of(&all).iter().map(cells));
    Ok(Answer {
        text: format!(
            "{} bytes, {} objects\n\n{rows}{}",
            signed(bytes),
            signed(objects),
            page.rest(all.len())
        ),
        json: json!({"growth_bytes": bytes as i64, "growth_count": objects as i64, "rows": Value::from_iter(page.of(&all).iter().map(object))}),
    })
}

/// What the snapshots of a series say of growth.
pub(crate) struct Grown {
    pub(crate) comparison: Comparison,
    /// Of the last snapshot that was compared.
    pub(crate) graph: Graph,
    pub(crate) leaks: Leaks,
    pub(crate) unreached: UnreachedGrowth,
}

impl Grown {
    pub(crate) fn of(timeline: &mut Timeline, from: Option<usize>, to: Option<usize>) -> Result<Self> {
        let (mut leaks, mut unreached) = (Leaks::default(), UnreachedGrowth::default());
        let comparison = Comparison::for_leaks(timeline, from, to, |graph| {
            leaks.add(graph);
            unreached.add(graph);
        })?;
        let graph = timeline.load(comparison.ends()[1])?;
        unreached.add(&graph);
        Ok(Self { comparison, graph, leaks, unreached })
    }
}

const TYPES_SHOWN: usize = 5;

pub(crate) fn suspects_json(graph: &Graph, suspects: &[Suspect<'_>]) -> Value {
    let growth = |growth: &Growth| json!({"name": growth.type_name(), "growth_count": growth.count(), "growth_bytes": growth.bytes()});
    let row = |suspect: &Suspect<'_>| {
        json!({
            "name": suspect.example().type_name(),
            "place": suspect.place(),
            "id": id(graph, suspect.example()),
            "growth_bytes": suspect.growth_bytes(),
            "retained": suspect.retained_bytes(),
            "owner": suspect.owner().map(|owner| node_json(graph, owner)),
            "types": Value::from_iter(suspect.types().iter().take(TYPES_SHOWN).map(growth)),
            "path": steps_json(graph, &suspect.example().path()),
            "lines": origins(graph, suspect.nodes()).map_or(json!([]), |origins| origins.json),
        })
    };
    suspects.iter().map(row).collect()
}

pub(crate) fn leaks(graph: &Graph, suspects: &Sifted<'_>, unreached: &UnreachedGrowth, page: Page) -> Answer {
    let all = &suspects.accused;
    let section = |(rank, suspect): (usize, &Suspect<'_>)| {
        let (example, owner) = (suspect.example(), suspect.owner());
        let holder = owner.map_or(String::new(), |owner| format!(", held by {}", title(graph, owner)));
        let history: Vec<_> = suspect.retained_bytes().iter().map(|&bytes| number(bytes)).collect();
        let growth = |growth: &Growth| {
            vec![signed(growth.bytes().into()), signed(growth.count().into()), short(growth.type_name())]
        };
        let types = table(&["bytes", "count", "<type"], suspect.types().iter().take(TYPES_SHOWN).map(growth));
        let details = format!(
            "{}{holder}\nretained: {}\n\n{types}\n{}{}",
            short(example.type_name()),
            history.join(" -> "),
            steps_table(graph, &example.path(), owner),
            origins(graph, suspect.nodes()).map_or(String::new(), |origins| origins.text)
        );
        let indented: String = details
            .lines()
            .map(|line| if line.is_empty() { "\n".to_owned() } else { format!("   {line}\n") })
            .collect();
        format!(
            "{rank}. {} bytes: {}\n{indented}",
            signed(suspect.growth_bytes().into()),
            short(&suspect.place())
        )
    };
    let sections: Vec<_> = (page.skip + 1..).zip(page.of(all)).map(section).collect();
    let text = match (all.is_empty(), suspects.note()) {
        (true, None) if unreached.has_grown() => "Nothing that your roots reach grew.\n".to_owned(),
        (true, None) => "Nothing grew.\n".to_owned(),
        (true, Some(note)) => format!("Nothing kept growing.\n\n{note}\n"),
        (false, note) => {
            sections.join("\n")
                + &page.rest(all.len())
                + &note.map_or(String::new(), |note| format!("\n{note}\n"))
        }
    };
    let rest = unreached.answer(page);
    let json = merged(json!({"rows": suspects_json(graph, page.of(all))}), suspects.json());
    Answer {
        text: if rest.text.is_empty() { text } else { text + "\n" + &rest.text },
        json: merged(json, rest.json),
    }
}
