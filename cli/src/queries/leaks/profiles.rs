//! The lines whose live bytes grew over a series of profiles.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use heapwalk::toolkit::stacks::{CallTree, OtherSide};
use serde_json::{Value, json};

use super::trend::{Pace, Trend};
use super::{history, section};
use crate::output::{Answer, short};
use crate::queries::{Page, merged, stacks};
use crate::subject::{View, Weighed};

/// Only what is still allocated can show a leak.
const LIVE: &str = "live_bytes";

pub(crate) struct GrownLine {
    /// The file and line, or the function if the profile has no sources.
    pub(crate) place: String,
    pub(crate) growth: u64,
    function: String,
    /// In each profile.
    bytes: Vec<u64>,
    /// Its outermost calls in the last.
    calls: Vec<u32>,
}

pub(crate) struct GrownLines {
    /// The most first.
    pub(crate) lines: Vec<GrownLine>,
    /// Of the first profile and the last.
    pub(crate) totals: [u64; 2],
    last: Weighed,
    pace: Pace,
}

impl GrownLines {
    /// The profiles come with their numbers, in order.
    pub(crate) fn of(profiles: Vec<(usize, CallTree)>, metric: Option<&str>) -> Result<Self> {
        ensure!(profiles.len() > 1, "this needs two profiles or more, the earliest first");
        let view = View::with_metric(metric.unwrap_or(LIVE));
        let pace =
            Pace { noun: "profile", compared: profiles.iter().map(|(at, _)| *at).collect(), time: None };
        let weigh = |(number, profile)| {
            let weighed = view.cleaned(profile).with_context(|| format!("profile {number}, for --metric"))?;
            ensure!(weighed.metric().decimals == 0, "profile {number} has fractions, so it counts no bytes");
            let is_change = matches!(weighed.other_side, Some(OtherSide::Lost(_)));
            ensure!(
                !is_change,
                "profile {number} has negative weights, so it is a difference already; `top` ranks it"
            );
            Ok(weighed)
        };
        let mut all: Vec<_> = profiles.into_iter().map(weigh).collect::<Result<_>>()?;
        let mut lines = BTreeMap::new();
        for (index, weighed) in all.iter().enumerate() {
            for (place, function, bytes, calls) in rows(weighed) {
                let new = || GrownLine {
                    place: place.clone(),
                    growth: 0,
                    function,
                    bytes: vec![0; all.len()],
                    calls: Vec::new(),
                };
                let line = lines.entry(place.clone()).or_insert_with(new);
                (line.bytes[index], line.calls) = (bytes, calls);
                line.growth = line.bytes[all.len() - 1].saturating_sub(line.bytes[0]);
            }
        }
        let mut lines = Vec::from_iter(lines.into_values().filter(|line| line.growth > 0));
        lines.sort_by_key(|line| Reverse(line.growth));
        let totals = [0, all.len() - 1].map(|index| all[index].metric().total());
        Ok(Self { lines, totals, last: all.swap_remove(all.len() - 1), pace })
    }

    pub(crate) fn answer(&self, page: Page) -> Answer {
        let (mut sections, mut objects) = (Vec::new(), Vec::new());
        for (rank, line) in (page.skip + 1..).zip(page.of(&self.lines)) {
            let trend = Trend::of(&line.bytes);
            let mut stack = stacks::heaviest(&self.last, &line.calls, Page { skip: 0, limit: 1 });
            let details = format!(
                "{}\n{}: {}\n\nThe heaviest stack through it: {}",
                self.pace.words(line.growth, trend),
                short(&self.last.metric().name),
                history(&line.bytes),
                stack.text
            );
            sections.push(section(rank, &line.place, &details));
            let mut path = stack.json["rows"][0]["frames"].take();
            path.as_array_mut().into_iter().for_each(|frames| frames.reverse());
            let row =
                json!({"name": line.function, "place": line.place, "retained": line.bytes, "path": path});
            objects.push(merged(row, self.pace.json(line.growth, trend)));
        }
        let text = match self.lines.len() {
            0 => "Nothing grew.\n".to_owned(),
            count => sections.join("\n") + &page.rest(count),
        };
        let rows = Value::from(objects);
        Answer {
            text,
            json: json!({"metric": self.last.metric().name, "rows": rows, "compared": self.pace.compared}),
        }
    }
}

/// Each place with its function, its own bytes and its calls.
fn rows(Weighed { profile, index, .. }: &Weighed) -> Vec<(String, String, u64, Vec<u32>)> {
    let has_sources = profile.calls().any(|call| profile.frame(call).file != 0);
    let sums = match has_sources {
        true => profile.lines(*index),
        false => profile.sums(*index, |frame| Some((frame.name, 0))),
    };
    let row = |((text, line), sums): ((u32, u32), heapwalk::toolkit::stacks::Sums)| {
        let place = if text == 0 { stacks::NO_SOURCE } else { profile.names.text(text) };
        (stacks::place(place, line), profile.title(profile.frame(sums.calls[0])), sums.own.value, sums.calls)
    };
    sums.into_iter().map(row).collect()
}
