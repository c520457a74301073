//! How names are written in folded text, so that each is read back as it was.
//!
//! The format has no quoting. A character that would be taken for something else is written as `\u{23}`.
//! A tab or a line's end is written as tables show it, and stays so: other tools' names have `\t` and `\n` in them.

use std::borrow::Cow;
use std::sync::LazyLock;

use heapwalk::toolkit::text::is_active;
use regex::{Captures, Regex};

use super::syntax::{frames, is_comment, is_figure_title, located, split_weight};
use crate::formats::profiles::lines::is_prompt;
use crate::formats::profiles::{UNKNOWN_CALLERS, may_be_header};

/// Other tools split at every semicolon, so a name gets a full-width one.
const SEMICOLON_IN_NAME: char = '\u{ff1b}';

/// The line of a stack, whose outermost name comes first.
///
/// If every stack ends in a number, those are taken for weights. With `settles_that`, this one does not.
pub(crate) fn folded_line(names: &[&str], weight: &str, settles_that: bool) -> String {
    let names = if names.is_empty() { &[UNKNOWN_CALLERS] } else { names };
    let stack =
        |also: fn(char) -> bool| Vec::from_iter(names.iter().map(|name| spelled(name, also))).join(";");
    let stack = |also| match stack(also) {
        text if settles_that && split_weight(&text).is_some() => {
            let (rest, digit) = text.split_at(text.len() - 1);
            format!("{rest}{}", digit.escape_unicode())
        }
        text => text,
    };
    let plain = stack(|_| false);
    let line = format!("{plain} {weight}");
    let is_no_stack =
        is_comment(&line) || is_prompt(&line) || may_be_header(&line) || is_figure_title(&plain);
    if !is_no_stack && frames(&plain).len() == names.len() {
        return line;
    }
    let stack = stack(|letter| "#$%>❯`:=[(<{".contains(letter));
    let mut rest = stack.chars();
    match rest.next() {
        // Some headers begin with a plain word.
        Some(first) if first != '\\' && may_be_header(&line) => {
            format!("{}{} {weight}", first.escape_unicode(), rest.as_str())
        }
        _ => format!("{stack} {weight}"),
    }
}

/// `also` tells more characters to escape.
fn spelled(name: &str, also: fn(char) -> bool) -> String {
    let mut text = String::with_capacity(name.len());
    for (place, letter) in name.char_indices() {
        let is_last = place + letter.len_utf8() == name.len();
        let would_be_trimmed = (place == 0 || is_last) && (letter.is_whitespace() || letter == '\u{feff}');
        let would_be_unescaped = letter == SEMICOLON_IN_NAME || name[place..].starts_with("\\u{");
        let would_end_a_file = is_last && located(name).is_some();
        if is_active(letter) {
            text.extend(letter.escape_default());
        } else if would_be_trimmed || would_be_unescaped || would_end_a_file || also(letter) {
            text.extend(letter.escape_unicode());
        } else {
            text.push(if letter == ';' { SEMICOLON_IN_NAME } else { letter });
        }
    }
    text
}

/// The name that was spelled so.
pub(super) fn unspelled(text: &str) -> Cow<'_, str> {
    static SPELLING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"{SEMICOLON_IN_NAME}|\\u\{{([0-9a-f]{{1,6}})\}}")).expect("it is well formed")
    });
    if text.is_ascii() && !text.contains('\\') {
        return text.into();
    }
    SPELLING.replace_all(text, |found: &Captures<'_>| match found.get(1) {
        None => ";".to_owned(),
        Some(digits) => {
            let letter = u32::from_str_radix(digits.as_str(), 16).ok().and_then(char::from_u32);
            letter.map_or_else(|| found[0].to_owned(), String::from)
        }
    })
}
