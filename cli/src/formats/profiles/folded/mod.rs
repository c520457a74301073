//! Folded stacks: `outer;inner 12`. They have no header.

mod spelling;

use anyhow::{Context, Result, ensure};
use heapwalk::toolkit::stacks::Frame;
pub(crate) use spelling::folded_line;
use spelling::unspelled;

use super::lines::{Lines, is_prompt};
use super::{Reading, file_and_line, split_brackets};
use crate::output::short;

/// Further digits behind the point are cut.
const MOST_DECIMALS: usize = 6;

/// What comes before a last word that looks like a number, and that word.
fn split_weight(line: &str) -> Option<(&str, &str)> {
    let (stack, weight) = line.rsplit_once([' ', '\t'])?;
    let is_number = weight.ends_with(|last: char| last.is_ascii_digit()) && weight.parse::<f64>().is_ok();
    is_number.then(|| (stack.trim_end(), weight))
}

/// The stack and its weight, unless the line is something else.
fn parts(line: &str) -> Option<(&str, &str)> {
    split_weight(line).filter(|_| !is_prompt(line) && !is_comment(line) && !line.contains('\0'))
}

fn is_comment(line: &str) -> bool {
    line.starts_with("# ")
}

/// As in `Orders: 500`, which a program printed.
fn is_figure_title(stack: &str) -> bool {
    stack.ends_with([':', '=']) && !stack.contains(';')
}

/// Some line has several frames, or the last has one.
pub(super) fn may_be<'l>(mut lines: impl DoubleEndedIterator<Item = &'l str> + Clone) -> bool {
    lines.clone().filter_map(parts).any(|(stack, _)| stack.contains(';'))
        || lines.rfind(|line| !is_prompt(line)).is_some_and(|last| parts(last).is_some())
}

/// No semicolon in a `(~ label ~)` or in Rust's `[u8; 4]` ends a frame.
fn frames(stack: &str) -> Vec<&str> {
    let (mut frames, mut start, mut place, mut open_squares) = (Vec::new(), 0, 0, 0);
    let last_label_end = stack.rfind("~)").unwrap_or(0);
    while let Some(&byte) = stack.as_bytes().get(place) {
        match byte {
            b'(' if place + 2 <= last_label_end && stack[place..].starts_with("(~ ") => {
                place += 1 + stack[place + 2..].find("~)").unwrap_or(0)
            }
            b'[' => open_squares += 1,
            b']' => open_squares = 0.max(open_squares - 1),
            b';' if open_squares > 0 && stack[place + 1..].split(';').next().is_some_and(ends_array) => {}
            b';' => {
                frames.push(&stack[start..place]);
                (start, open_squares) = (place + 1, 0);
            }
            _ => {}
        }
        place += 1;
    }
    frames.push(&stack[start..]);
    frames
}

fn ends_array(rest: &str) -> bool {
    rest.split_once(']').is_some_and(|(length, _)| !length.contains('['))
}

/// The name, file and line of `name (file)` or `name (file:line)`.
fn located(text: &str) -> Option<(&str, (&str, u32))> {
    let is_file = |place: &str| {
        !place.contains([' ', '('])
            && place.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic))
    };
    let (name, place) = split_brackets(text)?;
    Some((name, file_and_line(place).or(is_file(place).then_some((place, 0)))?))
}

/// A name, perhaps with a label, and perhaps with a file.
fn frame(reading: &mut Reading, text: &str) -> Frame {
    let (name, (file, line)) = located(text).unwrap_or((text, ("", 0)));
    reading.frame(&unspelled(name), file, line, "")
}

/// The digits, and how many lie behind the point.
fn weight(text: &str) -> Result<(String, usize)> {
    ensure!(
        !text.starts_with('-'),
        "the weight {text} is negative; for a difference, give two files to `diff` or `flame`"
    );
    let plain = if text.contains(['e', 'E']) { text.parse::<f64>()?.to_string() } else { text.to_owned() };
    let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
    let fraction = fraction[..fraction.len().min(MOST_DECIMALS)].trim_end_matches('0');
    Ok((format!("0{}{fraction}", whole.trim_start_matches('+')), fraction.len()))
}

fn add(stack: &str, weight_text: &str, reading: &mut Reading) -> Result<()> {
    let ((digits, decimals), metric) = (weight(weight_text)?, &mut reading.profile.metrics[0]);
    let value = digits.parse::<u64>().ok().filter(|_| metric.refine(decimals as u32));
    let value = value.and_then(|value| value.checked_mul(10u64.pow(metric.decimals - decimals as u32)));
    let frames = frames(stack).into_iter().rev().map(str::trim).filter(|text| !text.is_empty());
    let frames: Vec<_> = frames.map(|text| frame(reading, text)).collect();
    let call = reading.stack(&frames);
    reading.add(0, call, value.context("the weights have more than 64 bits")?)
}

pub(super) fn read(lines: &mut Lines<'_>, reading: &mut Reading) -> Result<()> {
    reading.metrics([("weight", "weight")]);
    // Until a line has several frames, those before it may be some program's output.
    let (mut doubtful, mut has_begun, mut others, mut are_all_double) = (Vec::new(), false, 0, true);
    let is_cut = lines.each(|line, at| {
        are_all_double &= parts(line).is_none_or(|(stack, _)| parts(stack).is_some());
        match parts(line).filter(|(stack, _)| has_begun || !is_figure_title(stack)) {
            Some((stack, weight)) if has_begun => add(stack, weight, reading)?,
            Some((stack, weight)) => {
                has_begun = stack.contains(';');
                doubtful.push((at.number, stack.to_owned(), weight.to_owned()));
            }
            None if is_comment(line) || is_prompt(line) => {
                if split_weight(line).is_some_and(|(stack, _)| has_begun || stack.contains(';')) {
                    let (number, line) = (at.number, short(line));
                    reading.warn(format!(
                        "line {number}: `{line}` is taken for a comment or a prompt, and left out"
                    ));
                }
            }
            None => {
                ensure!(!has_begun && !at.is_open, "a stack must end in a space and its weight");
                let first = doubtful.drain(..).next().map_or(at.number, |(first, ..)| first);
                let which = if first == at.number {
                    format!("line {first}")
                } else {
                    format!("lines {first} to {}", at.number)
                };
                reading.warn(format!("{which}: left out, because `{}` is no stack", short(line)));
                others += 1;
            }
        }
        Ok(())
    })?;
    ensure!(
        has_begun || others < 10,
        "no line has several frames, and most have no weight, so these are no folded stacks"
    );
    if are_all_double && has_begun {
        reading.warn("every line ends in two numbers, and only the last is taken for its weight".to_owned());
    }
    let last = lines.number;
    for (number, stack, weight) in doubtful.into_iter().rev() {
        lines.number = number;
        let calls = reading.profile.calls();
        add(&stack, &weight, reading)?;
        let is_like_prose = !stack.contains(';') && stack.contains(' ') && !stack.ends_with(')');
        if has_begun && is_like_prose && calls != reading.profile.calls() {
            reading.warn(format!("line {number}: `{}` is taken for a stack", short(&stack)));
        }
    }
    lines.number = last;
    if is_cut {
        reading.warn_of_cut(last, "reading the stacks before it");
    } else {
        reading.warn_if_open(lines);
    }
    Ok(())
}
