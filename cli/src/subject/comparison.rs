//! Which snapshots of a series are compared. One with a gap that the others lack would
//! show growth that never happened, or hide a leak, so it is left out.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use heapwalk::toolkit::text::Counted;
use heapwalk::{GapReason, Leaks};

use super::Timeline;
use super::gaps::{Effect, Gaps};
use crate::output::warn;

/// Of a longer series, so many are compared, evenly spaced.
const MOST_COMPARED: usize = 8;
const MOST_NAMED: usize = 5;

/// Two snapshots or more that can be compared, and how far they fall short of the whole truth.
pub(crate) struct Comparison {
    /// What was asked for.
    span: RangeInclusive<usize>,
    /// In order.
    pub(crate) compared: Vec<usize>,
    /// The gaps that those have all the same.
    pub(crate) gaps: Gaps,
    pub(crate) left_out: LeftOut,
    /// Whether snapshots of the span are lost, because a file is cut off.
    pub(crate) is_cut: bool,
    /// The first snapshot that was taken as the program exited, if the span ends before it for that reason.
    pub(crate) unused_exit: Option<usize>,
}

/// Snapshots that were passed over, each with the gaps that spoil it.
#[derive(Debug, Default)]
pub(crate) struct LeftOut(pub(crate) BTreeMap<usize, Gaps>);

/// The files were read, but they cannot settle the question.
#[derive(Debug)]
pub(crate) struct NoVerdict(pub(crate) String);

impl Comparison {
    /// The first and the last snapshot that will do, from `from` to `to`.
    pub(crate) fn of_ends(timeline: &mut Timeline, from: Option<usize>, to: Option<usize>) -> Result<Self> {
        let comparison = Self::find_ends(timeline, from, to, timeline.count() - 1)?;
        comparison.warn_of_left_out();
        Ok(comparison)
    }

    /// Also some snapshots between the ends. All are tallied but the last, which the caller loads.
    pub(crate) fn for_leaks(
        timeline: &mut Timeline,
        from: Option<usize>,
        to: Option<usize>,
    ) -> Result<(Self, Leaks)> {
        // A program frees its state as it ends, and its leaks with it.
        let end = timeline.count() - 1;
        let mut while_running = (from.unwrap_or(0)..=end).filter(|&index| !timeline.is_at_exit(index));
        let mut default_to = while_running.next().and(while_running.next_back()).unwrap_or(end);
        // That takes a while, so the last snapshots before the exit may have caught it at it.
        while timeline.is_at_exit(end) && (from.unwrap_or(0) + 2..end).contains(&default_to) {
            let (before, bytes) =
                (timeline.summary(default_to - 1)?.bytes, timeline.summary(default_to)?.bytes);
            if bytes >= before - before / 10 {
                break;
            }
            default_to -= 1;
        }
        let mut comparison = Self::find_ends(timeline, from, to, default_to)?;
        let [first, last] = comparison.ends();
        let (mut leaks, steps) = (Leaks::default(), (last - first).min(MOST_COMPARED - 1));
        leaks.add(&timeline.load(first)?);
        let place = |step| first + step * (last - first) / steps;
        for step in 1..steps {
            if let Some(index) = comparison.add_first_of(timeline, place(step)..place(step + 1))? {
                leaks.add(&timeline.load(index)?);
            }
        }
        comparison.warn_of_left_out();
        Ok((comparison, leaks))
    }

    /// The earlier, then the later.
    pub(crate) fn ends(&self) -> [usize; 2] {
        [self.compared[0], self.compared[self.compared.len() - 1]]
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.gaps.is_empty() && self.left_out.0.is_empty() && !self.is_cut
    }

    fn find_ends(
        timeline: &mut Timeline,
        from: Option<usize>,
        to: Option<usize>,
        default_to: usize,
    ) -> Result<Self> {
        ensure!(
            timeline.count() > 1,
            "there is only one snapshot, and this needs two: give a series, or several files"
        );
        let (first, last) = (timeline.choose(from.or(Some(0)))?, timeline.choose(to.or(Some(default_to)))?);
        ensure!(first < last, "snapshot {first} does not come before snapshot {last}");
        let mut comparison = Self {
            span: first..=last,
            compared: Vec::new(),
            gaps: Gaps::default(),
            left_out: LeftOut::default(),
            is_cut: (first..to.unwrap_or(timeline.count())).any(|index| timeline.is_cut_after(index)),
            unused_exit: Some(last + 1).filter(|&next| to.is_none() && next < timeline.count()),
        };
        let later = comparison.add_first_of(timeline, (first..=last).rev())?;
        if comparison.add_first_of(timeline, first..later.unwrap_or(first))?.is_none() {
            let why =
                format!("fewer than two snapshots are complete enough to compare: {}", comparison.left_out);
            return Err(NoVerdict(why).into());
        }
        Ok(comparison)
    }

    /// Adds the first of these snapshots that no gap spoils.
    fn add_first_of(
        &mut self,
        timeline: &mut Timeline,
        candidates: impl Iterator<Item = usize>,
    ) -> Result<Option<usize>> {
        for index in candidates {
            let gaps = timeline.gaps(index)?;
            let mut spoiling = gaps.with_effect(Effect::Accident);
            for &fault in gaps.with_effect(Effect::Fault).reasons() {
                if !self.is_in_every_snapshot(timeline, fault)? {
                    spoiling.extend([fault]);
                }
            }
            if spoiling.is_empty() {
                self.gaps.extend(gaps.reasons().iter().copied());
                self.compared.insert(self.compared.partition_point(|&other| other < index), index);
                return Ok(Some(index));
            }
            self.left_out.0.insert(index, spoiling);
        }
        Ok(None)
    }

    fn is_in_every_snapshot(&self, timeline: &mut Timeline, fault: GapReason) -> Result<bool> {
        for index in self.span.clone() {
            let gaps = timeline.gaps(index)?;
            // An accident may have kept the walk from reaching the fault.
            if !gaps.reasons().contains(&fault) && gaps.with_effect(Effect::Accident).is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn warn_of_left_out(&self) {
        if !self.left_out.0.is_empty() {
            warn(format_args!("left out as incomplete: {}", self.left_out));
        }
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = self.0.iter().take(MOST_NAMED).map(|(index, gaps)| format!("snapshot {index} ({gaps})"));
        f.write_str(&Vec::from_iter(named).join(", "))?;
        match self.0.len().saturating_sub(MOST_NAMED) {
            0 => Ok(()),
            rest => write!(f, " and {}", Counted(rest as u64, "more snapshot")),
        }
    }
}

impl fmt::Display for NoVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "no verdict: {}", self.0)
    }
}

impl std::error::Error for NoVerdict {}
