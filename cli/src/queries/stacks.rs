//! The questions about stacks.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use heapwalk::toolkit::stacks::{CallTree, Column, Frame, OtherSide, Weight};
use serde_json::{Map, Value, json};

use super::figures::{Figures, amount, shown, shown_change};
use super::nodes::merged;
use super::{Order, Page};
use crate::output::{Answer, short, table};
use crate::subject::Weighed;

/// The file of the stacks that have none.
pub(crate) const NO_SOURCE: &str = "(no source)";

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
    /// Functions of one name in different files are apart. A heap's types are one under any field.
    fn functions(&self) -> Vec<(Frame, Figures)> {
        let key = |frame: Frame| {
            Some((frame.name, frame.label, if frame.name == 0 { frame.module } else { frame.file }))
        };
        let first = |row: &Figures| Frame { line: 0, field: 0, ..self.profile.frame(row.calls[0]) };
        self.figures(|column| self.profile.sums(column, key))
            .into_iter()
            .map(|(_, row)| (first(&row), row))
            .collect()
    }
}

/// A signed metric comes before its two sides.
pub(crate) fn summary(profile: &CallTree) -> Answer {
    let mut totals = Vec::<(&str, &Column, i128)>::new();
    for (column, metric) in profile.metrics.iter().enumerate() {
        if let Some(OtherSide::Lost(losses)) = profile.other_side(column) {
            let net = i128::from(metric.total()) - i128::from(profile.metrics[losses].total());
            totals.push((profile.whole_name(column), metric, net));
        }
        totals.push((&metric.name, metric, metric.total().into()));
    }
    let cells = totals.iter().map(|&(name, metric, total)| vec![shown(metric, total), short(name)]);
    let members = totals.iter().map(|&(name, metric, total)| (name.to_owned(), amount(metric, total)));
    Answer { text: table(&["total", "<metric"], cells), json: json!({"metrics": Map::from_iter(members)}) }
}

pub(crate) fn top(weighed: &Weighed, order: Order, page: Page) -> Result<Answer> {
    let (profile, metric) = (&weighed.profile, weighed.metric());
    let is_count = metric.unit == "count";
    let has_counts = is_count || profile.count_of(weighed.index).is_some();
    ensure!(has_counts || !matches!(order, Order::Count), "this profile has no counts for {}", metric.name);
    let count = |row: &Figures| if is_count { row.value } else { row.count };
    let mut all = weighed.functions();
    all.sort_by_key(|(_, row)| Reverse([row.value, count(row), row.inclusive][order as usize].abs()));
    let rows = page.of(&all);
    let object = |(frame, row): &(Frame, Figures)| {
        // The keys that a heap's rows have.
        let [bytes, count] = [if metric.unit == "bytes" { row.value } else { 0 }, count(row)]
            .map(|whole| amount(&Column::default(), whole));
        let as_on_heaps = json!({"bytes": bytes, "count": count, "retained": amount(metric, row.inclusive)});
        merged(merged(frame_json(profile, *frame), weighed.figures_json(row)), as_on_heaps)
    };
    let named =
        rows.iter().map(|(frame, row)| (row, [short(&profile.title(*frame)), place_of(profile, *frame)]));
    Ok(Answer {
        text: weighed.table([if profile.is_heap { "<type" } else { "<function" }, "<file"], named)
            + &page.rest(all.len()),
        json: json!({"metric": weighed.metric_name(), "rows": Value::from_iter(rows.iter().map(object))}),
    })
}

pub(crate) fn lines(weighed: &Weighed, page: Page) -> Result<Answer> {
    let profile = &weighed.profile;
    ensure!(
        profile.calls().any(|call| profile.frame(call).file != 0) || weighed.metric().total() == 0,
        "no frame here has a source file; `top` ranks functions"
    );
    let mut all = weighed.figures(|column| profile.lines(column));
    all.retain(|(_, row)| row.has_own_weight());
    let file = |id| if id == 0 { NO_SOURCE } else { profile.names.text(id) };
    let function = |line, row: &Figures| {
        let names = || row.calls.iter().map(|&call| profile.frame(call).name);
        let is_one = line != 0 && names().min() == names().max();
        if is_one { profile.title(profile.frame(row.calls[0])) } else { String::new() }
    };
    let rows = page.of(&all);
    let object = |&((id, line), ref row): &(_, Figures)| {
        merged(
            json!({"file": file(id), "line": line, "function": function(line, row)}),
            weighed.figures_json(row),
        )
    };
    let named = rows
        .iter()
        .map(|&((id, line), ref row)| (row, [short(&place(file(id), line)), short(&function(line, row))]));
    Ok(Answer {
        text: weighed.table(["<line", "<function"], named) + &page.rest(all.len()),
        json: json!({"metric": weighed.metric_name(), "rows": Value::from_iter(rows.iter().map(object))}),
    })
}

/// The full stacks that pass a function, which may be given by a part of its name that only it has.
pub(crate) fn through(weighed: &Weighed, wanted: &str, page: Page) -> Result<Answer> {
    let (profile, all) = (&weighed.profile, weighed.functions());
    let name = |(frame, _): &&(Frame, Figures)| profile.names.text(frame.name);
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
    Ok(heaviest(weighed, &Vec::from_iter(found.iter().flat_map(|(_, row)| row.calls.iter().copied())), page))
}

pub(crate) fn heaviest(weighed: &Weighed, calls: &[u32], page: Page) -> Answer {
    let (profile, all) = (&weighed.profile, weighed.profile.stacks_through(weighed.index, calls));
    let frames = |call| profile.upwards(call).map(|call| profile.frame(call));
    let section = |&(call, weight): &(u32, Weight)| {
        let heading = weighed
            .cells(weight.value.into(), weight.count.into())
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
        merged(weighed.weight_json(weight.value.into(), weight.count.into()), json!({"frames": frames}))
    };
    Answer {
        text: Vec::from_iter(page.of(&all).iter().map(section)).join("\n") + &page.rest(all.len()),
        json: json!({"metric": weighed.metric().name, "rows": Value::from_iter(page.of(&all).iter().map(object))}),
    }
}

/// Functions are matched by their names, since files and lines move.
pub(crate) fn diff(sides: &[Weighed; 2], page: Page) -> Answer {
    let mut changes = BTreeMap::<String, [i128; 2]>::new();
    for (side, weighed) in sides.iter().enumerate() {
        for (frame, row) in weighed.functions() {
            changes.entry(weighed.profile.title(frame)).or_default()[side] += row.value;
        }
    }
    let mut all: Vec<_> = changes.into_iter().filter(|(_, [before, now])| before != now).collect();
    all.sort_by_key(|&(_, [before, now])| Reverse(before.abs_diff(now)));

    let (metric, totals) = (sides[1].metric(), sides.each_ref().map(|side| side.metric().total().into()));
    let signed = |[before, now]: [i128; 2]| shown_change(metric, now - before);
    let growth = |[before, now]: [i128; 2]| {
        // A whole number is written as one, also in a metric with fractions.
        let exact = metric.show(before.abs_diff(now) as u64).replace(',', "");
        let growth: Value =
            format!("{}{exact}", if now < before { "-" } else { "" }).parse().unwrap_or_default();
        merged(
            json!({"growth": growth}),
            json!({"growth_bytes": (metric.unit == "bytes").then_some(&growth)}),
        )
    };
    let cells =
        |(name, values): &(String, [i128; 2])| vec![signed(*values), shown(metric, values[1]), short(name)];
    let object = |(name, values): &(String, [i128; 2])| {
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
