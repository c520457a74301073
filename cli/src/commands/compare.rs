//! The subcommands that compare snapshots or profiles.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use heapwalk::toolkit::inspect::GraphParts;

use super::CHECK_FAILED;
use super::arguments::Span;
use crate::output::{Answer, complain, number};
use crate::queries::{self, Grown, Page, stacks, with_caveats};
use crate::subject::{Comparison, Files, NoVerdict, Timeline, View};

pub(super) fn diff(span: &Span, view: &View, page: Page) -> Result<Answer> {
    match Files::open(&span.files)? {
        Files::Heaps(mut timeline) if !view.is_chosen() => {
            let comparison = Comparison::of_ends(&mut timeline, span.from, span.to)?;
            let answer = queries::diff(|side| timeline.load(comparison.ends()[side]), page)?;
            Ok(with_caveats(answer, &comparison))
        }
        files => {
            let (sides, comparison) = files.two(span.from, span.to, view)?;
            Ok(comparison.iter().fold(stacks::diff(&sides, page), with_caveats))
        }
    }
}

pub(super) fn leaks(
    span: &Span,
    page: Page,
    shows_all: bool,
    fail_over: Option<u64>,
    json: bool,
) -> Result<ExitCode> {
    let mut timeline = Files::heaps(&span.files)?;
    let Grown { comparison, graph, leaks, unreached } = Grown::of(&mut timeline, span.from, span.to)?;
    let suspects = leaks.suspects(&graph);
    let most = suspects.iter().map(|suspect| suspect.growth_bytes()).max().unwrap_or(0);
    // A check shows whatever can fail it.
    let suspects =
        queries::Sifted::of(&graph, suspects, shows_all || fail_over.is_some_and(|limit| most > limit));
    if suspects.accused.is_empty() && span.to.is_none() && graph.properties().is_of_whole_process {
        must_not_be_emptied(&mut timeline, &comparison)?;
    }
    let printed = with_caveats(queries::leaks(&graph, &suspects, &unreached, page), &comparison).print(json);
    // The check fails even if nobody reads why.
    if let Some(limit) = fail_over {
        if most > limit {
            let (most, limit) = (number(most), number(limit));
            complain("failed", format_args!("a suspect grew by {most} bytes, and the limit is {limit}"));
            return Ok(CHECK_FAILED.into());
        }
        must_have_seen_the_end(&mut timeline, &comparison, limit - most)?;
    }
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

/// A check must not pass on the strength of a series' beginning. `margin` is what it has left of its limit.
fn must_have_seen_the_end(timeline: &mut Timeline, comparison: &Comparison, margin: u64) -> Result<()> {
    ensure!(!comparison.is_cut, NoVerdict("a file is cut off, and its lost snapshots may have grown".into()));
    let [_, last] = comparison.ends();
    let last_bytes = timeline.summary(last)?.bytes;
    // A gap only hides bytes, so an incomplete snapshot still shows the least that there was.
    for (&index, gaps) in comparison.left_out.0.range(last..) {
        let more = timeline.summary(index)?.bytes.saturating_sub(last_bytes);
        ensure!(
            more <= margin,
            NoVerdict(format!(
                "snapshot {index} is incomplete ({gaps}), yet has {} bytes more than snapshot {last}",
                number(more)
            ))
        );
    }
    Ok(())
}
