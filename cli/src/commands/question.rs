//! What all questions have in common: their files, their snapshot, and the part of a list that they show.

use std::path::PathBuf;

use super::arguments::{Heap, LeaksRequest, Neighbours, Question, Span};
use crate::queries::{Exclusions, Page};

enum Subject<'q> {
    One(&'q mut Heap),
    Span(&'q mut Span),
    Series(&'q [PathBuf], &'q mut Option<usize>),
}

impl Question {
    fn subject(&mut self) -> Subject<'_> {
        match self {
            Self::Top { heap, .. }
            | Self::Lines { heap, .. }
            | Self::Find { heap, .. }
            | Self::Count { heap, .. }
            | Self::Waste { heap, .. }
            | Self::Path { heap, .. }
            | Self::Show(Neighbours { heap, .. })
            | Self::Retainers(Neighbours { heap, .. }) => Subject::One(heap),
            Self::Leaks(LeaksRequest { span, .. }) | Self::Diff { span, .. } | Self::Report { span, .. } => {
                Subject::Span(span)
            }
            Self::Summary { files, snapshot }
            | Self::Flame { files, snapshot, .. }
            | Self::Convert { files, snapshot, .. } => Subject::Series(files, snapshot),
        }
    }

    pub(crate) fn files(&mut self) -> Vec<PathBuf> {
        match self.subject() {
            Subject::One(heap) => vec![heap.file.clone()],
            Subject::Span(span) => span.files.clone(),
            Subject::Series(files, _) => files.to_vec(),
        }
    }

    /// Unless it names a snapshot itself, it is then about `chosen`, less what is `excluded` there.
    pub(crate) fn default_to(&mut self, chosen: Option<usize>, excluded: &Exclusions) {
        match self.subject() {
            Subject::One(heap) if heap.snapshot.is_none() || heap.snapshot == chosen => {
                heap.snapshot = chosen;
                heap.exclusions.nodes.extend(&excluded.nodes);
                heap.exclusions.labels.extend_from_slice(&excluded.labels);
            }
            Subject::One(_) => {}
            Subject::Span(span) => span.to = span.to.or(chosen.map(|index| index as isize)),
            Subject::Series(_, snapshot) => *snapshot = snapshot.or(chosen),
        }
    }

    /// `None` if its answer is no list.
    pub(crate) fn first_page(&self, is_json: bool) -> Option<Page> {
        match self {
            Self::Leaks(request) => Some(Page::first(request.limit, Page::SUSPECTS, is_json)),
            Self::Top { limit, .. }
            | Self::Lines { limit, .. }
            | Self::Find { limit, .. }
            | Self::Waste { limit, .. }
            | Self::Diff { limit, .. }
            | Self::Show(Neighbours { limit, .. })
            | Self::Retainers(Neighbours { limit, .. }) => {
                Some(Page::first(limit.limit, Page::ROWS, is_json))
            }
            _ => None,
        }
    }
}
