//! A profile that is being read, and what there is to say of it.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use hashbrown::HashMap;
use heapwalk::toolkit::stacks::{CallTree, Column, Frame};

use super::lines::Lines;
use super::names;
use crate::output::short;

/// The one frame of a stack that has none.
pub(super) const UNKNOWN_CALLERS: &str = "(unknown callers)";
const MOST_WARNINGS: usize = 10;

#[derive(Default)]
pub(in crate::formats) struct Reading {
    pub(in crate::formats) profile: CallTree,
    /// That weights may be missing or wrong.
    pub(in crate::formats) warnings: Vec<String>,
    /// That names are missing. The weights are whole.
    pub(in crate::formats) notes: Vec<String>,
    /// The one that the file is in.
    pub(super) folder: PathBuf,
    warning_count: usize,
    /// The negative weights, by the name of their metric.
    losses: HashMap<String, Column>,
}

impl Reading {
    pub(super) fn warn(&mut self, warning: String) {
        self.warning_count += 1;
        if self.warning_count <= MOST_WARNINGS {
            self.warnings.push(warning);
        }
    }

    pub(super) fn note(&mut self, note: String) {
        self.notes.extend((self.notes.len() < MOST_WARNINGS).then_some(note));
    }

    pub(super) fn warn_of_cut(&mut self, line: u64, effect: &str) {
        self.warn(format!("cut off at line {line}; {effect}"));
    }

    /// A pasted text and a cut one both end like this.
    pub(super) fn warn_if_open(&mut self, lines: &Lines<'_>) {
        if lines.is_open {
            self.warn(format!("line {} has no end, so it may be cut off", lines.number));
        }
    }

    /// The ids of metrics, given by name and unit.
    pub(super) fn metrics<const N: usize>(&mut self, metrics: [(&str, &str); N]) -> [usize; N] {
        metrics.map(|(name, unit)| self.profile.metric(name, unit))
    }

    pub(super) fn add(&mut self, metric: usize, call: u32, value: u64) -> Result<()> {
        let metric = &mut self.profile.metrics[metric];
        ensure!(metric.add(call, value), "the sum of {} has more than 64 bits", metric.name);
        Ok(())
    }

    /// For a format whose weights can be negative.
    pub(super) fn add_signed(
        &mut self,
        metric: usize,
        call: u32,
        value: u64,
        is_negative: bool,
    ) -> Result<()> {
        if !is_negative || value == 0 {
            return self.add(metric, call, value);
        }
        let gains = &self.profile.metrics[metric];
        let losses = self.losses.entry_ref(&gains.name).or_default();
        ensure!(
            losses.refine(gains.decimals) && losses.add(call, value),
            "the sum of {} has more than 64 bits",
            gains.name
        );
        Ok(())
    }

    pub(super) fn frame(&mut self, name: &str, file: &str, line: u32, module: &str) -> Frame {
        let [name, file, module] = [name, file, module].map(|text| self.profile.names.intern(text));
        Frame { name, file, line, module, ..Frame::default() }
    }

    /// The call of frames of which the innermost comes first.
    pub(super) fn stack(&mut self, frames: &[Frame]) -> u32 {
        let unknown = frames.is_empty().then(|| self.profile.named(UNKNOWN_CALLERS));
        self.profile.stack(frames.iter().rev().copied().chain(unknown))
    }

    pub(super) fn finish(mut self, is_packing_cut: bool) -> Result<Self> {
        if is_packing_cut && !self.warnings.iter().any(|warning| warning.contains("cut off")) {
            self.warnings.push("its compression is cut off; reading what there is".to_owned());
        }
        if self.warning_count > MOST_WARNINGS {
            self.warnings.push(format!("and {} more warnings", self.warning_count - MOST_WARNINGS));
        }
        let profile = &mut self.profile;
        ensure!(!profile.metrics.is_empty(), "it is cut off before it says what it measures");
        ensure!(profile.add_losses(|name| self.losses.remove(name)), "the weights have more than 64 bits");
        names::tidy(profile);
        let mut names = (0..profile.names.count() as u32).map(|id| profile.names.text(id));
        if let Some(name) = names.find(|name| name.contains(char::REPLACEMENT_CHARACTER)) {
            let name = short(name);
            self.note(format!("`{name}` is not UTF-8, and such names may be merged; save the file as UTF-8"));
        }
        Ok(self)
    }
}
