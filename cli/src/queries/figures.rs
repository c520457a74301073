//! The numbers in a row about stacks, as cells and as JSON. A metric may have two sides.

use std::cmp::Reverse;
use std::hash::Hash;

use hashbrown::HashMap;
use heapwalk::toolkit::stacks::{Column, OtherSide, Sums};
use serde_json::{Value, json};

use super::nodes::merged;
use crate::output::{number, short, sign, size, table};
use crate::subject::Weighed;

/// Those of one function or line. In a signed metric they are what was gained less what was lost.
#[derive(Default)]
pub(super) struct Figures {
    pub(super) value: i128,
    pub(super) count: i128,
    pub(super) inclusive: i128,
    /// Its value on the metric's other side.
    other: i128,
    /// Its outermost calls, of which there is at least one.
    pub(super) calls: Vec<u32>,
}

impl Figures {
    pub(super) fn has_own_weight(&self) -> bool {
        self.value != 0 || self.other != 0
    }
}

pub(super) fn amount(metric: &Column, value: impl Into<i128>) -> Value {
    let value = value.into();
    let whole = serde_json::Number::from_i128(value).filter(|_| metric.decimals == 0);
    whole.map_or_else(|| (value as f64 / 10f64.powi(metric.decimals as i32)).into(), Value::Number)
}

fn with_minus(value: i128, show: impl Fn(u64) -> String) -> String {
    sign(value.min(0)).to_owned() + &show(value.unsigned_abs() as u64)
}

pub(super) fn shown(metric: &Column, value: impl Into<i128>) -> String {
    let is_size = metric.unit == "bytes" && metric.decimals == 0;
    with_minus(value.into(), |value| if is_size { size(value) } else { metric.show(value) })
}

pub(super) fn shown_change(metric: &Column, change: i128) -> String {
    sign(change.max(0)).to_owned() + &shown(metric, change)
}

impl Weighed {
    /// From the sums of each side, which `sums_in` gives for a column. The greatest comes first, whatever its sign.
    pub(super) fn figures<K: Copy + Eq + Hash>(
        &self,
        sums_in: impl Fn(usize) -> Vec<(K, Sums)>,
    ) -> Vec<(K, Figures)> {
        let figures = |Sums { own, inclusive, calls }| Figures {
            value: own.value.into(),
            count: own.count.into(),
            inclusive: inclusive.value.into(),
            other: 0,
            calls,
        };
        let mut all = Vec::from_iter(sums_in(self.index).into_iter().map(|(key, sums)| (key, figures(sums))));
        let Some(side @ (OtherSide::Lost(column) | OtherSide::Earlier(column))) = self.other_side else {
            return all;
        };
        let places =
            HashMap::<K, usize>::from_iter(all.iter().enumerate().map(|(place, row)| (row.0, place)));
        for (key, other) in sums_in(column).into_iter().map(|(key, sums)| (key, figures(sums))) {
            let place = places.get(&key).copied().unwrap_or(all.len());
            all.extend((place == all.len()).then(|| (key, Figures::default())));
            let row = &mut all[place].1;
            row.other = other.value;
            if let OtherSide::Lost(_) = side {
                row.value -= other.value;
                row.count -= other.count;
                row.inclusive -= other.inclusive;
            }
            row.calls.extend(other.calls);
        }
        all.sort_by_key(|(_, row)| Reverse(row.value.abs()));
        all
    }

    fn name_of(&self, column: usize) -> &str {
        if self.other_side.is_some() {
            self.profile.whole_name(column)
        } else {
            &self.profile.metrics[column].name
        }
    }

    pub(super) fn metric_name(&self) -> &str {
        self.name_of(self.index)
    }

    /// The titles of the columns for a value and its count.
    pub(super) fn titles(&self) -> Vec<String> {
        let columns = [Some(self.index), self.profile.count_of(self.index)];
        columns.into_iter().flatten().map(|column| short(self.name_of(column))).collect()
    }

    pub(super) fn cells(&self, value: i128, count: i128) -> Vec<String> {
        let count = self.profile.count_of(self.index).map(|_| with_minus(count, number));
        [shown(self.metric(), value)].into_iter().chain(count).collect()
    }

    pub(super) fn weight_json(&self, value: i128, count: i128) -> Value {
        let count =
            self.profile.count_of(self.index).map(|counts| amount(&self.profile.metrics[counts], count));
        merged(json!({"value": amount(self.metric(), value)}), json!({"count": count}))
    }

    /// What a metric with two sides tells besides its value.
    fn sides(&self, row: &Figures) -> Vec<(&'static str, i128)> {
        match self.other_side {
            None => Vec::new(),
            Some(OtherSide::Lost(_)) => vec![("gained", row.value + row.other), ("lost", row.other)],
            Some(OtherSide::Earlier(_)) => vec![("before", row.other), ("growth", row.value - row.other)],
        }
    }

    pub(super) fn figures_json(&self, row: &Figures) -> Value {
        let more = self.sides(row).into_iter().chain([("inclusive", row.inclusive)]);
        let more = Value::from_iter(more.map(|(key, value)| (key, amount(self.metric(), value))));
        merged(self.weight_json(row.value, row.count), more)
    }

    pub(super) fn table<'s>(
        &self,
        last_titles: [&str; 2],
        rows: impl Iterator<Item = (&'s Figures, [String; 2])>,
    ) -> String {
        let (titles, sides) =
            (self.titles(), self.sides(&Figures::default()).into_iter().map(|(title, _)| title));
        let titles = titles.iter().map(String::as_str).chain(sides).chain(["inclusive"]).chain(last_titles);
        let cells = |(row, last): (&Figures, [String; 2])| {
            let more = self.sides(row).into_iter().map(|(_, value)| value).chain([row.inclusive]);
            let more = more.map(|value| shown(self.metric(), value));
            self.cells(row.value, row.count).into_iter().chain(more).chain(last).collect()
        };
        table(&Vec::from_iter(titles), rows.map(cells))
    }
}
