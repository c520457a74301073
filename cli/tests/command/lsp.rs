//! The language server, as an editor talks to it.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, SystemTime};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::common::command;

const SOURCE: &str = "void f() {\n    g(\"é😀\");\n}\n";

struct Editor {
    folder: tempfile::TempDir,
    server: Child,
    out: BufReader<ChildStdout>,
    messages: Vec<String>,
}

impl Editor {
    /// Each file is newer than the one before it.
    fn new(files: &[(&str, &str)], settings: Value) -> Self {
        let mut server = command("lsp", &[]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let out = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Self { folder: tempfile::tempdir().unwrap(), server, out, messages: Vec::new() };
        (0..).zip(files).for_each(|(time, (name, text))| editor.write(name, text, time));
        editor.ask(
            "initialize",
            json!({"capabilities": {}, "rootUri": editor.uri(""), "initializationOptions": settings}),
        );
        editor.tell("initialized", json!({}));
        editor
    }

    fn write(&self, name: &str, text: &str, time: u64) {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let next = self.folder.path().join(".next");
        std::fs::write(&next, text).unwrap();
        std::fs::File::options()
            .write(true)
            .open(&next)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(time))
            .unwrap();
        std::fs::rename(next, path).unwrap();
    }

    fn uri(&self, name: &str) -> String {
        url::Url::from_file_path(self.folder.path().join(name)).unwrap().into()
    }

    fn tell(&mut self, method: &str, parameters: Value) {
        Message::from(Notification::new(method.into(), parameters))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
    }

    fn ask(&mut self, method: &str, parameters: Value) -> Value {
        Message::from(Request::new(1.into(), method.into(), parameters))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
        loop {
            match Message::read(&mut self.out).unwrap().unwrap() {
                Message::Notification(note) => self.messages.push(note.params["message"].to_string()),
                response => return json!(response)["result"].take(),
            }
        }
    }

    fn open(&mut self, name: &str) -> Value {
        self.tell("textDocument/didOpen", json!({"textDocument": {"uri": self.uri(name), "text": SOURCE}}));
        self.hints(name)
    }

    fn edit(&mut self, name: &str, text: &str) -> Value {
        self.tell(
            "textDocument/didChange",
            json!({"textDocument": {"uri": self.uri(name)}, "contentChanges": [{"text": text}]}),
        );
        self.hints(name)
    }

    fn hints(&mut self, name: &str) -> Value {
        let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}});
        let hints = self
            .ask("textDocument/inlayHint", json!({"textDocument": {"uri": self.uri(name)}, "range": range}));
        hints
            .as_array()
            .unwrap()
            .iter()
            .map(|hint| json!([hint["position"]["line"], hint["position"]["character"], hint["label"]]))
            .collect()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.ask("shutdown", Value::Null);
        self.tell("exit", Value::Null);
        assert!(self.server.wait().unwrap().success());
    }
}

#[test]
fn hints_follow_edits_and_go_stale() {
    let mut editor = Editor::new(
        &[("a b.c", SOURCE), ("app.folded", "f (a b.c:2);g (/lib/g.c:1) 7\nf (a b.c:9) 1\n")],
        Value::Null,
    );
    assert_eq!(editor.open("a b.c"), json!([[1, 13, "7 weight"]]));
    assert_eq!(editor.edit("a b.c", &format!("\r\n\r\n{SOURCE}")), json!([[3, 13, "7 weight (stale)"]]));
    assert_eq!(editor.edit("a b.c", "void f() {\ng\n}\n"), json!([[1, 1, "7 weight (stale)"]]));
    assert_eq!(editor.edit("a b.c", "void f() {\n}\n"), json!([]));
    assert_eq!(editor.edit("a b.c", SOURCE), json!([[1, 13, "7 weight"]]));
    editor.write("a b.c", SOURCE, 100);
    assert_eq!(editor.hints("a b.c"), json!([[1, 13, "7 weight (stale)"]]));
}

#[test]
fn it_does_not_guess_between_two_files() {
    let profile = "f (util.c:2) 1\nf (/build/src/one/a.c:2) 2\nf (/usr/lib/a.c:2) 4\nf (/x/b.c:2) 8\nf (/y/b.c:2) 16\nf;g 1\n";
    let files = ["src/one/util.c", "src/two/util.c", "src/one/a.c", "src/two/a.c", "b.c"];
    let mut editor = Editor::new(
        &[&files.map(|name| (name, SOURCE))[..], &[("app.folded", profile)]].concat(),
        Value::Null,
    );
    assert_eq!(json!(files.map(|name| editor.open(name))), json!([[], [], [[1, 13, "2 weight"]], [], []]));
    assert!(
        matches!(&editor.messages[..], [one, other] if one.contains("any of 2 files") && other.contains("shows neither")),
        "{:?}",
        editor.messages
    );
}

#[test]
fn a_bad_profile_is_a_message_and_settings_choose() {
    let files = [("a.c", SOURCE), ("chosen", "f;g 1\nf;g\nf;g 1\n"), ("other.folded", "f (a.c:2);g 5\n")];
    let mut editor = Editor::new(&files, json!({"profiles": ["chosen"]}));
    assert_eq!((editor.open("a.c"), editor.hints("a.c")), (json!([]), json!([])));
    assert!(
        matches!(&editor.messages[..], [message] if message.contains("chosen: line 2")),
        "{:?}",
        editor.messages
    );
    editor.write("chosen", "f (a.c:2);g 3\n", 50);
    assert_eq!(editor.hints("a.c"), json!([[1, 13, "3 weight"]]));
    editor.tell("workspace/didChangeConfiguration", json!({"settings": {"heapwalk": {"profiles": []}}}));
    assert_eq!(editor.hints("a.c"), json!([[1, 13, "5 weight"]]));
}

#[test]
fn a_second_checkout_and_lenses() {
    let (original, library) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    std::fs::write(original.path().join("a.c"), SOURCE).unwrap();
    std::fs::write(library.path().join("a.c"), "another\nfile\n").unwrap();
    let [original, library] = [&original, &library].map(|folder| folder.path().display());
    let profile = format!("f ({original}/a.c:2);g 3\nf ({library}/a.c:2) 5\n");
    let mut editor = Editor::new(&[("a.c", SOURCE), ("app.folded", &profile)], Value::Null);
    assert_eq!(editor.open("a.c"), json!([[1, 13, "3 weight"]]));
    let lens =
        editor.ask("textDocument/codeLens", json!({"textDocument": {"uri": editor.uri("a.c")}}))[0].take();
    assert_eq!(
        [&lens["range"]["start"]["line"], &lens["command"]["title"]],
        [&json!(0), &json!("f: 3 weight, with its callees")]
    );
}
