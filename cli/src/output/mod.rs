//! Answers, as aligned text or as JSON. Names from a file stay plain text in both.

mod terminal;

use std::borrow::Cow;
use std::fmt::{self, Write as _};
use std::io::{self, Write};
use std::path::PathBuf;

pub(crate) use heapwalk::toolkit::text::inert;
use heapwalk::toolkit::text::{Grouped, cut, is_active};
use serde_json::Value;
pub(crate) use terminal::{FAINT, GROWTH, STRONG, change, change_in_words, painted, size, size_in_words};
use unicode_width::UnicodeWidthStr;

const WIDEST_NAME: usize = 120;
/// The one key of a [`written_array`]. No file can give a name to a member that is a string.
const WRITTEN: &str = "already written";

pub(crate) struct Answer {
    pub(crate) text: String,
    pub(crate) json: Value,
}

impl Answer {
    pub(crate) fn print(&self, as_json: bool) -> io::Result<()> {
        let mut out = io::BufWriter::new(io::stdout().lock());
        match self.json.as_object().filter(|_| as_json) {
            None => out.write_all(self.text.as_bytes())?,
            Some(members) => {
                out.write_all(b"{")?;
                for (place, (key, value)) in members.iter().enumerate() {
                    let text = value[WRITTEN]
                        .as_str()
                        .map_or_else(|| Cow::Owned(json_text(value, &[])), Cow::Borrowed);
                    write!(out, "{}\"{key}\":{text}", if place == 0 { "" } else { "," })?;
                }
                out.write_all(b"}\n")?;
            }
        }
        out.flush()
    }
}

/// An array for a member of an [`Answer`] that is only printed. As text it takes a twentieth of the memory.
pub(crate) fn written_array(elements: impl Iterator<Item = Value>) -> Value {
    let mut text = String::from("[");
    for element in elements {
        text += if text.len() == 1 { "" } else { "," };
        text += &json_text(&element, &[]);
    }
    Value::from_iter([(WRITTEN, text + "]")])
}

/// Whoever read the answer has seen enough, as `head` does.
pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// `also` are more characters to escape, of those that only strings have.
pub(crate) fn json_text(json: &Value, also: &[char]) -> String {
    let mut text = String::new();
    for letter in json.to_string().chars() {
        if is_active(letter) || also.contains(&letter) {
            _ = write!(text, "\\u{:04x}", u32::from(letter));
        } else {
            text.push(letter);
        }
    }
    text
}

/// As [`inert`], and cut to fit a line.
pub(crate) fn short(text: &str) -> String {
    inert(&cut(text, WIDEST_NAME))
}

/// Without their folders, for a title.
pub(crate) fn file_names(files: &[PathBuf]) -> Vec<String> {
    files.iter().map(|file| file.file_name().unwrap_or_default().to_string_lossy().into_owned()).collect()
}

pub(crate) fn warn(message: impl fmt::Display) {
    complain("warning", message);
}

pub(crate) fn complain(level: &str, message: impl fmt::Display) {
    _ = writeln!(io::stderr(), "{level}: {}", inert(&message.to_string()));
}

pub(crate) fn number(value: u64) -> String {
    Grouped(value).to_string()
}

pub(crate) fn sign(value: i128) -> &'static str {
    ["-", "", "+"][(value.signum() + 1) as usize]
}

pub(crate) fn signed(value: i128) -> String {
    sign(value).to_owned() + &number(value.unsigned_abs() as u64)
}

/// Numbers line up on the right. A column whose title begins with `<` is text.
pub(crate) fn table(titles: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let heading = titles.iter().map(|title| title.trim_start_matches('<').to_owned()).collect();
    let rows: Vec<Vec<String>> = [heading].into_iter().chain(rows).collect();
    let widths: Vec<_> = (0..titles.len())
        .map(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(titles).zip(&widths).map(|((cell, title), width)| {
            let padding = " ".repeat(width - cell.width());
            if title.starts_with('<') { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    let heading = painted(FAINT, &line(&rows[0]));
    [heading].into_iter().chain(rows[1..].iter().map(line)).map(|line| line + "\n").collect()
}
