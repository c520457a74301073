//! Valgrind's xtree in callgrind's syntax. Each stack is written out, from its outermost call.

use anyhow::{Context, Result, bail, ensure};
use hashbrown::HashMap;
use heapwalk::toolkit::stacks::{Frame, TOP};

use super::lines::{Lines, whole_number, word};
use super::{Reading, valgrind};

pub(super) fn begins(line: &str, _: &str) -> bool {
    line == "# callgrind format"
}

#[derive(Default)]
struct Stacks {
    events: Vec<String>,
    /// For functions and for files, the names that numbers stand for.
    names: [HashMap<String, u32>; 2],
    frame: Frame,
    caller: u32,
    is_call: bool,
    has_ended: bool,
}

impl Stacks {
    fn name(&mut self, text: &str, is_file: bool, reading: &mut Reading) -> Result<u32> {
        let ((number, name), names) = (word(text), &mut self.names[usize::from(is_file)]);
        if !name.is_empty() {
            let name = if name.starts_with("Unknown") && name.ends_with("???") { "" } else { name };
            names.insert(number.to_owned(), reading.profile.names.intern(name));
        }
        names.get(number).copied().with_context(|| format!("{number} has not been given a name"))
    }

    fn take(&mut self, line: &str, reading: &mut Reading) -> Result<()> {
        let (key, value) = line.split_once([':', '=']).unwrap_or(("", line));
        match key {
            "creator" => ensure!(
                value.trim().starts_with("xtree"),
                "only xtree's files in this format have whole stacks"
            ),
            "events" => {
                self.events = value.split_whitespace().map(str::to_owned).collect();
                self.values(&[], reading)?;
            }
            _ if self.events.is_empty() || self.has_ended => {}
            "fl" => self.frame.file = self.name(value, true, reading)?,
            "fn" => self.frame.name = self.name(value, false, reading)?,
            "cfi" | "cfn" => _ = self.name(value, key == "cfi", reading)?,
            "calls" => self.is_call = true,
            "totals" => {
                for (metric, total) in self.values(&numbers(value)?, reading)? {
                    let metric = &reading.profile.metrics[metric];
                    ensure!(
                        metric.total() == total,
                        "the stacks have {} {}, and not {total}",
                        metric.total(),
                        metric.name
                    );
                }
                self.has_ended = true;
            }
            "" => self.costs(value, reading)?,
            _ => bail!("xtree writes no such line"),
        }
        Ok(())
    }

    fn costs(&mut self, line: &str, reading: &mut Reading) -> Result<()> {
        let numbers = numbers(line)?;
        let [number, costs @ ..] = &numbers[..] else { return Ok(()) };
        if costs.is_empty() {
            return Ok(());
        }
        ensure!(
            costs.len() == self.events.len(),
            "there are {} events, and not as many costs",
            self.events.len()
        );
        let call = reading.profile.call(self.caller, Frame { line: u32::try_from(*number)?, ..self.frame });
        if std::mem::take(&mut self.is_call) {
            self.caller = call;
            return Ok(());
        }
        self.caller = TOP;
        self.values(costs, reading)?
            .into_iter()
            .try_for_each(|(metric, value)| reading.add(metric, call, value))
    }

    /// Each metric and its value, from the cost of each event. A cost that is missing is 0.
    fn values(&self, costs: &[u64], reading: &mut Reading) -> Result<Vec<(usize, u64)>> {
        let place = |wanted: &str| self.events.iter().position(|event| event == wanted);
        let cost = |event: &str| place(event).and_then(|place| costs.get(place)).copied().unwrap_or(0);
        if place("DIB").is_some() {
            return leak_values(cost, reading);
        }
        let value = |event: &String| {
            let metric = valgrind::xtree_metric(reading, event);
            Ok((
                metric.with_context(|| format!("{event} is no event of --xtree-memory or --xtree-leak"))?,
                cost(event),
            ))
        };
        self.events.iter().map(value).collect()
    }
}

fn numbers(line: &str) -> Result<Vec<u64>> {
    line.split_whitespace().map(whole_number).collect()
}

/// What `--xtree-leak` tells, in the kinds of memcheck's summary.
fn leak_values(cost: impl Fn(&str) -> u64, reading: &mut Reading) -> Result<Vec<(usize, u64)>> {
    // `DB` includes what is lost through those blocks, which `IB` counts where it was allocated.
    let direct = cost("DB").checked_sub(cost("DIB")).context("more bytes are lost indirectly than in all")?;
    let kinds = [
        ("definitely_lost", [direct, cost("DBk")]),
        ("indirectly_lost", [cost("IB"), cost("IBk")]),
        ("possibly_lost", [cost("PB"), cost("PBk")]),
        ("reachable", [cost("RB"), cost("RBk")]),
    ];
    let live = [0, 1].map(|unit| kinds.iter().fold(0, |sum, (_, values)| values[unit].saturating_add(sum)));
    let values = |(kind, values): (&str, [u64; 2])| {
        let metrics =
            reading.metrics([(&format!("{kind}_bytes"), "bytes"), (&format!("{kind}_blocks"), "count")]);
        metrics.into_iter().zip(values)
    };
    Ok([("live", live)].into_iter().chain(kinds).flat_map(values).collect())
}

pub(super) fn read(lines: &mut Lines<'_>, reading: &mut Reading) -> Result<()> {
    let mut stacks = Stacks::default();
    lines.each(|line, at| {
        ensure!(!at.is_open || line.starts_with("totals"), "cut off");
        stacks.take(line, reading)
    })?;
    if !stacks.has_ended {
        reading.warn_of_cut(lines.number, "reading the stacks so far");
    }
    Ok(())
}
