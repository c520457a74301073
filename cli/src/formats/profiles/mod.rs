//! The profiles of other tools. In the text formats, anything may stand above the header.

mod callgrind;
mod dhat;
mod folded;
mod heaptrack;
mod instruments;
mod instruments_allocations;
mod lines;
mod massif;
mod names;
mod perf;
mod pprof;
mod profilegc;
mod valgrind;

use anyhow::{Result, ensure};
pub(crate) use folded::folded_line;
use heapwalk::toolkit::stacks::{CallTree, Frame};
use lines::Lines;

use crate::input::Input;

pub(super) const SOURCES: &str =
    "massif, xtree, DHAT, heaptrack, profilegc, perf script, pprof, Instruments or folded stacks";
/// A header must begin within so many bytes.
const LONGEST_PREAMBLE: u64 = 1 << 20;
const MOST_WARNINGS: usize = 10;

/// A profile that is being read.
#[derive(Default)]
struct Reading {
    profile: CallTree,
    warnings: Vec<String>,
    warning_count: usize,
}

impl Reading {
    fn warn(&mut self, warning: String) {
        self.warning_count += 1;
        if self.warning_count <= MOST_WARNINGS {
            self.warnings.push(warning);
        }
    }

    fn warn_of_cut(&mut self, line: u64, effect: &str) {
        self.warn(format!("cut off at line {line}; {effect}"));
    }

    /// A pasted text and a cut one both end like this.
    fn warn_if_open(&mut self, lines: &Lines<'_>) {
        if lines.is_open {
            self.warn(format!("line {} has no end, so it may be cut off", lines.number));
        }
    }

    /// The ids of metrics, given by name and unit.
    fn metrics<const N: usize>(&mut self, metrics: [(&str, &str); N]) -> [usize; N] {
        metrics.map(|(name, unit)| self.profile.metric(name, unit))
    }

    fn add(&mut self, metric: usize, call: u32, value: u64) -> Result<()> {
        let metric = &mut self.profile.metrics[metric];
        ensure!(metric.add(call, value), "the sum of {} has more than 64 bits", metric.name);
        Ok(())
    }

    fn frame(&mut self, name: &str, file: &str, line: u32, module: &str) -> Frame {
        let [name, file, module] = [name, file, module].map(|text| self.profile.names.intern(text));
        Frame { name, file, line, module, ..Frame::default() }
    }

    /// The call of frames of which the innermost comes first.
    fn stack(&mut self, frames: &[Frame]) -> u32 {
        let unknown = frames.is_empty().then(|| self.profile.named(UNKNOWN_CALLERS));
        self.profile.stack(frames.iter().rev().copied().chain(unknown))
    }
}

const UNKNOWN_CALLERS: &str = "(unknown callers)";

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
    (perf::begins, perf::read),
];

/// Whether a file that has this line could be taken for another format than folded text.
fn may_be_header(line: &str) -> bool {
    let has_magic =
        [super::moar::MAGIC, super::PERF_MAGIC].iter().any(|magic| line.as_bytes().starts_with(magic));
    let may_be_json = line.starts_with('{') && line.contains('"');
    has_magic || may_be_json || WITH_HEADERS.iter().any(|(begins, _)| begins(line, ""))
}

/// With its warnings. `None` if the input is no profile.
pub(super) fn read(input: &mut Input) -> Result<Option<(CallTree, Vec<String>)>> {
    let (start, mut reading) = (input.start(LONGEST_PREAMBLE)?, Reading::default());
    if pprof::may_begin(&start) {
        pprof::read(input, &mut reading)?;
    } else {
        let has_only_returns =
            start.trim_ascii_end().contains(&b'\r') && !start.contains(&b'\n') && !start.contains(&0);
        ensure!(!has_only_returns, "its lines end in CR alone; save it with LF or CRLF");
        let Some((preamble, reader)) = recognise(&String::from_utf8_lossy(&start)) else { return Ok(None) };
        let mut lines = Lines::new(input, preamble)?;
        reader(&mut lines, &mut reading).map_err(|error| lines.blame(error))?;
    }
    let Reading { mut profile, mut warnings, warning_count } = reading;
    if input.is_cut() && !warnings.iter().any(|warning| warning.contains("cut off")) {
        warnings.push("its compression is cut off; reading what there is".to_owned());
    }
    if warning_count > MOST_WARNINGS {
        warnings.push(format!("and {} more warnings", warning_count - MOST_WARNINGS));
    }
    ensure!(!profile.metrics.is_empty(), "it is cut off before it says what it measures");
    names::tidy(&mut profile);
    Ok(Some((profile, warnings)))
}

/// How many lines to pass over, and the reader of the rest.
fn recognise(start: &str) -> Option<(u64, Reader)> {
    let lines = (0..).zip(start.trim_start_matches('\u{feff}').split('\n').map(str::trim));
    let lines: Vec<_> = lines.filter(|(_, line)| !line.is_empty()).collect();
    let with_header = lines.iter().enumerate().find_map(|(place, &(number, line))| {
        let next = lines.get(place + 1).map_or("", |(_, next)| next);
        WITH_HEADERS.iter().find(|(begins, _)| begins(line, next)).map(|&(_, reader)| (number, reader))
    });
    with_header.or_else(|| {
        folded::may_be(lines.iter().map(|&(_, line)| line)).then_some((0, folded::read as Reader))
    })
}
