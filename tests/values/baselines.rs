//! Baselines depend on the environment, so each check runs in a child.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use heapwalk::__macros::{Tolerance, check_baseline_with};

use crate::{bytes, panic_of};

/// `version-1.size` must pass for good: users keep such files.
#[test]
fn a_stored_baseline() {
    heapwalk::assert_baseline!((bytes(100), vec![bytes(10)]), "version-1");
}

/// As `cargo nextest` runs an archive of tests with `--workspace-remap`.
#[test]
fn it_is_looked_for_in_the_checkout_that_the_tests_run_in() {
    let checkout = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("other checkout");
    let source = checkout.join(file!());
    fs::create_dir_all(source.with_file_name("baselines")).unwrap();
    fs::write(&source, "").unwrap();
    fs::write(source.with_file_name("baselines/version-1.size"), "no baseline").unwrap();
    let passes_as = |package| {
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.args(["--exact", "baselines::a_stored_baseline"]).env_remove("HEAPWALK_UPDATE");
        let output =
            test.env("CARGO_MANIFEST_DIR", &checkout).env("CARGO_PKG_NAME", package).output().unwrap();
        assert_eq!(
            output.status.success(),
            !String::from_utf8_lossy(&output.stdout).contains("other checkout")
        );
        output.status.success()
    };
    assert!(!passes_as(env!("CARGO_PKG_NAME")) && passes_as("a-user-of-this-package"));
}

#[test]
fn the_spelling_of_tolerances() {
    const PERCENT: u32 = 10;
    assert!(std::env::var_os("HEAPWALK_UPDATE").is_none(), "this test would rewrite the stored baseline");
    let of = |length| (bytes(length), vec![bytes(10)]);
    heapwalk::assert_baseline!(of(113), "version-1", tolerance = 10%);
    heapwalk::assert_baseline!(of(0), "version-1", tolerance = 0%, "never shown");
    heapwalk::assert_baseline!(of(88), "version-1", within = PERCENT%);
    let message = panic_of(|| heapwalk::assert_baseline!(of(87), "version-1", within = 10%, "run {}", 1));
    assert!(message.starts_with("run 1: `of(87)` takes 121 bytes, and"), "{message}");
}

struct Scene(PathBuf);

impl Scene {
    /// In the child this is the whole test.
    fn new() -> Self {
        let test = std::thread::current().name().unwrap().replace("::", "-");
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(&test);
        if let Ok(extra) = std::env::var("HEAPWALK_TEST_EXTRA") {
            let (value, source) = ((bytes(100), bytes(extra.parse().unwrap())), folder.join("test.rs"));
            let is_set = |name| std::env::var_os(name).is_some();
            let tolerance =
                Tolerance { percent: if is_set("TEN") { 10 } else { 0 }, is_tight: is_set("TIGHT") };
            check_baseline_with(&value, "value", "pair", ("", source.to_str().unwrap()), tolerance, None);
            std::process::exit(0);
        }
        _ = fs::remove_dir_all(&folder);
        Self(folder.join("baselines/pair.size"))
    }

    fn run(&self, extra: usize, variables: &[&str]) -> Result<(), String> {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child
            .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
            .env_remove("CI")
            .env_remove("HEAPWALK_UPDATE");
        let output = child
            .envs(variables.iter().map(|name| (name, "1")))
            .env("HEAPWALK_TEST_EXTRA", extra.to_string())
            .output()
            .unwrap();
        if output.status.success() { Ok(()) } else { Err(String::from_utf8(output.stderr).unwrap()) }
    }

    #[track_caller]
    fn fails_with(&self, extra: usize, variables: &[&str], text: &str) {
        let message = self.run(extra, variables).unwrap_err();
        assert!(message.contains(text), "{message}");
    }
}

#[test]
fn written_on_request_and_never_in_ci() {
    let scene = Scene::new();
    scene.fails_with(0, &[], "has no baseline yet");
    scene.fails_with(0, &["HEAPWALK_UPDATE", "CI"], "run the test outside CI with HEAPWALK_UPDATE=1");
    assert!(!scene.0.exists());
    assert_eq!([scene.run(0, &["HEAPWALK_UPDATE"]), scene.run(0, &["CI"])], [Ok(()), Ok(())]);

    let stored = fs::read_to_string(&scene.0).unwrap();
    assert!(
        stored.starts_with("heapwalk baseline 1\n") && stored.ends_with("\n100 total\n100 .0: Vec<u8>\n"),
        "{stored}"
    );
    scene.fails_with(
        1,
        &["HEAPWALK_UPDATE", "CI"],
        "takes 101 bytes, and its baseline is 100 bytes\nwhat grew:\n            +1  .1: Vec<u8> (new)\n",
    );
    assert_eq!(fs::read_to_string(&scene.0).unwrap(), stored);
    assert_eq!(
        [scene.run(9, &["HEAPWALK_UPDATE"]), scene.run(9, &[]), scene.run(5, &[])],
        [Ok(()), Ok(()), Ok(())]
    );
}

#[test]
fn read_as_editors_save_them_or_refused_with_the_cause() {
    let scene = Scene::new();
    scene.run(0, &["HEAPWALK_UPDATE"]).unwrap();
    fs::write(
        &scene.0,
        "\u{feff}heapwalk baseline 1 \r\n\r\n 105\ttotal\r100  .0:  Vec<u8>\r\n5 .1: Vec<u8>",
    )
    .unwrap();
    assert_eq!(scene.run(5, &[]), Ok(()));
    scene.fails_with(7, &[], "what grew:\n            +2  .1: Vec<u8>\nheaviest");
    for (text, cause) in [
        (&b"heapwalk baseline 2\n999 total"[..], "it has format version 2"),
        (b"", "it does not begin with"),
        (b"heapwalk baseline 1\n100 .0: Vec<u8>", "it has no total"),
        (b"heapwalk baseline 1\n<<<<<<< HEAD\n999 total", "line 2 is not a number of bytes"),
        (b"heapwalk baseline 1\n1 total\n999 total", "line 3 repeats `total`"),
        (b"\xff\xfeh\0", "UTF-8"),
    ] {
        fs::write(&scene.0, text).unwrap();
        scene.fails_with(0, &[], cause);
    }
}

#[test]
fn a_tolerance_above_and_on_request_below() {
    let scene = Scene::new();
    scene.run(10, &["HEAPWALK_UPDATE"]).unwrap();
    assert_eq!(
        [scene.run(21, &["TEN"]), scene.run(0, &["TEN", "TIGHT"]), scene.run(10, &["TIGHT"])],
        [Ok(()), Ok(()), Ok(())]
    );
    scene.fails_with(
        22,
        &["TEN"],
        "its baseline is 110 bytes, with a tolerance of 10%\nwhat grew:\n           +12  .1",
    );
    scene.fails_with(22, &["TEN"], "if it varies from run to run: allow that with `tolerance = 11%`");
    scene.fails_with(9, &["TIGHT"], "which is too loose\nwhat the baseline has more of:\n            +1  .1");
    scene.run(11, &["HEAPWALK_UPDATE"]).unwrap();
    scene.fails_with(0, &["TEN", "TIGHT"], "`within = 11%`");
}
