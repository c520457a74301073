//! Folded stacks: `outer;inner 12`, or with two weights `outer;inner 10 12`. They have no header.

mod spelling;
mod syntax;

use anyhow::{Context, Result, bail, ensure};
use heapwalk::toolkit::stacks::{EARLIER, Frame};
pub(crate) use spelling::folded_line;
use spelling::unspelled;
use syntax::{frames, is_comment, is_surely_stack, located, parts, split_weight};

use super::Reading;
use super::lines::{Lines, is_prompt};
use crate::output::short;

/// Further digits behind the point are cut.
const MOST_DECIMALS: usize = 6;
/// So many lines in a row that could be stacks are stacks.
const MOST_DOUBTFUL: usize = 1000;
const MOST_STRAYS_AMONG_FEW: u64 = 10;

/// Some line is surely a stack, or the last could be one, or most are a word and a weight.
/// With `goes_on`, the last line may be only the beginning of a long one.
pub(super) fn may_be(lines: &[&str], goes_on: bool) -> bool {
    let stacks = || lines.iter().filter_map(|line| parts(line.trim())).map(|(stack, _)| stack);
    let last = lines.iter().rfind(|line| !is_prompt(line.trim())).copied().unwrap_or_default();
    let is_long_stack = goes_on && last.matches(';').count() > 1 && !last.contains(['\0', '"']);
    stacks().any(is_surely_stack)
        || parts(last.trim()).is_some_and(|(stack, _)| !stack.is_empty() || last.starts_with(' '))
        || 2 * stacks().filter(|stack| is_word(stack)).count() > lines.len()
        || is_long_stack
}

fn is_word(stack: &str) -> bool {
    !stack.is_empty() && !stack.contains(' ')
}

/// A name, perhaps with a label, and perhaps with a file.
fn frame(reading: &mut Reading, text: &str) -> Frame {
    let (name, (file, line)) = located(text).unwrap_or((text, ("", 0)));
    reading.frame(&unspelled(name), file, line, "")
}

fn add_weight(metric: usize, call: u32, text: &str, reading: &mut Reading) -> Result<()> {
    let plain = if text.contains(['e', 'E']) { &text.parse::<f64>()?.to_string() } else { text };
    let (whole, fraction) = plain.split_once('.').unwrap_or((plain, ""));
    let fraction = fraction[..fraction.len().min(MOST_DECIMALS)].trim_end_matches('0');
    let (metrics, decimals) = (&mut reading.profile.metrics, fraction.len() as u32);
    let value = format!("0{}{fraction}", whole.trim_start_matches(['+', '-'])).parse::<u64>().ok();
    let value = value.filter(|_| metrics.iter_mut().all(|metric| metric.refine(decimals)));
    let value = value.and_then(|value| value.checked_mul(10u64.pow(metrics[metric].decimals - decimals)));
    reading.add_signed(
        metric,
        call,
        value.context("the weights have more than 64 bits")?,
        text.starts_with('-'),
    )
}

/// A line with one plain frame, which may be some program's output.
struct Doubtful {
    number: u64,
    line: String,
    is_indented: bool,
}

struct Stacks {
    /// Whether any line is surely a stack. If none is, a word and a weight must do.
    has_sure_ones: bool,
    /// Whether each line has an earlier weight before its own.
    are_paired: bool,
    has_begun: bool,
    /// Since the last line that was surely a stack.
    doubtful: Vec<Doubtful>,
    /// Those that stood directly above the first.
    leading: Vec<Doubtful>,
    /// A line with frames and no weight. Only below all stacks can it be a stray one.
    weightless: Option<u64>,
    count: u64,
    strays: u64,
}

impl Stacks {
    fn beginning_with(start: &str) -> Self {
        let stacks = || start.lines().filter_map(|line| parts(line.trim())).map(|(stack, _)| stack);
        let has_sure_ones = stacks().any(is_surely_stack);
        let mut telling = stacks().filter(|stack| stack.contains(';') || !start.contains(';')).peekable();
        Self {
            has_sure_ones,
            are_paired: telling.peek().is_some()
                && telling.all(|stack| parts(stack).is_some_and(|(rest, _)| !rest.is_empty())),
            has_begun: false,
            doubtful: Vec::new(),
            leading: Vec::new(),
            weightless: None,
            count: 0,
            strays: 0,
        }
    }

    /// The stack, its weight, and its earlier weight.
    fn parts<'l>(&self, line: &'l str) -> Option<(&'l str, &'l str, Option<&'l str>)> {
        let (stack, weight) = parts(line)?;
        match self.are_paired {
            true => parts(stack).map(|(stack, earlier)| (stack, weight, Some(earlier))),
            false => Some((stack, weight, None)),
        }
    }

    fn add(&mut self, line: &str, reading: &mut Reading) -> Result<()> {
        let Some((stack, weight, earlier)) = self.parts(line) else { return Ok(()) };
        let frames = frames(stack).into_iter().rev().map(str::trim).filter(|text| !text.is_empty());
        let frames: Vec<_> = frames.map(|text| frame(reading, text)).collect();
        let call = reading.stack(&frames);
        self.count += 1;
        add_weight(0, call, weight, reading)?;
        earlier.map_or(Ok(()), |earlier| add_weight(1, call, earlier, reading))
    }

    fn take(&mut self, line: &str, at: &Lines<'_>, reading: &mut Reading) -> Result<()> {
        let Some((stack, ..)) = self.parts(line) else { return self.pass_over(line, at, reading) };
        if let Some(number) = self.weightless {
            bail!("line {number} has frames, and a stack must end in a space and its weight");
        }
        let is_sure = is_surely_stack(stack) || !self.has_sure_ones && is_word(stack);
        if !is_sure && self.doubtful.len() < MOST_DOUBTFUL {
            let is_indented = at.indented_text().starts_with(' ');
            self.doubtful.push(Doubtful { number: at.number, line: line.to_owned(), is_indented });
            return Ok(());
        }
        let doubtful = std::mem::take(&mut self.doubtful);
        if std::mem::replace(&mut self.has_begun, true) {
            doubtful.iter().try_for_each(|found| self.add(&found.line, reading))?;
        } else {
            self.leading = doubtful;
        }
        self.add(line, reading)
    }

    fn pass_over(&mut self, line: &str, at: &Lines<'_>, reading: &mut Reading) -> Result<()> {
        let (number, shown) = (at.number, short(line));
        if is_comment(line) || is_prompt(line) {
            // Austin's comments are figures, such as `# duration: 900`.
            let could_be_stack = |stack: &str| stack.contains(';') || self.has_begun && !stack.ends_with(':');
            if split_weight(line).is_some_and(|(stack, _)| could_be_stack(stack)) {
                reading.warn(format!(
                    "line {number}: `{shown}` is taken for a comment or a prompt, and left out"
                ));
            }
            return Ok(());
        }
        ensure!(!at.is_open, "cut off");
        if self.has_begun && line.contains(';') && !line.contains("; ") {
            self.weightless.get_or_insert(number);
        }
        // Above the stacks, what comes before a stray line is part of the same output.
        let first = self.doubtful.first().filter(|_| !self.has_begun).map(|first| first.number);
        let which = first.map_or(format!("line {number}"), |first| format!("lines {first} to {number}"));
        self.doubtful.retain(|_| self.has_begun);
        reading.warn(format!("{which}: left out, because `{shown}` is no stack"));
        self.strays += 1;
        Ok(())
    }

    /// They come last, when it is known whether other stacks begin with the same frame.
    fn add_doubtful(&mut self, lines: &mut Lines<'_>, reading: &mut Reading) -> Result<()> {
        let (last, all) = (lines.number, [&mut self.leading, &mut self.doubtful].map(std::mem::take));
        for Doubtful { number, line, is_indented } in all.into_iter().flatten() {
            let (calls, stack) = (reading.profile.calls(), self.parts(&line).unwrap_or_default().0);
            lines.number = number;
            self.add(&line, reading)?;
            let is_like_output =
                if stack.is_empty() { !is_indented } else { !is_word(stack) && !stack.ends_with(')') };
            if self.has_begun && is_like_output && calls != reading.profile.calls() {
                let shown = short(if stack.is_empty() { &line } else { stack });
                reading.warn(format!("line {number}: `{shown}` is taken for a stack"));
            }
        }
        lines.number = last;
        Ok(())
    }
}

pub(super) fn read(lines: &mut Lines<'_>, reading: &mut Reading) -> Result<()> {
    let mut stacks = Stacks::beginning_with(lines.start);
    reading.metrics([("weight", "weight")]);
    if stacks.are_paired {
        reading.metrics([(&format!("weight{EARLIER}"), "weight")]);
    }
    let is_cut = lines.each(|line, at| stacks.take(line, at, reading))?;
    stacks.add_doubtful(lines, reading)?;
    ensure!(stacks.count > 0 || is_cut, "no line has a weight, so these are no folded stacks");
    ensure!(
        stacks.has_sure_ones || stacks.strays < MOST_STRAYS_AMONG_FEW.max(stacks.count),
        "no line has several frames, and most have no weight, so these are no folded stacks"
    );
    if is_cut {
        reading.warn_of_cut(lines.number, "reading the stacks before it");
    } else {
        reading.warn_if_open(lines);
    }
    Ok(())
}
