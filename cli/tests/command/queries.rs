//! Each query, on a `.heapwalk` file.

use serde_json::json;

use crate::Folder;
use crate::common::*;

#[test]
fn totals() {
    let folder = Folder::new();
    let file = &[&*folder.series()];
    let snapshots = &json("summary {}", file)["snapshots"];
    assert_eq!(column(snapshots, "bytes"), json!([1_010_480, 1_020_720, 1_030_960]));
    assert_eq!(
        [column(snapshots, "objects"), column(snapshots, "references")],
        [json!([22, 42, 62]), json!([22, 42, 62])]
    );
    assert_eq!(column(&json("summary {} --snapshot 1", file)["snapshots"], "index"), json!([1]));
    assert_eq!(
        text("top {} --limit 2", file),
        "    bytes  count   retained  type\n\
         1,030,000     31  1,030,000  Vec<u8>\n      \
               720     30     30,720  Box<Job>\n... and 1 more row\n"
    );
    let rows = &json("top {} --by retained --snapshot 0", file)["rows"];
    assert_eq!(rows[1], json!({"name": "Vec<Box<Job>>", "count": 1, "bytes": 240, "retained": 10_480}));
    assert_eq!(json("top {} --by count --limit 1", file)["rows"][0]["count"], 31);
    refused("top {} --snapshot 3", file, "no snapshot 3; they run from 0 to 2");
    refused("top {} --of frames", file, "this heap has no frames");
}

#[test]
fn from_a_type_to_a_node_and_its_neighbours() {
    let folder = Folder::new();
    let file = &[&*folder.series()];
    let found = &json("find {} --type Vec<u8>", file)["rows"];
    assert_eq!((found.as_array().unwrap().len(), &found[0]["retained"]), (31, &json!(1_000_000)));
    assert_eq!(json("count {} --type ^Box --regex", file), json!({"count": 30, "bytes": 720}));

    let id = &found[30]["id"];
    let steps = &json(&format!("path {{}} {id}"), file)["steps"];
    assert_eq!(column(steps, "edge"), json!(["root", "jobs", "[29]", "0"]));
    assert_eq!(column(steps, "name"), json!(["Server", "Vec<Box<Job>>", "Box<Job>", "Vec<u8>"]));
    assert_eq!(json(&format!("retainers {{}} {id}"), file)["rows"][0]["id"], steps[2]["id"]);
    let shown = json(&format!("show {{}} {}", steps[2]["id"]), file);
    assert_eq!(
        [&shown["retained"], &shown["dominator"], &shown["edges"][0]["id"]],
        [&json!(1024), &steps[1]["id"], id]
    );
    refused("path {} 9999", file, "no node 9999");
    refused("find {} --type ( --regex", file, "`(` is no regular expression: unclosed group");

    let mistyped = run("find {} --type Box<Jbo>", file);
    assert!(mistyped.code == 0 && mistyped.err.contains("did you mean `Box<Job>`"), "{mistyped:?}");
}

#[test]
fn what_grew() {
    let folder = Folder::new();
    let file = &[&*folder.series()];
    let changes = json("diff {} --from 1", file);
    assert_eq!(
        [column(&changes["rows"], "name"), column(&changes["rows"], "growth_bytes")],
        [json!(["Vec<u8>", "Box<Job>"]), json!([10_000, 240])]
    );
    assert!(text("diff {}", file).starts_with("+20,480 bytes, +40 objects\n"));

    let suspect = first_suspect(file, "Box<Job>", "jobs");
    assert_eq!(
        [&suspect["growth_bytes"], &suspect["owner"]["name"]],
        [&json!(20_480), &json!("Vec<Box<Job>>")]
    );
    assert_eq!(json("leaks {}", file)["rows"].as_array().unwrap().len(), 1);
    let codes =
        ["20K", "20479", "1.5M"].map(|limit| run(&format!("leaks {{}} --fail-over {limit}"), file).code);
    assert_eq!(codes, [0, 1, 2]);
    refused("leaks {} --from 2", file, "does not come before");
}

#[test]
fn help_and_completions() {
    for name in
        "leaks summary top find count show retainers path diff report convert shell completions".split(' ')
    {
        assert!(text(&format!("{name} --help"), &[]).contains(&format!("heapwalk {name} ")), "{name}");
        assert!(text(&format!("{name} --help"), &[]).contains("Example"), "{name}");
    }
    assert!(text("completions bash", &[]).contains("--fail-over"));
    refused("top", &[], "<FILE>");
}

#[test]
fn a_closed_pipe_is_no_error_but_a_failed_check_is() {
    let folder = Folder::new();
    let file = folder.series();
    for (words, code) in [("find {} --json", 0), ("completions zsh", 0), ("leaks {} --fail-over 1", 1)] {
        let mut child = command(words, &[&file]);
        // The reader is gone before the command starts.
        let mut reader =
            std::process::Command::new("true").stdin(std::process::Stdio::piped()).spawn().unwrap();
        child.stdout(reader.stdin.take().unwrap());
        reader.wait().unwrap();
        let output = child.output().unwrap();
        assert_eq!((output.status.code(), output.stderr.is_empty()), (Some(code), code == 0), "{words}");
    }
}
