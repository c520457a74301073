//! Any name comes back from folded text as it went in.

use serde_json::{Value, json};

use crate::Folder;
use crate::common::*;

const NAMES: &[&str] = &[
    "# hash",
    "#",
    "$ dollar",
    "% percent",
    "> quote",
    "me@box:~$ run",
    "(anonymous) > f",
    "```",
    "total:",
    "operator=",
    " padded\u{a0}",
    "\u{feff}marked",
    "escape\u{1b}[2J",
    "a;b",
    "a\u{ff1b}b",
    r"\u{23}",
    r"back\slash",
    "open[",
    "close]",
    "label(~ open",
    "closed ~) label",
    "f (a.c:3)",
    "g (lib.so)",
    "desc: none",
    "v 10400",
    "bytes allocated, allocations",
    "{\"snapshot\": 1}",
    "{\"dhatFileVersion\": 2}",
    "<trace-query-result>",
    "worker 7 1.5: 1 cycles: f",
    "MoarHeapDumpv003",
    "PERFILE2",
    "worker 2",
    "17",
    "heap_v2/1",
];

/// Instruments' XML can hold any name as it is. Each stack's outermost name comes first.
fn profile(stacks: &[Vec<&str>]) -> String {
    let escaped =
        |name: &str| String::from_iter(name.chars().map(|letter| format!("&#{};", u32::from(letter))));
    let frame = |name: &&str| format!("<frame name=\"{}\"/>", escaped(name));
    let row = |stack: &Vec<&str>| {
        format!(
            "<row><weight>1</weight><backtrace>{}</backtrace></row>\n",
            String::from_iter(stack.iter().rev().map(frame))
        )
    };
    let rows = String::from_iter(stacks.iter().map(row));
    format!("<trace-query-result><node><schema name=\"time-profile\"/>\n{rows}</node></trace-query-result>\n")
}

#[track_caller]
fn survive(stacks: &[Vec<&str>]) {
    let folder = Folder::new();
    let (original, converted) = (folder.file(profile(stacks)), folder.path("out.folded"));
    text("convert {} -o {} --raw", &[&original, &converted]);
    let functions = |file| {
        let rows = json("top {} --raw", &[file])["rows"].take();
        let row = |row: &Value| json!([row["name"], row["value"], row["inclusive"]]).to_string();
        std::collections::BTreeSet::from_iter(rows.as_array().unwrap().iter().map(row))
    };
    assert_eq!(
        functions(&converted),
        functions(&original),
        "{}",
        std::fs::read_to_string(&converted).unwrap()
    );
    assert_eq!(json("summary {}", &[&converted])["metrics"]["weight"], stacks.len());
}

#[test]
fn alone_in_a_file() {
    for name in NAMES {
        survive(&[vec![name]]);
    }
}

#[test]
fn above_and_below_every_other() {
    survive(&Vec::from_iter(
        NAMES.iter().flat_map(|&outer| NAMES.iter().map(move |&inner| vec![outer, inner])),
    ));
}

#[test]
fn ordinary_names_are_written_as_they_are() {
    let line = "main;<Vec<T> as Drop>::drop;{{closure}};operator[];Job(~ id=7 ~);$fShow 5";
    assert_eq!(folded(&holding(format!("{line}\n")), "--raw"), [line]);
}

#[test]
fn a_stack_that_looks_like_a_comment_is_not_dropped_in_silence() {
    let outcome = run("summary {}", &[&holding("# made in 2024\nmain;f 1\n# hash;f 20\n$ dollar 300\n")]);
    let warnings = Vec::from_iter(outcome.err.lines());
    assert!(
        warnings.len() == 2
            && warnings[0].contains("line 3: `# hash;f 20`")
            && warnings[1].contains("line 4"),
        "{outcome:?}"
    );
}
