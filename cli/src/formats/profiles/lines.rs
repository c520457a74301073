//! Text as people save it: with CRLF, blank lines and any indentation.

use std::borrow::Cow;
use std::io::BufRead;

use anyhow::{Result, anyhow, ensure};

use crate::input::Input;
use crate::input::limits::TEXT_BYTES;

pub(super) struct Lines<'i> {
    pub(super) input: &'i mut Input,
    /// What stands above the first line that the format knows.
    pub(super) preamble: &'i str,
    /// The text from that line on, as far as it was read to tell the format.
    pub(super) start: &'i str,
    line: Vec<u8>,
    /// That of the last line, from 1.
    pub(super) number: u64,
    /// Whether the last line had no end, so that a part of it may be missing.
    pub(super) is_open: bool,
    /// How many blank lines came before the last, or before the end.
    pub(super) blanks_before: u64,
}

impl<'i> Lines<'i> {
    pub(super) fn new(input: &'i mut Input, (preamble, start): (&'i str, &'i str)) -> Result<Self> {
        let mut lines =
            Self { input, preamble, start, line: Vec::new(), number: 0, is_open: false, blanks_before: 0 };
        preamble.matches('\n').try_for_each(|_| lines.advance().map(drop))?;
        Ok(lines)
    }

    fn advance(&mut self) -> Result<bool> {
        self.line.clear();
        loop {
            let bytes = self.input.peek()?;
            let end = memchr::memchr(b'\n', bytes);
            let length = end.map_or(bytes.len(), |end| end + 1);
            self.line.extend_from_slice(&bytes[..length]);
            self.input.consume(length);
            ensure!(self.line.len() as u64 <= TEXT_BYTES, "the next line has more than {TEXT_BYTES} bytes");
            if self.line.is_empty() {
                return Ok(false);
            } else if end.is_some() || length == 0 {
                (self.number, self.is_open) = (self.number + 1, end.is_none());
                return Ok(true);
            }
        }
    }

    /// Moves to the next line that is not blank, if there is one.
    pub(super) fn next(&mut self) -> Result<bool> {
        self.blanks_before = 0;
        while self.advance()? {
            if !self.line.trim_ascii().is_empty() {
                return Ok(true);
            }
            self.blanks_before += 1;
        }
        Ok(false)
    }

    /// The line, trimmed.
    pub(super) fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.line.trim_ascii())
    }

    pub(super) fn indented_text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.line.trim_ascii_end())
    }

    /// All from here on.
    pub(super) fn rest(&mut self) -> Result<String> {
        let mut rest = Vec::new();
        std::io::Read::read_to_end(self.input, &mut rest)?;
        Ok(String::from_utf8_lossy(&rest).into_owned())
    }

    pub(super) fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        let hint = if self.line.contains(&0x1b) { "; the line has a terminal's colour codes" } else { "" };
        anyhow!("line {}: {error:#}{hint}", self.number)
    }

    /// Gives each line to `take`. Returns whether the last was cut so short that it is wrong.
    pub(super) fn each(&mut self, mut take: impl FnMut(&str, &Self) -> Result<()>) -> Result<bool> {
        while self.next()? {
            match take(&self.text(), self) {
                Err(_) if is_prompt(&self.text()) => {}
                Err(_) if self.is_open => return Ok(true),
                outcome => outcome?,
            }
        }
        Ok(false)
    }
}

/// `$ command`, `user@host:~/dir$`, `[user@host dir]# command`, or the fence of a block of code.
pub(super) fn is_prompt(line: &str) -> bool {
    let is_end = |&(place, mark): &(usize, &str)| {
        line[place + mark.len()..].chars().next().is_none_or(|next| next == ' ')
    };
    let first_mark = line.match_indices(['$', '#', '%', '>', '❯']).find(is_end);
    line.starts_with("```")
        || first_mark.is_some_and(|(place, _)| {
            let before = &line[..place];
            !before.contains([';', '<'])
                && (before.is_empty()
                    || before.contains('@')
                    || before.starts_with(['~', '/', '('])
                    || before.starts_with("PS "))
        })
}

pub(super) fn whole_number(text: &str) -> Result<u64> {
    text.trim()
        .parse()
        .map_err(|_| anyhow!("`{}` is no whole number of up to 64 bits", crate::output::short(text)))
}

/// The first word, and the rest.
pub(super) fn word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}
