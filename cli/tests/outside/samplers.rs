//! Fresh output of perf, py-spy, jemalloc, gperftools and Go, beside the totals that their own tools give.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::beside_tests;
use crate::common::*;
use crate::profilers::{build_orders, figures, shell};

/// Reading it must give no warning.
#[track_caller]
fn metrics(file: &Path) -> Value {
    let outcome = run("summary {} --json", &[file]);
    assert_eq!((outcome.code, &*outcome.err), (0, ""), "{}", file.display());
    serde_json::from_str::<Value>(&outcome.out).unwrap()["metrics"].take()
}

/// The own value of each function that has one.
fn by_function(file: &Path, flags: &str) -> BTreeMap<String, i64> {
    let mut values = BTreeMap::new();
    for row in json(format!("top {{}} {flags}").trim_end(), &[file])["rows"].as_array().unwrap() {
        *values.entry(row["name"].as_str().unwrap().to_owned()).or_default() +=
            row["value"].as_i64().unwrap();
    }
    values.into_iter().filter(|&(_, value)| value != 0).collect()
}

#[test]
fn perf() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, script) = (folder.path(), folder.path().join("script"));
    shell(folder, &format!("cc -g -pthread -o busy {}", beside_tests("programs/busy.c").display()));
    let with_stacks =
        ["", "ip,sym", "+misc", "comm,period,event,ip,sym,dso", "tid,ip,sym", "+srcline", "+insn"];
    for (recording, choices) in
        [("-g", &with_stacks[..]), ("-g --per-thread", &[""]), ("", &["", "comm,ip,sym"])]
    {
        shell(folder, &format!("perf record -q -e cpu-clock:u -c 1000000 {recording} ./busy"));
        let report = shell(folder, "perf report --stdio -q -g none --no-children -F sample,period,sym");
        let rows = Vec::from_iter(
            report.lines().filter(|line| line.contains("[.]")).map(|line| (figures(line, ""), line)),
        );
        let [samples, period] = [0, 1].map(|place| rows.iter().map(|(row, _)| row[place]).sum::<u64>());
        let in_add = rows.iter().find(|(_, line)| line.trim_end().ends_with(" add")).expect(&report).0[0];
        for fields in choices {
            let flag = if fields.is_empty() { "" } else { "-F" };
            shell(folder, &format!("sh -c 'perf script {flag} {fields} >script'"));
            let ours = metrics(&script);
            assert_eq!(ours["samples"], samples, "{recording} {fields}");
            if !fields.contains("ip") || fields.contains("period") {
                assert_eq!(ours["cpu-clock:u period"], period, "{recording} {fields}");
            }
            assert_eq!(by_function(&script, "--raw")["add"], in_add as i64, "{recording} {fields}");
        }
    }
}

#[test]
fn py_spy() {
    let folder = tempfile::tempdir().unwrap();
    let program =
        "import decimal, time\nend = time.time() + 0.5\nwhile time.time() < end: decimal.Decimal(7).ln()";
    std::fs::write(folder.path().join("app.py"), program).unwrap();
    for flags in ["", "--function --idle"] {
        // It sometimes fails after it has written its file, when its child is gone.
        let line = format!("sh -c 'py-spy record -f raw -r 500 {flags} -o out -- python3 app.py; true'");
        let samples = figures(&shell(folder.path(), &line), "Samples:")[0];
        assert!(samples > 0);
        assert_eq!(metrics(&folder.path().join("out"))["weight"], samples, "{flags}");
    }
}

const TOTALS: [(&str, &str); 4] = [
    ("live_bytes", "inuse_space"),
    ("live_blocks", "inuse_objects"),
    ("allocated_bytes", "alloc_space"),
    ("allocations", "alloc_objects"),
];

fn must_equal_the_totals_of(tool: &str, folder: &Path, profile: &str) {
    let ours = metrics(&folder.join(profile));
    for (metric, theirs) in TOTALS {
        let said = shell(folder, &format!("{tool} --text --show_bytes --{theirs} ./orders {profile}"));
        assert_eq!(ours[metric], figures(&said, "Total:")[0], "{metric}");
    }
}

#[test]
fn jemalloc() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, profile) = (folder.path(), folder.path().join("orders.heap"));
    build_orders(folder);
    let settings = "MALLOC_CONF=prof:true,prof_final:true,prof_accum:true,lg_prof_sample:15";
    shell(
        folder,
        &format!("sh -c '{settings} LD_PRELOAD=libjemalloc.so.2 ./orders 10000; mv *.f.heap orders.heap'"),
    );
    must_equal_the_totals_of("jeprof", folder, "orders.heap");
    // It takes some 1,200 samples of 10,000 blocks, each of 4,096 bytes.
    let kept = lines_of(&profile, "live_bytes", "orders.c")[&12];
    assert!(kept.abs_diff(40_960_000) < 8_000_000, "{kept}");

    // On another machine, the program lies beside the profile. Another build of it names nothing.
    shell(folder, "sh -c 'mkdir away; mv orders orders.heap away; cp away/orders.heap .'");
    assert_eq!(lines_of(&folder.join("away/orders.heap"), "live_bytes", "orders.c")[&12], kept);
    shell(folder, "cc -g -O2 -o orders orders.c");
    let outcome = run("top {}", &[&profile]);
    assert!(outcome.err.contains("of another build") && outcome.out.contains("orders+0x"), "{outcome:?}");
}

#[test]
fn gperftools() {
    let folder = tempfile::tempdir().unwrap();
    build_orders(folder.path());
    shell(folder.path(), "env HEAPPROFILE=out LD_PRELOAD=libtcmalloc.so.4 ./orders");
    must_equal_the_totals_of("google-pprof", folder.path(), "out.0001.heap");
    let lines = lines_of(&folder.path().join("out.0001.heap"), "allocated_bytes", "orders.c");
    assert_eq!(lines, [(12, 40_000), (18, 19_200)].into());
}

#[test]
fn go() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let go = |words: &str| succeeding(Command::new("go").current_dir(folder).args(words.split(' ')));
    go(&format!("run {}", beside_tests("programs/orders.go").display()));
    let top = |file: &str, theirs: &str| {
        let unit = if theirs.ends_with("space") { "B" } else { "count" };
        go(&format!(
            "tool pprof -top -symbolize=none -nodefraction=0 -unit={unit} -sample_index={theirs} {file}"
        ))
    };
    let shown = |top: &str| -> i64 {
        let total = top.split("accounting for ").nth(1).unwrap().split([',', 'B']).next().unwrap();
        total.parse().expect(top)
    };
    go("tool pprof -proto -symbolize=none -base before.pb.gz -output change.pb.gz after.pb.gz");
    text("convert {} -o {}", &[&folder.join("change.pb.gz"), &folder.join("ours.pb.gz")]);
    for file in ["heap.txt", "after.pb.gz", "change.pb.gz", "ours.pb.gz"] {
        let ours = metrics(&folder.join(file));
        TOTALS.iter().for_each(|(metric, theirs)| {
            assert_eq!(ours[metric], shown(&top(file, theirs)), "{file} {metric}")
        });
    }
    assert!(by_function(&folder.join("change.pb.gz"), "")["main.block"] < -1_000_000);
    let [as_text, as_pprof] =
        ["heap.txt", "after.pb.gz"].map(|file| lines_of(&folder.join(file), "live_bytes", "orders.go"));
    assert_eq!(json!(as_text[&19]), json!(as_pprof[&19]));
}
