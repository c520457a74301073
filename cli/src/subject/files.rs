//! The files of one command, or of one shell: all heaps, or all profiles.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use heapwalk::toolkit::stacks::CallTree;

use super::timeline::ALWAYS_OPEN;
use super::{Comparison, Timeline, View, Weighed};
use crate::formats::{self, Opened};
use crate::output::warn;

pub(crate) struct Files {
    pub(crate) paths: Vec<PathBuf>,
    /// That reading them gave.
    pub(crate) first_warning: Option<String>,
    /// Whether more questions will come. A question changes the profiles that it is given.
    pub(crate) are_kept: bool,
    timeline: Option<Timeline>,
    profiles: Vec<CallTree>,
}

impl Files {
    pub(crate) fn open(paths: &[PathBuf]) -> Result<Self> {
        let mut first_warning = None;
        let mut warn = |warning: String| {
            warn(&warning);
            first_warning.get_or_insert(warning);
        };
        let (mut heaps, mut profiles) = (Vec::new(), Vec::new());
        for path in paths {
            match formats::open(path, &mut warn)? {
                Opened::Heaps(mut file) => {
                    if heaps.len() >= ALWAYS_OPEN {
                        file.close();
                    }
                    heaps.push(file);
                }
                Opened::Profile(profile) => profiles.push(*profile),
            }
            ensure!(
                heaps.is_empty() || profiles.is_empty(),
                "{}: heaps and profiles cannot be mixed",
                path.display()
            );
        }
        let timeline = profiles.is_empty().then(|| Timeline::new(heaps));
        Ok(Self { paths: paths.to_vec(), first_warning, are_kept: false, timeline, profiles })
    }

    pub(crate) fn are_heaps(&self) -> bool {
        self.timeline.is_some()
    }

    pub(crate) fn timeline(&mut self) -> Result<&mut Timeline> {
        self.timeline.as_mut().with_context(|| {
            let name = self.paths[0].display();
            format!("{name}: this needs a heap, and a profile has only stacks; try `top`, `lines`, `diff` or `flame`")
        })
    }

    pub(crate) fn profiles(&mut self) -> Vec<CallTree> {
        if self.are_kept { self.profiles.clone() } else { std::mem::take(&mut self.profiles) }
    }

    /// Profiles have none.
    pub(crate) fn snapshot_count(&self) -> usize {
        self.timeline.as_ref().map_or(0, Timeline::count)
    }

    /// The stacks of one snapshot, or of the only profile.
    pub(crate) fn one(&mut self, snapshot: Option<usize>, view: &View) -> Result<Weighed> {
        if let Some(timeline) = &mut self.timeline {
            let index = timeline.choose_whole(snapshot)?;
            return view.of_heap(&timeline.load(index)?);
        }
        ensure!(snapshot.is_none(), "a profile has no snapshots to choose from");
        ensure!(self.profiles.len() == 1, "this takes one profile at a time");
        view.of_profile(self.profiles().remove(0))
    }

    /// The stacks of two snapshots or two profiles, in one metric. The earlier come first.
    /// Profiles have no `Comparison`, since there is nothing to choose.
    pub(crate) fn two(
        &mut self,
        from: Option<usize>,
        to: Option<usize>,
        view: &View,
    ) -> Result<([Weighed; 2], Option<Comparison>)> {
        let ([mut earlier, mut later], comparison) = match &mut self.timeline {
            Some(timeline) => {
                let comparison = Comparison::of_ends(timeline, from, to)?;
                let [first, last] = comparison.ends();
                let mut side = |index| view.of_heap(&timeline.load(index)?);
                ([side(first)?, side(last)?], Some(comparison))
            }
            None => {
                ensure!(from.is_none() && to.is_none(), "a profile has no snapshots to choose from");
                let Ok([earlier, later]) = <[_; 2]>::try_from(self.profiles()) else {
                    bail!("this needs two profiles")
                };
                let view = view.with_metric_of_both(&earlier, &later)?;
                let side = |profile| view.of_profile(profile).map(Weighed::one_sided);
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
}
