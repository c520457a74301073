//! `perf script` with other choices of fields. The lines have perf's own widths.

use serde_json::json;

use crate::common::*;

/// Two samples with a stack of two frames, and one with one frame.
fn with_stacks(header: &str, frame: fn(&str, &str) -> String, trailer: &str) -> String {
    let [load, main] = [frame("114f", "load"), frame("1198", "main")];
    [format!("{load}{main}"), main.clone(), format!("{load}{main}")]
        .map(|frames| format!("{header}\n{frames}{trailer}\n"))
        .concat()
}

fn usual(address: &str, symbol: &str) -> String {
    format!("\t{address:>16} {symbol}+0x16 (app)\n")
}

fn bare(address: &str, symbol: &str) -> String {
    format!("\t{address:>16} {symbol}\n")
}

const HEADERS: [(&str, &str); 19] = [
    ("pool 2 io 2133    5000000 cpu-clock: ", "pool 2 io;"),
    ("", ""),
    ("pool 2 io ", "pool 2 io;"),
    ("cc1 ", "cc1;"),
    ("worker 2 ", "worker 2;"),
    ("kworker/0:1 ", "kworker/0:1;"),
    (" 2573 ", ""),
    ("[000] ", ""),
    ("   5000000 ", ""),
    ("13281.685576: ", ""),
    ("cpu-clock: ", ""),
    (" 2568/2573     5000000 ", ""),
    ("worker 2  2573 ", "worker 2;"),
    ("pool: 2 cpu-clock: ", "pool: 2;"),
    ("pool 2 io U     ", "pool 2 io;"),
    ("pool 2 io  2573 [000] K     13281.685576:    5000000 cpu-clock: ", "pool 2 io;"),
    ("add    2573 2026-12-30 01:14:40.123456 13281.685576123:    5000000 cpu-clock: ", "add;"),
    ("app  2573 syscalls:sys_enter_brk: brk: 0x00000000", "app;"),
    ("app  2573 13281.685576:          1 page-faults:     7ffd12345000 [unknown] (//anon)", "app;"),
];

#[test]
fn any_header_gives_the_same_stacks() {
    for (header, thread) in HEADERS {
        let expected = [format!("{thread}main 1"), format!("{thread}main;load 2")];
        for frame in [usual, bare] {
            for trailer in ["", " ilen: 4 insn: 48 83 c0 01", " ABI:2    AX:0x1    SP:0x7ffd ", " 4K N/A"] {
                let file = holding(with_stacks(header, frame, trailer));
                assert_eq!(run("summary {}", &[&file]).err, "", "{header}{trailer}");
                assert_eq!(folded(&file, ""), expected, "{header}{trailer}");
            }
        }
    }
}

#[test]
fn they_read_the_same_as_people_save_them() {
    for (header, _) in HEADERS.iter().filter(|(header, _)| header.is_empty() || header.contains(':')) {
        let text = with_stacks(header, usual, "");
        let expected = folded(&holding(&text), "");
        for form in messy_forms(&text).iter().filter(|_| !header.starts_with("kworker")) {
            assert_eq!(folded(&holding(form), ""), expected, "{form}");
        }
    }
}

#[test]
fn a_recording_per_thread_has_no_time() {
    let file = holding(with_stacks(HEADERS[0].0, usual, ""));
    assert_eq!(folded(&file, ""), ["pool 2 io;main 1", "pool 2 io;main;load 2"]);
    let metrics = json!({"samples": 3, "cpu-clock": 3, "cpu-clock period": 15_000_000});
    assert_eq!(json("summary {}", &[&file])["metrics"], metrics);
}

#[test]
fn any_white_space_ends_a_field() {
    for space in ['\u{b}', '\u{c}', '\u{a0}', '\u{2003}'] {
        let file = holding(with_stacks(&format!("app {space}cpu-clock: "), usual, ""));
        assert_eq!(folded(&file, ""), ["app;main 1", "app;main;load 2"]);
    }
}

#[test]
fn a_period_is_told_from_an_id_by_its_width() {
    for (header, metrics) in [
        ("app    5000000 ", json!({"samples": 3, "period": 15_000_000})),
        ("app 5000000 ", json!({"samples": 3})),
        ("       700 cycles: ", json!({"samples": 3, "cycles": 3, "cycles period": 2100})),
        ("  700 cycles: ", json!({"samples": 3, "cycles": 3})),
    ] {
        assert_eq!(json("summary {}", &[&holding(with_stacks(header, bare, ""))])["metrics"], metrics);
    }
}

#[test]
fn frames_without_symbols_go_by_their_addresses() {
    let text = with_stacks("", |address, _| format!("\t{address:>16}\n  a.c:{}\n", &address[..2]), "");
    assert_eq!(folded(&holding(&text), ""), ["0x1198 1", "0x1198;0x114f 2"]);
    assert_eq!(lines_of(&holding(text), "samples", "a.c"), [(11, 3)].into());
}

#[test]
fn without_stacks_each_line_is_a_sample() {
    for (header, thread) in [("", ""), ("             cc1 ", "cc1;"), ("   5000000 ", ""), ("cycles: ", "")] {
        let line = |symbol| format!("{header}     55bc274a6165 {symbol}\n");
        let file = holding(["add", "load", "add"].map(line).concat());
        assert_eq!(folded(&file, ""), [format!("{thread}add 2"), format!("{thread}load 1")], "{header}");
    }
}

#[test]
fn samples_that_leave_only_blank_lines_are_not_dropped_in_silence() {
    let stack = with_stacks("", bare, "");
    let outcome = run("summary {}", &[&holding(format!("{stack}\n\n{stack}"))]);
    assert!(outcome.err.contains("may be samples with no frames"), "{outcome:?}");
}
