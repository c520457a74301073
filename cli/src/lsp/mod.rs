//! A language server that shows a profile beside the source. It uses only standard LSP.

mod document;
mod overlay;
mod profiles;
mod sources;
mod workspace;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use document::Document;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use profiles::Profiles;
use serde_json::{Value, json};
use url::Url;

use crate::subject::View;

/// Not every editor can watch files, so the server looks at them.
const POLL: Duration = Duration::from_millis(500);

struct Server {
    connection: Connection,
    profiles: Profiles,
    documents: HashMap<String, Document>,
    /// The requests by which this editor can be told to ask again.
    refreshes: Vec<&'static str>,
    requests_sent: u64,
}

fn path_of(uri: &Value) -> Option<PathBuf> {
    let path = Url::parse(uri.as_str()?).ok()?.to_file_path().ok()?;
    Some(path.canonicalize().unwrap_or(path))
}

pub(crate) fn run(files: Vec<PathBuf>, view: View) -> Result<()> {
    let (connection, threads) = Connection::stdio();
    let (id, parameters) = connection.initialize_start()?;
    let capabilities = json!({
        "textDocumentSync": {"openClose": true, "change": 1, "save": true},
        "inlayHintProvider": true,
        "codeLensProvider": {"resolveProvider": false},
        "hoverProvider": true,
    });
    let about = json!({"name": "heapwalk", "version": env!("CARGO_PKG_VERSION")});
    connection.initialize_finish(id, json!({"capabilities": capabilities, "serverInfo": about}))?;

    let folders =
        parameters["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
    let mut roots: Vec<_> = folders.filter_map(path_of).collect();
    roots.extend(path_of(&parameters["rootUri"]).filter(|_| roots.is_empty()));
    let refreshes =
        [("inlayHint", "workspace/inlayHint/refresh"), ("codeLens", "workspace/codeLens/refresh")];
    let can = |(kind, _): &(&str, _)| parameters["capabilities"]["workspace"][kind]["refreshSupport"] == true;
    let mut server = Server {
        connection,
        profiles: Profiles::new(roots, files, view, parameters["initializationOptions"].clone()),
        documents: HashMap::new(),
        refreshes: refreshes.into_iter().filter(can).map(|(_, method)| method).collect(),
        requests_sent: 0,
    };
    server.profiles.configure(&Value::Null);
    server.serve()?;
    Ok(threads.join()?)
}

impl Server {
    fn serve(mut self) -> Result<()> {
        loop {
            let message = match self.connection.receiver.recv_timeout(POLL) {
                Ok(message) => Some(message),
                Err(error) if error.is_timeout() => None,
                Err(_) => return Ok(()),
            };
            if self.profiles.look_for_changes() {
                self.refresh()?;
            }
            match message {
                Some(Message::Request(request)) if self.connection.handle_shutdown(&request)? => {
                    return Ok(());
                }
                Some(Message::Request(request)) => {
                    let response = self.answer(request);
                    self.tell_user()?;
                    self.send(response)?;
                }
                Some(Message::Notification(Notification { method, params })) => {
                    self.note(&method, &params)?
                }
                _ => {}
            }
            self.tell_user()?;
        }
    }

    fn send(&self, message: impl Into<Message>) -> Result<()> {
        Ok(self.connection.sender.send(message.into())?)
    }

    fn tell_user(&mut self) -> Result<()> {
        std::mem::take(&mut self.profiles.messages).into_iter().try_for_each(|(level, text)| {
            let message =
                json!({"type": level as u8, "message": format!("heapwalk: {}", crate::output::inert(&text))});
            self.send(Notification::new("window/showMessage".to_owned(), message))
        })
    }

    fn refresh(&mut self) -> Result<()> {
        for method in self.refreshes.clone() {
            self.requests_sent += 1;
            self.send(Request::new(self.requests_sent.to_string().into(), method.to_owned(), Value::Null))?;
        }
        Ok(())
    }

    fn note(&mut self, method: &str, parameters: &Value) -> Result<()> {
        let (about, uri) =
            (&parameters["textDocument"], parameters["textDocument"]["uri"].as_str().unwrap_or_default());
        match method {
            "exit" => bail!("the editor left without `shutdown`"),
            "textDocument/didOpen" => {
                if let Some(path) = path_of(&about["uri"]) {
                    self.profiles.add_source(&path);
                    // One that was open before still knows where its lines have moved.
                    let text = about["text"].as_str().unwrap_or_default();
                    self.documents
                        .entry(uri.to_owned())
                        .or_insert_with(|| Document::new(path, text))
                        .change(text);
                    // A bad profile is then reported without a question.
                    self.profiles.for_document(&self.documents[uri].path);
                }
            }
            "textDocument/didChange" => {
                let text = parameters["contentChanges"]
                    .as_array()
                    .and_then(|changes| changes.last()?["text"].as_str());
                self.documents
                    .get_mut(uri)
                    .zip(text)
                    .into_iter()
                    .for_each(|(document, text)| document.change(text));
            }
            "textDocument/didSave" => self.refresh()?,
            "workspace/didChangeConfiguration" => {
                self.profiles.configure(&parameters["settings"]);
                self.refresh()?;
            }
            _ => {}
        }
        Ok(())
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        let line = |position: &Value| position["line"].as_u64().map(|line| line as usize);
        let document = self.documents.get_mut(params["textDocument"]["uri"].as_str().unwrap_or_default());
        let overlay = document.and_then(|document| {
            let (profile, files) = self.profiles.for_document(&document.path)?;
            document.align_with(profile.modified);
            Some(overlay::Overlay { profile, files, document })
        });
        let result = match &*method {
            "textDocument/inlayHint" => {
                let lines = line(&params["range"]["start"]).unwrap_or(0)
                    ..=line(&params["range"]["end"]).unwrap_or(usize::MAX);
                overlay.map_or(json!([]), |overlay| overlay.hints(lines))
            }
            "textDocument/codeLens" => overlay.map_or(json!([]), |overlay| overlay.lenses()),
            "textDocument/hover" => {
                overlay.and_then(|overlay| overlay.hover(line(&params["position"])?)).unwrap_or_default()
            }
            _ => {
                return Response::new_err(
                    id,
                    ErrorCode::MethodNotFound as i32,
                    format!("heapwalk does not answer {method}"),
                );
            }
        };
        Response::new_ok(id, result)
    }
}
