//! A series with damage in it gives its whole snapshots.

use serde_json::json;

use crate::Folder;
use crate::common::*;

/// Its bytes, and where each of its three snapshots begins.
fn series(folder: &Folder) -> (Vec<u8>, Vec<usize>) {
    let bytes = std::fs::read(folder.series()).unwrap();
    let starts = Vec::from_iter(memchr::memmem::find_iter(&bytes, b"SNAP"));
    assert_eq!(starts.len(), 3);
    (bytes, starts)
}

#[test]
fn what_is_no_snapshot_is_passed_over_with_a_warning() {
    let folder = Folder::new();
    let (bytes, starts) = series(&folder);
    let objects = column(&json("summary {}", &[&folder.file(&bytes)])["snapshots"], "objects");
    for (damaged, whole, warning) in [
        ([&bytes[..], &[0; 4096]].concat(), &[0, 1, 2][..], format!("cut off at offset {}", bytes.len())),
        ([&bytes[..], &[7; 4096]].concat(), &[0, 1, 2], format!("damaged at offset {}", bytes.len())),
        (
            [&bytes[..starts[1]], b"lost", &bytes[starts[1] + 4..]].concat(),
            &[0, 2],
            format!("damaged at offset {}", starts[1]),
        ),
        (
            [&bytes[..starts[1] + 99], &bytes].concat(),
            &[0, 0, 1, 2],
            format!("damaged at offset {}", starts[1]),
        ),
    ] {
        let file = folder.file(damaged);
        let expected = json!(Vec::from_iter(whole.iter().map(|&index| &objects[index])));
        assert_eq!(column(&json("summary {}", &[&file])["snapshots"], "objects"), expected);
        assert!(run("top {}", &[&file]).err.contains(&warning), "{warning}");
        assert_eq!(json("leaks {}", &[&file])["rows"][0]["place"], "Server.jobs[]");
        assert_eq!(run("leaks {} --fail-over 1G", &[&file]).code, 2);
    }
}

#[test]
fn a_snapshot_that_fails_its_checksum_is_left_out_unless_it_is_asked_for() {
    let folder = Folder::new();
    let (mut bytes, starts) = series(&folder);
    let second = text("top {} --snapshot 1", &[&folder.file(&bytes)]);
    bytes[starts[2] + 70] ^= 1;
    let (file, mended) = (folder.file(bytes), folder.path("mended.heapwalk"));
    let outcome = run("top {}", &[&file]);
    assert!(outcome.out == second && outcome.err.contains("snapshot 2 is damaged"), "{outcome:?}");
    refused("top {} --snapshot 2", &[&file], "snapshot 2 fails its checksum");

    let leaks = json("leaks {}", &[&file]);
    assert_eq!(
        [&leaks["compared"], &leaks["left_out"]],
        [&json!([0, 1]), &json!([{"index": 2, "gaps": ["damaged"]}])]
    );
    assert_eq!(run("leaks {} --fail-over 15K", &[&file]).code, 2);
    text("convert {} -o {}", &[&file, &mended]);
    let outcome = run("top {}", &[&mended]);
    assert_eq!((outcome.out, outcome.err), (second, String::new()));
}
