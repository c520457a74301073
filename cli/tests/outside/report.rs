//! The report and the flame graph, as they behave in headless Chromium.

use std::path::Path;

use heapwalk::Walk;
use serde_json::json;

use crate::common::*;
use crate::fresh::{node_snapshots, rakudo_series, written};
use crate::oracles::script;

/// The script is given the page, where to save a screenshot, and `more`.
#[track_caller]
fn browse(name: &str, page: &Path, more: &[&str]) {
    let screenshot = format!("{}/{}.png", env!("CARGO_TARGET_TMPDIR"), page.file_name().unwrap().display());
    succeeding(script(name).arg(page).arg(screenshot).args(more));
}

fn write_report(files: &[&Path], page: &Path) {
    text(&format!("report -o {{}}{}", " {}".repeat(files.len())), &[&[page], files].concat());
}

/// The page must lead to one of the `count` leaked objects, and say of it what the commands say.
#[track_caller]
fn reach_retainers(files: &[&Path], page: &Path, name: &str, count: u64) {
    write_report(files, page);
    let expected = json!({"command": HEAPWALK, "file": files.last(), "name": name, "count": count});
    browse("retainers.mjs", page, &[&expected.to_string()]);
}

#[test]
fn rust() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("rust.html");
    reach_retainers(&[&written("rust.heapwalk")], &page, "Box<Session>", 2000);
    browse("origins.mjs", &page, &[]);
}

#[test]
fn rakudo() {
    let folder = tempfile::tempdir().unwrap();
    reach_retainers(&[&rakudo_series(folder.path())], &folder.path().join("rakudo.html"), "Receipt", 900);
}

#[test]
fn page_of_node() {
    let folder = tempfile::tempdir().unwrap();
    let (files, page) = (node_snapshots(folder.path()), folder.path().join("node.html"));
    reach_retainers(&files.each_ref().map(|file| &**file), &page, "Session", 1500);
    browse("report.mjs", &page, &[]);
}

#[test]
fn page_of_a_long_list() {
    #[derive(Walk)]
    struct Link {
        next: Option<Box<Link>>,
        last: Vec<u8>,
    }
    let end = Link { next: None, last: vec![0; 1000] };
    let list = (0..100_000).fold(end, |next, _| Link { next: Some(Box::new(next)), last: Vec::new() });
    let folder = tempfile::tempdir().unwrap();
    let [file, page] = ["list.heapwalk", "list.html"].map(|name| folder.path().join(name));
    heapwalk::snapshot::append(&file, &heapwalk::capture(&list)).unwrap();
    // Dropping it would overflow the stack.
    std::mem::forget(list);
    write_report(&[&file], &page);
    browse("list.mjs", &page, &[]);
}

#[test]
fn page_with_all_that_a_suspect_can_say() {
    let folder = tempfile::tempdir().unwrap();
    let [file, page] = ["jobs.heapwalk", "verdicts.html"].map(|name| folder.path().join(name));
    for count in [10, 20] {
        let jobs = (Box::new(vec![vec![0u8; 1000]; count]), vec![vec![0u16; 100]; count]);
        heapwalk::snapshot::append(&file, &heapwalk::capture(&jobs)).unwrap();
    }
    write_report(&[&file], &page);

    // No one small heap has all of these, so they are written into the page.
    let html = std::fs::read_to_string(&page).unwrap();
    let written = html.split_once("application/json\">").unwrap().1.split_once("</script>").unwrap().0;
    let mut data: serde_json::Value = serde_json::from_str(written).unwrap();
    let first = &mut data["suspects"][0];
    first["trend"] = json!("growing");
    first["bytes_per_second"] = json!(2048.0);
    first["also_held_by"] = json!(["<b>index[]"]);
    first["lines_estimated"] = json!(true);
    first["lines"] = json!([{"file": "a.rs", "line": 7, "function": "f", "value": 9, "inclusive": 9}]);
    first["path"][0]["plumbing"] = json!(true);
    data["suspects"][1]["warm_up"] = json!(true);
    data["suspects"][1]["trend"] = json!("levelled");
    std::fs::write(&page, html.replace(written, &data.to_string())).unwrap();
    browse("verdicts.mjs", &page, &[]);
}

#[test]
fn page_of_a_profile_and_its_flame_graph() {
    let profile = holding(
        "load;parse;parse 40\nload 20\ndraw;xmalloc 30\ndraw;</text><script>alert(1)</script>]]> 10\n",
    );
    let folder = tempfile::tempdir().unwrap();
    for (command, name) in [("flame", "flame.svg"), ("report", "flame.html")] {
        let page = folder.path().join(name);
        text(&format!("{command} {{}} -o {{}}"), &[&profile, &page]);
        browse("flame.mjs", &page, &[]);
    }
    browse("profile.mjs", &folder.path().join("flame.html"), &[]);
}
