//! Leaks that are planted now, by programs of each runtime.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::common::*;
use crate::{beside_tests, from_environment};

pub(crate) fn rakudo_series(folder: &Path) -> PathBuf {
    let file = folder.join("app.mvmheap");
    succeeding(
        Command::new("raku")
            .arg(format!("--profile={}", file.display()))
            .arg(beside_tests("programs/leak.raku")),
    );
    file
}

#[test]
fn rakudo() {
    let folder = tempfile::tempdir().unwrap();
    let file = rakudo_series(folder.path());
    assert_eq!(json("count {} --type Receipt", &[&file])["count"], 900);
    assert_eq!(first_suspect(&[&file], "Receipt", "Ledger")["place"], "$ledger.(Ledger)[]");
}

pub(crate) fn node_snapshots(folder: &Path) -> [PathBuf; 3] {
    succeeding(Command::new("node").arg(beside_tests("programs/leak.mjs")).current_dir(folder));
    [0, 1, 2].map(|round| folder.join(format!("{round}.heapsnapshot")))
}

#[test]
fn node() {
    let folder = tempfile::tempdir().unwrap();
    let files = node_snapshots(folder.path());
    let suspect = first_suspect(&files.each_ref().map(|file| &**file), "Session", "sessions");
    let sessions = suspect["types"].as_array().unwrap().iter().find(|row| row["name"] == "Session").unwrap();
    assert_eq!(sessions["growth_count"], 1000);
    assert_eq!(suspect["place"], "server.sessions[]");
    let at = |place: &str| json(&format!("show {{}} {place}"), &[&files[2]])["name"].take();
    assert_eq!(["server.sessions", "server.sessions[]"].map(at), ["Object", "Session"]);
}

#[test]
fn node_with_variables_of_modules_and_closures() {
    let folder = tempfile::tempdir().unwrap();
    succeeding(Command::new("node").arg(beside_tests("programs/caches.mjs")).current_dir(&folder));
    let files = [0, 1, 2].map(|round| folder.path().join(format!("{round}.heapsnapshot")));
    let rows = json("leaks {} {} {}", &files.each_ref().map(|file| &**file))["rows"].take();
    let holders = |row: &serde_json::Value| {
        let others = row["also_held_by"].as_array().into_iter().flatten();
        let mut all = Vec::from_iter(others.chain([&row["place"]]).map(|place| place.as_str().unwrap()));
        all.sort_unstable();
        all.join(" and ")
    };
    assert_eq!(
        Vec::from_iter(rows.as_array().unwrap().iter().take(4).map(holders)),
        ["requestCache.map[]", "byName[] and users[]", "seen[]", "history[]"]
    );
}

/// What the other suites left there.
pub(crate) fn written(name: &str) -> PathBuf {
    from_environment("HEAPWALK_WRITTEN").join(name)
}

#[test]
fn rust() {
    let suspect = first_suspect(&[&written("rust.heapwalk")], "Box<Session>", "sessions");
    assert!(suspect["growth_bytes"].as_u64() > Some(1500 * 1024) && suspect["place"] == "Server.sessions[]");
    let (line, file) = (&suspect["lines"][0], written("rust.heapwalk"));
    assert_eq!(line["value"], 2000 * 1024);
    let source = std::fs::read_to_string(line["file"].as_str().unwrap()).unwrap();
    assert!(
        source
            .lines()
            .nth(line["line"].as_u64().unwrap() as usize - 1)
            .unwrap()
            .contains("with_capacity(1024)")
    );

    let session = &suspect["id"];
    assert_eq!(json(&format!("show {{}} {session}"), &[&file])["lines"][0]["value"], 1024);
    let lines = json(&format!("lines {{}} --retained-by {session}"), &[&file]);
    // The user's name has more digits in some sessions.
    assert!(
        [24, 32].iter().any(|name| column(&lines["rows"], "value") == json!([1024, 40, name])),
        "{lines}"
    );
    let stacks = folded(&file, "--by-origin");
    assert!(
        stacks.iter().all(|stack| stack.contains("main") && !stack.contains("heapwalk::")),
        "{stacks:#?}"
    );
}

#[test]
fn haskell() {
    let suspect = first_suspect(&[&written("haskell/haskell.heapwalk")], "Main.Request", "Main.Server");
    // A cell, a request, and a byte array with its header.
    assert_eq!(suspect["growth_bytes"], 1500 * (24 + 24 + 16 + 504));
    assert_eq!(suspect["place"], "Main.Server.seen[]");
}

#[test]
fn aeson() {
    let rows = json("leaks {}", &[&written("haskell/service.heapwalk")])["rows"].take();
    assert_eq!([&rows[0]["name"], &rows[0]["place"]], ["Main.Event", "Main.Service.accounts[].history[]"]);
    assert_eq!([&rows[1]["name"], &rows[1]["place"]], ["THUNK of Main", "Main.Service.turnover[]"]);
}

#[test]
fn ocaml() {
    let file = written("ocaml/default/test/ocaml.heapwalk");
    assert_eq!(first_suspect(&[&file], "string", "xxx")["growth_bytes"], 200 * (24 + 112));

    // The strings beside them gain more bytes on the heap.
    let file = written("ocaml/default/test/bigarrays.heapwalk");
    assert_eq!(json("leaks {}", &[&file])["rows"][0]["growth_bytes"], 20 * (24 + 56 + 100_000));
    let top = json("top {}", &[&file])["rows"][0].take();
    assert_eq!([&top["name"], &top["external_bytes"]], [&json!("bigarray"), &json!(3_000_000)]);
    assert_eq!(top["retained"], 30 * (56 + 100_000));
    assert_eq!(run("leaks {} --fail-over-total 1M", &[&file]).code, 1);
}

#[test]
fn lwt() {
    let (folder, server) = (tempfile::tempdir().unwrap(), written("ocaml/default/example/chat.exe"));
    let file = folder.path().join("chat.heapwalk");
    succeeding(Command::new(server).arg(&file));
    let rows = json("leaks {}", &[&file])["rows"].take();
    assert_eq!([&rows[0]["name"], &rows[0]["place"]], ["session", "Chat.sessions[]"]);
    // A binding, a session, its user and one line, and a table that doubled twice.
    assert_eq!(rows[0]["growth_bytes"], 600 * (32 + 24 + 24 + 24 + 1016) + 8 * (512 - 128));
    assert_eq!(rows[1]["name"], "closure Chat.say_goodbye");
    assert!(rows[1]["place"].as_str().unwrap().starts_with("Chat.stopping."), "{rows:#}");
    let text = text("leaks {}", &[&file]);
    assert!(text.contains("example/chat.ml:17, in Chat.serve"), "{text}");
}

#[test]
fn from_c() {
    let totals = json("summary {}", &[&written("c/c.heapwalk.pb.gz")])["metrics"].take();
    assert_eq!([&totals["allocated_bytes"], &totals["peak_bytes"], &totals["live_bytes"]], [120, 120, 80]);
    let lines = json("lines {}", &[&written("c/c.heapwalk.tracked")])["rows"].take();
    assert_eq!(
        [column(&lines, "function"), column(&lines, "value")],
        [json!(["tracked", ""]), json!([80, 40])]
    );
    assert_eq!(
        column(&json("summary {}", &[&written("c/c.heapwalk")])["snapshots"], "bytes"),
        json!([40, 9])
    );
}
