//! Fresh files from valgrind and heaptrack, beside their own totals, and Go on our pprof.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::beside_tests;
use crate::common::*;

/// Both streams of a command, under a cap: heaptrack's interpreter can take all memory.
pub(crate) fn shell(folder: &Path, line: &str) -> String {
    let line = format!("ulimit -v 3000000; exec timeout 300 {line} 2>&1");
    succeeding(Command::new("sh").current_dir(folder).args(["-c", &line]))
}

pub(crate) fn build_orders(folder: &Path) {
    std::fs::copy(beside_tests("programs/orders.c"), folder.join("orders.c")).unwrap();
    shell(folder, "cc -g -o orders orders.c");
}

pub(crate) fn record_with_heaptrack(folder: &Path, command: &str) -> PathBuf {
    shell(folder, &format!("sh -c 'ulimit -v 1500000; heaptrack -o recorded {command}'"));
    ["recorded.zst", "recorded.gz"]
        .map(|name| folder.join(name))
        .into_iter()
        .find(|path| path.exists())
        .unwrap()
}

/// The numbers on the line that has `title`, after it.
#[track_caller]
pub(crate) fn figures(output: &str, title: &str) -> Vec<u64> {
    let line = output.split_once(title).expect(output).1.lines().next().unwrap().replace(',', "");
    line.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

const LINES: [(u64, u64); 2] = [(12, 40_000), (18, 19_200)];

#[test]
fn valgrind() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, totals) =
        (folder.path(), |name| json("summary {}", &[&folder.path().join(name)])["metrics"].take());
    build_orders(folder);
    let said = shell(folder, "valgrind --tool=dhat --dhat-out-file=dhat ./orders");
    let ours = totals("dhat");
    for (title, bytes, blocks) in [
        ("Total:", "allocated_bytes", "allocations"),
        ("t-gmax:", "peak_bytes", "peak_blocks"),
        ("t-end:", "live_bytes", "live_blocks"),
    ] {
        assert_eq!(json!([ours[bytes], ours[blocks]]), json!(figures(&said, title)));
    }
    for name in ["xtree.ms", "xtree.kcg"] {
        let said =
            shell(folder, &format!("valgrind --xtree-memory=full --xtree-memory-file={name} ./orders"));
        let ours = totals(name);
        assert_eq!(
            json!([ours["allocations"], ours["freed_blocks"], ours["allocated_bytes"]]),
            json!(figures(&said, "heap usage:"))
        );
    }
    for name in ["dhat", "xtree.ms", "xtree.kcg"] {
        assert_eq!(lines_of(&folder.join(name), "allocated_bytes", "orders.c"), BTreeMap::from(LINES));
    }
    shell(folder, "valgrind --xtree-leak=yes --xtree-leak-file=leaks ./orders");
    let (said, leaks) = (shell(folder, "valgrind --leak-check=full ./orders"), totals("leaks"));
    for (title, kind) in [("definitely lost:", "definitely_lost"), ("still reachable:", "reachable")] {
        assert_eq!(
            json!([leaks[format!("{kind}_bytes")], leaks[format!("{kind}_blocks")]]),
            json!(figures(&said, title))
        );
    }
    assert_eq!(lines_of(&folder.join("leaks"), "live_bytes", "orders.c"), BTreeMap::from([LINES[0]]));
    shell(folder, "valgrind --tool=massif --peak-inaccuracy=0 --massif-out-file=massif ./orders");
    assert_eq!(totals("massif")["peak_bytes"], ours["peak_bytes"]);
}

#[test]
fn heaptrack() {
    let folder = tempfile::tempdir().unwrap();
    build_orders(folder.path());
    let file = record_with_heaptrack(folder.path(), "./orders");
    assert_eq!(run("summary {}", &[&file]).err, "");
    for (cost, metric) in [("allocations", "allocations"), ("peak", "peak_bytes"), ("leaked", "live_bytes")] {
        shell(
            folder.path(),
            &format!("heaptrack_print {} -F out --flamegraph-cost-type {cost}", file.display()),
        );
        let theirs = std::fs::read_to_string(folder.path().join("out")).unwrap();
        let total: u64 =
            theirs.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum();
        assert_eq!(json("summary {}", &[&file])["metrics"][metric], total);
    }
    assert_eq!(lines_of(&file, "allocated_bytes", "orders.c"), BTreeMap::from(LINES));
}

#[test]
fn go() {
    let folder = tempfile::tempdir().unwrap();
    let profile = holding(
        "bytes allocated, allocations\n700 7 int[] größe.f a.d:3\n50 1 Map!(int, int) D main a.d:9\n",
    );
    text("convert {} -o {}", &[&profile, &folder.path().join("ours.pb.gz")]);
    let top = |flags: &[&str]| {
        let mut go = Command::new("go");
        succeeding(
            go.current_dir(&folder)
                .args(["tool", "pprof", "-top", "-lines", "-symbolize=none"])
                .args(flags)
                .arg("ours.pb.gz"),
        )
    };
    let (bytes, counts) = (top(&[]), top(&["-sample_index=alloc_objects"]));
    assert!(bytes.contains("100% of 750B total") && counts.contains("100% of 8 total"), "{bytes}{counts}");
    assert!(
        bytes.lines().any(|line| line.trim().starts_with("700B") && line.ends_with("größe.f a.d:3")),
        "{bytes}"
    );
}

#[test]
fn valgrind_beside_our_tracker() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, program) = (folder.path(), Path::new(HEAPWALK).with_file_name("examples").join("profile"));
    shell(folder, &format!("valgrind --tool=dhat --dhat-out-file=dhat {}", program.display()));
    shell(folder, &format!("{} ours", program.display()));
    for metric in ["allocated_bytes", "allocations"] {
        let [ours, theirs] = ["ours", "dhat"].map(|name| lines_of(&folder.join(name), metric, "profile.rs"));
        // DHAT also sees what comes before the start of tracking.
        let tracked = BTreeMap::from_iter(
            theirs.range(..=ours.keys().max().unwrap()).map(|(&line, &value)| (line, value)),
        );
        assert!(ours.len() == 4 && ours == tracked, "{ours:?} {theirs:?}");
        assert_eq!(
            json("summary {}", &[&folder.join("ours")])["metrics"][metric],
            ours.values().sum::<u64>()
        );
    }
}
