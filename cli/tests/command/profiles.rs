//! The readers of profiles, on the smallest inputs that show something.

use serde_json::json;

use crate::common::*;

const MASSIF: &str = "desc: (none)\ncmd: ./a\ntime_unit: B\n#-----------\nsnapshot=0\n#-----------\ntime=0\nmem_heap_B=70\n\
    mem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=peak\nn2: 70 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n \
    n1: 60 0x1: größe (a.c:3)\n  n0: 60 0x1: main (a.c:9)\n n0: 10 in 1 place, below massif's threshold (1.00%)\n";
const HEAPTRACK: &str = "v 10400 3\nX ./a\ns 1 a\ns 7 größe\ns 3 a.c\ns 4 main\ni 10 1 2 3 3 4 3 9\nt 1 0\na 1e 1\n+ 0\n+ 0\n- 0\n\n# strings: 4\n# ips: 1\n";
const DHAT: &str = r#"{"dhatFileVersion":2,"mode":"heap","bklt":false
,"pps":[{"tb":60,"tbk":2,"fs":[1,2]}]
,"ftbl":["[root]","0x1: größe (a.rs:3:9)","0x1: main (a.c:9)"]}
"#;
const PERF: &str = "[ET_NET 0] 1 2.0: 1 cycles:\n\t1 f ([JIT app cache])\n\t1 g<void (int)>::run (a.out)\n\n";
const PROFILEGC: &str =
    "bytes allocated, allocations, type, function, file:line\n  60\t 2\tPair!(int, \"a )\") D main a.d:3\n";
const INSTRUMENTS: &str = r#"<?xml version="1.0"?>
<trace-query-result><node><schema name="time-profile"/>
<row><weight id="1">5</weight><backtrace id="2"><frame id="3" name="f&lt;A&gt;"><source line="3"><path>a&amp;b.c</path></source></frame></backtrace></row>
<row><weight ref="1"/><backtrace ref="2"/></row>
</node></trace-query-result>
"#;

/// Each says the same in every form. Two frames with one address are two frames.
#[test]
fn each_format_as_people_save_it() {
    for (content, stacks) in [
        (MASSIF, &["(unknown callers) 10", "main;größe 60"][..]),
        (HEAPTRACK, &["main;größe 60"]),
        (DHAT, &["main;größe 60"]),
        (PERF, &["[ET_NET 0];g<void (int)>::run;f 1"]),
        (PROFILEGC, &["D main 60"]),
        (INSTRUMENTS, &["f<A> 2"]),
        ("a;foo::<[u8; 2]>; 1.5\na;b c 2\na;b c 0.25\n\n", &["a;b c 2.25", "a;foo::<[u8； 2]> 1.5"]),
    ] {
        assert_eq!(run("summary {}", &[&holding(content)]).err, "");
        for form in messy_forms(content).iter().map(String::as_str).chain([content, content.trim_end()]) {
            assert_eq!(folded(&holding(form), ""), stacks, "{form}");
        }
        for form in utf16_forms(content) {
            assert_eq!(folded(&holding(form), ""), stacks);
        }
    }
    for content in [MASSIF, HEAPTRACK, DHAT, PROFILEGC, INSTRUMENTS] {
        assert_eq!(json("lines {}", &[&holding(content)])["rows"][0]["line"], 3);
    }
    assert_eq!(json("top {}", &[&holding(PERF)])["rows"][0]["module"], "[JIT app cache]");
}

#[test]
fn an_error_names_the_line_and_the_cause() {
    for (content, message) in [
        (
            "a;b 1\na;c\na;d 1\n".to_owned(),
            "line 2 has frames, and a stack must end in a space and its weight",
        ),
        (format!("a;b {0}\na;c {0}\n", u64::MAX), "the sum of weight has more than 64 bits"),
        (MASSIF.replace("n0: 60", "n0: 61"), "line 14: callers have more bytes than their callee"),
        (
            format!("output\n{}", HEAPTRACK.replace("- 0", "- 7")),
            "line 13: allocation 7 has not been defined",
        ),
        (MASSIF.replace('\n', "\r"), "its lines end in CR alone"),
        (MASSIF.replace(" n1:", "\x1b[1m n1:"), "colour codes"),
        (DHAT.replace('\n', "").replace("60", "null"), "line 1: invalid type: null"),
        (DHAT.replace("heap", "stack"), "DHAT has no mode `stack`"),
        (HEAPTRACK.repeat(2), "line 16: a second recording begins"),
        (DHAT.repeat(2), "line 4: a second profile begins"),
        ("A report\n".repeat(20) + "total 5\n", "these are no folded stacks"),
        (HEAPTRACK.replace("10400 3", "10400 4"), "line 1: heaptrack's format 4 is unknown"),
        (DHAT.replace("60", "-60"), "line 2: invalid value: integer `-60`"),
        (DHAT.replace("[1,2]", "[1,7]"), "stack 1 has frame 7, which is not listed"),
        (PROFILEGC.replace("a.d:3", "a.d"), "line 2: it must end in file:line"),
        (INSTRUMENTS.replace("ref=\"2\"", "ref=\"8\""), "line 4: no element before has the id 8"),
        (INSTRUMENTS.replace("time-profile", "syscall"), "line 2: the table is `syscall`"),
    ] {
        refused("summary {}", &[&holding(content)], message);
    }
    refused("waste {}", &[&holding(DHAT)], "this needs a heap");
    refused(
        "lines {} --metric size",
        &[&holding(DHAT)],
        "no metric `size` here, but allocated_bytes, allocations",
    );
    refused("lines {}", &[&holding("a;b 1\n")], "no frame here has a source file");
}

#[test]
fn every_cut_is_read_or_refused() {
    for content in [MASSIF, HEAPTRACK, DHAT, PERF, PROFILEGC, INSTRUMENTS] {
        for end in (0..content.len()).step_by(3) {
            let outcome = run("top {}", &[&holding(&content.as_bytes()[..end])]);
            assert!(matches!(outcome.code, 0 | 2), "{outcome:?}");
        }
    }
    let outcome = run("summary {} --json", &[&holding(HEAPTRACK.split("- 0").next().unwrap())]);
    assert!(
        outcome.err.contains("cut off at line 11") && outcome.out.contains("\"live_bytes\":60"),
        "{outcome:?}"
    );
}

/// heaptrack itself once took gigabytes for this.
#[test]
fn many_sizes_on_many_stacks() {
    let mut log = HEAPTRACK.split("t 1 0").next().unwrap().to_owned();
    log.extend((0..1000).map(|caller| format!("t 1 {caller:x}\n")));
    log.extend((0..200_000).map(|kind| format!("a {:x} {:x}\n+ {kind:x}\n", kind / 1000, kind % 1000 + 1)));
    let outcome = run("top {} --json --limit 1", &[&holding(log)]);
    assert!(outcome.err.contains("cut off") && outcome.out.contains("\"inclusive\":19900000"), "{outcome:?}");
}

#[test]
fn tables_count_recursion_once() {
    let file = holding(
        "main (a.c:1);f (a.c:5);f (a.c:5);f (a.c:6) 8\nmain (a.c:2);g (b.c:1);f (a.c:6) 2\nmain (a.c:2);h 1\n",
    );
    let top = json("top {} --by retained", &[&file])["rows"].take();
    assert_eq!(
        [column(&top, "name"), column(&top, "inclusive")],
        [json!(["main", "f", "g", "h"]), json!([11, 10, 2, 1])]
    );
    assert_eq!(lines_of(&file, "weight", "a.c"), [(6, 10), (2, 1)].into());
    let stacks = json("top {} --stacks g", &[&file])["rows"].take();
    assert_eq!(
        (column(&stacks, "value"), column(&stacks[0]["frames"], "name")),
        (json!([2]), json!(["f", "g", "main"]))
    );
    refused("top {} --stacks k", &[&file], "no function here is called `k`");

    let diff = json("diff {} {}", &[&file, &holding("main;f 4.5\nmain;h 1\nmain;k 2\n")]);
    assert_eq!(
        [column(&diff["rows"], "name"), column(&diff["rows"], "growth")],
        [json!(["f", "k"]), json!([-5.5, 2])]
    );
    assert_eq!(diff["growth"], -3.5);
}

#[test]
fn what_is_no_stack_does_not_pass_for_one() {
    for (above, total, warning) in
        [("Orders: 500", 3, "line 1: left out"), ("Made 2 of 5", 8, "line 1: `Made 2 of` is taken")]
    {
        let outcome = run("summary {} --json", &[&holding(format!("{above}\nD main 1\nD main;f 2\n"))]);
        assert!(
            outcome.out.contains(&format!(":{total}}}"))
                && outcome.err.contains(warning)
                && outcome.err.lines().count() == 1,
            "{outcome:?}"
        );
    }
    assert_eq!(
        json("summary {}", &[&holding(format!("{PERF}a 1 2.0: PERF_RECORD_COMM: a:1/1\n\n"))])["metrics"]["samples"],
        1
    );
}

#[test]
fn fractions_survive_pprof() {
    let export = tempfile::Builder::new().suffix(".pb.gz").tempfile().unwrap().into_temp_path();
    text("convert {} -o {}", &[&holding("a;b 1.5\n"), &export]);
    assert_eq!(folded(&export, ""), ["a;b 1.5"]);
}

#[test]
fn massif_may_count_stacks() {
    let file = holding(MASSIF.replace("mem_stacks_B=0", "mem_stacks_B=900"));
    assert_eq!(json("summary {}", &[&file])["metrics"], json!({"peak_bytes": 70, "peak_stack_bytes": 900}));
}
