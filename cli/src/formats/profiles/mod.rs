//! The profiles of other tools. In the text formats, anything may stand above the header.

mod addresses;
mod binary;
mod callgrind;
mod dhat;
mod folded;
mod heap_text;
mod heaptrack;
mod instruments;
mod instruments_allocations;
mod lines;
mod massif;
mod names;
mod perf;
mod pprof;
mod profilegc;
mod reading;
mod valgrind;

use std::path::Path;

use anyhow::{Result, ensure};
pub(crate) use folded::folded_line;
use lines::Lines;
pub(super) use reading::Reading;
use reading::UNKNOWN_CALLERS;

use crate::input::Input;

pub(super) const SOURCES: &str = "massif, xtree, DHAT, heaptrack, jemalloc, gperftools, Go, profilegc, \
    perf script, pprof, Instruments or folded stacks";
/// A header must begin within so many bytes.
const LONGEST_PREAMBLE: u64 = 1 << 20;

/// `file:line`, where the file may hold colons.
fn file_and_line(place: &str) -> Option<(&str, u32)> {
    let (file, line) = place.rsplit_once(':')?;
    Some((file, if line == "-1" || line == "?" { 0 } else { line.parse().ok()? }))
}

/// Splits `name (more)` at the bracket that matches the last.
fn split_brackets(text: &str) -> Option<(&str, &str)> {
    let (inner, mut depth) = (text.strip_suffix(')')?, 1);
    let is_opening = |&(_, letter): &(usize, char)| {
        depth += i32::from(letter == ')') - i32::from(letter == '(');
        depth == 0
    };
    let (open, _) = inner.char_indices().rev().find(is_opening)?;
    let name = &inner[..open];
    (name.is_empty() || name.ends_with([' ', '\t'])).then(|| (name.trim_end(), &inner[open + 1..]))
}

type Begins = fn(&str, &str) -> bool;
type Reader = fn(&mut Lines<'_>, &mut Reading) -> Result<()>;

/// Whether a line and the next are the start of a format, and what reads from there on.
const WITH_HEADERS: [(Begins, Reader); 7] = [
    (massif::begins, massif::read),
    (callgrind::begins, callgrind::read),
    (dhat::begins, dhat::read),
    (heaptrack::begins, heaptrack::read),
    (profilegc::begins, profilegc::read),
    (instruments::begins, instruments::read),
    (heap_text::begins, heap_text::read),
];

/// Whether a file that has this line could be taken for another format than folded text.
fn may_be_header(line: &str) -> bool {
    let has_magic =
        [super::moar::MAGIC, super::PERF_MAGIC].iter().any(|magic| line.as_bytes().starts_with(magic));
    let may_be_json = line.starts_with('{') && line.contains('"');
    has_magic
        || may_be_json
        || perf::is_usual_header(line)
        || WITH_HEADERS.iter().any(|(begins, _)| begins(line, ""))
}

/// `None` if the input is no pprof.
pub(super) fn read_binary(input: &mut Input) -> Result<Option<Reading>> {
    if !pprof::may_begin(&input.start(LONGEST_PREAMBLE)?) {
        return Ok(None);
    }
    let mut reading = Reading::default();
    input.read_once();
    pprof::read(input, &mut reading)?;
    reading.finish(input.is_cut()).map(Some)
}

/// `None` if the text is no profile.
pub(super) fn read_text(input: &mut Input, path: &Path) -> Result<Option<Reading>> {
    let start = input.start(LONGEST_PREAMBLE)?;
    let has_only_returns =
        start.trim_ascii_end().contains(&b'\r') && !start.contains(&b'\n') && !start.contains(&0);
    ensure!(!has_only_returns, "its lines end in CR alone; save it with LF or CRLF");
    let (goes_on, start) = (start.len() as u64 == LONGEST_PREAMBLE, String::from_utf8_lossy(&start));
    // A line that is cut here would mislead.
    let (whole, open) = start.rsplit_once('\n').unwrap_or(("", &start));
    let whole = if goes_on && !whole.is_empty() && open.len() < whole.len() { whole } else { &start };
    let Some((first, reader)) = recognise(whole, goes_on) else { return Ok(None) };

    let mut reading = Reading::default();
    reading.folder = path.parent().unwrap_or(path).to_owned();
    input.read_once();
    let mut lines = Lines::new(input, whole.split_at(first))?;
    reader(&mut lines, &mut reading).map_err(|error| lines.blame(error))?;
    reading.finish(input.is_cut()).map(Some)
}

/// The offset of the first line that a format knows, and its reader.
fn recognise(start: &str, goes_on: bool) -> Option<(usize, Reader)> {
    let lines = Vec::from_iter(start.split('\n').map(str::trim_end).filter(|line| !line.is_empty()));
    let with_header = (0..lines.len()).find_map(|place| {
        let [line, next] = [place, place + 1].map(|place| lines.get(place).map_or("", |line| line.trim()));
        let reader = WITH_HEADERS.iter().find(|(begins, _)| begins(line, next)).map(|&(_, reader)| reader);
        let reader = reader.or_else(|| perf::begins(&lines[place..]).then_some(perf::read))?;
        Some((lines[place].as_ptr().addr() - start.as_ptr().addr(), reader))
    });
    with_header.or_else(|| folded::may_be(&lines, goes_on).then_some((0, folded::read as Reader)))
}
