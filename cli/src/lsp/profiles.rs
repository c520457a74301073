//! The profiles that the server knows. Each is read when it is first needed, and again when it changes.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use heapwalk::Graph;
use serde::Deserialize;
use serde_json::{Value, json};

use super::sources::Sources;
use super::workspace::Workspace;
use crate::formats::{self, Opened};
use crate::queries::merged;
use crate::subject::{View, Weighed};

/// Of the profiles that are found, only the newest are tried.
const MOST_TRIED: usize = 32;

#[derive(Clone, Copy)]
pub(super) enum Level {
    Error = 1,
    Warning = 2,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// It is the editor that uses this one.
    command: String,
    profiles: Vec<PathBuf>,
    metric: String,
    raw: bool,
    rules: PathBuf,
}

pub(super) struct Loaded {
    pub(super) path: PathBuf,
    pub(super) modified: SystemTime,
    pub(super) weighed: Weighed,
    /// For retaining paths.
    pub(super) graph: Option<Graph>,
    pub(super) sources: Sources,
}

/// When a file was changed, and its length.
type Stamp = Option<(SystemTime, u64)>;

pub(super) struct Profiles {
    workspace: Workspace,
    next_scan: Instant,
    /// They count as sources wherever they lie.
    opened: BTreeSet<PathBuf>,
    /// From the command line. Settings come before them.
    defaults: (Vec<PathBuf>, View),
    /// The editor's settings go on top of these.
    options: Value,
    settings: Settings,
    rules: Stamp,
    /// The newest first.
    known: Vec<(PathBuf, Stamp)>,
    /// `None` for one that could not be read.
    loaded: HashMap<PathBuf, Option<Loaded>>,
    told: BTreeSet<String>,
    pub(super) messages: Vec<(Level, String)>,
}

impl Profiles {
    pub(super) fn new(roots: Vec<PathBuf>, files: Vec<PathBuf>, view: View, options: Value) -> Self {
        Self {
            workspace: Workspace { roots, ..Workspace::default() },
            next_scan: Instant::now(),
            opened: BTreeSet::new(),
            defaults: (files, view),
            options,
            settings: Settings::default(),
            rules: None,
            known: Vec::new(),
            loaded: HashMap::new(),
            told: BTreeSet::new(),
            messages: Vec::new(),
        }
    }

    /// Some editors put the settings under the server's name.
    pub(super) fn configure(&mut self, settings: &Value) {
        let layers = [&self.options, settings].map(|layer| layer.get("heapwalk").unwrap_or(layer).clone());
        match Settings::deserialize(layers.into_iter().fold(json!({}), merged)) {
            Ok(settings) if settings == self.settings => {}
            Ok(settings) => (self.settings, self.loaded) = (settings, HashMap::new()),
            Err(error) => self.messages.push((Level::Error, format!("the settings are wrong: {error}"))),
        }
        self.look_for_changes();
    }

    pub(super) fn add_source(&mut self, path: &Path) {
        self.opened.insert(path.to_owned());
        if self.workspace.add(path) {
            self.match_sources();
        }
    }

    fn match_sources(&mut self) {
        for loaded in self.loaded.values_mut().flatten() {
            loaded.sources = Sources::of(&loaded.weighed.profile, &self.workspace);
        }
    }

    fn in_workspace(&self, path: &Path) -> PathBuf {
        self.workspace.roots.first().map_or(path.to_owned(), |root| root.join(path))
    }

    /// Returns whether a profile has come, gone or changed.
    pub(super) fn look_for_changes(&mut self) -> bool {
        let start = Instant::now();
        if start >= self.next_scan {
            let mut workspace = Workspace::scan(self.workspace.roots.clone());
            self.opened.iter().for_each(|path| _ = workspace.add(path));
            // Looking takes at most a fiftieth of the time.
            self.next_scan = start + (50 * start.elapsed()).max(Duration::from_millis(200));
            if std::mem::replace(&mut self.workspace, workspace) != self.workspace {
                self.match_sources();
            }
        }
        let paths = match (&self.settings.profiles[..], &self.defaults.0[..]) {
            ([], []) => Vec::from_iter(self.workspace.profiles.iter().cloned()),
            ([], given) => given.to_vec(),
            (set, _) => set.iter().map(|path| self.in_workspace(path)).collect(),
        };
        let stamp = |path: &Path| path.metadata().and_then(|found| Ok((found.modified()?, found.len()))).ok();
        let mut known = Vec::from_iter(paths.into_iter().map(|path| (path.clone(), stamp(&path))));
        known.sort_by_key(|&(_, stamp)| std::cmp::Reverse(stamp));
        known.truncate(MOST_TRIED);
        let mut earlier = std::mem::replace(&mut self.known, known);
        let rules = self.view().rules.and_then(|path| stamp(&path));
        if std::mem::replace(&mut self.rules, rules) != rules {
            earlier.clear();
        }
        let is_unchanged =
            |path: &PathBuf| self.known.iter().any(|entry| entry.0 == *path && earlier.contains(entry));
        self.loaded.retain(|path, _| is_unchanged(path));
        earlier != self.known
    }

    /// The newest profile that has this source, and the ids of its names for it.
    pub(super) fn for_document(&mut self, source: &Path) -> Option<(&Loaded, Vec<u32>)> {
        for (path, stamp) in self.known.clone() {
            if !self.loaded.contains_key(&path) {
                let outcome = self.load(&path, stamp);
                let outcome =
                    outcome.map_err(|error| self.messages.push((Level::Error, format!("{error:#}"))));
                self.loaded.insert(path.clone(), outcome.ok());
            }
            let Some(Loaded { sources, .. }) = &self.loaded[&path] else { continue };
            let files =
                Vec::from_iter(sources.paths.iter().filter(|(_, found)| *found == source).map(|(&id, _)| id));
            if !files.is_empty() {
                return Some((self.loaded[&path].as_ref()?, files));
            }
            let doubt = sources.doubts.get(source).map(|doubt| format!("{}: {doubt}", path.display()));
            self.messages.extend(
                doubt.filter(|doubt| self.told.insert(doubt.clone())).map(|doubt| (Level::Warning, doubt)),
            );
        }
        None
    }

    fn view(&self) -> View {
        let (mut view, Settings { metric, raw, rules, .. }) = (self.defaults.1.by_origin(), &self.settings);
        view.raw |= raw;
        view.metric = Some(metric.clone()).filter(|metric| !metric.is_empty()).or(view.metric);
        view.rules = Some(self.in_workspace(rules)).filter(|_| !rules.as_os_str().is_empty()).or(view.rules);
        view
    }

    fn load(&mut self, path: &Path, stamp: Stamp) -> Result<Loaded> {
        let view = self.view();
        // A pipe would never end.
        let (modified, _) = stamp
            .filter(|_| path.is_file())
            .with_context(|| format!("{}: there is no such file", path.display()))?;
        let warn = &mut |warning| self.messages.push((Level::Warning, warning));
        let (weighed, graph) = match formats::open(path, warn)? {
            Opened::Profile(profile) => (view.of_profile(*profile).map(Weighed::one_sided), None),
            Opened::Heaps(mut file) => {
                let graph = file.load(file.marks.len() - 1)?;
                (view.of_heap(&graph), Some(graph))
            }
        };
        let weighed = weighed.map_err(|error| error.context(path.display().to_string()))?;
        let sources = Sources::of(&weighed.profile, &self.workspace);
        Ok(Loaded { path: path.to_owned(), modified, weighed, graph, sources })
    }
}
