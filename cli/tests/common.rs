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
