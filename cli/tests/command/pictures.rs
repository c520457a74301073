//! Flame graphs, read back as XML.

use std::path::Path;

use quick_xml::events::Event;

use crate::common::*;

fn tooltips(flags: &str, files: &[&Path]) -> Vec<String> {
    let picture = holding("");
    text(&format!("flame -o {{}}{}{flags}", " {}".repeat(files.len())), &[&[&*picture], files].concat());
    let svg = std::fs::read_to_string(&picture).unwrap();
    assert!(svg.len() < 2_000_000);
    let (mut reader, mut found) = (quick_xml::Reader::from_str(&svg), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) if tag.name().0 == b"title" => found.push(
                quick_xml::escape::unescape(&reader.read_text(tag.name()).unwrap()).unwrap().into_owned(),
            ),
            Event::Eof => return found,
            _ => {}
        }
    }
}

#[test]
fn upright_inverted_and_as_a_difference() {
    let (before, after) = (holding("a;x 6\nb;x;malloc 3\nb 1\n"), holding("a;x 8\nc 1\n"));
    let all = "all\n10 weight (100.00%)";
    let x = "x\n3 weight (30.00%)\nFolded into it: malloc";
    assert_eq!(
        tooltips("", &[&before]),
        [all, "a\n6 weight (60.00%)", "x\n6 weight (60.00%)", "b\n4 weight (40.00%)", x]
    );
    let x = "x\n9 weight (90.00%)\nFolded into it: malloc";
    assert_eq!(
        tooltips(" --inverted", &[&before]),
        [all, x, "a\n6 weight (60.00%)", "b\n3 weight (30.00%)", "b\n1 weight (10.00%)"]
    );
    let changes = [
        "all\n9 weight (-1)",
        "a\n8 weight (+2)",
        "x\n8 weight (+2)",
        "b\n0 weight (-4)",
        "x\n0 weight (-3)",
        "c\n1 weight (+1)",
    ];
    assert_eq!(tooltips("", &[&before, &after]), changes);
}

#[test]
fn a_name_stays_one_frame_of_plain_text() {
    let names =
        r#""0x1: </text><script> (a.c:1)","0x2: [u8; 4] (a.c:2)","0x3: two\nlines\u001b[0m\uffff (a.c:3)""#;
    let file = holding(format!(
        r#"{{"dhatFileVersion":2,"mode":"heap","bklt":false,"pps":[{{"tb":5,"tbk":1,"fs":[2,1,0]}}],"ftbl":[{names}]}}"#
    ));
    let last = r"two\nlines\u{1b}[0m\u{ffff}";
    let drawn: Vec<_> =
        tooltips("", &[&file]).iter().map(|tooltip| tooltip.lines().next().unwrap().to_owned()).collect();
    assert_eq!(drawn, ["all", "</text><script>", "[u8; 4]", last]);
    assert_eq!(folded(&file, ""), [format!("</text><script>;[u8； 4];{last} 5")]);
    assert!(
        text("top {}", &[&file]).lines().count() == 4 && text("top {} --stacks u8", &[&file]).contains(last)
    );
}

#[test]
fn a_picture_stays_small() {
    let labelled = holding(String::from_iter(
        (1..=100).map(|weight| format!("f(~ {weight}{} ~) {weight}\n", "x".repeat(weight))),
    ));
    let found = tooltips("", &[&labelled]);
    assert_eq!((found.len(), &*found[1]), (22, "f(~ other ~)\n3,240 weight (64.16%)"));
    assert!(found[2].starts_with(&format!("f(~ 100{}... ~)", "x".repeat(77))));

    let wide =
        holding(String::from_iter((0..20_000).map(|number| format!("main;{number}{} 1\n", "<".repeat(500)))));
    assert!(tooltips("", &[&wide]).len() > 100);
}
