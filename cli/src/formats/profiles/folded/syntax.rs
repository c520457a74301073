//! One line of folded text.

use crate::formats::profiles::lines::is_prompt;
use crate::formats::profiles::{file_and_line, split_brackets};

/// What comes before a last word that looks like a number, and that word. py-spy writes stacks that are empty.
pub(super) fn split_weight(line: &str) -> Option<(&str, &str)> {
    let (stack, weight) = line.rsplit_once([' ', '\t']).unwrap_or(("", line));
    let is_number = weight.ends_with(|last: char| last.is_ascii_digit()) && weight.parse::<f64>().is_ok();
    is_number.then(|| (stack.trim_end(), weight))
}

/// The stack and its weight, unless the line is something else.
pub(super) fn parts(line: &str) -> Option<(&str, &str)> {
    let is_other =
        |stack| is_prompt(line) || is_comment(line) || is_figure_title(stack) || line.contains('\0');
    split_weight(line).filter(|&(stack, _)| !is_other(stack))
}

pub(super) fn is_comment(line: &str) -> bool {
    line.starts_with("# ")
}

/// As in `Orders: 500`, which a program printed.
pub(super) fn is_figure_title(stack: &str) -> bool {
    stack.ends_with([':', '=']) && !stack.contains(';')
}

/// Whether it has several frames or a line of source, as a program's output has not.
pub(super) fn is_surely_stack(stack: &str) -> bool {
    stack.contains(';') || located(stack).is_some_and(|(_, (_, line))| line > 0)
}

/// No semicolon in a `(~ label ~)` or in Rust's `[u8; 4]` ends a frame.
pub(super) fn frames(stack: &str) -> Vec<&str> {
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
pub(super) fn located(text: &str) -> Option<(&str, (&str, u32))> {
    let is_file = |place: &str| {
        !place.contains([' ', '('])
            && place.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic))
    };
    let (name, place) = split_brackets(text)?;
    Some((name, file_and_line(place).or(is_file(place).then_some((place, 0)))?))
}
