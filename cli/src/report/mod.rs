//! One page that needs no network. All that comes from a file is in its JSON,
//! which its script shows as text.

use std::cmp::Reverse;

use anyhow::Result;
use heapwalk::__analyzer::Outline;
use heapwalk::Graph;
use serde_json::{Value, json};

use crate::output::{json_text, short};
use crate::queries::{self, Group, Order, Page};
use crate::timeline::Timeline;

const MOST_SUSPECTS: usize = 10;
const MOST_BOXES: usize = 5000;

pub(crate) fn page(timeline: &mut Timeline, first: Option<usize>, last: Option<usize>) -> Result<String> {
    let chosen = timeline.choose(last)?;
    let span = (chosen > 0 || first.is_some()).then(|| timeline.span(first, last)).transpose()?;
    let leaks = span.map(|(first, last)| timeline.leaks_before(first, last)).transpose()?;
    let graph = timeline.load(chosen)?;
    let suspects = leaks.map(|leaks| leaks.suspects(&graph));
    let data = json!({
        "files": Value::from_iter(timeline.files.iter().map(|file| file.path.file_name().unwrap_or_default().to_string_lossy())),
        "chosen": chosen,
        "snapshots": queries::summary(&timeline.summaries(0..timeline.count())?).json["snapshots"].take(),
        "gaps": Value::from_iter(graph.size().gaps().iter().map(ToString::to_string)),
        "suspects": suspects.map(|suspects| queries::suspects_json(&graph, &suspects[..suspects.len().min(MOST_SUSPECTS)])),
        "types": queries::top(&graph, Group::Objects, Order::Size, Page::ALL)?.json["rows"].take(),
        "boxes": boxes(&graph),
    });
    // Without `<`, nothing in it can end its element.
    let (data, style, script) =
        (json_text(&data, &['<', '>', '&']), include_str!("page.css"), include_str!("page.js"));
    Ok(format!(include_str!("page.html"), data = data, style = style, script = script))
}

/// The largest places of the dominator tree, each after its parent.
fn boxes(graph: &Graph) -> Value {
    let mut outline = Outline::default();
    let (tally, _) = outline.tally(graph);
    let retained = outline.with_all_below(tally.bytes, u64::saturating_add);
    // A parent retains no less than its child, and the sort is stable.
    let mut places: Vec<_> =
        (0..outline.count()).filter(|&place| place == 0 || retained[place] > 0).collect();
    places.sort_by_key(|&place| Reverse(retained[place]));
    places.truncate(MOST_BOXES);
    let mut indexes = vec![0; outline.count()];
    (0..).zip(&places).for_each(|(index, &place)| indexes[place] = index);
    let object = |&place: &usize| {
        let (name, field) = (short(outline.type_name(place)), outline.field(place).map(short));
        json!({"parent": indexes[outline.parent(place)], "name": name, "field": field, "count": tally.counts[place], "retained": retained[place]})
    };
    places.iter().map(object).collect()
}
