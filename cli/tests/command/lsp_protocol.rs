//! The language server through bad messages and its shutdown, byte for byte.

use serde_json::{Value, json};

use crate::common::*;

const INITIALIZE: &str = r#"{"id":0,"method":"initialize","params":{"capabilities":{}}}"#;
const SHUTDOWN: &str = r#"{"id":"s","method":"shutdown"}"#;
const EXIT: &str = r#"{"method":"exit"}"#;

fn framed(bodies: &[&str]) -> String {
    bodies.iter().map(|body| format!("Content-Length: {}\r\n\r\n{body}", body.len())).collect()
}

/// The exit code, and of each reply its id and its error's code.
fn replies(input: &str) -> (i32, Value) {
    let outcome = outcome(&mut command("lsp", &[]), input);
    assert_eq!(outcome.err, "");
    let reply = |message: &str| {
        let (length, body) = message.split_once("\r\n\r\n").unwrap();
        let reply: Value = serde_json::from_str(body).unwrap();
        assert!(length == body.len().to_string() && reply["jsonrpc"] == "2.0");
        assert_ne!(reply.get("result").is_some(), reply.get("error").is_some());
        json!([reply["id"], reply["error"]["code"]])
    };
    (outcome.code, outcome.out.split("Content-Length: ").skip(1).map(reply).collect())
}

#[test]
fn a_bad_message_gets_its_error_and_the_next_is_answered() {
    for (body, reply) in [
        ("{not json", json!([null, -32700])),
        ("", json!([null, -32700])),
        (&"[".repeat(100_000), json!([null, -32700])),
        ("[]", json!([null, -32600])),
        (r#"{"id":4}"#, json!([4, -32600])),
        (r#"{"id":{},"method":"shutdown"}"#, json!([null, -32600])),
        (r#"{"id":9007199254740993,"method":"$/other"}"#, json!([9007199254740993u64, -32601])),
        (r#"{"id":4,"method":"textDocument/hover","params":[]}"#, json!([4, -32602])),
        (INITIALIZE, json!([0, -32600])),
    ] {
        assert_eq!(
            replies(&framed(&[INITIALIZE, body, SHUTDOWN, EXIT])),
            (0, json!([[0, null], reply, ["s", null]]))
        );
    }
    for headers in
        ["Content-Type: text\r\n\r\n{}", "Content-Length: 99999999999\r\n\r\n", "content-length:1\n\n{}"]
    {
        let input = [&framed(&[INITIALIZE]), headers, &framed(&[SHUTDOWN, EXIT])].concat();
        assert_eq!(replies(&input), (0, json!([[0, null], [null, -32700], ["s", null]])), "{headers}");
    }
}

#[test]
fn requests_are_answered_only_between_initialize_and_shutdown() {
    let (hover, note) = (r#"{"id":1,"method":"textDocument/hover"}"#, r#"{"method":"textDocument/didSave"}"#);
    let late_reply = r#"{"id":"7","result":null}"#;
    assert_eq!(
        replies(&framed(&[note, hover, INITIALIZE, SHUTDOWN, late_reply, note, hover, EXIT])),
        (0, json!([[1, -32002], [0, null], ["s", null], [1, -32600]]))
    );
    assert_eq!(replies(&framed(&[INITIALIZE, EXIT])).0, 1);
    assert_eq!(replies(&framed(&[EXIT])).0, 1);
}

#[test]
fn a_lone_surrogate_takes_one_column() {
    let folder = crate::Folder::new();
    std::fs::write(folder.path("a.c"), "f(\"\u{fffd}😀\\ud800\");\n").unwrap();
    let profile = folder.file(format!("main;f ({}:1) 7\n", folder.path("a.c").display()));
    let document = format!(r#""textDocument":{{"uri":"file://{}""#, folder.path("a.c").display());
    let text = r#"f(\"\udc00\ud83d\ude00\\ud800\");\n"#;
    let open = format!(r#"{{"method":"textDocument/didOpen","params":{{{document},"text":"{text}"}}}}}}"#);
    let hints = format!(r#"{{"id":1,"method":"textDocument/inlayHint","params":{{{document}}}}}}}"#);
    let outcome =
        outcome(&mut command("lsp {}", &[&profile]), &framed(&[INITIALIZE, &open, &hints, SHUTDOWN, EXIT]));
    assert!(
        outcome.code == 0 && outcome.out.contains(r#""position":{"character":15,"line":0}"#),
        "{outcome:?}"
    );
}
