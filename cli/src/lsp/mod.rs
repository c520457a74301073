//! A language server that shows a profile beside the source. It uses only standard LSP.

mod document;
mod overlay;
mod profiles;
mod sources;
mod transport;
mod workspace;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use anyhow::Result;
use document::Document;
use profiles::Profiles;
use serde_json::{Value, json};
use transport::{Fault, Message, Outcome, reply, send};
use url::Url;

use crate::subject::View;

/// Not every editor can watch files, so the server looks at them.
const POLL: Duration = Duration::from_millis(500);

struct Server {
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

/// A server answers only between `initialize` and `shutdown`.
enum Stage {
    Waiting,
    Serving(Box<Server>),
    ShutDown,
}

pub(crate) fn run(files: Vec<PathBuf>, view: View) -> Result<ExitCode> {
    let (messages, mut stage) = (transport::messages(), Stage::Waiting);
    loop {
        let message = match messages.recv_timeout(POLL) {
            Err(RecvTimeoutError::Disconnected) => return Ok(ExitCode::SUCCESS),
            message => message.ok(),
        };
        if let Stage::Serving(server) = &mut stage {
            server.look_for_changes()?;
        }
        match (message, &mut stage) {
            (Some(Message::Notification { method, .. }), stage) if method == "exit" => {
                return Ok(if let Stage::ShutDown = stage { ExitCode::SUCCESS } else { ExitCode::FAILURE });
            }
            (Some(Message::Notification { method, parameters }), Stage::Serving(server)) => {
                server.note(&method, &parameters)?
            }
            (Some(Message::Request { id, method, parameters }), stage) => {
                reply(&id, stage.answer(&method, &parameters, (&files, &view))?)?
            }
            (Some(Message::Bad { id, fault, cause }), _) => reply(&id, Err((fault, cause)))?,
            _ => {}
        }
        if let Stage::Serving(server) = &mut stage {
            server.tell_user()?;
        }
    }
}

impl Stage {
    fn answer(
        &mut self,
        method: &str,
        parameters: &Value,
        (files, view): (&[PathBuf], &View),
    ) -> Result<Outcome> {
        let refused = |fault, cause: &str| Err((fault, cause.to_owned()));
        Ok(match (&mut *self, method) {
            (Self::Waiting, "initialize") => {
                *self = Self::Serving(Box::new(Server::new(parameters, files.to_vec(), view.clone())));
                let capabilities = json!({
                    "textDocumentSync": {"openClose": true, "change": 1, "save": true},
                    "inlayHintProvider": true,
                    "codeLensProvider": {"resolveProvider": false},
                    "hoverProvider": true,
                });
                let about = json!({"name": "heapwalk", "version": env!("CARGO_PKG_VERSION")});
                Ok(json!({"capabilities": capabilities, "serverInfo": about}))
            }
            (Self::Waiting, _) => refused(Fault::NotInitialized, "`initialize` must come first"),
            (Self::ShutDown, _) => refused(Fault::InvalidRequest, "only `exit` may follow `shutdown`"),
            (Self::Serving(_), "initialize") => {
                refused(Fault::InvalidRequest, "`initialize` may come only once")
            }
            (Self::Serving(_), "shutdown") => {
                *self = Self::ShutDown;
                Ok(Value::Null)
            }
            (Self::Serving(server), _) => {
                let outcome = server.answer(method, parameters);
                server.tell_user()?;
                outcome
            }
        })
    }
}

impl Server {
    fn new(parameters: &Value, files: Vec<PathBuf>, view: View) -> Self {
        let folders =
            parameters["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let mut roots: Vec<_> = folders.filter_map(path_of).collect();
        roots.extend(path_of(&parameters["rootUri"]).filter(|_| roots.is_empty()));
        let refreshes =
            [("inlayHint", "workspace/inlayHint/refresh"), ("codeLens", "workspace/codeLens/refresh")];
        let can =
            |(kind, _): &(&str, _)| parameters["capabilities"]["workspace"][kind]["refreshSupport"] == true;
        let mut profiles = Profiles::new(roots, files, view, parameters["initializationOptions"].clone());
        profiles.configure(&Value::Null);
        let refreshes = refreshes.into_iter().filter(can).map(|(_, method)| method).collect();
        Self { profiles, documents: HashMap::new(), refreshes, requests_sent: 0 }
    }

    fn look_for_changes(&mut self) -> Result<()> {
        if self.profiles.look_for_changes() { self.refresh() } else { Ok(()) }
    }

    fn tell_user(&mut self) -> Result<()> {
        for (level, text) in std::mem::take(&mut self.profiles.messages) {
            let message =
                json!({"type": level as u8, "message": format!("heapwalk: {}", crate::output::inert(&text))});
            send(json!({"method": "window/showMessage", "params": message}))?;
        }
        Ok(())
    }

    fn refresh(&mut self) -> Result<()> {
        for method in &self.refreshes {
            self.requests_sent += 1;
            send(json!({"id": self.requests_sent.to_string(), "method": method}))?;
        }
        Ok(())
    }

    fn note(&mut self, method: &str, parameters: &Value) -> Result<()> {
        let (about, uri) =
            (&parameters["textDocument"], parameters["textDocument"]["uri"].as_str().unwrap_or_default());
        match method {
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

    fn answer(&mut self, method: &str, parameters: &Value) -> Outcome {
        let line = |position: &Value| position["line"].as_u64().map(|line| line as usize);
        let lacks = |what| (Fault::InvalidParameters, format!("{method} needs {what}"));
        let uri = parameters["textDocument"]["uri"].as_str();
        let overlay = uri.and_then(|uri| self.documents.get_mut(uri)).and_then(|document| {
            let (profile, files) = self.profiles.for_document(&document.path)?;
            document.align_with(profile.modified);
            Some(overlay::Overlay { profile, files, document })
        });
        let result = match method {
            "textDocument/inlayHint" => {
                let range = &parameters["range"];
                let lines = line(&range["start"]).unwrap_or(0)..=line(&range["end"]).unwrap_or(usize::MAX);
                overlay.map_or(json!([]), |overlay| overlay.hints(lines))
            }
            "textDocument/codeLens" => overlay.map_or(json!([]), |overlay| overlay.lenses()),
            "textDocument/hover" => {
                let line = line(&parameters["position"]).ok_or_else(|| lacks("a position"))?;
                overlay.and_then(|overlay| overlay.hover(line)).unwrap_or_default()
            }
            _ => return Err((Fault::UnknownMethod, format!("heapwalk does not answer {method}"))),
        };
        uri.map(|_| result).ok_or_else(|| lacks("a textDocument with a uri"))
    }
}
