//! Folded text, as samplers and scripts write it.

use serde_json::{Value, json};

use crate::Folder;
use crate::common::*;

/// Its metrics, and its warnings.
fn summary(content: impl AsRef<[u8]>) -> (Value, String) {
    let outcome = run("summary {} --json", &[&holding(content)]);
    assert_eq!(outcome.code, 0, "{outcome:?}");
    (serde_json::from_str::<Value>(&outcome.out).unwrap()["metrics"].take(), outcome.err)
}

#[test]
fn a_stack_may_be_empty_wherever_it_stands() {
    let [load, run] = ["run (app.py:3);load (app.py:9) 7\n", "run (app.py:4) 2\n"];
    for content in [[" 5\n", load, run], [load, " 5\n", run], [run, load, " 5\n"]].map(|lines| lines.concat())
    {
        assert_eq!(summary(&content), (json!({"weight": 14}), String::new()));
        assert_eq!(folded(&holding(content), ""), ["(unknown callers) 5", "run 2", "run;load 7"]);
    }
    assert_eq!(summary(" 5\n").0["weight"], 5);
    assert_eq!(summary(format!("{run} 5\n")).0["weight"], 7);
    refused("summary {}", &[&holding("1\n2\n3\n")], "no profile");
}

#[test]
fn stray_lines_are_named_and_left_out() {
    for (stacks, weight) in [("a;b 1\na;c 2\n", 3), ("a 1\nb 2\nc 4\n", 7), ("f (a.py:1) 3\n", 3)] {
        for stray in
            ["Done.", "Samples: 100", "py-spy> Wrote it. Samples: 100 Errors: 0", "failed; try again"]
        {
            for content in [format!("{stacks}{stray}\n"), format!("{stray}\n{stacks}")] {
                let (metrics, warnings) = summary(&content);
                assert!(
                    metrics["weight"] == weight && warnings.contains(stray),
                    "{content}{metrics}{warnings}"
                );
            }
            assert_eq!(summary(format!("{stacks}{stray}\n{stacks}")).0["weight"], 2 * weight);
        }
    }
    assert!(summary("a;b 1\nDone in 12\n").1.contains("line 2: `Done in` is taken for a stack"));
}

#[test]
fn the_first_line_may_be_as_long_as_any() {
    let long = Vec::from_iter((0..70_000).map(|depth| format!("f{depth} (a.c:{depth})"))).join(";");
    assert!(long.len() > 1 << 20);
    for above in ["", "Starting\n"] {
        assert_eq!(summary(format!("{above}{long} 5\nmain 1\n")).0["weight"], 6);
    }
}

#[test]
fn negative_weights_are_what_was_freed() {
    let content = "# mode: memory\n\nP1;load 8192\nP1;drop -4096\nP1;load -100.5\n\n# duration: 900\n";
    let metrics = json!({"weight": 3995.5, "weight_gained": 8192.0, "weight_lost": 4196.5});
    assert_eq!(summary(content), (metrics, String::new()));
    let file = holding(content);
    let rows = json("top {}", &[&file])["rows"].take();
    assert_eq!(
        ["name", "value", "gained", "lost"].map(|key| rows[1][key].clone()),
        [json!("drop"), json!(-4096.0), json!(0.0), json!(4096.0)]
    );
    assert_eq!(json("top {} --metric weight_lost", &[&file])["rows"][1]["value"], 100.5);
    assert_eq!(folded(&file, ""), ["P1;drop -4096", "P1;load -100.5", "P1;load 8192"]);
    let export = Folder::new();
    text("convert {} -o {}", &[&file, &export.path("out.pb.gz")]);
    assert_eq!(folded(&export.path("out.pb.gz"), ""), folded(&file, ""));
}

#[test]
fn two_weights_are_before_and_after() {
    let content = "main;load 10 30\nmain;save 20 5\nmain;gone 4 0\nmain 1 1\n";
    assert_eq!(summary(content), (json!({"weight": 36, "weight_before": 35}), String::new()));
    let rows = json("top {}", &[&holding(content)])["rows"].take();
    assert_eq!(column(&rows, "name"), json!(["load", "save", "main", "gone"]));
    assert_eq!(
        [column(&rows, "before"), column(&rows, "value")],
        [json!([10, 20, 1, 4]), json!([30, 5, 1, 0])]
    );

    let [earlier, later] =
        ["main;load 10\nmain;save 20\nmain;gone 4\nmain 1\n", "main;load 30\nmain;save 5\nmain 1\n"];
    let boxes = |picture: String| {
        Vec::from_iter(picture.lines().filter(|line| line.contains("<rect")).map(str::to_owned))
    };
    let apart = boxes(text("flame {} {} -o -", &[&holding(earlier), &holding(later)]));
    assert!(apart.len() > 4 && boxes(text("flame {} -o -", &[&holding(content)])) == apart);
    // One name that ends otherwise shows that the numbers are parts of names.
    assert_eq!(summary("main;worker 1 30\nmain;save 5\n").0, json!({"weight": 35}));
}

#[test]
fn text_that_is_not_utf8_is_named() {
    let (metrics, warnings) = summary(b"gr\xf6\xdfe;main 1\n");
    assert!(metrics["weight"] == 1 && warnings.contains("is not UTF-8"), "{warnings}");
}
