//! An open file, and where the lines that were profiled have moved to.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use similar::{Algorithm, DiffOp};

pub(super) struct Document {
    pub(super) path: PathBuf,
    pub(super) lines: Vec<String>,
    /// The text that the profile's numbers are taken to be for.
    profiled: Vec<String>,
    /// When that profile was written.
    profile_time: Option<SystemTime>,
    /// For each profiled line, where it is now.
    moves: Vec<Option<usize>>,
    pub(super) is_stale: bool,
}

/// LSP knows three ends of lines.
fn split(text: &str) -> Vec<String> {
    text.replace("\r\n", "\n").lines().flat_map(|line| line.split('\r')).map(str::to_owned).collect()
}

impl Document {
    pub(super) fn new(path: PathBuf, text: &str) -> Self {
        let mut document = Self {
            path,
            lines: split(text),
            profiled: Vec::new(),
            profile_time: None,
            moves: Vec::new(),
            is_stale: false,
        };
        document.take_saved_text();
        document
    }

    fn take_saved_text(&mut self) {
        self.profiled =
            crate::input::read_text(&self.path).map_or_else(|_| self.lines.clone(), |text| split(&text));
        self.moves.clear();
    }

    pub(super) fn change(&mut self, text: &str) {
        self.lines = split(text);
        self.moves.clear();
    }

    /// A new profile is of the text that was saved before it.
    pub(super) fn align_with(&mut self, profile_time: SystemTime) {
        let is_newer =
            self.path.metadata().and_then(|found| found.modified()).is_ok_and(|saved| saved > profile_time);
        if self.profile_time.replace(profile_time) != Some(profile_time) && !is_newer {
            self.take_saved_text();
        }
        self.is_stale = is_newer || self.lines != self.profiled;
        if self.moves.is_empty() {
            let deadline = Some(Instant::now() + Duration::from_millis(200));
            for change in similar::capture_diff_slices_deadline(
                Algorithm::Patience,
                &self.profiled,
                &self.lines,
                deadline,
            ) {
                // A line that was edited stays. In a larger change, nothing tells which line is which.
                let (old, new) = (change.old_range(), change.new_range());
                let stays = matches!(change, DiffOp::Equal { .. }) || old.len() == new.len();
                self.moves.extend((0..old.len()).map(|offset| stays.then_some(new.start + offset)));
            }
        }
    }

    /// A profile counts lines from 1, and the editor from 0.
    pub(super) fn now(&self, profiled_line: u32) -> Option<usize> {
        *self.moves.get(profiled_line.checked_sub(1)? as usize)?
    }

    pub(super) fn profiled_line(&self, now: usize) -> Option<u32> {
        self.moves.iter().position(|&moved| moved == Some(now)).map(|index| index as u32 + 1)
    }

    /// Profiles do not say where a function begins. This is the nearest line at or above
    /// `within` that names it, and is that line or less indented than all between.
    pub(super) fn start_of(&self, function: &str, within: usize) -> usize {
        let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
        let (mut depth, mut outer) = (0, String::new());
        for letter in function.chars() {
            depth += i32::from("(<{".contains(letter));
            outer.extend((depth == 0).then_some(letter));
            depth -= i32::from(")>}".contains(letter) && depth > 0);
        }
        let name = outer
            .split(|letter| !is_letter(letter))
            .rfind(|word| !word.is_empty() && *word != "const")
            .unwrap_or_default();
        let names_it = |text: &str| text.split(|letter| !is_letter(letter)).any(|word| word == name);
        let indentation = |line: &str| line.len() - line.trim_start().len();
        let mut least = indentation(&self.lines[within]);
        if function.contains("{closure")
            || self.lines[within].split_once('{').is_some_and(|(head, _)| names_it(head))
        {
            return within;
        }
        for (line, text) in self.lines[..within].iter().enumerate().rev() {
            if least == 0 && (text.trim().is_empty() || text.trim_end().ends_with(['}', ';'])) {
                break;
            } else if !text.trim().is_empty() && (indentation(text) < least || least == 0) {
                if names_it(text) {
                    return line;
                }
                least = least.min(indentation(text));
            }
        }
        within
    }
}
