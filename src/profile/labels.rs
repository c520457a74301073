//! What can be done with the labels of frames.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::growing::{add_text, list, map_of, roomy, text};
use super::{CallTree, Frame};
use crate::graph::LONGEST_LABEL;
use crate::model::Cut;

/// A picture shows so many labels of one name. The lighter ones become [`OTHER`].
const MOST_LABELS: usize = 20;
pub(super) const OTHER: &str = "other";

/// Keeps the heaviest labels of each name. A key is a name and a label.
pub(super) fn heaviest(weights: HashMap<(u32, u32), u64>) -> HashMap<(u32, u32), u64> {
    let mut all = list(weights);
    all.sort_unstable_by_key(|&((name, label), weight)| (name, Reverse(weight), label));
    let names = all.chunk_by(|((one, _), _), ((other, _), _)| one == other);
    map_of(names.flat_map(|labels| labels.iter().take(MOST_LABELS)).copied())
}

/// Splits at the commas that are in no brackets or quotes.
fn arguments(label: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0, false, false);
    let is_comma = move |letter| {
        match letter {
            '"' if !is_escaped => is_quoted = !is_quoted,
            '(' | '[' | '{' if !is_quoted => depth += 1,
            ')' | ']' | '}' if !is_quoted => depth -= 1,
            _ => {}
        }
        is_escaped = letter == '\\' && !is_escaped;
        letter == ',' && depth <= 0 && !is_quoted
    };
    label.split(is_comma).map(str::trim)
}

/// The arguments that `wanted` names, by their place from 1 or by the text before their `=`.
pub(super) fn chosen(label: &str, wanted: &[String]) -> String {
    let is_wanted = |&(place, argument): &(usize, &str)| {
        let key = argument.split_once('=').map(|(key, _)| key.trim());
        wanted.iter().any(|wanted| wanted.parse() == Ok(place) || Some(&wanted[..]) == key)
    };
    let mut chosen = String::new();
    for (index, (_, argument)) in (1..).zip(arguments(label)).filter(is_wanted).enumerate() {
        add_text(&mut chosen, format_args!("{}{argument}", if index == 0 { "" } else { ", " }));
    }
    chosen
}

impl CallTree {
    /// Keeps only these arguments of each label. With none, labels are merged away.
    pub fn choose_arguments(&mut self, wanted: &[String]) {
        self.change_frames(|profile, frame| {
            let label = chosen(profile.names.text(frame.label), wanted);
            Frame { label: profile.names.intern(&label), ..frame }
        });
    }

    /// Cuts labels, and keeps few to a name.
    pub(super) fn limit_labels(&mut self, metric: usize) {
        let sums = self.inclusive(|call| self.metrics[metric].value(call));
        let (other, mut weights) = (self.names.intern(OTHER), HashMap::<_, u64>::new());
        for call in self.calls() {
            let Frame { name, label, .. } = self.frame(call);
            if label != 0 && label != other {
                let weight = roomy(&mut weights).entry((name, label)).or_default();
                *weight = weight.saturating_add(sums[call as usize]);
            }
        }
        let kept = heaviest(weights);
        self.change_frames(|profile, frame| match frame.label {
            0 => frame,
            label if kept.contains_key(&(frame.name, label)) => {
                let label = text(Cut(profile.names.text(label), LONGEST_LABEL));
                Frame { label: profile.names.intern(&label), ..frame }
            }
            _ => Frame { label: other, ..frame },
        });
    }
}
