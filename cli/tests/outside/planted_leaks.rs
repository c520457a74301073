//! `run` and `leaks` on the programs of `programs/leaking`, which know nothing of heapwalk.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use heapwalk::snapshot::Series;
use serde_json::Value;

use crate::beside_tests;
use crate::common::{command, json, succeeding, text};

const SNAPSHOTS: usize = 4;

fn built() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("leaking");
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

fn compiled(compiler: &str, flags: &[&str], source: &str) -> PathBuf {
    let program = built().join(format!("{source}-{compiler}{}", flags.concat()));
    let source = beside_tests("programs/leaking").join(source);
    succeeding(
        Command::new(compiler).args(["-g", "-pthread"]).args(flags).arg(source).arg("-o").arg(&program),
    );
    program
}

fn service(profile: &str, name: &str) -> PathBuf {
    let manifest = beside_tests("programs/leaking/services/Cargo.toml");
    let mut cargo = Command::new(env!("CARGO"));
    succeeding(
        cargo
            .args(["build", "--quiet", "--profile", profile, "--manifest-path"])
            .arg(manifest)
            .arg("--target-dir")
            .arg(built()),
    );
    built().join(if profile == "dev" { "debug" } else { profile }).join(name)
}

/// The rows of `leaks`, after some snapshots with at least a round of work between each two.
fn suspects(program: &Path, leak: &str) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("leak.heapwalk");
    let mut run = command(&format!("run -o {{}} -- {{}} {leak}"), &[&file, program]);
    let mut child = run.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (output, (ended_round, rounds)) = (child.stdout.take().unwrap(), std::sync::mpsc::channel());
    std::thread::spawn(move || BufReader::new(output).lines().for_each(|_| _ = ended_round.send(())));
    for taken in 0..SNAPSHOTS {
        rounds.try_iter().for_each(drop);
        (0..2).for_each(|_| rounds.recv().unwrap());
        succeeding(Command::new("kill").args(["-URG", &child.id().to_string()]));
        let deadline = Instant::now() + Duration::from_secs(120);
        while Series::open(&file).unwrap().summaries().len() == taken {
            assert!(Instant::now() < deadline, "no snapshot came");
            std::thread::sleep(Duration::from_millis(20));
        }
    }
    drop(child.stdin.take());
    assert!(child.wait().unwrap().success());
    if leak == "lost" {
        let answer = text("leaks {}", &[&file]);
        assert!(answer.contains("1. (unreachable) ") && !answer.contains("held by"), "{answer}");
    }
    json("leaks {}", &[&file])["rows"].as_array().unwrap().clone()
}

/// For each leak, how the place of the only suspect ends, and a piece of a source line that allocates it.
/// Both ends of a channel hold it, so `|` gives a choice.
#[track_caller]
fn assert_named(program: &Path, leaks: &[(&str, &str, &str)]) {
    assert_eq!(suspects(program, "none"), Vec::<Value>::new(), "{}", program.display());
    for (leak, place, source) in leaks {
        let rows = suspects(program, leak);
        let places = Vec::from_iter(rows.iter().map(|row| row["place"].as_str().unwrap()));
        assert!(
            matches!(places[..], [only] if place.split('|').any(|end| only.ends_with(end))),
            "{} {leak}: {places:?}",
            program.display()
        );
        let texts = Vec::from_iter(rows[0]["lines"].as_array().unwrap().iter().filter_map(|row| {
            let file = std::fs::read_to_string(row["file"].as_str()?).ok()?;
            Some(file.lines().nth(row["line"].as_u64()?.checked_sub(1)? as usize)?.to_owned())
        }));
        assert!(texts.iter().any(|text| text.contains(source)), "{} {leak}: {texts:?}", program.display());
    }
}

const OF_SHOP: &[(&str, &str, &str)] = &[
    ("static", "SESSIONS[]", "format!"),
    ("trait", ".store.receipts[]", "format!"),
    ("channel", ".audit[]|unread[]", "format!"),
    ("closures", ".hooks[]", "format!"),
    ("tasks", "task wait_for_payment()", "tokio::spawn(wait_for_payment"),
    ("cycle", "(unreachable) cycle of Arc<Peer>, from pair_up", "Arc::new(Peer"),
];

#[test]
fn rust_on_several_threads() {
    assert_named(&service("release", "shop"), OF_SHOP);
}

#[test]
fn rust_unoptimised() {
    assert_named(&service("dev", "shop"), OF_SHOP);
}

#[test]
fn rust_on_one_thread() {
    let leaks = [
        ("tree", "relay.acks[]", "format!"),
        ("variant", "relay.link.Up.backlog[]", "backlog.push_back"),
        ("channel", "relay.retries[]|unread[]", "format!"),
        ("local", "TRACE[]", "format!"),
        ("tasks", "task pass_on::{async} in poll_forever()", "tokio::spawn"),
        ("cycle", "(unreachable) cycle of Rc<Subscriber>, from subscribe", "vec![1; 300]"),
    ];
    assert_named(&service("release", "relay"), &leaks);
}

#[test]
fn c_behind_a_variable() {
    let leaks = [
        ("list", "server.sessions[]", "malloc(length + 1)"),
        ("table", "server.cache.buckets[]", "malloc(length + 1)"),
        ("static", "journal.lines[]", "malloc(length + 1)"),
        ("intrusive", "server.timers.previous[]", "malloc(sizeof *timer)"),
        ("lost", "(unreachable) document, from parse_header", "malloc(sizeof *header)"),
    ];
    assert_named(&compiled("gcc", &["-O2"], "server.c"), &leaks);
    assert_named(&compiled("gcc", &["-O0"], "server.c"), &leaks);
}

#[test]
fn c_beside_a_busy_thread() {
    let leaks = [
        ("queue", "pool.finished[]", "calloc"),
        ("tree", "pool.index[]", "calloc(1, 400)"),
        ("local", "scratch[]", "calloc"),
    ];
    assert_named(&compiled("gcc", &["-O2"], "workers.c"), &leaks);
}

#[test]
fn cpp_behind_a_base_pointer() {
    let leaks = [
        ("map", "engine.sinks[].by_topic[].second[]", "text(400"),
        ("deque", "engine.sinks[].waiting[]", "text(400"),
        ("closures", "engine.callbacks[]", "text(400"),
        ("variant", "engine.undo[]", "push_back(text)"),
        ("cycle", "(unreachable) cycle of shared_ptr<Widget>, from open_window", "make_shared<Widget>"),
    ];
    assert_named(&compiled("g++", &["-std=c++17", "-O2"], "engine.cpp"), &leaks);
    assert_named(&compiled("g++", &["-std=c++17", "-O0"], "engine.cpp"), &leaks);
}

#[test]
fn cpp_in_a_singleton() {
    let leaks = [
        ("list", "registry.metrics.series_[]", "struct alignas(32) Sample"),
        ("set", "registry.index.seen_[]", "seen_.insert"),
        ("lost", "(unreachable) Request, from accept_request", "new Request"),
    ];
    assert_named(&compiled("g++", &["-std=c++17", "-O2"], "registry.cpp"), &leaks);
}
