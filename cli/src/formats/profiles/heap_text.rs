//! Heap profiles as jemalloc, gperftools and Go write them: counts for stacks of addresses, and what names those.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use heapwalk::toolkit::stacks::Frame;
use regex::Regex;

use super::addresses::Addresses;
use super::lines::{Lines, whole_number};
use super::{Reading, file_and_line};
use crate::output::short;

/// In the order of a file's counts.
const METRICS: [(&str, &str); 4] = [
    ("live_blocks", "count"),
    ("live_bytes", "bytes"),
    ("allocations", "count"),
    ("allocated_bytes", "bytes"),
];

pub(super) fn begins(line: &str, _: &str) -> bool {
    line.strip_prefix("heap_v2/").is_some_and(|rate| whole_number(rate).is_ok())
        || line.strip_prefix("heap profile:").is_some_and(|rest| counts(rest).is_ok())
}

/// `2: 300 [3: 400]`, and what follows its `@`.
fn counts(text: &str) -> Result<([u64; 4], &str)> {
    let (numbers, rest) = text.split_once(']').context("it has no counts, as in `2: 300 [3: 400]`")?;
    let numbers = numbers.split([':', '[']).map(whole_number).collect::<Result<Vec<_>>>()?;
    Ok((
        numbers.try_into().ok().context("it must have four counts")?,
        rest.trim_start_matches([' ', '\t', '@']),
    ))
}

fn address(word: &str) -> Result<u64> {
    let digits = word.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
    digits.with_context(|| format!("`{}` is no address", short(word)))
}

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    Jemalloc,
    Gperftools,
    Go,
}

#[derive(Default)]
struct Stack {
    counts: [u64; 4],
    /// The innermost comes first.
    returns: Vec<u64>,
    /// Go names them itself.
    frames: Vec<Frame>,
}

struct Profile {
    tool: Tool,
    /// The mean number of bytes between two samples, or 0 if every block counts.
    interval: u64,
    stacks: Vec<Stack>,
    addresses: Addresses,
    /// Whether the stacks are over, and what names them has begun.
    has_ended: bool,
}

impl Profile {
    fn begin(header: &str) -> Result<Self> {
        let kind = header
            .strip_prefix("heap profile:")
            .map_or(Ok(header), |rest| counts(rest).map(|found| found.1))?;
        let (name, rate) = kind.split_once('/').unwrap_or((kind, "0"));
        let (tool, interval) = match (name, whole_number(rate)?) {
            (_, rate) if kind == header => (Tool::Jemalloc, rate),
            // Go writes twice its rate, and at 1 it records every block.
            ("heap", rate) => (Tool::Go, if rate > 2 { rate / 2 } else { 0 }),
            ("heap_v2" | "heapz_v2", rate) => (Tool::Gperftools, rate),
            ("heapprofile" | "growth" | "growthz", _) => (Tool::Gperftools, 0),
            _ => bail!("a heap profile of the kind `{}` is unknown", short(name)),
        };
        Ok(Self { tool, interval, stacks: Vec::new(), addresses: Addresses::default(), has_ended: false })
    }

    fn take(&mut self, line: &str, reading: &mut Reading) -> Result<()> {
        let returns = |text: &str| text.split_whitespace().map(address).collect::<Result<_>>();
        if begins(line, "") {
            bail!("a second profile begins; give each a file of its own");
        } else if self.has_ended {
            self.addresses.add_mapping(line);
        } else if ["MAPPED_LIBRARIES:", "--- Memory map: ---", "# runtime.MemStats"].contains(&line) {
            self.has_ended = true;
        } else if let Some(comment) = line.strip_prefix('#') {
            self.stacks
                .last_mut()
                .into_iter()
                .for_each(|stack| stack.frames.extend(go_frame(comment, reading)));
        } else if self.tool != Tool::Jemalloc {
            let (counts, rest) = counts(line)?;
            self.stacks.push(Stack { counts, returns: returns(rest)?, ..Stack::default() });
        } else if let Some(rest) = line.strip_prefix('@') {
            self.stacks.push(Stack { returns: returns(rest)?, ..Stack::default() });
        } else if let Some((stack, rest)) = self.stacks.last_mut().zip(line.strip_prefix("t*:")) {
            stack.counts = counts(rest)?.0;
        } else {
            // The totals, each thread's share, and with `prof_stats` the like for each size.
            let is_other_count = line.split_once(':').is_some_and(|(whose, _)| !whose.contains(' '));
            ensure!(is_other_count, "jemalloc writes no such line");
        }
        Ok(())
    }

    /// What the samples stand for. A block of `size` bytes is sampled with the chance 1 − e^(−size / interval).
    fn estimates(&self, [count, bytes]: [u64; 2]) -> [f64; 2] {
        let chance = match (count, bytes, self.interval) {
            (0, ..) | (_, 0, _) | (.., 0) => 1.0,
            _ => 1.0 - (-(bytes as f64 / count as f64) / self.interval as f64).exp(),
        };
        [count, bytes].map(|value| value as f64 * (1.0 / chance))
    }

    fn add_to(mut self, reading: &mut Reading) -> Result<()> {
        // Without `prof_accum`, jemalloc counts only what is live.
        let has_totals = self.stacks.iter().any(|stack| stack.counts[2] > 0);
        let metrics = &METRICS[..if has_totals { 4 } else { 2 }];
        // Bytes come before their count.
        (0..metrics.len()).for_each(|place| _ = reading.metrics([metrics[place ^ 1]]));
        let unnamed = self.stacks.iter().filter(|stack| stack.frames.is_empty());
        self.addresses.look_up(unnamed.flat_map(|stack| &stack.returns), reading);

        // Go drops each stack's fraction. The others' tools add them up.
        let mut fractions = [0.0; 4];
        for Stack { counts, returns, frames } in &self.stacks {
            let call = match frames.is_empty() {
                true => reading.stack(&self.addresses.frames(returns)),
                false => reading.stack(frames),
            };
            let estimates = [0, 2].map(|first| self.estimates([counts[first], counts[first + 1]]));
            for (place, estimate) in estimates.as_flattened()[..metrics.len()].iter().enumerate() {
                let estimate = estimate + fractions[place];
                ensure!(estimate < u64::MAX as f64, "a count stands for more than 64 bits");
                fractions[place] = if self.tool == Tool::Go { 0.0 } else { estimate.fract() };
                reading.add(
                    place ^ 1,
                    call,
                    if self.interval == 0 { counts[place] } else { estimate as u64 },
                )?;
            }
        }
        Ok(())
    }
}

/// `0x400f  main.fill+0x1f  main.go:20`
fn go_frame(comment: &str, reading: &mut Reading) -> Option<Frame> {
    static FRAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(0x[0-9a-f]+)(?:[ \t]+(.*?)\+0x[0-9a-f]+[ \t]+(.*))?$").expect("it is well formed")
    });
    let found = FRAME.captures(comment.trim())?;
    let (file, line) = found.get(3).and_then(|place| file_and_line(place.as_str())).unwrap_or_default();
    Some(reading.frame(found.get(2).or(found.get(1))?.as_str(), file, line, ""))
}

pub(super) fn read(lines: &mut Lines<'_>, reading: &mut Reading) -> Result<()> {
    lines.next()?;
    let mut profile = Profile::begin(&lines.text())?;
    profile.addresses.add_symbols(lines.preamble, reading);
    let is_cut = lines.each(|line, at| {
        // A number that is cut is another number.
        ensure!(!at.is_open || profile.has_ended || line.ends_with([']', ':', 's']), "cut off");
        profile.take(line, reading)
    })?;
    if is_cut || !profile.has_ended {
        reading.warn_of_cut(lines.number, "reading the stacks so far");
    }
    profile.add_to(reading)
}
