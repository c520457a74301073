//! D's profilegc.log: bytes, allocations, and then a type, a function and a place with only spaces between.

use anyhow::{Context, Result};
use heapwalk::toolkit::stacks::{Frame, FrameRole};

use super::lines::{Lines, whole_number, word};
use super::{Reading, file_and_line};

pub(super) fn begins(line: &str, _: &str) -> bool {
    line.starts_with("bytes allocated, allocations")
}

/// Splits off the last word whose brackets and quotes balance.
fn last_name(text: &str) -> (&str, &str) {
    if let Some(rest) = text.strip_suffix(" D main") {
        return (rest, "D main");
    }
    let (mut depth, mut is_quoted) = (0, false);
    let is_gap = |&(_, letter): &(usize, char)| {
        match letter {
            '"' => is_quoted = !is_quoted,
            ')' | ']' if !is_quoted => depth += 1,
            '(' | '[' if !is_quoted => depth -= 1,
            _ => {}
        }
        letter == ' ' && depth == 0 && !is_quoted
    };
    text.char_indices()
        .rev()
        .find(is_gap)
        .map_or(("", text), |(gap, _)| (text[..gap].trim_end(), &text[gap + 1..]))
}

pub(super) fn read(lines: &mut Lines<'_>, reading: &mut Reading) -> Result<()> {
    let metrics = reading.metrics([("allocated_bytes", "bytes"), ("allocations", "count")]);
    lines.next()?;
    let is_cut = lines.each(|line, _| {
        let (bytes, rest) = word(line);
        let (count, rest) = word(rest);
        let values = [whole_number(bytes)?, whole_number(count)?];
        let (rest, place) =
            rest.rsplit_once(' ').context("a type, a function and a place must follow the numbers")?;
        let (file, line) = file_and_line(place).context("it must end in file:line")?;
        let (type_name, function) = last_name(rest.trim_end());
        // The type is shown in the function's tooltip, and with `--raw` as a frame.
        let [of_type, function] = [type_name, function].map(|name| reading.frame(name, file, line, ""));
        let call = reading.stack(&[Frame { role: FrameRole::Plumbing, ..of_type }, function]);
        metrics.into_iter().zip(values).try_for_each(|(metric, value)| reading.add(metric, call, value))
    })?;
    if is_cut {
        reading.warn_of_cut(lines.number, "reading the rows before it");
    } else {
        reading.warn_if_open(lines);
    }
    Ok(())
}
