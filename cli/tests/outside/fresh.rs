//! Leaks that are planted now, by programs of each runtime.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::common::*;
use crate::{beside_tests, from_environment};

#[test]
fn rakudo() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("app.mvmheap");
    succeeding(
        Command::new("raku")
            .arg(format!("--profile={}", file.display()))
            .arg(beside_tests("programs/leak.raku")),
    );
    assert_eq!(json("count {} --type Receipt", &[&file])["count"], 900);
    first_suspect(&[&file], "Receipt", "Ledger");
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
}

/// What the other suites left there.
fn written(name: &str) -> PathBuf {
    from_environment("HEAPWALK_WRITTEN").join(name)
}

#[test]
fn rust() {
    let suspect = first_suspect(&[&written("rust.heapwalk")], "Box<Session>", "sessions");
    assert!(suspect["growth_bytes"].as_u64() > Some(1500 * 1024));
}

#[test]
fn haskell() {
    let suspect = first_suspect(&[&written("haskell/haskell.heapwalk")], "Main.Request", "Main.Server");
    // A cell, a request, and a byte array with its header.
    assert_eq!(suspect["growth_bytes"], 1500 * (24 + 24 + 16 + 504));
}

#[test]
fn ocaml() {
    let file = written("ocaml/default/test/ocaml.heapwalk");
    assert_eq!(first_suspect(&[&file], "string", "xxx")["growth_bytes"], 200 * (24 + 112));
}

#[test]
fn from_c() {
    assert_eq!(
        column(&json("summary {}", &[&written("c/c.heapwalk")])["snapshots"], "bytes"),
        json!([40, 9])
    );
}
