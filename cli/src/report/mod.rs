//! One page that needs no network. All that comes from a file is in its picture,
//! escaped, or in its JSON, which its script shows as text.

mod choice;
mod document;
mod groups;
mod links;
mod objects;
mod routes;
mod series;
mod traces;
mod types;

use anyhow::Result;
use heapwalk::Graph;
use heapwalk::toolkit::inspect::GraphParts;
use heapwalk::toolkit::stacks::CallTree;
use serde_json::{Value, json};

use self::document::{first_rows, legible};
use self::groups::Groups;
use self::series::Series;
use self::types::Types;
use crate::output::file_names;
use crate::queries::{self, Finding, Order, Page, Sifted, merged, skips, stacks};
use crate::subject::{Files, NoVerdict, Timeline, View, Weighed};

const MOST_SUSPECTS: usize = 10;
/// The parts of the page stop at so many bytes. With the picture's 1.5 MB, it stays under 10.
const BYTES_OF_LINES: usize = 200_000;
const BYTES_OF_TYPES: usize = 1_500_000;
const BYTES_OF_OBJECTS: usize = 4_000_000;

pub(crate) struct Report {
    pub(crate) page: String,
    /// Why it cannot tell what grows. The rest of the page is still of use.
    pub(crate) no_verdict: Option<NoVerdict>,
}

/// What the page shows. `page/data.js` has the shape of the JSON.
struct Content {
    data: Value,
    picture: String,
    no_verdict: Option<NoVerdict>,
}

pub(crate) fn make(files: &mut Files, from: Option<usize>, to: Option<usize>, view: &View) -> Result<Report> {
    let Content { data, picture, no_verdict } = match files.are_heaps() {
        true => of_heaps(files.timeline()?, from, to, view)?,
        false => of_profile(files.one(from.or(to), view)?.one_sided())?,
    };
    let data = merged(data, json!({"files": file_names(&files.paths)}));
    Ok(Report { page: document::page(&data, &picture), no_verdict })
}

fn of_profile(weighed: Weighed) -> Result<Content> {
    let functions = stacks::top(&weighed, Order::Size, Page::ALL)?.json["rows"].take();
    let totals = stacks::summary(&weighed.profile).json["metrics"].take();
    let metric = |name: &str, unit: &str| json!({"name": name, "unit": unit, "total": totals[name]});
    let metrics = weighed.profile.metrics.iter().map(|found| metric(&found.name, &found.unit));
    let profile = json!({
        "metrics": legible(metrics.collect()),
        "metric": legible(metric(&weighed.metric().name, &weighed.metric().unit)),
        "functions": first_rows(rows_of(functions), BYTES_OF_TYPES + BYTES_OF_OBJECTS),
    });
    let data = json!({"profile": profile, "lines": lines(&weighed)});
    Ok(Content { data, picture: weighed.into_flame().svg("All"), no_verdict: None })
}

fn of_heaps(timeline: &mut Timeline, from: Option<usize>, to: Option<usize>, view: &View) -> Result<Content> {
    let mut types = Types::default();
    let Series { graph, chosen, growth, no_verdict } = Series::of(timeline, from, to, &mut types)?;
    let (suspects, growth) = match growth {
        Some((leaks, comparison, circumstances)) => {
            let sifted = Sifted::of(&graph, Finding::all(&graph, leaks.suspects(&graph)), false);
            let (set_aside, mut suspects) = (sifted.note(), sifted.accused);
            let count = suspects.len();
            suspects.truncate(MOST_SUSPECTS);
            let growth = json!({
                "suspects": series::with_short_paths(circumstances.suspects_json(&graph, &suspects)),
                "suspect_count": count,
                "set_aside": set_aside,
                "comparison": queries::comparison_json(&comparison),
                "caveats": (skips::of(graph.size()).text + &queries::caveats(&comparison).unwrap_or_default()),
            });
            (suspects.into_iter().map(|finding| finding.suspect).collect(), growth)
        }
        None => (Vec::new(), json!({"no_verdict": no_verdict.as_ref().map(|why| &why.0)})),
    };
    let (types, rows_of_types) = types.finish(&graph, BYTES_OF_TYPES);
    let flame = view.of_heap(&graph)?.into_flame();
    let groups = Groups::of(&graph, &suspects, &rows_of_types, flame.followed_boxes());
    let heap = json!({
        "chosen": chosen,
        "snapshots": legible(queries::summary(&timeline.summaries(0..timeline.count())?).json["snapshots"].take()),
        "gaps": legible(graph.size().gaps().iter().map(ToString::to_string).collect()),
        "types": types,
    });
    let objects = objects::json(&graph, &groups, &rows_of_types, view, BYTES_OF_OBJECTS)?;
    let data = json!({"heap": merged(heap, objects), "lines": lines_of_heap(&graph, view)});
    Ok(Content { data: merged(data, growth), picture: flame.svg("All"), no_verdict })
}

fn rows_of(rows: Value) -> Vec<Value> {
    if let Value::Array(rows) = rows { rows } else { Vec::new() }
}

fn lines_of_heap(graph: &Graph, view: &View) -> Option<Value> {
    // The lines in another tool's heap are those of definitions, which the types show.
    let knows_origins = !graph.properties().addresses_are_ids && CallTree::of_origins(graph, []).is_some();
    lines(&knows_origins.then(|| view.by_origin().of_heap(graph))?.ok()?)
}

/// What has no line is a total beside the rows. With no rows, there is nothing to say.
fn lines(weighed: &Weighed) -> Option<Value> {
    let all = rows_of(stacks::lines(weighed, Page::ALL).ok()?.json["rows"].take());
    let (unknown, known): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|row| row["file"] == stacks::NO_SOURCE);
    let (metric, unknown) = (weighed.metric(), unknown.first().map(|row| &row["value"]));
    let more = json!({"metric": metric.name, "unit": metric.unit, "unknown": unknown});
    (!known.is_empty()).then(|| merged(first_rows(known, BYTES_OF_LINES), legible(more)))
}
