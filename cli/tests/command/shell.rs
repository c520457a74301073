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
        ("top --by retained --limit 2 --json", "top {} --by retained --limit 2 --json"),
        ("find --type='Ticket' # a note", "find {} --type Ticket"),
        ("snapshot 1\nflame -o -", "flame {} --snapshot 1 -o -"),
        ("snapshot 3\ndiff --from -4", "diff {} --from 1 --to 3"),
        ("exclude 3\npath 4 --raw\n", "path {} 4 --raw --exclude 3"),
        ("snapshot 1\nsummary --snapshot 2", "summary {} --snapshot 2"),
        (&format!("heapwalk show {} 2", file[0].display()), "show {} 2"),
        ("waste", "waste {}"),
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
    assert!(answer.out.contains("incidents ID") && answer.code == 2);
}

#[test]
fn a_script_exits_with_the_worst_code_of_its_commands() {
    let folder = Folder::new();
    let file = &[&*folder.series()];
    for (typed, code, said) in [
        ("leaks --fail-over 1K\ntop", 1, "failed: "),
        ("top --by weight\nleaks --fail-over 1K", 2, "invalid value 'weight' for '--by <ORDER>'"),
        ("leaks other.heapwalk", 2, "no file of this shell"),
        ("run -o x true", 2, "is no command"),
        ("top --help", 0, ""),
    ] {
        let answer = outcome(&mut command("shell {}", file), typed);
        assert!(answer.code == code && answer.err.contains(said), "{typed}: {answer:?}");
    }
}

#[test]
fn a_profile_takes_many_questions_too() {
    let profile = holding("main (a.c:1);f (a.c:5) 8\nmain (a.c:2);g (b.c:1) 2\n");
    let file = &[&*profile];
    let answer = outcome(&mut command("shell {}", file), "top --fold f\nlines\nsummary\ntop");
    let expected =
        ["top {} --fold f", "lines {}", "summary {}", "top {}"].map(|words| text(words, file)).concat();
    assert_eq!((answer.out, answer.code), (expected, 0));
}
