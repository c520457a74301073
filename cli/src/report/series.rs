//! Reads the snapshots that the page compares, each once.

use anyhow::Result;
use heapwalk::{Graph, Leaks};
use serde_json::{Value, json};

use super::document::legible;
use super::types::Types;
use crate::queries::{Circumstances, Grown};
use crate::subject::{Comparison, NoVerdict, Timeline};

pub(super) struct Series {
    /// The snapshot whose objects the page has: the last that was compared, where the suspects are.
    pub(super) chosen: usize,
    pub(super) graph: Graph,
    pub(super) growth: Option<(Leaks, Comparison, Circumstances)>,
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
        let last = timeline.choose(to)?;
        let grown =
            (last > 0 || from.is_some()).then(|| Grown::of(timeline, from, to, |graph| types.add(graph)));
        let no_verdict = match grown {
            Some(Ok(Grown { comparison, graph, leaks, circumstances })) => {
                let chosen = comparison.ends()[1];
                return Ok(Self {
                    chosen,
                    graph,
                    growth: Some((leaks, comparison, circumstances)),
                    no_verdict: None,
                });
            }
            Some(Err(error)) => Some(error.downcast::<NoVerdict>()?),
            None => None,
        };
        let chosen = timeline.choose_whole(to)?;
        Ok(Self { chosen, graph: timeline.load(chosen)?, growth: None, no_verdict })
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
