//! The file of a baseline. docs/assertions.md has the format.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, io};

use super::breakdown::{Breakdown, Weight};
use crate::graph::fallible::{OrPanic, TryVec, append};

const FORMAT: &str = "heapwalk baseline";
const VERSION: &str = "1";
pub(super) const UPDATE: &str = "HEAPWALK_UPDATE";

#[derive(Debug)]
pub(super) struct Baseline {
    pub(super) total: u64,
    pub(super) paths: Breakdown,
}

/// With one space between its words.
fn tidied(line: &str) -> String {
    let mut tidy = String::new();
    for word in line.split_whitespace() {
        let space = if tidy.is_empty() { "" } else { " " };
        append(&mut tidy, format_args!("{space}{word}")).or_panic();
    }
    tidy
}

impl Baseline {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
        let mut lines =
            (1..).zip(lines.map(tidied)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let first = lines.next().map(|(_, line)| line).unwrap_or_default();
        match first.strip_prefix(FORMAT).map(str::trim) {
            Some(VERSION) => {}
            Some(version) => {
                return Err(text!("it has format version {version}, and this heapwalk reads {VERSION}"));
            }
            None => return Err(text!("it does not begin with `{FORMAT} {VERSION}`")),
        }
        let mut rows = Vec::new();
        for (number, line) in lines {
            let row = line.split_once(' ').and_then(|(bytes, path)| Some((bytes.parse::<u64>().ok()?, path)));
            let (bytes, path) =
                row.ok_or_else(|| text!("line {number} is not a number of bytes and a path"))?;
            rows.try_push((text!("{path}"), number, bytes)).or_panic();
        }
        rows.sort_unstable();
        if let Some([_, (path, number, _)]) = rows.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(text!("line {number} repeats `{path}`"));
        }
        let (mut total, mut paths) = (None, Vec::new());
        for (path, _, bytes) in rows {
            match &*path {
                "total" => total = Some(bytes),
                _ => paths.try_push((path, Weight { bytes, spare_bytes: 0 })).or_panic(),
            }
        }
        Ok(Self { total: total.ok_or_else(|| text!("it has no total"))?, paths: Breakdown(paths) })
    }

    pub(super) fn write(&self, path: &Path) -> io::Result<()> {
        let mut text = text!(
            "{FORMAT} {VERSION}\n# To accept a change, run the test with {UPDATE}=1.\n{} total\n",
            self.total
        );
        for (path, weight) in &self.paths.0 {
            append(&mut text, format_args!("{} {path}\n", weight.bytes)).or_panic();
        }
        replace(path, &text)
    }
}

/// A reader never sees half a file, even with two tests writing at once.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    static WRITES: AtomicU64 = AtomicU64::new(0);
    path.parent().map(fs::create_dir_all).transpose()?;
    let draft =
        path.with_extension(format!("{}-{}.new", std::process::id(), WRITES.fetch_add(1, Ordering::Relaxed)));
    fs::write(&draft, text)
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| _ = fs::remove_file(&draft))
}
