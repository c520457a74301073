//! The questions that compare snapshots or profiles.

use std::io;

use anyhow::{Context, Result, ensure};
use heapwalk::toolkit::inspect::GraphParts;
use heapwalk::toolkit::stacks::CallTree;

use super::CHECK_FAILED;
use super::arguments::{LeaksRequest, Span};
use super::gate::Gate;
use crate::output::{Answer, complain};
use crate::queries::{self, Finding, Grown, GrownLines, Page, Sifted, stacks, with_caveats};
use crate::subject::{Comparison, Files, NoVerdict, Timeline, View};

impl Span {
    /// `--from` and `--to`, counted from the start of so many snapshots.
    pub(super) fn ends(&self, count: usize) -> Result<[Option<usize>; 2]> {
        let from_start = |end: isize| match usize::try_from(end) {
            Ok(index) => Ok(index),
            Err(_) => count
                .checked_add_signed(end)
                .with_context(|| format!("there is no snapshot {end}; there are {count}")),
        };
        Ok([self.from.map(from_start).transpose()?, self.to.map(from_start).transpose()?])
    }
}

pub(super) fn diff(files: &mut Files, span: &Span, view: &View, page: Page) -> Result<Answer> {
    let [from, to] = span.ends(files.snapshot_count())?;
    if files.are_heaps() && !view.is_chosen() {
        let timeline = files.timeline()?;
        let comparison = Comparison::of_ends(timeline, from, to)?;
        let answer = queries::diff(|side| timeline.load(comparison.ends()[side]), page)?;
        return Ok(with_caveats(answer, &comparison));
    }
    let (sides, comparison) = files.two(from, to, view)?;
    Ok(comparison.iter().fold(stacks::diff(&sides, page), with_caveats))
}

/// Returns the exit code.
pub(super) fn leaks(files: &mut Files, request: &LeaksRequest, page: Page, json: bool) -> Result<u8> {
    match files.are_heaps() {
        true => leaks_in_heaps(request, files.timeline()?, page, json),
        false => leaks_in_profiles(request, files.profiles(), files.first_warning.as_deref(), page, json),
    }
}

fn leaks_in_heaps(request: &LeaksRequest, timeline: &mut Timeline, page: Page, json: bool) -> Result<u8> {
    ensure!(request.metric.is_none(), "--metric is for profiles; heaps are compared by their bytes");
    let [from, to] = request.span.ends(timeline.count())?;
    let Grown { comparison, graph, leaks, circumstances } = Grown::of(timeline, from, to, |_| ())?;
    let findings = Finding::all(&graph, leaks.suspects(&graph));
    let growers = findings.iter().map(|found| (&*found.place, found.suspect.growth_bytes()));
    let gate = Gate::new(&request.limits, growers, circumstances.totals);
    // A check shows whatever can fail it.
    let suspects = Sifted::of(&graph, findings, request.all || gate.failures().next().is_some());
    if suspects.accused.is_empty() && comparison.ends_at_exit && graph.properties().is_of_whole_process {
        must_not_be_emptied(timeline, &comparison)?;
    }
    let answer = with_caveats(circumstances.answer(&graph, &suspects, page, request.raw), &comparison);
    conclude(answer.print(json), &gate, || gate.must_have_seen_the_end(timeline, &comparison, to.is_none()))
}

fn leaks_in_profiles(
    request: &LeaksRequest,
    profiles: Vec<CallTree>,
    warning: Option<&str>,
    page: Page,
    json: bool,
) -> Result<u8> {
    let [from, to] = request.span.ends(profiles.len())?;
    let (from, to) = (from.unwrap_or(0), to.unwrap_or(profiles.len() - 1));
    ensure!(to < profiles.len(), "there is no profile {to}; they run from 0 to {}", profiles.len() - 1);
    let chosen = profiles.into_iter().enumerate().take(to + 1).skip(from).collect();
    let grown = GrownLines::of(chosen, request.metric.as_deref())?;
    let gate =
        Gate::new(&request.limits, grown.lines.iter().map(|line| (&*line.place, line.growth)), grown.totals);
    conclude(grown.answer(page).print(json), &gate, || match warning.filter(|_| gate.has_limits()) {
        Some(warning) => Err(NoVerdict(format!("a profile may not be whole: {warning}")).into()),
        None => Ok(()),
    })
}

/// A check fails even if nobody reads why, and passes only if it can be sure.
fn conclude(printed: io::Result<()>, gate: &Gate, must_be_sure: impl FnOnce() -> Result<()>) -> Result<u8> {
    if gate.failures().next().is_some() {
        gate.failures().for_each(|failure| complain("failed", failure));
        return Ok(CHECK_FAILED);
    }
    must_be_sure()?;
    Ok(printed.map(|()| 0)?)
}

/// That nothing grew means nothing if the program had freed its state by the later snapshot.
fn must_not_be_emptied(timeline: &mut Timeline, comparison: &Comparison) -> Result<()> {
    let [first, last] = comparison.ends();
    let is_emptied = timeline.summary(last)?.bytes < timeline.summary(first)?.bytes / 2;
    ensure!(
        !is_emptied,
        NoVerdict(format!(
            "snapshot {last} was taken as the program exited, when it had freed most of its heap; \
             take two while it runs, with a shorter --every"
        ))
    );
    Ok(())
}
