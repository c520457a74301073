//! The text of `perf script`. Each event is a metric, and `samples` counts them all.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use heapwalk::toolkit::stacks::{Frame, FrameRole};
use regex::Regex;

use super::lines::{Lines, is_prompt, whole_number, word};
use super::{Reading, file_and_line, split_brackets};

const MOST_EVENTS: usize = 1000;

/// A thread's name can look like anything, so the time is the anchor.
static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    let thread = r"^(.*?)[ \t]+-?[0-9]+(?:/-?[0-9]+)?[ \t]+(?:\[-?[0-9]+\][ \t]+)?";
    Regex::new(&format!(r"{thread}[0-9]+\.[0-9]+:(?:[ \t]+([0-9]+))?(?:[ \t]+([^ \t]+):)?(?:[ \t]+(.*))?$"))
        .expect("it is well formed")
});

pub(super) fn begins(line: &str, _: &str) -> bool {
    !line.starts_with('#')
        && HEADER.captures(line).is_some_and(|header| header.get(3).is_some() || header.get(4).is_none())
}

struct Sample {
    thread: Frame,
    event: String,
    period: Option<u64>,
    frames: Vec<Frame>,
    /// Whether its frames have lines of their own. A blank one then ends it.
    has_stack: bool,
}

/// `address symbol+0x1 (module)`
fn frame(reading: &mut Reading, line: &str) -> Option<Frame> {
    let (address, rest) = word(line);
    u64::from_str_radix(address, 16).ok().filter(|_| !rest.is_empty())?;
    let (symbol, module) = split_brackets(rest).unwrap_or((rest, ""));
    let symbol = symbol
        .rsplit_once("+0x")
        .filter(|(_, offset)| u64::from_str_radix(offset, 16).is_ok())
        .map_or(symbol, |(name, _)| name);
    let known = |text| if ["[unknown]", "inlined"].contains(&text) { "" } else { text };
    Some(reading.frame(known(symbol), "", 0, known(module)))
}

/// What `-F +srcline` puts under a frame: `file:line`, or `module[address]` or `symbol+1` if that is unknown.
fn source(line: &str) -> Option<(&str, u32)> {
    let line = line.trim_end_matches(" (inlined)");
    let line = line.split_once(" (discriminator").map_or(line, |(line, _)| line);
    let is_unknown = line.ends_with(']') && !line.contains(' ')
        || line.rsplit_once('+').is_some_and(|(_, offset)| offset.parse::<u64>().is_ok());
    file_and_line(line)
        .map(|(file, line)| (if file == "??" { "" } else { file }, line))
        .or(is_unknown.then_some(("", 0)))
}

fn add(sample: Option<Sample>, reading: &mut Reading) -> Result<()> {
    let Some(Sample { thread, event, period, mut frames, .. }) = sample else { return Ok(()) };
    frames.push(thread);
    let call = reading.stack(&frames);
    reading.add(0, call, 1)?;
    if event.is_empty() || event == "samples" {
        return Ok(());
    }
    ensure!(reading.profile.metrics.len() < 2 * MOST_EVENTS, "there are more than {MOST_EVENTS} events");
    let [samples, periods] = reading.metrics([(&event, "count"), (&format!("{event} period"), "count")]);
    reading.add(samples, call, 1)?;
    reading.add(periods, call, period.unwrap_or(1))
}

pub(super) fn read(lines: &mut Lines<'_>, reading: &mut Reading) -> Result<()> {
    reading.metrics([("samples", "count")]);
    let mut sample = None::<Sample>;
    lines.each(|line, at| {
        // Such as `--show-task-events` adds.
        if line.contains(" PERF_RECORD_") {
            return Ok(());
        }
        // The regular expression is slow, and frames have no time.
        let may_be_header =
            line.as_bytes().windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1] == b':');
        if let Some(header) = may_be_header.then(|| HEADER.captures(line)).flatten() {
            let part = |index| header.get(index).map_or("", |part| part.as_str());
            let next = Sample {
                thread: Frame { role: FrameRole::Thread, ..reading.profile.named(part(1)) },
                event: part(3).to_owned(),
                period: header.get(2).map(|period| whole_number(period.as_str())).transpose()?,
                frames: frame(reading, part(4)).filter(|_| part(4).ends_with(')')).into_iter().collect(),
                has_stack: false,
            };
            return add(sample.replace(next), reading);
        }
        let Some(sample) = sample.as_mut().filter(|_| !line.starts_with('#') && !is_prompt(line)) else {
            return Ok(());
        };
        if let Some(frame) = frame(reading, line) {
            sample.frames.push(frame);
            sample.has_stack = true;
        } else if let Some((frame, (file, line))) = sample.frames.last_mut().zip(source(line)) {
            (frame.file, frame.line) = (reading.profile.names.intern(file), line);
        } else if !at.is_open {
            reading.warn(format!(
                "line {}: `{}` is no sample and no frame, and is left out",
                at.number,
                crate::output::short(line)
            ));
        }
        Ok(())
    })?;
    if lines.is_open || !lines.follows_blank && sample.as_ref().is_some_and(|sample| sample.has_stack) {
        reading.warn(format!("the last sample has no end, so it may be cut off at line {}", lines.number));
    }
    add(sample, reading)?;
    // Where every period is 1, their sum says nothing new.
    let totals: Vec<_> = reading.profile.metrics.iter().map(|metric| metric.total()).collect();
    let mut index = 0;
    reading.profile.metrics.retain(|_| {
        index += 1;
        index == 1 || index % 2 == 0 || totals[index - 1] != totals[index - 2]
    });
    Ok(())
}
