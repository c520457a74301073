//! Which snapshots of a series are compared. One with a gap that the others lack would
//! show growth that never happened, or hide a leak, so it is left out.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, ensure};
use heapwalk::toolkit::text::Counted;
use heapwalk::{GapReason, Graph};

use super::Timeline;
use super::gaps::{Effect, Gaps};
use super::runs::{Runs, of_one_run};
use crate::output::warn;

/// Of a longer series, so many are compared, evenly spaced.
const MOST_COMPARED: usize = 8;
const MOST_NAMED: usize = 5;

/// Two snapshots or more that can be compared, and how far they fall short of the whole truth.
pub(crate) struct Comparison {
    /// What was asked for.
    span: Vec<usize>,
    pub(crate) runs: Runs,
    /// In order.
    pub(crate) compared: Vec<usize>,
    /// The gaps that those have all the same.
    pub(crate) gaps: Gaps,
    pub(crate) left_out: LeftOut,
    /// Whether snapshots of the span are lost, because a file is cut off or damaged.
    pub(crate) is_cut: bool,
    /// The first snapshot that was taken as the program exited, if the span ends before it for that reason.
    pub(crate) unused_exit: Option<usize>,
    /// Whether such a snapshot had to serve as the last, for want of two others.
    pub(crate) ends_at_exit: bool,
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
        // Whoever names two files wants those compared, whatever runs they are of.
        let (span, runs) = match timeline.has_several_files() {
            true => Self::span(timeline, from.or(Some(0)), to.or(Some(timeline.count() - 1)))?,
            false => Self::span(timeline, from, to)?,
        };
        let comparison = Self::find_ends(timeline, span, runs, to.is_none())?;
        comparison.warn_of_left_out();
        Ok(comparison)
    }

    /// Also some snapshots between the ends. `tally` is given each in order but the last, which the caller loads.
    pub(crate) fn for_leaks(
        timeline: &mut Timeline,
        from: Option<usize>,
        to: Option<usize>,
        mut tally: impl FnMut(&Graph),
    ) -> Result<Self> {
        let (mut span, runs) = Self::span(timeline, from, to)?;
        let before_exit = if to.is_none() { Self::count_before_exit(timeline, &span)? } else { span.len() };
        let unused_exit = span.get(before_exit).copied();
        span.truncate(before_exit);
        let mut comparison =
            Self { unused_exit, ..Self::find_ends(timeline, span.clone(), runs, to.is_none())? };
        let [first, last] = comparison.ends();
        comparison.ends_at_exit = to.is_none() && timeline.is_at_exit(last);
        span.retain(|index| (first..=last).contains(index));
        tally(&timeline.load(first)?);
        let steps = (span.len() - 1).min(MOST_COMPARED - 1);
        let place = |step| step * (span.len() - 1) / steps;
        for step in 1..steps {
            let candidates = span[place(step)..place(step + 1)].iter().copied();
            if let Some(index) = comparison.add_first_of(timeline, candidates)? {
                tally(&timeline.load(index)?);
            }
        }
        comparison.warn_of_left_out();
        Ok(comparison)
    }

    /// A program frees its state as it ends, and its leaks with it. It is at least 2.
    fn count_before_exit(timeline: &mut Timeline, span: &[usize]) -> Result<usize> {
        let mut while_running = (0..span.len()).filter(|&place| !timeline.is_at_exit(span[place]));
        let end = span.len() - 1;
        let mut last = while_running.next().and(while_running.next_back()).unwrap_or(end);
        // That takes a while, so the last snapshots before the exit may have caught it at it.
        while timeline.is_at_exit(span[end]) && (2..end).contains(&last) {
            let (before, bytes) =
                (timeline.summary(span[last - 1])?.bytes, timeline.summary(span[last])?.bytes);
            if bytes >= before - before / 10 {
                break;
            }
            last -= 1;
        }
        Ok(last + 1)
    }

    /// The earlier, then the later.
    pub(crate) fn ends(&self) -> [usize; 2] {
        [self.compared[0], self.compared[self.compared.len() - 1]]
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.gaps.is_empty() && self.left_out.0.is_empty() && !self.is_cut
    }

    /// Two snapshots or more, in order.
    fn span(timeline: &Timeline, from: Option<usize>, to: Option<usize>) -> Result<(Vec<usize>, Runs)> {
        ensure!(
            timeline.count() > 1,
            "there is only one snapshot, and this needs two: give a series, or several files"
        );
        let (first, last) = (timeline.choose(from.or(Some(0)))?, timeline.choose(to)?);
        ensure!(first < last, "snapshot {first} does not come before snapshot {last}");
        of_one_run(timeline, from, to)
    }

    /// With `is_open_ended`, what is lost after the span's last snapshot would have been a part of it.
    fn find_ends(timeline: &mut Timeline, span: Vec<usize>, runs: Runs, is_open_ended: bool) -> Result<Self> {
        let end = if is_open_ended { timeline.count() } else { span[span.len() - 1] };
        let mut comparison = Self {
            span: span.clone(),
            runs,
            compared: Vec::new(),
            gaps: Gaps::default(),
            left_out: LeftOut::default(),
            is_cut: (span[0]..end).any(|index| timeline.may_lack_some_after(index)),
            unused_exit: None,
            ends_at_exit: false,
        };
        let later = comparison.add_first_of(timeline, span.iter().copied().rev())?;
        let earlier = span.into_iter().take_while(|&index| Some(index) < later);
        if comparison.add_first_of(timeline, earlier)?.is_none() {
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
        for &index in &self.span {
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
