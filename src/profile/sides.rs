//! Metrics with two sides. A column holds no negative weight, so each side is a column, and their names tell the pair.

use super::growing::{add, list, text};
use super::{CallTree, Column};

const GAINED: &str = "_gained";
const LOST: &str = "_lost";
/// After the name of a metric, it names the weights that the same stacks had before.
pub const EARLIER: &str = "_before";

/// The column that goes with another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OtherSide {
    /// The metric's weight is what was gained, less this.
    Lost(usize),
    /// The metric's weight has changed from this.
    Earlier(usize),
}

/// The name of a metric and that of its side, which is empty for most.
pub(super) fn split_side(name: &str) -> (&str, &str) {
    let side = [GAINED, LOST, EARLIER].into_iter().find(|side| name.ends_with(side)).unwrap_or("");
    name.split_at(name.len() - side.len())
}

impl CallTree {
    pub(super) fn side_named(&self, metric: &str, side: &str) -> Option<usize> {
        self.metrics.iter().position(|column| split_side(&column.name) == (metric, side))
    }

    /// For a column of gains, that of the losses. For a plain one, that of its earlier weights.
    pub fn other_side(&self, column: usize) -> Option<OtherSide> {
        match split_side(&self.metrics[column].name) {
            (metric, GAINED) => self.side_named(metric, LOST).map(OtherSide::Lost),
            (metric, "") => self.side_named(metric, EARLIER).map(OtherSide::Earlier),
            _ => None,
        }
    }

    /// For a column of gains, the name of the metric that it makes with its losses. For any other, its own.
    pub fn whole_name(&self, column: usize) -> &str {
        let name = &self.metrics[column].name;
        if let Some(OtherSide::Lost(_)) = self.other_side(column) { split_side(name).0 } else { name }
    }

    /// Gives two sides to each metric for whose name `take` has losses. Bytes and their count go together.
    /// Returns false if the fractions of one side do not fit beside the total of the other.
    #[must_use]
    pub fn add_losses(&mut self, mut take: impl FnMut(&str) -> Option<Column>) -> bool {
        let mut all = list(self.metrics.iter().map(|metric| take(&metric.name)));
        for bytes in 0..all.len() {
            if let Some(count) =
                self.count_of(bytes).filter(|&count| all[bytes].is_some() != all[count].is_some())
            {
                [bytes, count].into_iter().for_each(|metric| _ = all[metric].get_or_insert_default());
            }
        }
        all.into_iter().enumerate().filter_map(|(metric, losses)| Some((metric, losses?))).all(
            |(metric, mut losses)| {
                let gains = &mut self.metrics[metric];
                let fits = losses.refine(gains.decimals);
                (losses.name, losses.unit) = (text(format_args!("{}{LOST}", gains.name)), text(&gains.unit));
                gains.name = text(format_args!("{}{GAINED}", gains.name));
                add(&mut self.metrics, losses);
                fits
            },
        )
    }
}
