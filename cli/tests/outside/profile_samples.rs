//! The files of real profilers, against figures that were worked out without heapwalk.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::common::*;
use crate::from_environment;

fn sample(name: &str) -> PathBuf {
    from_environment("HEAPWALK_SAMPLES").join("profiles").join(name)
}

const BLOCKS: &str = "allocated_bytes allocations peak_bytes live_bytes live_blocks";
const DHAT: &str = "allocated_bytes allocations peak_bytes peak_blocks live_bytes live_blocks";
const HEAPTRACK: &str = "allocated_bytes allocations peak_bytes live_bytes live_blocks temporary_allocations";
const XTREE: &str = "allocated_bytes allocations live_bytes live_blocks freed_bytes freed_blocks";
const GO: &str = "allocated_bytes allocations live_bytes live_blocks";

const TOTALS: &[(&str, &str, &[u64])] = &[
    ("c/shop.dhat.json", DHAT, &[243032, 1518, 164032, 514, 48032, 13]),
    ("c/shop.xtree.ms", XTREE, &[243032, 1518, 48032, 13, 195000, 1505]),
    ("c/shop.xtree.kcg", XTREE, &[243032, 1518, 48032, 13, 195000, 1505]),
    ("c/shop.massif.out", "peak_bytes", &[164032]),
    ("c/shop.exact.massif.out", "peak_bytes", &[164032]),
    ("c/shop.pages.massif.out", "peak_bytes", &[4149248]),
    ("c/nofree.massif.out", "peak_bytes", &[180000]),
    ("c/shop.heaptrack.zst", HEAPTRACK, &[315736, 1519, 236736, 48032, 13, 1004]),
    ("c/shop.allocations.folded", "weight", &[1519]),
    ("c/shop.peak.folded", "weight", &[236736]),
    ("c/shop.leaked.folded", "weight", &[48032]),
    ("c/shop.copy.dhat.json", "copied_bytes copies", &[307, 24]),
    ("c/shop.faults.perf.txt", "samples", &[92]),
    ("c/nofree.flat.perf.txt", "samples", &[119]),
    ("c/nofree.perf.txt", "page-faults syscalls:sys_enter_brk syscalls:sys_enter_mmap", &[120, 5, 8]),
    ("cpp/catalog.dhat.json", DHAT, &[183656, 120, 150896, 108, 30000, 1]),
    ("cpp/catalog.massif.out", "peak_bytes", &[150896]),
    ("cpp/catalog.heaptrack.zst", HEAPTRACK, &[183688, 120, 150928, 30320, 2, 0]),
    ("cpp/catalog.faults.perf.txt", "samples", &[131]),
    ("rust/ledger.dhat.json", DHAT, &[109912, 128, 99560, 109, 7544, 2]),
    ("rust/ledger.massif.out", "peak_bytes", &[99560]),
    ("rust/ledger.dhat-rs.json", BLOCKS, &[107292, 119, 99012, 7000, 1]),
    ("rust/ledger.heaptrack.zst", HEAPTRACK, &[182616, 129, 172264, 7544, 2, 13]),
    ("d/parser.heaptrack.zst", HEAPTRACK, &[474085, 667, 355416, 240816, 224, 70]),
    ("d/parser.pages.massif.out", "peak_bytes", &[13590528]),
    ("d/profilegc.log", "allocated_bytes allocations", &[21792, 82]),
    ("d/dmd-pasted.profilegc.log", "allocated_bytes allocations", &[6274656, 30369]),
    ("go/pages.heap.pb.gz", GO, &[1511096, 1382, 482360, 364]),
    ("go/pages.sampled.pb.gz", GO, &[2100466, 2245, 1050866, 1220]),
    ("erlang/door.args.folded", "weight", &[40]),
    ("erlang/door.eflambe.bggg", "weight", &[149]),
    ("julia/grid.plain.folded", "weight", &[30106]),
    ("julia/grid.cassette.folded", "weight", &[30138]),
    ("../public/time-profile.xctrace.xml.zst", "samples nanoseconds", &[9581, 9_581_000_000]),
    ("../public/cpp-stacks-std-function.perf.txt", "samples", &[46]),
    ("../public/single-line-stacks.perf.txt", "samples cycles cycles:u", &[2, 1, 1]),
    ("../public/weird-stack-line.perf.txt", "samples", &[2]),
];

#[test]
fn totals_survive_the_rules_and_pprof() {
    let export = tempfile::Builder::new().suffix(".pb.gz").tempfile().unwrap().into_temp_path();
    for &(name, metrics, totals) in TOTALS {
        let (file, summary) = (sample(name), json("summary {}", &[&sample(name)]));
        for (metric, &total) in metrics.split(' ').zip(totals) {
            assert_eq!(summary["metrics"][metric], total, "{name}, {metric}");
            let stacks = folded(&file, &format!("--metric {metric}"));
            assert_eq!(
                stacks
                    .iter()
                    .map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap())
                    .sum::<u64>(),
                total
            );
        }
        text("convert {} -o {}", &[&file, &export]);
        assert_eq!(json("summary {}", &[&export]), summary, "{name}");
        let expected = [
            ("nofree.massif", "280,000"),
            ("shop.pages", "4,382,720"),
            ("weird", "line 5: `THIS_IS_A_WEIRD_LINE`"),
        ];
        let warnings = run("summary {}", &[&file]).err;
        let is_right = expected
            .iter()
            .find(|(part, _)| name.contains(part))
            .map_or(warnings.is_empty(), |(_, text)| warnings.contains(text));
        assert!(is_right, "{warnings}");
    }
    refused("summary {}", &[&sample("c/shop.heaptrack.raw.zst")], "raw recording");
}

#[test]
fn lines() {
    let check = |names: &[&str], source, expected: &[(u64, u64)]| {
        for name in names {
            let mut found = lines_of(&sample(name), "allocated_bytes", source);
            // Where a thread begins, and under which line a `realloc` counts, depends on the tool.
            found.remove(&34);
            let regrown = found.remove(&23).unwrap_or(0);
            found.entry(22).and_modify(|value| *value += regrown);
            assert_eq!(found, BTreeMap::from_iter(expected.iter().copied()), "{name}");
        }
    };
    let shop = [(9, 100000), (19, 64000), (16, 40000), (22, 31000), (28, 8000), (33, 22), (32, 10)];
    check(
        &["c/shop.dhat.json", "c/shop.heaptrack.zst", "c/shop.xtree.ms", "c/shop.xtree.kcg"],
        "shop.c",
        &shop,
    );
    let catalog = [(21, 65528), (16, 30000), (12, 9600), (32, 5000), (31, 256), (30, 240)];
    check(&["cpp/catalog.dhat.json", "cpp/catalog.heaptrack.zst"], "catalog.cpp", &catalog);
    let ledger = [(7, 57000), (15, 30800), (20, 16352), (29, 2192), (30, 700), (31, 248)];
    check(
        &["rust/ledger.dhat.json", "rust/ledger.dhat-rs.json", "rust/ledger.heaptrack.zst"],
        "main.rs",
        &ledger,
    );
    check(&["d/profilegc.log"], "gclog.d", &[(18, 10240), (15, 8800), (16, 2560), (24, 192)]);
    let pasted = |metric| lines_of(&sample("d/dmd-pasted.profilegc.log"), metric, "rmem.d")[&232];
    assert_eq!([pasted("allocated_bytes"), pasted("allocations")], [2156272, 11385]);
    assert_eq!(lines_of(&sample("go/pages.heap.pb.gz"), "allocated_bytes", "main.go")[&27], 1024000);
}

fn function(name: &str, wanted: &str) -> Value {
    let top = json("top {}", &[&sample(name)]);
    let row = top["rows"].as_array().unwrap().iter().find(|row| row["name"] == wanted);
    row.map_or(Value::Null, |row| json!([row["value"], row["inclusive"]]))
}

#[test]
fn functions_and_stacks() {
    assert_eq!(function("c/shop.heaptrack.zst", "descend"), json!([8000, 8000]));
    assert_eq!(function("go/pages.heap.pb.gz", "main.loadPages"), json!([0, 409600]));
    assert_eq!(function("../public/time-profile.xctrace.xml.zst", "rust_test2::bar"), json!([3548, 3548]));
    assert_eq!(function("../public/time-profile.xctrace.xml.zst", "rust_test2::foo"), json!([3214, 3214]));
    assert_eq!(function("erlang/door.args.folded", r#"door:handle_event/3(~ {say,"a; b 7"}, open ~)"#)[1], 7);
    for (name, stack) in [
        ("c/shop.heaptrack.zst", "main;load_orders;new_order;new_node 100000"),
        ("c/shop.massif.out", "(unknown callers) 32"),
        ("cpp/catalog.heaptrack.zst", "operator();store::Blob::operator()(int) 30000"),
        ("rust/ledger.heaptrack.zst", "main::main;<[u8； 4] as main::Load>::load;main::buffer 50000"),
        ("rust/ledger.dhat.json", "main::main;main::entries;{closure#0} 30000"),
        ("d/parser.heaptrack.zst", "D main;parser.parseTokens 35608"),
        ("d/profilegc.log", "gclog.Parser!(int, char).Parser.parsePairs 8800"),
        ("julia/grid.plain.folded", "fold;#6;grid;row;xalloc 30106"),
        ("julia/grid.cassette.folded", "fold;#8;grid;row;xalloc 30106"),
    ] {
        let found = folded(&sample(name), "");
        assert!(found.iter().any(|line| line == stack), "{name}: {found:#?}");
    }
    let raw = |name| folded(&sample(name), "--raw").concat();
    assert!(
        !raw("d/parser.heaptrack.zst").contains(";_D") && !raw("rust/ledger.heaptrack.zst").contains("$LT$")
    );
    assert!(
        raw("../public/cpp-stacks-std-function.perf.txt")
            .contains(";std::function<int (int, int)>::operator()")
    );
}

fn unpacked(name: &str) -> Vec<u8> {
    let bytes = std::fs::read(sample(name)).unwrap();
    if name.ends_with(".zst") { zstd::decode_all(&bytes[..]).unwrap() } else { bytes }
}

#[test]
fn messy_text_reads_the_same() {
    for (name, ..) in TOTALS.iter().filter(|(name, ..)| !name.ends_with(".gz")) {
        let expected = folded(&sample(name), "--raw");
        for (index, form) in messy_forms(&String::from_utf8(unpacked(name)).unwrap()).iter().enumerate() {
            assert_eq!(folded(&holding(form), "--raw"), expected, "{name}, form {index}");
        }
    }
}

#[test]
fn a_cut_file_says_so_and_has_no_more_than_the_whole() {
    for &(name, metrics, totals) in TOTALS {
        let (bytes, metric) = (unpacked(name), metrics.split(' ').next().unwrap());
        // Where a line ends, a format with no last line cannot tell.
        for end in (3..10)
            .map(|tenths| bytes.len() * tenths / 10)
            .filter(|&end| bytes[..end].trim_ascii_end().len() == end)
        {
            let outcome = run("summary {} --json", &[&holding(&bytes[..end])]);
            let has_no_stack = (bytes.len() < 1000 || !bytes[..end].contains(&b'\n')) && outcome.code == 2;
            assert!(
                outcome.code == 0 && outcome.err.contains("cut off") || has_no_stack,
                "{name} at {end}: {outcome:?}"
            );
            let found = serde_json::from_str::<Value>(&outcome.out).unwrap_or_default();
            assert!(found["metrics"][metric].as_u64().unwrap_or(0) <= totals[0], "{name} at {end}");
        }
    }
}
