//! Keeps a comparison to one run of a program. Across a restart, a leak looks like shrinking.

use anyhow::Result;
use heapwalk::snapshot::Process;

use super::Timeline;

/// How the snapshots that are compared stand to the runs in the files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Runs {
    /// The files have one, or do not say.
    One,
    /// They are of this one, and the files have others.
    OneOfSeveral(Option<Process>),
    /// They may be of several, since the user said so or no run has two.
    Mixed,
}

/// The snapshots of the run that `from` or `to` is of, or else of the last run that has two.
pub(super) fn of_one_run(
    timeline: &Timeline,
    from: Option<usize>,
    to: Option<usize>,
) -> Result<(Vec<usize>, Runs)> {
    let (first, last) = (timeline.choose(from.or(Some(0)))?, timeline.choose(to)?);
    let run_of =
        |index| (first..=last).filter(move |&other| timeline.process(other) == timeline.process(index));
    let holds_both_ends =
        |index| [from, to].into_iter().flatten().all(|end| timeline.process(end) == timeline.process(index));
    let chosen = (first..=last).rev().find(|&index| holds_both_ends(index) && run_of(index).nth(1).is_some());
    Ok(match chosen.map(|index| Vec::from_iter(run_of(index))) {
        Some(run) if run.len() <= last - first => (run.clone(), Runs::OneOfSeveral(timeline.process(run[0]))),
        Some(run) => (run, Runs::One),
        None => (Vec::from_iter(first..=last), Runs::Mixed),
    })
}
