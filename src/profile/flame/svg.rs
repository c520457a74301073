//! Draws a flame graph. It needs its script only to zoom and to search.

use std::cmp::Reverse;
use std::fmt::Display;

use super::{FINEST, Flame};
use crate::model::{Cut, Inert};
use crate::profile::growing::{add_text, list, repeated, text};
use crate::profile::{MOST_FOLDED, TOP};

/// The widest boxes are drawn, for as long as they fit in so many bytes.
const MOST_BYTES: usize = 1_500_000;
const BYTES_OF_A_BOX: usize = 130;
const LONGEST_NAME: usize = 300;
const ROW: usize = 18;
const HEADING: usize = 36;
const ESCAPES: [(char, &str); 4] = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;")];

fn escaped(plain: impl Display) -> String {
    let (plain, mut markup) = (text(Inert(plain)), String::new());
    for piece in plain.split_inclusive(ESCAPES.map(|(letter, _)| letter)) {
        match ESCAPES.iter().find_map(|&(letter, entity)| Some((piece.strip_suffix(letter)?, entity))) {
            Some((before, entity)) => add_text(&mut markup, format_args!("{before}{entity}")),
            None => add_text(&mut markup, piece),
        }
    }
    markup
}

/// A box's text and its tooltip, as markup.
struct Words {
    name: String,
    tooltip: String,
}

impl Flame {
    /// One element, for a file of its own or for a page.
    pub fn svg(&self, title: &str) -> String {
        let (tree, (widths, sums)) = (&self.tree, self.widths_and_sums());
        let boxes = self.widest(&widths, &sums);

        let (mut rows, mut lefts, mut next) =
            (repeated(0, widths.len()), repeated(0u64, widths.len()), repeated(0u64, widths.len()));
        for &(call, _) in &boxes[1..] {
            let (index, caller) = (call as usize, tree.caller(call) as usize);
            (rows[index], lefts[index], next[index]) = (rows[caller] + 1, next[caller], next[caller]);
            next[caller] = next[caller].saturating_add(widths[index]);
        }
        let last_row = rows.iter().copied().max().unwrap_or(0);
        let percent = |width: u64| 100.0 * width as f64 / widths[0].max(1) as f64;
        let mut drawn = String::new();
        for (call, Words { name, tooltip }) in &boxes {
            let index = *call as usize;
            let (x, width) =
                (percent(lefts[index]), if *call == TOP { 100.0 } else { percent(widths[index]) });
            let y = HEADING + ROW * if self.is_inverted { rows[index] } else { last_row - rows[index] };
            let [red, green, blue] = colour(name, sums.iter().map(|sums| sums[index]));
            let hidden = if width < 1.5 { r#" class="thin""# } else { "" };
            add_text(
                &mut drawn,
                format_args!(
                    r##"<svg x="{x:.6}%" y="{y}" width="{width:.6}%" height="{ROW}"{hidden}><title>{tooltip}</title><rect width="100%" height="100%" fill="#{red:02x}{green:02x}{blue:02x}"/><text x="4" y="13">{name}</text></svg>"##
                ),
            );
            add_text(&mut drawn, '\n');
        }
        let metric = &tree.metrics[0];
        let mut totals = String::new();
        for sums in sums.iter().rev() {
            let arrow = if totals.is_empty() { "" } else { " → " };
            add_text(&mut totals, format_args!("{arrow}{}", metric.show(sums[0])));
        }
        text(format_args!(
            include_str!("frame.svg"),
            height = HEADING + ROW * (last_row + 1) + 8,
            title = escaped(format_args!("{}: {totals} {}", Cut(title, LONGEST_NAME), self.unit())),
            boxes = drawn,
            script = include_str!("script.js"),
        ))
    }

    /// For each of the [followed](crate::profile::CallTree::followed) calls, the place of its box
    /// among those of the [picture](Self::svg). One that is too narrow to be drawn has none.
    pub fn followed_boxes(&self) -> impl Iterator<Item = Option<u32>> {
        let (widths, sums) = self.widths_and_sums();
        let mut places = repeated(None, widths.len());
        for (place, (call, _)) in (0..).zip(self.widest(&widths, &sums)) {
            places[call as usize] = Some(place);
        }
        self.tree.followed.iter().map(move |&call| places[call as usize])
    }

    /// For each call with all below it: its width, and its value in each metric.
    fn widths_and_sums(&self) -> (Vec<u64>, Vec<Vec<u64>>) {
        let (tree, own) = (&self.tree, self.own_widths());
        let sums = list(tree.metrics.iter().map(|metric| tree.inclusive(|call| metric.value(call))));
        (tree.inclusive(|call| own[call as usize]), sums)
    }

    fn unit(&self) -> String {
        let mut unit = String::new();
        for letter in self.tree.metrics[0].name.chars() {
            add_text(&mut unit, if letter == '_' { ' ' } else { letter });
        }
        unit
    }

    /// Each comes after its caller, which is at least as wide.
    fn widest(&self, widths: &[u64], sums: &[Vec<u64>]) -> Vec<(u32, Words)> {
        let is_wide = |&call: &u32| widths[call as usize] > widths[0] / FINEST;
        let mut calls = list([TOP].into_iter().chain(self.tree.calls().filter(is_wide)));
        calls.sort_unstable_by_key(|&call| (Reverse(widths[call as usize]), call));
        let mut bytes = 0;
        let fits = |(_, words): &(u32, Words)| {
            bytes += BYTES_OF_A_BOX + words.name.len() + words.tooltip.len();
            bytes <= MOST_BYTES
        };
        list(calls.into_iter().map(|call| (call, self.words(call, sums))).take_while(fits))
    }

    fn words(&self, call: u32, sums: &[Vec<u64>]) -> Words {
        let (tree, value) = (&self.tree, sums[0][call as usize]);
        let show = |value| tree.metrics[0].show(value);
        let name = escaped(Cut(tree.names.text(tree.frame(call).name), LONGEST_NAME));
        let detail = match sums.get(1).map(|earlier| earlier[call as usize]) {
            Some(earlier) if earlier > value => text(format_args!("-{}", show(earlier - value))),
            Some(earlier) => text(format_args!("+{}", show(value - earlier))),
            None => text(format_args!("{:.2}%", 100.0 * value as f64 / sums[0][0].max(1) as f64)),
        };
        let mut tooltip =
            text(format_args!("{name}\n{} {} ({detail})", show(value), escaped(Cut(&self.unit(), 40))));
        if let Some(folded) = tree.folded.get(&call).filter(|folded| !folded.is_empty()) {
            for (index, &name) in folded.iter().enumerate() {
                let before = if index == 0 { "\nFolded into it: " } else { ", " };
                let name = if index < MOST_FOLDED { tree.names.text(name) } else { "and more" };
                add_text(&mut tooltip, format_args!("{before}{}", escaped(Cut(name, 60))));
            }
        }
        Words { name, tooltip }
    }
}

/// A name has one warm colour. In a difference, red has grown and blue has shrunk.
fn colour(name: &str, mut values: impl Iterator<Item = u64>) -> [u32; 3] {
    match (values.next(), values.next()) {
        (Some(now), Some(earlier)) => {
            let pale = 235 - (125.0 * now.abs_diff(earlier) as f64 / now.max(earlier).max(1) as f64) as u32;
            if now > earlier { [245, pale, pale] } else { [pale, (pale + 235) / 2, 235] }
        }
        _ => {
            let hash =
                name.bytes().fold(7u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
            [240 + (hash >> 28), 150 + (hash >> 8) % 75, 90 + (hash >> 16) % 50]
        }
    }
}
