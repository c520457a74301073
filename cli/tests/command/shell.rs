//! The shell, from a pipe.

use crate::Folder;
use crate::common::*;

#[test]
fn it_answers_as_the_commands_do() {
    let folder = Folder::new();
    let file = &[&*folder.file(crate::moar::version_3(5))];
    for (typed, words) in [
        ("summary all", "summary {}"),
        ("snapshot 1\nsummary", "summary {} --snapshot 1"),
        ("\u{feff}  top   objects by size\r\n\r\n# a note\r", "top {}"),
        ("top 1 objects by count", "top {} --by count --limit 1"),
        ("top frames", "top {} --of frames"),
        ("top 3 stables by size", "top {} --of type-tables"),
        ("find 100 objects type=\"Ticket\"", "find {} --type Ticket"),
        ("find objects repr = “VMArray” type~'^T'", "find {} --repr VMArray"),
        ("find frames name=\"main\"", "find {} --of frames --name main"),
        ("count stables type=Ticket", "count {} --of stables --type Ticket"),
        ("forget snapshot 4\npath 4\nexit\npath 5", "path {} 4"),
        ("exclude 3\nforget\npath 4", "path {} 4 --exclude 3"),
        ("exclude label \"$log\"\nexclude nothing\npath 4", "path {} 4"),
        ("exclude 3\nsnapshot 0\npath 4", "path {} 4"),
        ("show 2", "show {} 2"),
        ("incidents 4", "retainers {} 4"),
        ("diff 2", "diff {} --from 2"),
        ("leaks", "leaks {}"),
    ] {
        let answer = outcome(&mut command("shell {}", file), typed);
        assert_eq!((answer.out, answer.err, answer.code), (text(words, file), String::new(), 0), "{typed}");
    }
    assert_eq!(outcome(&mut command("shell {}", file), "summary every 2").out.lines().count(), 4);
}

#[test]
fn more_goes_on_where_a_list_ended() {
    let folder = Folder::new();
    let file = &[&*folder.series()];
    let pages = outcome(
        &mut command("shell {} --json", file),
        "find 7 objects type=\"Box<Job>\"\nmore\nmore 100\nmore",
    )
    .out;
    let rows = |page: &str| {
        serde_json::from_str::<serde_json::Value>(page).unwrap()["rows"].as_array().unwrap().clone()
    };
    assert_eq!(Vec::from_iter(pages.lines().map(|page| rows(page).len())), [7, 7, 16, 0]);
    assert_eq!(
        Vec::from_iter(pages.lines().flat_map(rows)),
        rows(&text("find {} --type Box<Job> --json", file))
    );
}

#[test]
fn a_mistake_is_explained_and_the_next_command_runs() {
    let folder = Folder::new();
    let typed =
        "more\nsnapshot 9\npath\npath x\nfind objects kind=1\nfind type=\"a\nfrobnicate\nexclude 999\nhelp";
    let answer = outcome(&mut command("shell {}", &[&folder.series()]), typed);
    let causes = [
        "no list",
        "no snapshot 9",
        "it goes: path ID",
        "nothing at `x`",
        "`kind = 1` is not",
        "not closed",
        "is no command",
        "no node 999",
    ];
    assert!(
        answer.err.lines().count() == 8
            && answer.err.lines().zip(causes).all(|(line, cause)| line.contains(cause)),
        "{answer:?}"
    );
    assert!(answer.out.contains("incidents ID"));
}
