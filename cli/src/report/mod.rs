//! One page that needs no network. All that comes from a file is in its picture,
//! escaped, or in its JSON, which its script shows as text.

use std::path::PathBuf;

use anyhow::Result;
use heapwalk::Graph;
use serde_json::{Value, json};

use crate::output::{file_names, json_text};
use crate::queries::{self, Group, Grown, Order, Page, merged, stacks};
use crate::subject::{Files, NoVerdict, Timeline, View, Weighed};

const MOST_SUSPECTS: usize = 10;
const LINES: Page = Page { skip: 0, limit: 25 };

pub(crate) struct Report {
    pub(crate) page: String,
    /// Why it cannot tell what grows. The rest of the page is still of use.
    pub(crate) no_verdict: Option<NoVerdict>,
}

pub(crate) fn make(
    paths: &[PathBuf],
    files: Files,
    from: Option<usize>,
    to: Option<usize>,
    view: &View,
) -> Result<Report> {
    let mut no_verdict = None;
    let (data, weighed) = match files {
        Files::Heaps(mut timeline) => {
            let chosen = timeline.choose(to)?;
            let mut graph = None;
            let growth = match (chosen > 0 || from.is_some()).then(|| growth(&mut timeline, from, to)) {
                Some(Ok((growth, last, last_graph))) => {
                    graph = (last == chosen).then_some(last_graph);
                    growth
                }
                Some(Err(error)) => {
                    json!({"no_verdict": no_verdict.insert(error.downcast::<NoVerdict>()?).0})
                }
                None => json!({}),
            };
            let graph = graph.map_or_else(|| timeline.load(chosen), Ok)?;
            (merged(of_heap(&mut timeline, chosen, &graph, view)?, growth), view.of_heap(&graph)?)
        }
        profile => of_profile(profile.one(from.or(to), view)?)?,
    };
    let data = merged(data, json!({"files": file_names(paths), "metric": weighed.metric().name}));
    let picture = weighed.into_flame().svg("All");
    // Without `<`, nothing in it can end its element.
    let (data, style, script) =
        (json_text(&data, &['<', '>', '&']), include_str!("page.css"), include_str!("page.js"));
    let page =
        format!(include_str!("page.html"), data = data, style = style, script = script, picture = picture);
    Ok(Report { page, no_verdict })
}

fn lines(weighed: Option<&Weighed>) -> Value {
    weighed
        .and_then(|weighed| stacks::lines(weighed, LINES).ok())
        .map_or(json!([]), |mut lines| lines.json["rows"].take())
}

fn of_profile(weighed: Weighed) -> Result<(Value, Weighed)> {
    let data = json!({
        "metrics": stacks::summary(&weighed.profile).json["metrics"].take(),
        "types": stacks::top(&weighed, Order::Size, Page::ALL)?.json["rows"].take(),
        "columns": ["count", "value", "inclusive"],
        "lines": lines(Some(&weighed)),
    });
    Ok((data, weighed))
}

/// The suspects, then the last snapshot that was compared and its graph.
fn growth(timeline: &mut Timeline, from: Option<usize>, to: Option<usize>) -> Result<(Value, usize, Graph)> {
    let Grown { comparison, graph, leaks, circumstances } = Grown::of(timeline, from, to)?;
    let [_, last] = comparison.ends();
    let suspects =
        queries::Sifted::of(&graph, queries::Finding::all(&graph, leaks.suspects(&graph)), false).accused;
    let data = json!({
        "suspects": circumstances.suspects_json(&graph, &suspects[..suspects.len().min(MOST_SUSPECTS)]),
        "comparison": queries::comparison_json(&comparison),
        "caveats": queries::caveats(&comparison),
    });
    Ok((data, last, graph))
}

fn of_heap(timeline: &mut Timeline, chosen: usize, graph: &Graph, view: &View) -> Result<Value> {
    Ok(json!({
        "chosen": chosen,
        "snapshots": queries::summary(&timeline.summaries(0..timeline.count())?).json["snapshots"].take(),
        "gaps": Value::from_iter(graph.size().gaps().iter().map(ToString::to_string)),
        "types": queries::top(graph, Group::Objects, Order::Size, Page::ALL)?.json["rows"].take(),
        "columns": ["count", "bytes", "retained"],
        "lines": lines(view.by_origin().of_heap(graph).ok().as_ref()),
    }))
}
