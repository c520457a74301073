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
    metrics: Vec<usize>,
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
                let metric = |event| {
                    valgrind::xtree_metric(reading, event)
                        .with_context(|| format!("{event} is no event of --xtree-memory"))
                };
                self.metrics = value.split_whitespace().map(metric).collect::<Result<_>>()?;
            }
            _ if self.metrics.is_empty() || self.has_ended => {}
            "fl" => self.frame.file = self.name(value, true, reading)?,
            "fn" => self.frame.name = self.name(value, false, reading)?,
            "cfi" | "cfn" => _ = self.name(value, key == "cfi", reading)?,
            "calls" => self.is_call = true,
            "totals" => {
                for (&metric, total) in self.metrics.iter().zip(value.split_whitespace()) {
                    let metric = &reading.profile.metrics[metric];
                    ensure!(
                        metric.total() == whole_number(total)?,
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
        let numbers = line.split_whitespace().map(whole_number).collect::<Result<Vec<_>>>()?;
        let [number, costs @ ..] = &numbers[..] else { return Ok(()) };
        if costs.is_empty() {
            return Ok(());
        }
        ensure!(
            costs.len() == self.metrics.len(),
            "there are {} events, and not as many costs",
            self.metrics.len()
        );
        let call = reading.profile.call(self.caller, Frame { line: u32::try_from(*number)?, ..self.frame });
        if std::mem::take(&mut self.is_call) {
            self.caller = call;
            return Ok(());
        }
        self.caller = TOP;
        self.metrics.iter().zip(costs).try_for_each(|(&metric, &cost)| reading.add(metric, call, cost))
    }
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
