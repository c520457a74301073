//! The heap profiles that jemalloc, gperftools and Go write as text.

use serde_json::json;

use crate::common::*;
use crate::survives_damage;

const GO: &str = "heap profile: 2: 300 [3: 400] @ heap/2\n2: 300 [3: 400] @ 0x4010 0x4020\n\
    #\t0x400f\tmain.fill[...]+0x1f\t\t/my src/main.go:20\n#\t0x401f\tmain.main+0x2f\tmain.go:10\n\n\n\
    # runtime.MemStats\n# Alloc = 300\n";
const JEMALLOC: &str = "heap_v2/1000\n  t*: 3: 2100 [0: 0]\n  t0: 3: 2100 [0: 0] my: thread\n\
    @ 0x1110 0x1220\n  t*: 2: 2000 [0: 0]\n  t0: 2: 2000 [0: 0]\n@ 0x9000\n  t*: 1: 100 [0: 0]\n\n\
    MAPPED_LIBRARIES:\n00001000-00002000 r-xp 00005000 fe:00 77   /no such/server\n";
const GPERFTOOLS: &str = "heap profile:     10:    40000 [   110:    46400] @ heapprofile\n    \
    10:    40000 [    10:    40000] @ 0x10 0x20\n     0:        0 [   100:     6400] @ 0x30 0x20\n\nMAPPED_LIBRARIES:\n";

#[test]
fn go_names_its_own_frames() {
    let metrics = json!({"live_bytes": 300, "live_blocks": 2, "allocated_bytes": 400, "allocations": 3});
    assert_eq!(json("summary {}", &[&holding(GO)])["metrics"], metrics);
    assert_eq!(lines_of(&holding(GO), "live_bytes", "/my src/main.go"), [(20, 300)].into());
}

/// A block of the interval's size is sampled with the chance 0.63212, and one of a tenth of it with 0.09516.
#[test]
fn sampling_is_undone() {
    let outcome = run("summary {} --json", &[&holding(JEMALLOC)]);
    assert_eq!(outcome.out.trim(), r#"{"metrics":{"live_blocks":13,"live_bytes":4214}}"#);
    assert!(outcome.err.contains("/no such/server is missing"), "{outcome:?}");
    let sampled = GO.replace("heap/2", "heap/300");
    assert_eq!(json("top {}", &[&holding(sampled)])["rows"][0]["value"], 474);
}

#[test]
fn each_as_people_save_it() {
    for (content, stacks) in [
        (GO, &["main.main;main.fill[...] 300"][..]),
        (JEMALLOC, &["0x9000 1051", "server+0x5220;server+0x5110 3163"]),
        (GPERFTOOLS, &["0x20;0x10 40000"]),
    ] {
        for form in messy_forms(content).iter().map(String::as_str).chain([content]) {
            assert_eq!(folded(&holding(form), ""), stacks, "{form}");
        }
    }
}

#[test]
fn jeprof_can_put_names_above() {
    let names = "--- symbol\nbinary=server\n0x0000000000001110 grow<0000000000001100>--push\n\
        0x000000000000121f main<0000000000001200>\n---\n--- heap\n";
    let outcome = run("convert {} -o -", &[&holding(format!("{names}{JEMALLOC}"))]);
    assert_eq!((&*outcome.out, &*outcome.err), ("main;grow;push 3163\n0x9000 1051\n", ""));
}

#[test]
fn damage_is_no_panic() {
    [GO, JEMALLOC, GPERFTOOLS].iter().for_each(|content| survives_damage(content.as_bytes(), 7));
}

#[test]
fn every_cut_says_so() {
    for content in [GO, JEMALLOC, GPERFTOOLS] {
        let last_stack = content.find("\n\n").unwrap();
        for end in (content.find('\n').unwrap()..last_stack).step_by(5) {
            let outcome = run("top {}", &[&holding(&content[..end])]);
            assert!(outcome.code == 0 && outcome.err.contains("cut off"), "{end}: {outcome:?}");
        }
    }
    refused("top {}", &[&holding(GPERFTOOLS.replace("0x30", "main"))], "line 3: `main` is no address");
    refused("top {}", &[&holding(GO.repeat(2))], "a second profile begins");
}

#[test]
fn names_that_are_missing_do_not_keep_a_check_from_its_verdict() {
    let file = holding(JEMALLOC);
    assert_eq!(run("leaks {} {} --fail-over 1", &[&file, &file]).code, 0);
}
