//! The growth of the tracked bytes that a snapshot's roots do not reach, by allocating line.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heapwalk::Graph;
use heapwalk::toolkit::stacks::CallTree;
use serde_json::{Value, json};

use crate::output::{Answer, change, short, size, table};
use crate::queries::{Page, stacks};
use crate::subject::View;

const LINES_SHOWN: usize = 5;

/// The snapshots are added in order.
#[derive(Default)]
pub(crate) struct UnreachedGrowth {
    /// For each file and line, its function and its bytes in each snapshot up to the last that has any.
    lines: BTreeMap<(String, u32), (String, Vec<u64>)>,
    totals: Vec<u64>,
    /// What the roots reach in the last snapshot.
    reached_bytes: u64,
    is_estimate: bool,
    is_known: bool,
    /// Whether a snapshot lacks what an earlier one had, so that nothing can be said.
    has_hole: bool,
}

/// A line that has more in the last snapshot than in the first.
struct Grower<'g> {
    file: &'g str,
    line: u32,
    function: &'g str,
    bytes: &'g [u64],
    growth: u64,
}

/// Rounded down, so that 100 means all.
pub(crate) fn percent_explained(reached: u64, unreached: u64) -> u64 {
    (100 * u128::from(reached)).checked_div(u128::from(reached) + u128::from(unreached)).unwrap_or(100) as u64
}

impl UnreachedGrowth {
    pub(crate) fn add(&mut self, graph: &Graph) {
        let cleaned = CallTree::of_unreached(graph)
            .and_then(|(profile, is_estimate)| Some((View::default().cleaned(profile).ok()?, is_estimate)));
        // Until the tracker has its first block, it has no bytes to tell of.
        let Some((weighed, is_estimate)) = cleaned else {
            self.has_hole |= self.is_known;
            return self.totals.push(0);
        };
        self.is_known = true;
        let profile = &weighed.profile;
        for ((file, line), sums) in
            profile.lines(weighed.index).into_iter().filter(|(_, sums)| sums.own.value > 0)
        {
            let name = profile.frame(sums.calls[0]).name;
            let [file, function] = if file == 0 {
                [stacks::NO_SOURCE, ""]
            } else {
                [file, name].map(|id| profile.names.text(id))
            };
            let (_, bytes) = self
                .lines
                .entry((file.to_owned(), line))
                .or_insert_with(|| (function.to_owned(), Vec::new()));
            bytes.resize(self.totals.len(), 0);
            bytes.push(sums.own.value);
        }
        self.totals.push(weighed.metric().total());
        (self.reached_bytes, self.is_estimate) = (graph.size().bytes(), self.is_estimate || is_estimate);
    }

    /// The most first.
    fn growers(&self) -> Vec<Grower<'_>> {
        let in_last =
            self.lines.iter().filter(|(_, (_, bytes))| !self.has_hole && bytes.len() == self.totals.len());
        let mut growers = Vec::from_iter(in_last.filter_map(|((file, line), (function, bytes))| {
            let growth = bytes.last()?.checked_sub(bytes[0]).filter(|&growth| growth > 0)?;
            Some(Grower { file, line: *line, function, bytes, growth })
        }));
        growers.sort_by_key(|grower| Reverse(grower.growth));
        growers
    }

    pub(super) fn has_grown(&self) -> bool {
        !self.growers().is_empty()
    }

    /// Its text is empty unless a line grew.
    pub(super) fn answer(&self, page: Page) -> Answer {
        let (growers, Some(&total)) =
            (self.growers(), self.totals.last().filter(|_| self.is_known && !self.has_hole))
        else {
            return Answer { text: String::new(), json: json!({}) };
        };
        let explained = percent_explained(self.reached_bytes, total);
        let object = |Grower { file, line, function, bytes, growth }: &Grower<'_>| json!({"file": file, "line": line, "function": function, "growth_bytes": growth, "bytes": bytes});
        let cells = |Grower { file, line, function, bytes, growth }: &Grower<'_>| {
            let now = size(bytes[bytes.len() - 1]);
            vec![change((*growth).into()), now, short(&stacks::place(file, *line)), short(function)]
        };
        let shown = Page::rows(page.limit.max(LINES_SHOWN));
        let text = format!(
            "Your roots explain {explained}% of the heap. Outside them, these lines grew{}:\n{}{}",
            if self.is_estimate { ", as estimated from samples" } else { "" },
            table(&["bytes", "bytes now", "<line", "<function"], shown.of(&growers).iter().map(cells)),
            shown.rest(growers.len())
        );
        let rows = Value::from_iter(shown.of(&growers).iter().map(object));
        Answer {
            text: if growers.is_empty() { String::new() } else { text },
            json: json!({"unreached": {"bytes": self.totals, "explained_percent": explained, "estimated": self.is_estimate, "rows": rows}}),
        }
    }
}
