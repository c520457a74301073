//! The allocator's own profile.

use super::shard::Tally;
use super::{names, table};
use crate::graph::fallible::{OrPanic, all_collected, copied};
use crate::model::Location;
use crate::profile::{CallTree, Flame, Rules};

/// A way to weigh the stacks of a [`Profile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// Of all allocations. A `realloc` is a free and an allocation.
    AllocatedBytes,
    /// Their number.
    Allocations,
    /// Of the blocks that were live when the most bytes were.
    PeakBytes,
    /// Their number.
    PeakBlocks,
    /// Of the blocks that have not been freed.
    LiveBytes,
    /// Their number.
    LiveBlocks,
}

/// In the order of [`Metric`].
const NAMES: [[&str; 2]; 3] =
    [["allocated_bytes", "allocations"], ["peak_bytes", "peak_blocks"], ["live_bytes", "live_blocks"]];

/// What was recorded, by stack. If memory runs out, making one or asking it panics and does not abort.
#[derive(Clone, Debug)]
pub struct Profile {
    pub(crate) raw: CallTree,
    is_complete: bool,
}

/// What has been recorded since the program began, or since [`clear`](super::clear).
pub fn profile() -> Profile {
    let figures = |tally: &Tally, peak| {
        let pairs = [tally.allocated, tally.at_peak(peak), tally.live];
        std::array::from_fn::<_, 6, _>(|metric| pairs.as_flattened()[metric])
    };
    let found = table::with(|table| Some((table.stacks.copy()?, table.sums(figures)?, table.is_complete())));
    let named = found.flatten().and_then(|(stacks, sums, is_complete)| {
        let returns = (0..stacks.count() as u32).map(|stack| stacks.returns(stack));
        Some((names::call_tree(returns).ok()?, Some(sums), is_complete))
    });
    let ((mut raw, calls), mut sums, mut is_complete) = named.unwrap_or_default();
    for [bytes, blocks] in NAMES {
        raw.metric(bytes, "bytes");
        raw.metric(blocks, "count");
    }
    let sums = sums.as_deref_mut().unwrap_or_default();
    // The sample that times the peak may not have noticed that it is now.
    let total = |metric: Metric| sums.iter().map(|sums| u128::from(sums[metric as usize])).sum::<u128>();
    if total(Metric::LiveBytes) > total(Metric::PeakBytes) {
        sums.iter_mut()
            .for_each(|sums| sums.copy_within(Metric::LiveBytes as usize.., Metric::PeakBytes as usize));
    }
    for (&call, sums) in calls.iter().zip(sums) {
        for (metric, &value) in raw.metrics.iter_mut().zip(&*sums) {
            is_complete &= metric.add(call, value);
        }
    }
    Profile { raw, is_complete }
}

impl Profile {
    /// Whether all was recorded that was to be. Lack of memory can prevent that, and so can a slow `fork`.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// The sum over all stacks.
    pub fn total(&self, metric: Metric) -> u64 {
        self.raw.metrics[metric as usize].total()
    }

    /// Each source line with its value, the greatest first. What the standard library allocates
    /// counts for the line that called it. Stacks with no known line are left out.
    pub fn lines(&self, metric: Metric) -> Vec<(Location, u64)> {
        let profile = self.cleaned();
        let lines = profile
            .lines(metric as usize)
            .into_iter()
            .filter(|((file, _), sums)| *file != 0 && sums.own.value > 0);
        all_collected(lines.map(|((file, line), sums)| {
            Ok((Location::new(copied(profile.names.text(file))?, line), sums.own.value))
        }))
        .or_panic()
    }

    /// One SVG with zoom, search and tooltips.
    pub fn flame_graph(&self, metric: Metric) -> String {
        Flame::of(self.cleaned(), metric as usize).svg(if self.is_complete {
            "Tracked"
        } else {
            "Incomplete"
        })
    }

    fn cleaned(&self) -> CallTree {
        let mut profile = self.raw.clone();
        profile.clean(&Rules::default().with_presets(&profile));
        profile
    }
}
