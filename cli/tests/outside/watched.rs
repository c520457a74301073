//! A leaking program that is killed at a limit on its memory, as a container would be.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use heapwalk::toolkit::files::resident_bytes;
use serde_json::Value;

use crate::common::*;

/// As in `examples/watched.rs`.
const LIMIT: u64 = 256 << 20;

fn source_line(row: &Value) -> String {
    let source = std::fs::read_to_string(row["file"].as_str().unwrap()).unwrap();
    source.lines().nth(row["line"].as_u64().unwrap() as usize - 1).unwrap().to_owned()
}

#[test]
fn its_file_names_the_leak_within_its_roots_and_the_one_outside() {
    let folder = tempfile::tempdir().unwrap();
    let file = &[&*folder.path().join("app.heapwalk")];
    let example = Path::new(HEAPWALK).with_file_name("examples/watched");
    // The second run is the one that a service manager starts after the kill.
    for limit in [LIMIT, 0] {
        let count = || heapwalk::snapshot::Series::open(file[0]).map_or(0, |series| series.summaries().len());
        let (before, mut program) = (count(), Command::new(&example).arg(file[0]).spawn().unwrap());
        while count() == before || resident_bytes(program.id()).expect("it ended by itself") < limit {
            assert!(program.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(5));
        }
        program.kill().and_then(|()| program.wait()).unwrap();
    }

    let leaks = json("leaks {}", file);
    let (within, outside) = (&leaks["rows"][0], &leaks["unreached"]["rows"][0]);
    assert!(within["place"] == "Shop.receipts[]" && leaks["mixes_runs"] == false, "{leaks:#}");
    let sampled = within["lines"].as_array().unwrap().iter().find(|row| row["line"] != 0).unwrap();
    assert!(source_line(sampled).contains("repeat(4000)") && source_line(outside).contains(".leak()"));
    // Each customer leaves 20,000 bytes within the roots, and 10,000 outside.
    let ratio = within["growth_bytes"].as_f64().unwrap() / outside["growth_bytes"].as_f64().unwrap();
    assert!(within["growth_bytes"].as_u64() > Some(LIMIT / 4) && (1.6..2.5).contains(&ratio), "{leaks:#}");

    let explained = leaks["unreached"]["explained_percent"].as_u64().unwrap();
    let last = leaks["compared"].as_array().unwrap().last().unwrap();
    assert!(
        (60..73).contains(&explained)
            && text("leaks {}", file).contains(&format!("Your roots explain {explained}%"))
    );
    assert!(
        text(&format!("summary {{}} --snapshot {last}"), file)
            .contains(&format!("your roots explain {explained}% of the heap"))
    );
}
