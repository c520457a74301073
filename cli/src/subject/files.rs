//! The files of one command: all heaps, or all profiles.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use heapwalk::toolkit::stacks::CallTree;

use super::{Comparison, Subject, Timeline, View, Weighed};
use crate::formats::{self, Opened};
use crate::output::warn;

pub(crate) enum Files {
    Heaps(Timeline),
    Profiles(Vec<CallTree>),
}

impl Files {
    pub(crate) fn open(paths: &[PathBuf]) -> Result<Self> {
        Self::open_with_warnings(paths).map(|(files, _)| files)
    }

    /// Also gives the first warning, after printing them all.
    pub(crate) fn open_with_warnings(paths: &[PathBuf]) -> Result<(Self, Option<String>)> {
        let mut first_warning = None;
        let mut warn = |warning: String| {
            warn(&warning);
            first_warning.get_or_insert(warning);
        };
        let (mut heaps, mut profiles) = (Vec::new(), Vec::new());
        for path in paths {
            match formats::open(path, &mut warn)? {
                Opened::Heaps(file) => heaps.push(file),
                Opened::Profile(profile) => profiles.push(*profile),
            }
            ensure!(
                heaps.is_empty() || profiles.is_empty(),
                "{}: heaps and profiles cannot be mixed",
                path.display()
            );
        }
        let files =
            if profiles.is_empty() { Self::Heaps(Timeline::new(heaps)) } else { Self::Profiles(profiles) };
        Ok((files, first_warning))
    }

    pub(crate) fn heaps(paths: &[PathBuf]) -> Result<Timeline> {
        let Self::Heaps(timeline) = Self::open(paths)? else {
            let name = paths[0].display();
            bail!(
                "{name}: this needs a heap, and a profile has only stacks; try `top`, `lines`, `diff` or `flame`"
            );
        };
        Ok(timeline)
    }

    /// Profiles have none.
    pub(crate) fn snapshot_count(&self) -> usize {
        if let Self::Heaps(timeline) = self { timeline.count() } else { 0 }
    }

    /// The stacks of one snapshot, or of the only profile.
    pub(crate) fn one(self, snapshot: Option<usize>, view: &View) -> Result<Weighed> {
        view.of(self.subject(snapshot)?)
    }

    /// The stacks of two snapshots or two profiles, in one metric. The earlier come first.
    /// Profiles have no `Comparison`, since there is nothing to choose.
    pub(crate) fn two(
        self,
        from: Option<usize>,
        to: Option<usize>,
        view: &View,
    ) -> Result<([Weighed; 2], Option<Comparison>)> {
        let ([mut earlier, mut later], comparison) = match self {
            Self::Heaps(mut timeline) => {
                let comparison = Comparison::of_ends(&mut timeline, from, to)?;
                let [first, last] = comparison.ends();
                let mut side = |index| view.of(Subject::Heap(Box::new(timeline.load(index)?)));
                ([side(first)?, side(last)?], Some(comparison))
            }
            Self::Profiles(profiles) => {
                ensure!(from.is_none() && to.is_none(), "a profile has no snapshots to choose from");
                let Ok([earlier, later]) = <[_; 2]>::try_from(profiles) else {
                    bail!("this needs two profiles")
                };
                let view = view.with_metric_of_both(&earlier, &later)?;
                let side = |profile| view.of(Subject::Profile(Box::new(profile)));
                ([side(earlier)?, side(later)?], None)
            }
        };
        let decimals = earlier.metric().decimals.max(later.metric().decimals);
        let refine = |side: &mut Weighed| side.profile.metrics[side.index].refine(decimals);
        ensure!(
            refine(&mut earlier) && refine(&mut later),
            "the weights have too many digits to be compared"
        );
        Ok(([earlier, later], comparison))
    }

    /// One snapshot, or the only profile.
    pub(crate) fn subject(self, snapshot: Option<usize>) -> Result<Subject> {
        match self {
            Self::Heaps(mut timeline) => {
                Ok(Subject::Heap(Box::new(timeline.load(timeline.choose(snapshot)?)?)))
            }
            Self::Profiles(mut profiles) => {
                ensure!(snapshot.is_none(), "a profile has no snapshots to choose from");
                ensure!(profiles.len() == 1, "this takes one profile at a time");
                Ok(Subject::Profile(Box::new(profiles.remove(0))))
            }
        }
    }
}
