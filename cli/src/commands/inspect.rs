//! The subcommands that look at one snapshot or profile.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use heapwalk::Graph;

use super::arguments::Heap;
use crate::output::Answer;
use crate::queries::{self, Group, Order, Page, stacks};
use crate::subject::{Files, Subject, Timeline, View};

pub(super) fn summary(files: &[PathBuf], snapshot: Option<usize>) -> Result<Answer> {
    Ok(match Files::open(files)? {
        Files::Heaps(mut timeline) => {
            let chosen = timeline.chosen_or_all(snapshot)?;
            queries::summary(&timeline.summaries(chosen)?)
        }
        profiles => stacks::summary(&profiles.one(snapshot, &View::raw())?.profile),
    })
}

pub(super) fn top(
    heap: &Heap,
    order: Order,
    group: Group,
    through: Option<&str>,
    view: &View,
    page: Page,
) -> Result<Answer> {
    match (heap.subject()?, through) {
        (Subject::Heap(graph), None) if !view.is_chosen() => queries::top(&graph, group, order, page),
        (subject, Some(function)) => stacks::through(&view.of(subject)?, function, page),
        (subject, None) => {
            ensure!(group == Group::Objects, "--of is for the types of a heap");
            stacks::top(&view.of(subject)?, order, page)
        }
    }
}

impl Heap {
    /// For a question that a profile can answer too.
    pub(super) fn subject(&self) -> Result<Subject> {
        match Files::open(std::slice::from_ref(&self.file))? {
            Files::Heaps(timeline) => Ok(Subject::Heap(Box::new(self.load(timeline)?))),
            _ if !self.exclusions.is_empty() => bail!("a profile has no nodes or edges to exclude"),
            profile => profile.subject(self.snapshot),
        }
    }

    pub(super) fn graph(&self) -> Result<Graph> {
        self.load(Files::heaps(std::slice::from_ref(&self.file))?)
    }

    fn load(&self, mut timeline: Timeline) -> Result<Graph> {
        let mut graph = timeline.load(timeline.choose(self.snapshot)?)?;
        if !self.exclusions.is_empty() {
            self.exclusions.apply(&mut graph)?;
        }
        Ok(graph)
    }
}
