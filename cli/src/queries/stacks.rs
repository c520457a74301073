//! The questions about stacks.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use heapwalk::toolkit::stacks::{CallTree, Column, Frame, Sums, Weight};
use serde_json::{Map, Value, json};

use super::nodes::merged;
use super::{Order, Page};
use crate::output::{Answer, number, short, sign, size, table};
use crate::subject::Weighed;

/// The file of the stacks that have none.
pub(crate) const NO_SOURCE: &str = "(no source)";

fn amount(metric: &Column, value: u64) -> Value {
    if metric.decimals == 0 {
        value.into()
    } else {
        (value as f64 / 10f64.powi(metric.decimals as i32)).into()
    }
}

fn shown(metric: &Column, value: u64) -> String {
    if metric.unit == "bytes" && metric.decimals == 0 { size(value) } else { metric.show(value) }
}

pub(crate) fn place(file: &str, line: u32) -> String {
    if line == 0 { file.to_owned() } else { format!("{file}:{line}") }
}

fn place_of(profile: &CallTree, frame: Frame) -> String {
    short(&place(profile.names.text(frame.file), frame.line))
}

fn frame_json(profile: &CallTree, frame: Frame) -> Value {
    let text = |id| Some(profile.names.text(id)).filter(|text| !text.is_empty());
    let more = json!({"file": text(frame.file), "line": (frame.line > 0).then_some(frame.line), "module": text(frame.module)});
    merged(json!({"name": profile.title(frame)}), more)
}

impl Weighed {
    /// The titles of the columns for one weight.
    fn titles(&self) -> Vec<String> {
        let metrics = [Some(self.index), self.profile.count_of(self.index)];
        metrics.into_iter().flatten().map(|index| short(&self.profile.metrics[index].name)).collect()
    }

    fn cells(&self, weight: Weight) -> Vec<String> {
        let count = self.profile.count_of(self.index).map(|_| number(weight.count));
        [shown(self.metric(), weight.value)].into_iter().chain(count).collect()
    }

    fn weight_json(&self, weight: Weight) -> Value {
        let count = self.profile.count_of(self.index).map(|_| weight.count);
        merged(json!({"value": amount(self.metric(), weight.value)}), json!({"count": count}))
    }

    fn sums_json(&self, sums: &Sums) -> Value {
        merged(self.weight_json(sums.own), json!({"inclusive": amount(self.metric(), sums.inclusive.value)}))
    }

    fn table<'s>(
        &self,
        last_titles: [&str; 2],
        rows: impl Iterator<Item = (&'s Sums, [String; 2])>,
    ) -> String {
        let titles = self.titles();
        let titles =
            Vec::from_iter(titles.iter().map(String::as_str).chain(["inclusive"]).chain(last_titles));
        let cells = |(sums, last): (&Sums, [String; 2])| {
            self.cells(sums.own)
                .into_iter()
                .chain([shown(self.metric(), sums.inclusive.value)])
                .chain(last)
                .collect()
        };
        table(&titles, rows.map(cells))
    }

    /// Functions of one name in different files are apart. A heap's types are one under any field.
    fn functions(&self) -> Vec<(Frame, Sums)> {
        let rows = self.profile.sums(self.index, |frame| {
            Some((frame.name, frame.label, if frame.name == 0 { frame.module } else { frame.file }))
        });
        let first = |sums: &Sums| Frame { line: 0, field: 0, ..self.profile.frame(sums.calls[0]) };
        rows.into_iter().map(|(_, sums)| (first(&sums), sums)).collect()
    }
}

pub(crate) fn summary(profile: &CallTree) -> Answer {
    let cells = |metric: &Column| vec![shown(metric, metric.total()), short(&metric.name)];
    let totals = profile.metrics.iter().map(|metric| (metric.name.clone(), amount(metric, metric.total())));
    Answer {
        text: table(&["total", "<metric"], profile.metrics.iter().map(cells)),
        json: json!({"metrics": Map::from_iter(totals)}),
    }
}

pub(crate) fn top(weighed: &Weighed, order: Order, page: Page) -> Result<Answer> {
    let (profile, metric) = (&weighed.profile, weighed.metric());
    let is_count = metric.unit == "count";
    let has_counts = is_count || profile.count_of(weighed.index).is_some();
    ensure!(has_counts || !matches!(order, Order::Count), "this profile has no counts for {}", metric.name);
    let count = |sums: &Sums| if is_count { sums.own.value } else { sums.own.count };
    let mut all = weighed.functions();
    all.sort_by_key(|(_, sums)| Reverse([sums.own.value, count(sums), sums.inclusive.value][order as usize]));
    let rows = page.of(&all);
    let object = |(frame, sums): &(Frame, Sums)| {
        // The keys that a heap's rows have.
        let bytes = if metric.unit == "bytes" { sums.own.value } else { 0 };
        let as_on_heaps =
            json!({"bytes": bytes, "count": count(sums), "retained": amount(metric, sums.inclusive.value)});
        merged(merged(frame_json(profile, *frame), weighed.sums_json(sums)), as_on_heaps)
    };
    let named =
        rows.iter().map(|(frame, sums)| (sums, [short(&profile.title(*frame)), place_of(profile, *frame)]));
    Ok(Answer {
        text: weighed.table([if profile.is_heap { "<type" } else { "<function" }, "<file"], named)
            + &page.rest(all.len()),
        json: json!({"metric": metric.name, "rows": Value::from_iter(rows.iter().map(object))}),
    })
}

pub(crate) fn lines(weighed: &Weighed, page: Page) -> Result<Answer> {
    let profile = &weighed.profile;
    ensure!(
        profile.calls().any(|call| profile.frame(call).file != 0) || weighed.metric().total() == 0,
        "no frame here has a source file; `top` ranks functions"
    );
    let mut all = profile.lines(weighed.index);
    all.retain(|(_, sums)| sums.own.value > 0);
    let file = |id| if id == 0 { NO_SOURCE } else { profile.names.text(id) };
    let function = |line, sums: &Sums| {
        let names = || sums.calls.iter().map(|&call| profile.frame(call).name);
        let is_one = line != 0 && names().min() == names().max();
        if is_one { profile.title(profile.frame(sums.calls[0])) } else { String::new() }
    };
    let rows = page.of(&all);
    let object = |&((id, line), ref sums): &(_, Sums)| {
        merged(
            json!({"file": file(id), "line": line, "function": function(line, sums)}),
            weighed.sums_json(sums),
        )
    };
    let named = rows
        .iter()
        .map(|&((id, line), ref sums)| (sums, [short(&place(file(id), line)), short(&function(line, sums))]));
    Ok(Answer {
        text: weighed.table(["<line", "<function"], named) + &page.rest(all.len()),
        json: json!({"metric": weighed.metric().name, "rows": Value::from_iter(rows.iter().map(object))}),
    })
}

/// The full stacks that pass a function, which may be given by a part of its name that only it has.
pub(crate) fn through(weighed: &Weighed, wanted: &str, page: Page) -> Result<Answer> {
    let (profile, all) = (&weighed.profile, weighed.functions());
    let name = |(frame, _): &&(Frame, Sums)| profile.names.text(frame.name);
    let mut found: Vec<_> =
        all.iter().filter(|row| name(row) == wanted || profile.title(row.0) == wanted).collect();
    if found.is_empty() {
        found = all.iter().filter(|row| name(row).contains(wanted)).collect();
        let first = found.first().with_context(|| {
            format!("no function here is called `{wanted}`; it may be folded, which --raw undoes, or in a heap need --by-origin")
        })?;
        if let Some(other) = found.iter().find(|row| name(row) != name(first)) {
            bail!("`{wanted}` is in `{}` and in `{}`; give the whole name", name(first), name(other));
        }
    }
    Ok(heaviest(
        weighed,
        &Vec::from_iter(found.iter().flat_map(|(_, sums)| sums.calls.iter().copied())),
        page,
    ))
}

pub(crate) fn heaviest(weighed: &Weighed, calls: &[u32], page: Page) -> Answer {
    let (profile, all) = (&weighed.profile, weighed.profile.stacks_through(weighed.index, calls));
    let frames = |call| profile.upwards(call).map(|call| profile.frame(call));
    let section = |&(call, weight): &(u32, Weight)| {
        let heading = weighed
            .cells(weight)
            .into_iter()
            .zip(weighed.titles())
            .map(|(cell, title)| format!("{cell} {title}"));
        let line = |frame| {
            format!("    {}  {}", short(&profile.title(frame)), place_of(profile, frame))
                .trim_end()
                .to_owned()
                + "\n"
        };
        Vec::from_iter(heading).join(", ") + "\n" + &String::from_iter(frames(call).map(line))
    };
    let object = |&(call, weight): &(u32, Weight)| {
        let frames = Value::from_iter(frames(call).map(|frame| frame_json(profile, frame)));
        merged(weighed.weight_json(weight), json!({"frames": frames}))
    };
    Answer {
        text: Vec::from_iter(page.of(&all).iter().map(section)).join("\n") + &page.rest(all.len()),
        json: json!({"metric": weighed.metric().name, "rows": Value::from_iter(page.of(&all).iter().map(object))}),
    }
}

/// Functions are matched by their names, since files and lines move.
pub(crate) fn diff(sides: &[Weighed; 2], page: Page) -> Answer {
    let mut changes = BTreeMap::<String, [u64; 2]>::new();
    for (side, weighed) in sides.iter().enumerate() {
        for (frame, sums) in weighed.functions() {
            changes.entry(weighed.profile.title(frame)).or_default()[side] += sums.own.value;
        }
    }
    let mut all: Vec<_> = changes.into_iter().filter(|(_, [before, now])| before != now).collect();
    all.sort_by_key(|&(_, [before, now])| Reverse(before.abs_diff(now)));

    let (metric, totals) = (sides[1].metric(), sides.each_ref().map(|side| side.metric().total()));
    let sign = |[before, now]: [u64; 2]| sign(i128::from(now) - i128::from(before));
    let signed = |values: [u64; 2]| sign(values).to_owned() + &shown(metric, values[0].abs_diff(values[1]));
    let growth = |values: [u64; 2]| {
        let exact = sign(values).to_owned() + &metric.show(values[0].abs_diff(values[1]));
        let growth: Value = exact.replace([',', '+'], "").parse().unwrap_or_default();
        merged(
            json!({"growth": growth}),
            json!({"growth_bytes": (metric.unit == "bytes").then_some(&growth)}),
        )
    };
    let cells =
        |(name, values): &(String, [u64; 2])| vec![signed(*values), shown(metric, values[1]), short(name)];
    let object = |(name, values): &(String, [u64; 2])| {
        merged(json!({"name": name, "value": amount(metric, values[1])}), growth(*values))
    };
    let rows = table(&["change", "now", "<function"], page.of(&all).iter().map(cells));
    Answer {
        text: format!("{} {}\n\n{rows}{}", signed(totals), short(&metric.name), page.rest(all.len())),
        json: merged(
            json!({"metric": metric.name, "rows": Value::from_iter(page.of(&all).iter().map(object))}),
            growth(totals),
        ),
    }
}
