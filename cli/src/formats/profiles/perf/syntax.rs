//! One line of `perf script`. It prints any choice of fields, but always in one order, and each in its own width:
//!
//! `thread  pid/tid  [cpu]  misc  date  time:  period  event:  anything  address symbol (module)  registers`

use std::sync::LazyLock;

use regex::Regex;

use crate::formats::profiles::lines::word;
use crate::formats::profiles::{file_and_line, split_brackets};

/// A field's width counts the space before it.
const ID_WIDTH: usize = 6;
const PERIOD_WIDTH: usize = 11;
const ADDRESS_WIDTH: usize = 17;
const LONGEST_THREAD_NAME: usize = 16;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is well formed")
}

/// What comes before a sample's frames. What is not printed is empty.
#[derive(Debug, Default)]
pub(super) struct Header<'l> {
    pub(super) thread: &'l str,
    /// Whether an id followed the thread's name in the width that perf gives it.
    pub(super) has_id: bool,
    pub(super) has_time: bool,
    pub(super) period: &'l str,
    pub(super) event: &'l str,
    /// What follows the event, such as a tracepoint's arguments.
    pub(super) rest: &'l str,
    /// A sample that has no stack has its one frame here.
    pub(super) frame: &'l str,
}

fn is_hex(word: &str) -> bool {
    (1..=16).contains(&word.len()) && word.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

pub(super) fn is_number(word: &str) -> bool {
    let digits = word.strip_prefix('-').unwrap_or(word);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// What precedes the last word, that word, and its width.
fn last_word(text: &str) -> (&str, &str, usize) {
    let text = text.trim_end();
    let word = text.rsplit(char::is_whitespace).next().unwrap_or(text);
    let before = text[..text.len() - word.len()].trim_end();
    (before, word, text.len() - before.len() + usize::from(before.is_empty()))
}

/// The words from the last, each with what precedes it and its width.
fn backwards(text: &str) -> impl Iterator<Item = (&str, &str, usize)> {
    let words = std::iter::successors(Some(last_word(text)), |&(before, ..)| Some(last_word(before)));
    words.take_while(|(_, word, _)| !word.is_empty())
}

/// Registers, branches, the instruction and page sizes follow a sample's frames.
pub(super) fn without_trailer(line: &str) -> &str {
    static TRAILER: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"(^|[ \t])(ABI:[0-9]|ilen: |insn: |IPC: |0x[0-9a-f]+(\(.*\))?/0x|(([0-9]+[KMG]|N/A) ?)+$)")
    });
    TRAILER.find(line).map_or(line, |trailer| line[..trailer.start()].trim_end())
}

impl<'l> Header<'l> {
    /// `line` keeps its indentation. Any line can be read as a header, if only as a thread's name.
    pub(super) fn of(line: &'l str) -> Self {
        static TIME: LazyLock<Regex> = LazyLock::new(|| regex(r"(^|[ \t])[0-9]+\.[0-9]+:([ \t]|$)"));
        let (line, mut header) = (without_trailer(line), Self::default());
        let (fields, frame) = split_off_frame(line);
        let before = match TIME.find(fields) {
            Some(time) => {
                header.has_time = true;
                header.read_after_time(fields[time.end()..].trim());
                &fields[..time.start()]
            }
            None => header.read_without_time(fields),
        };
        header.read_thread(before);
        // Text that was typed again may have lost the address's width.
        header.frame = if frame.is_empty() && header.rest.ends_with(')') { header.rest } else { frame };
        header
    }

    fn read_after_time(&mut self, mut text: &'l str) {
        if is_number(word(text).0) {
            (self.period, text) = word(text);
        }
        match word(text) {
            (event, rest) if event.ends_with(':') => {
                (self.event, self.rest) = (&event[..event.len() - 1], rest)
            }
            _ => self.rest = text,
        }
    }

    /// Returns what precedes the period. Words of a thread's name, and of a tracepoint's arguments, can end in a colon too.
    fn read_without_time(&mut self, mut text: &'l str) -> &'l str {
        let events = || backwards(text).filter(|(_, word, _)| word.len() > 1 && word.ends_with(':'));
        let follows_field = |&(before, event, _): &(&str, &str, usize)| {
            let (_, word, width) = last_word(before);
            is_number(word) && width >= ID_WIDTH || is_cpu(word) || event[..event.len() - 1].contains(':')
        };
        if let Some((before, event, _)) = events().filter(follows_field).last().or_else(|| events().next()) {
            self.rest = text[before.len()..].trim_start()[event.len()..].trim();
            (self.event, text) = (&event[..event.len() - 1], before);
        }
        match last_word(text) {
            (before, period, PERIOD_WIDTH..) if is_number(period) => {
                self.period = period;
                before
            }
            _ => text,
        }
    }

    fn read_thread(&mut self, text: &'l str) {
        static DATE: LazyLock<Regex> = LazyLock::new(|| regex(r"[0-9]{4}-[0-9-]{5} [0-9:]{8}\.[0-9]+ *$"));
        let mut text = DATE.find(text).map_or(text, |date| &text[..date.start()]);
        let (before, misc, _) = last_word(text);
        if ["K", "U", "H", "G", "g"].contains(&misc) {
            text = before;
        }
        let (before, cpu, _) = last_word(text);
        if is_cpu(cpu) {
            text = before;
        }
        let (before, id, width) = last_word(text);
        let is_pair =
            id.split_once('/').is_some_and(|(process, thread)| is_number(process) && is_number(thread));
        self.has_id = is_pair || is_number(id) && width >= ID_WIDTH;
        self.thread = if self.has_id { before } else { text }.trim();
    }

    /// Whether it could be the header of a sample in a file whose first is `first`.
    pub(super) fn is_like(&self, first: &Header<'_>) -> bool {
        match (first.has_time, first.event.is_empty()) {
            (true, _) => self.has_time,
            (false, false) => !self.event.is_empty(),
            (false, true) => {
                self.thread.len() <= LONGEST_THREAD_NAME
                    && (self.has_id, self.period.is_empty()) == (first.has_id, first.period.is_empty())
                    && self.thread.is_empty() == first.thread.is_empty()
            }
        }
    }

    /// Whether it has a field that no frame could be taken for.
    pub(super) fn is_marked(&self) -> bool {
        self.has_time || !self.event.is_empty()
    }
}

fn is_cpu(word: &str) -> bool {
    word.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).is_some_and(is_number)
}

/// The frame begins at the last wide address that has a symbol. An earlier one is that of data.
fn split_off_frame(line: &str) -> (&str, &str) {
    let wide = || backwards(line).filter(|&(_, word, width)| is_hex(word) && width >= ADDRESS_WIDTH);
    let has_symbol = |&(before, ..): &(&str, &str, usize)| !word(line[before.len()..].trim()).1.is_empty();
    match wide().find(has_symbol).or_else(|| wide().next()) {
        Some((before, ..)) => (before, line[before.len()..].trim()),
        None => (line, ""),
    }
}

/// Whether a line is indented as perf indents a frame: by a tab, or to the end of a wide address.
pub(super) fn is_indented_frame(line: &str) -> bool {
    let address = word(line.trim_start()).0;
    let indentation = &line[..line.len() - line.trim_start().len()];
    is_hex(address) && (indentation.contains('\t') || indentation.len() + address.len() >= ADDRESS_WIDTH)
}

/// `address symbol+0x1 (module)`. What is not printed, or not known, is empty.
pub(super) fn frame(line: &str) -> Option<[&str; 3]> {
    let (address, rest) = Some(word(line)).filter(|(address, _)| is_hex(address))?;
    let (symbol, module) = split_brackets(rest).unwrap_or((rest, ""));
    // `-F +dsoff` gives the module an offset too.
    let known = |text| match str::rsplit_once(text, "+0x").filter(|(_, offset)| is_hex(offset)) {
        Some((name, _)) => name,
        None if ["[unknown]", "inlined"].contains(&text) => "",
        None => text,
    };
    Some([if symbol.is_empty() { address } else { "" }, known(symbol), known(module)])
}

/// What `-F +srcline` puts under a frame: `file:line`, or `module[address]` or `symbol+1` if that is unknown.
pub(super) fn source(line: &str) -> Option<(&str, u32)> {
    let line = line.trim_end_matches(" (inlined)");
    let line = line.split_once(" (discriminator").map_or(line, |(line, _)| line);
    let is_unknown = line.ends_with(']') && !line.contains(' ')
        || line.rsplit_once('+').is_some_and(|(_, offset)| offset.parse::<u64>().is_ok());
    file_and_line(line)
        .map(|(file, line)| (if file == "??" { "" } else { file }, line))
        .or(is_unknown.then_some(("", 0)))
}
