//! `leaks` as a check in CI.

use std::path::PathBuf;

use heapwalk::Walk;
use heapwalk::toolkit::files::{Appender, Entry, process_with_id};
use serde_json::json;

use crate::Folder;
use crate::common::*;

#[derive(Walk)]
struct App {
    cache: Vec<u8>,
    cached: Vec<u16>,
    log: String,
}

/// Of 10,000 bytes at first, each step adds 5,000 to `cache`, 200 to `cached` and 100 to `log`.
fn app(step: usize) -> heapwalk::Graph {
    let log = "x".repeat(1000 + 100 * step);
    heapwalk::capture(&App { cache: vec![0; 7000 + 5000 * step], cached: vec![0; 1000 + 100 * step], log })
}

fn three_steps(folder: &Folder) -> PathBuf {
    (0..4).for_each(|step| heapwalk::snapshot::append(folder.path("app.heapwalk"), &app(step)).unwrap());
    folder.path("app.heapwalk")
}

#[test]
fn each_limit_passes_at_its_figure_and_fails_below_it() {
    let folder = Folder::new();
    let file = &[&*three_steps(&folder)];
    for (flags, passing, failing) in [
        ("--fail-over", "15000", "14999"),
        ("--fail-over-total", "15900", "15899"),
        ("--fail-over-percent", "159", "158.9"),
        ("--allow App.cache --fail-over", "600", "599"),
        ("--allow App.cache --allow App.cached --fail-over", "300", "299"),
        ("--allow App.cache --fail-over-total", "900", "899"),
        ("--allow App.cache --from -2 --fail-over-total", "300", "299"),
        ("--from -3 --to -2 --fail-over 1M --fail-over-total", "5300", "5299"),
    ] {
        let codes = [passing, failing].map(|limit| run(&format!("leaks {{}} {flags} {limit}"), file).code);
        assert_eq!(codes, [0, 1], "{flags}");
    }
    assert_eq!(
        run("leaks {} --allow App.cache --fail-over 10 --fail-over-percent 5%", file).err,
        "failed: App.cached: a suspect grew by 600 bytes, and the limit is 10\n\
         failed: the total grew by 900 bytes, and the limit is 500, or 5% of 10,000\n"
    );
    assert_eq!(json("diff {} --from -2", file)["compared"], json!([2, 3]));
}

#[test]
fn it_fails_closed() {
    let folder = Folder::new();
    let file = &[&*three_steps(&folder)];
    refused("leaks {} --from -5 --fail-over 1M", file, "there is no snapshot -5; there are 4");
    refused("leaks {} --allow App.cache", file, "--fail-over");
    for percent in ["NaN", "inf", "-1", "ten"] {
        refused(&format!("leaks {{}} --fail-over-percent={percent}"), file, "give a percentage");
    }
    assert_eq!(run("leaks {} --allow= --fail-over 1", file).code, 1);

    let whole = std::fs::read(file[0]).unwrap();
    let cut = folder.file(&whole[..whole.len() - 1]);
    assert!(
        ["total", "percent"].iter().all(|limit| run(
            &format!("leaks {{}} --fail-over-{limit} 1000000"),
            &[&cut]
        )
        .code
            == 2)
    );

    let restarted = Entry { process: Some(process_with_id(5_000_000)), ..Entry::now() };
    Appender::open(file[0]).unwrap().append(&app(100), restarted).unwrap();
    let outcome = run("leaks {} --fail-over 1M", file);
    assert!(outcome.code == 2 && outcome.err.contains("snapshot 4 is of a later run"), "{outcome:?}");
    assert_eq!(run("leaks {} --fail-over 1M --to 3", file).code, 0);
}

#[test]
fn a_snapshot_that_is_left_out_counts_with_its_external_bytes() {
    use heapwalk::table::{Row, Table, Type};
    use heapwalk::{Address, Source, Walker};

    let (folder, start) = (Folder::new(), Address::new(0x1000));
    let file = folder.path("images.heapwalk");
    for [pixel_bytes, next] in [[100, 0], [100, 0], [5100, 0xdead_0000u64]] {
        let image = Type::new("image").bytes(24).row(Row::external("pixels", 0..8).bytes(8..16));
        let table = Table::builder().with(image.row(Row::pointer("next", 16..24))).build().unwrap();
        let heap = Source::bytes(start, [0x9000, pixel_bytes, next].map(u64::to_ne_bytes).concat());
        heapwalk::snapshot::append(&file, &Walker::with_source(table, heap).capture([start])).unwrap();
    }
    let codes =
        [5000, 4999].map(|limit| run(&format!("leaks {{}} --fail-over-total {limit}"), &[&file]).code);
    assert_eq!(codes, [0, 2]);
}
