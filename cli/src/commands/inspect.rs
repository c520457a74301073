//! The questions about one snapshot or profile.

use anyhow::{Result, ensure};

use super::Session;
use super::arguments::Heap;
use crate::output::Answer;
use crate::queries::{self, Group, Order, Page, stacks};
use crate::subject::{Files, View};

pub(super) fn summary(files: &mut Files, snapshot: Option<usize>) -> Result<Answer> {
    if !files.are_heaps() {
        return Ok(stacks::summary(&files.one(snapshot, &View::raw())?.profile));
    }
    let timeline = files.timeline()?;
    let chosen = timeline.chosen_or_all(snapshot)?;
    Ok(queries::summary(&timeline.summaries(chosen)?))
}

pub(super) fn top(
    session: &mut Session,
    heap: &Heap,
    order: Order,
    group: Group,
    through: Option<&str>,
    view: &View,
    page: Page,
) -> Result<Answer> {
    if let Some(function) = through {
        return stacks::through(&session.stacks(heap, view)?.one_sided(), function, page);
    } else if session.files.are_heaps() && !view.is_chosen() {
        return queries::top(session.graph(heap)?, group, order, page);
    }
    ensure!(group == Group::Objects, "--of is for the types of a heap");
    stacks::top(&session.stacks(heap, view)?, order, page)
}
