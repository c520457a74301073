//! JSON-RPC on standard input and output. A bad message spoils only itself.

use std::borrow::Cow;
use std::io::{self, BufRead, Read, Write};
use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, sync_channel};

use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::input::limits::TEXT_BYTES;

const LONGEST_HEADER: u64 = 4096;

/// Why a request gets no answer, by JSON-RPC's and LSP's numbers.
#[derive(Clone, Copy)]
pub(super) enum Fault {
    NoJson = -32700,
    InvalidRequest = -32600,
    UnknownMethod = -32601,
    InvalidParameters = -32602,
    NotInitialized = -32002,
}

pub(super) type Outcome = Result<Value, (Fault, String)>;

pub(super) enum Message {
    Request {
        id: Value,
        method: String,
        parameters: Value,
    },
    Notification {
        method: String,
        parameters: Value,
    },
    /// To a request of ours.
    Reply,
    /// Its id is null if it has none.
    Bad {
        id: Value,
        fault: Fault,
        cause: String,
    },
}

/// They end with the input.
pub(super) fn messages() -> Receiver<Message> {
    let (sender, receiver) = sync_channel(0);
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        std::iter::from_fn(|| read(&mut input)).try_for_each(|message| sender.send(message))
    });
    receiver
}

fn bad(id: Value, fault: Fault, cause: impl ToString) -> Message {
    Message::Bad { id, fault, cause: cause.to_string() }
}

fn read(input: &mut impl BufRead) -> Option<Message> {
    let (mut length, mut has_header) = (None, false);
    loop {
        let mut line = Vec::new();
        input.take(LONGEST_HEADER).read_until(b'\n', &mut line).ok().filter(|&count| count > 0)?;
        let line = String::from_utf8_lossy(&line).trim().to_ascii_lowercase();
        if line.is_empty() && has_header {
            break;
        }
        has_header |= !line.is_empty();
        // After a message with a wrong length, its rest comes first on this line.
        length = line.rsplit_once("content-length:").map_or(length, |(_, number)| number.trim().parse().ok());
    }
    let Some(length) = length.filter(|&length| length <= TEXT_BYTES) else {
        let cause = format!("a message needs a Content-Length of at most {TEXT_BYTES}");
        return Some(bad(Value::Null, Fault::NoJson, cause));
    };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok().filter(|&count| count as u64 == length)?;
    Some(match serde_json::from_str(&without_lone_surrogates(&String::from_utf8_lossy(&body))) {
        Ok(json) => message(json),
        Err(error) => bad(Value::Null, Fault::NoJson, format!("the message is no JSON: {error}")),
    })
}

/// JSON allows them, and an editor's text can have them, but Rust's cannot. Their stand-in is as wide.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)")
            .expect("it is well formed")
    });
    ESCAPE.replace_all(json, |found: &Captures<'_>| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned())
}

fn message(json: Value) -> Message {
    let Value::Object(mut members) = json else {
        return bad(Value::Null, Fault::InvalidRequest, "a message must be one JSON object");
    };
    let is_reply = members.contains_key("result") || members.contains_key("error");
    let parameters = members.remove("params").unwrap_or_default();
    let is_id = |id: &Value| id.is_number() || id.is_string() || id.is_null();
    match (members.remove("method"), members.remove("id")) {
        (None, _) if is_reply => Message::Reply,
        (Some(Value::String(method)), None) => Message::Notification { method, parameters },
        (Some(Value::String(method)), Some(id)) if is_id(&id) => Message::Request { id, method, parameters },
        (_, id) => {
            let cause = "a request needs a method, and a number or a string as its id";
            bad(id.filter(is_id).unwrap_or_default(), Fault::InvalidRequest, cause)
        }
    }
}

/// A request or a notification.
pub(super) fn send(mut message: Value) -> io::Result<()> {
    message["jsonrpc"] = "2.0".into();
    let (body, mut out) = (message.to_string(), io::stdout().lock());
    write!(out, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    out.flush()
}

pub(super) fn reply(id: &Value, outcome: Outcome) -> io::Result<()> {
    send(match outcome {
        Ok(result) => json!({"id": id, "result": result}),
        Err((fault, cause)) => json!({"id": id, "error": {"code": fault as i32, "message": cause}}),
    })
}
