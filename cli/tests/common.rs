//! Runs the command.
#![allow(dead_code)] // Each suite uses a part.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

pub(crate) const HEAPWALK: &str = env!("CARGO_BIN_EXE_heapwalk");

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) code: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

pub(crate) fn outcome(command: &mut Command, input: &str) -> Outcome {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { code: output.status.code().unwrap_or_else(|| panic!("{}: {err}", output.status)), out, err }
}

/// Words are split at spaces, and each `{}` is the next file.
pub(crate) fn command(words: &str, files: &[&Path]) -> Command {
    let (mut command, mut files) = (Command::new(HEAPWALK), files.iter());
    for word in words.split(' ') {
        command.arg(if word == "{}" { files.next().unwrap().as_os_str() } else { word.as_ref() });
    }
    command
}

pub(crate) fn run(words: &str, files: &[&Path]) -> Outcome {
    outcome(&mut command(words, files), "")
}

#[track_caller]
pub(crate) fn succeeding(command: &mut Command) -> String {
    let outcome = outcome(command, "");
    assert_eq!(outcome.code, 0, "{}{}", outcome.out, outcome.err);
    outcome.out
}

#[track_caller]
pub(crate) fn text(words: &str, files: &[&Path]) -> String {
    succeeding(&mut command(words, files))
}

#[track_caller]
pub(crate) fn json(words: &str, files: &[&Path]) -> Value {
    serde_json::from_str(&text(&format!("{words} --json"), files)).unwrap()
}

/// One member of each element of an array.
#[track_caller]
pub(crate) fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[track_caller]
pub(crate) fn refused(words: &str, files: &[&Path], message: &str) {
    let outcome = run(words, files);
    assert!(outcome.code == 2 && outcome.out.is_empty() && outcome.err.contains(message), "{outcome:?}");
}

/// The worst suspect must have this name, and this on its path.
#[track_caller]
pub(crate) fn first_suspect(files: &[&Path], name: &str, on_path: &str) -> Value {
    let suspect = json(&format!("leaks{}", " {}".repeat(files.len())), files)["rows"][0].take();
    assert!(suspect["name"] == name && suspect["path"].to_string().contains(on_path), "{suspect:#}");
    suspect
}

/// Each folded stack of a file, with its weight, in order.
#[track_caller]
pub(crate) fn folded(file: &Path, flags: &str) -> Vec<String> {
    let out = tempfile::Builder::new().suffix(".folded").tempfile().unwrap();
    text(format!("convert {{}} -o {{}} {flags}").trim_end(), &[file, out.path()]);
    let mut lines: Vec<_> = std::fs::read_to_string(out.path()).unwrap().lines().map(str::to_owned).collect();
    lines.sort();
    lines
}

/// The value of each line in the file of this name.
#[track_caller]
pub(crate) fn lines_of(profile: &Path, metric: &str, source: &str) -> std::collections::BTreeMap<u64, u64> {
    let found = json(&format!("lines {{}} --metric {metric}"), &[profile]);
    let rows = found["rows"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["file"].as_str().unwrap().ends_with(source));
    rows.map(|row| (row["line"].as_u64().unwrap(), row["value"].as_u64().unwrap())).collect()
}

pub(crate) fn holding(content: impl AsRef<[u8]>) -> tempfile::TempPath {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(content.as_ref()).unwrap();
    file.into_temp_path()
}

/// The same text, as people save and paste it.
pub(crate) fn messy_forms(text: &str) -> [String; 7] {
    [
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace('\t', "    "),
        text.replace('\n', "\n\n"),
        text.lines().map(|line| format!("{}\n", line.trim())).collect(),
        text.lines().map(|line| format!("    {line} \n")).collect(),
        format!("me@box:~/größe$ ./run 100\nLoaded 3 files\nDone.\n\n{text}\nme@box:~/größe$ "),
        format!("```\n{text}\n```\n"),
    ]
}

/// The same text in both orders of UTF-16, as Windows PowerShell's `>` writes it.
pub(crate) fn utf16_forms(text: &str) -> [Vec<u8>; 2] {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [u16::to_le_bytes, u16::to_be_bytes].map(|bytes| text.encode_utf16().flat_map(bytes).collect())
}
