//! The subcommands that compare snapshots or profiles.

use std::process::ExitCode;

use anyhow::Result;

use super::CHECK_FAILED;
use super::arguments::Span;
use crate::output::{Answer, complain, number};
use crate::queries::{self, Page, stacks};
use crate::subject::{Files, View};

pub(super) fn diff(span: &Span, view: &View, page: Page) -> Result<Answer> {
    match Files::open(&span.files)? {
        Files::Heaps(mut timeline) if !view.is_chosen() => {
            let sides: [usize; 2] = timeline.span(span.from, span.to)?.into();
            queries::diff(|side| timeline.load(sides[side]), page)
        }
        files => Ok(stacks::diff(&files.two(span.from, span.to, view)?, page)),
    }
}

pub(super) fn leaks(span: &Span, page: Page, fail_over: Option<u64>, json: bool) -> Result<ExitCode> {
    let mut timeline = Files::heaps(&span.files)?;
    let (first, last) = timeline.span(span.from, span.to)?;
    let (leaks, graph) = (timeline.leaks_before(first, last)?, timeline.load(last)?);
    let suspects = leaks.suspects(&graph);
    let printed = queries::leaks(&graph, &suspects, page).print(json);
    // The check fails even if nobody reads why.
    let most = suspects.iter().map(|suspect| suspect.growth_bytes()).max().unwrap_or(0);
    if let Some(limit) = fail_over.filter(|&limit| most > limit) {
        complain(
            "failed",
            format_args!("a suspect grew by {} bytes, and the limit is {}", number(most), number(limit)),
        );
        return Ok(CHECK_FAILED.into());
    }
    Ok(printed.map(|()| ExitCode::SUCCESS)?)
}
