//! One page that needs no network. All that comes from a file is in its picture,
//! escaped, or in its JSON, which its script shows as text.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use crate::output::{file_names, json_text};
use crate::queries::{self, Group, Order, Page, merged, stacks};
use crate::subject::{Files, Timeline, View, Weighed};

const MOST_SUSPECTS: usize = 10;
const LINES: Page = Page { skip: 0, limit: 25 };

pub(crate) fn page(files: &[PathBuf], from: Option<usize>, to: Option<usize>, view: &View) -> Result<String> {
    let (data, weighed) = match Files::open(files)? {
        Files::Heaps(mut timeline) => of_heaps(&mut timeline, from, to, view)?,
        profile => of_profile(profile.one(from.or(to), view)?)?,
    };
    let data = merged(data, json!({"files": file_names(files), "metric": weighed.metric().name}));
    let picture = weighed.into_flame().svg("All");
    // Without `<`, nothing in it can end its element.
    let (data, style, script) =
        (json_text(&data, &['<', '>', '&']), include_str!("page.css"), include_str!("page.js"));
    Ok(format!(include_str!("page.html"), data = data, style = style, script = script, picture = picture))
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

fn of_heaps(
    timeline: &mut Timeline,
    from: Option<usize>,
    to: Option<usize>,
    view: &View,
) -> Result<(Value, Weighed)> {
    let chosen = timeline.choose(to)?;
    let span = (chosen > 0 || from.is_some()).then(|| timeline.span(from, to)).transpose()?;
    let leaks = span.map(|(first, last)| timeline.leaks_before(first, last)).transpose()?;
    let graph = timeline.load(chosen)?;
    let suspects = leaks.map(|leaks| leaks.suspects(&graph));
    let data = json!({
        "chosen": chosen,
        "snapshots": queries::summary(&timeline.summaries(0..timeline.count())?).json["snapshots"].take(),
        "gaps": Value::from_iter(graph.size().gaps().iter().map(ToString::to_string)),
        "suspects": suspects.map(|suspects| queries::suspects_json(&graph, &suspects[..suspects.len().min(MOST_SUSPECTS)])),
        "types": queries::top(&graph, Group::Objects, Order::Size, Page::ALL)?.json["rows"].take(),
        "columns": ["count", "bytes", "retained"],
        "lines": lines(view.by_origin().of_heap(&graph).ok().as_ref()),
    });
    Ok((data, view.of_heap(&graph)?))
}
