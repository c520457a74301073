//! The subcommands that compare snapshots or profiles.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use heapwalk::toolkit::inspect::GraphParts;

use super::CHECK_FAILED;
use super::arguments::{Limits, Span};
use super::gate::Gate;
use crate::output::{Answer, complain};
use crate::queries::{self, Grown, Page, stacks, with_caveats};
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

pub(super) fn diff(span: &Span, view: &View, page: Page) -> Result<Answer> {
    let files = Files::open(&span.files)?;
    let [from, to] = span.ends(files.snapshot_count())?;
    match files {
        Files::Heaps(mut timeline) if !view.is_chosen() => {
            let comparison = Comparison::of_ends(&mut timeline, from, to)?;
            let answer = queries::diff(|side| timeline.load(comparison.ends()[side]), page)?;
            Ok(with_caveats(answer, &comparison))
        }
        files => {
            let (sides, comparison) = files.two(from, to, view)?;
            Ok(comparison.iter().fold(stacks::diff(&sides, page), with_caveats))
        }
    }
}

pub(super) fn leaks(
    span: &Span,
    page: Page,
    shows_all: bool,
    limits: &Limits,
    json: bool,
) -> Result<ExitCode> {
    let mut timeline = Files::heaps(&span.files)?;
    let [from, to] = span.ends(timeline.count())?;
    let Grown { comparison, graph, leaks, unreached } = Grown::of(&mut timeline, from, to)?;
    let suspects = leaks.suspects(&graph);
    let gate =
        Gate::new(limits, &suspects, [timeline.summary(comparison.ends()[0])?.bytes, graph.size().bytes()]);
    let failures = Vec::from_iter(gate.failures());
    // A check shows whatever can fail it.
    let suspects = queries::Sifted::of(&graph, suspects, shows_all || !failures.is_empty());
    if suspects.accused.is_empty() && to.is_none() && graph.properties().is_of_whole_process {
        must_not_be_emptied(&mut timeline, &comparison)?;
    }
    let printed = with_caveats(queries::leaks(&graph, &suspects, &unreached, page), &comparison).print(json);
    // The check fails even if nobody reads why.
    if !failures.is_empty() {
        failures.iter().for_each(|failure| complain("failed", failure));
        return Ok(CHECK_FAILED.into());
    }
    gate.must_have_seen_the_end(&mut timeline, &comparison, to.is_none())?;
    Ok(printed.map(|()| ExitCode::SUCCESS)?)
}

/// That nothing grew means nothing if the program had freed its state by the later snapshot.
fn must_not_be_emptied(timeline: &mut Timeline, comparison: &Comparison) -> Result<()> {
    let [first, last] = comparison.ends();
    let is_emptied =
        timeline.is_at_exit(last) && timeline.summary(last)?.bytes < timeline.summary(first)?.bytes / 2;
    ensure!(
        !is_emptied,
        NoVerdict(format!(
            "snapshot {last} was taken as the program exited, when it had freed most of its heap; \
             take two while it runs, with a shorter --every"
        ))
    );
    Ok(())
}
