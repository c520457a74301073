//! Reads the snapshots that the page compares, each once.

use anyhow::Result;
use heapwalk::{Graph, Leaks};
use serde_json::{Value, json};

use super::document::legible;
use super::types::Types;
use crate::subject::{Comparison, NoVerdict, Timeline};

pub(super) struct Series {
    /// The snapshot whose objects the page has: the last that was compared, where the suspects are.
    pub(super) chosen: usize,
    pub(super) graph: Graph,
    pub(super) growth: Option<(Leaks, Comparison)>,
    pub(super) no_verdict: Option<NoVerdict>,
}

impl Series {
    /// `types` is given each snapshot that is compared, but the last.
    pub(super) fn of(
        timeline: &mut Timeline,
        from: Option<usize>,
        to: Option<usize>,
        types: &mut Types,
    ) -> Result<Self> {
        let (last, mut leaks) = (timeline.choose(to)?, Leaks::default());
        let tally = |graph: &Graph| {
            leaks.add(graph);
            types.add(graph);
        };
        let comparison =
            (last > 0 || from.is_some()).then(|| Comparison::for_leaks(timeline, from, to, tally));
        let (chosen, growth, no_verdict) = match comparison {
            Some(Ok(comparison)) => (comparison.ends()[1], Some((leaks, comparison)), None),
            Some(Err(error)) => (last, None, Some(error.downcast::<NoVerdict>()?)),
            None => (last, None, None),
        };
        Ok(Self { chosen, graph: timeline.load(chosen)?, growth, no_verdict })
    }
}

/// The middle of a path too long to read becomes one step, which says how many it stands for.
pub(super) fn with_short_paths(mut suspects: Value) -> Value {
    const AT_EACH_END: usize = 20;
    let paths = suspects.as_array_mut().into_iter().flatten().filter_map(|row| row["path"].as_array_mut());
    for steps in paths.filter(|steps| steps.len() > 2 * AT_EACH_END + 1) {
        let middle = AT_EACH_END..steps.len() - AT_EACH_END;
        let count: u64 = steps[middle.clone()].iter().filter_map(|step| step["count"].as_u64()).sum();
        steps.splice(middle, [json!({"left_out": count})]);
    }
    legible(suspects)
}
