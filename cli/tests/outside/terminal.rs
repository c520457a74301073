//! What only a terminal shows, through util-linux's `script`.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::common::{HEAPWALK, succeeding};

/// Types each line once the prompt is there, and gives all that was shown.
fn session(home: &Path, lines: &[&str]) -> String {
    let mut script = Command::new("timeout");
    script
        .args(["60", "script", "-qec", &format!("stty cols 100; {HEAPWALK} shell heap"), "/dev/null"])
        .current_dir(home);
    let mut child = script
        .env("HOME", home)
        .env("TERM", "xterm")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut keys, mut screen, mut shown) =
        (child.stdin.take().unwrap(), child.stdout.take().unwrap(), Vec::new());
    for line in lines.iter().chain(&["exit"]) {
        // The editor turns bracketed paste on when it begins a line.
        let start = shown.len();
        while !shown[start..].ends_with(b"\x1b[?2004h") {
            shown.push(0);
            screen.read_exact(std::slice::from_mut(shown.last_mut().unwrap())).unwrap();
        }
        keys.write_all(format!("{line}\r").as_bytes()).unwrap();
    }
    screen.read_to_end(&mut shown).unwrap();
    assert!(child.wait().unwrap().success());
    String::from_utf8_lossy(&shown).into_owned()
}

#[test]
fn progress_completion_and_history() {
    let home = tempfile::tempdir().unwrap();
    heapwalk::snapshot::append(
        home.path().join("heap"),
        &heapwalk::capture(&vec![String::from("abc"); 1234]),
    )
    .unwrap();
    let first = session(home.path(), &["to\t", "cou\tob\tty\tStr\t"]);
    assert!(first.contains("1,234  3.6 KiB") && first.contains(" B of "), "{first:?}");
    let second = session(home.path(), &["\x1b[A\x1b[A"]);
    assert!(
        second.contains("count objects type=\"String\"") && second.contains("1,234  3.6 KiB"),
        "{second:?}"
    );
}

#[test]
fn a_terminal_gets_units_and_colour_and_a_pipe_neither() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("heap");
    for mebibytes in [1, 4] {
        heapwalk::snapshot::append(&file, &heapwalk::capture(&vec![0u8; mebibytes << 20])).unwrap();
    }
    let shown = |before: &str, after: &str| {
        let line = format!("env -u CI -u NO_COLOR TERM=xterm {before} {HEAPWALK} leaks heap {after}");
        succeeding(Command::new("script").args(["-qec", &line, "/dev/null"]).current_dir(&folder))
    };
    assert!(shown("", "").contains("\x1b[31m+3.0 MiB\x1b[0m"));
    for (before, after, growth) in
        [("NO_COLOR=1", "", "+3.0 MiB"), ("", "| cat", "+3,145,728 bytes"), ("", "--json", "3145728")]
    {
        let shown = shown(before, after);
        assert!(
            shown.contains(growth) && !shown.contains("\x1b[31m") && !shown.contains("\x1b[1m"),
            "{shown:?}"
        );
    }
}
