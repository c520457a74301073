//! Hints, lenses and hovers for one document.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::RangeInclusive;
use std::path::Path;

use heapwalk::toolkit::inspect::GraphParts;
use heapwalk::toolkit::stacks::{Frame, Sums, Weight};
use serde_json::{Value, json};
use url::Url;

use super::document::Document;
use super::profiles::Loaded;
use crate::output::{number, short};
use crate::queries::stacks::place;

const MOST_STACKS: usize = 3;
const MOST_FRAMES: usize = 40;

pub(super) struct Overlay<'o> {
    pub(super) profile: &'o Loaded,
    /// The ids of the profile's names for the document.
    pub(super) files: Vec<u32>,
    pub(super) document: &'o Document,
}

/// No name can end it or become markup.
fn code(text: &str) -> String {
    format!("`{}`", short(text).replace('`', "'"))
}

impl Overlay<'_> {
    fn words(&self, weight: Weight) -> String {
        let (weighed, metric) = (&self.profile.weighed, self.profile.weighed.metric());
        let mut words = format!("{} {}", metric.show(weight.value), short(&metric.name).replace('_', " "));
        if weighed.profile.count_of(weighed.index).is_some() {
            _ = write!(
                words,
                " in {} block{}",
                number(weight.count),
                if weight.count == 1 { "" } else { "s" }
            );
        }
        words
    }

    fn staleness(&self) -> &str {
        if self.document.is_stale { " (stale)" } else { "" }
    }

    /// What a library allocates counts for the line of the workspace that called it.
    fn lines(&self) -> BTreeMap<u32, Sums> {
        let (weighed, sources) = (&self.profile.weighed, &self.profile.sources);
        let key = |frame: Frame| Some((sources.paths.get(&frame.file)?, frame.line));
        let all = weighed.profile.sums(weighed.index, key).into_iter();
        all.filter(|((path, _), _)| **path == self.document.path)
            .map(|((_, line), sums)| (line, sums))
            .collect()
    }

    pub(super) fn hints(&self, range: RangeInclusive<usize>) -> Value {
        let hint = |(line, sums): (u32, Sums)| {
            let line = self.document.now(line).filter(|line| range.contains(line) && sums.own.value > 0)?;
            let position =
                json!({"line": line, "character": self.document.lines[line].encode_utf16().count()});
            Some(
                json!({"position": position, "label": self.words(sums.own) + self.staleness(), "paddingLeft": true}),
            )
        };
        self.lines().into_iter().filter_map(hint).collect()
    }

    pub(super) fn lenses(&self) -> Value {
        let (profile, index) = (&self.profile.weighed.profile, self.profile.weighed.index);
        let is_here = |frame: &Frame| self.files.contains(&frame.file);
        let mut first_lines = BTreeMap::new();
        for frame in profile.calls().map(|call| profile.frame(call)).filter(is_here) {
            if let Some(line) = self.document.now(frame.line) {
                let first = first_lines.entry(frame.name).or_insert(line);
                *first = line.min(*first);
            }
        }
        let lens = |(name, sums): (u32, Sums)| {
            let (function, &first) =
                (profile.names.text(name), first_lines.get(&name).filter(|_| sums.inclusive.value > 0)?);
            let start = json!({"line": self.document.start_of(function, first), "character": 0});
            let callees = if sums.inclusive.value > sums.own.value { ", with its callees" } else { "" };
            let title =
                format!("{}: {}{callees}{}", short(function), self.words(sums.inclusive), self.staleness());
            Some(json!({"range": {"start": start, "end": start}, "command": {"title": title, "command": ""}}))
        };
        let functions = profile.sums(index, |frame| Some(is_here(&frame).then_some(frame.name))).into_iter();
        functions.filter_map(|(name, sums)| lens((name?, sums))).collect()
    }

    fn link(&self, frame: Frame) -> String {
        let profile = &self.profile.weighed.profile;
        let (title, file) = (code(&profile.title(frame)), profile.names.text(frame.file));
        let path = self
            .profile
            .sources
            .paths
            .get(&frame.file)
            .map(|path| &**path)
            .or(Some(Path::new(file)).filter(|path| path.is_absolute() && path.exists()));
        let moved = self.document.now(frame.line).filter(|_| self.files.contains(&frame.file));
        let line = moved.map_or(frame.line, |line| line as u32 + 1);
        let place = if file.is_empty() {
            String::new()
        } else {
            code(&place(file.rsplit('/').next().unwrap_or(file), line))
        };
        match path.and_then(|path| Url::from_file_path(path).ok()) {
            Some(url) => format!(
                "[{title}]({}#L{}) {place}",
                url.as_str().replace('(', "%28").replace(')', "%29"),
                line.max(1)
            ),
            None => format!("{title} {place}"),
        }
    }

    pub(super) fn hover(&self, now: usize) -> Option<Value> {
        let (weighed, line) = (&self.profile.weighed, self.document.profiled_line(now)?);
        let (profile, sums) =
            (&weighed.profile, self.lines().remove(&line).filter(|sums| sums.inclusive.value > 0)?);
        let source = code(&self.profile.path.file_name()?.to_string_lossy());
        let mut text = format!(
            "**{}**{} through this line, from {source}\n",
            self.words(sums.inclusive),
            self.staleness()
        );
        let stacks = profile.stacks_through(weighed.index, &sums.calls);
        for &(call, weight) in stacks.iter().take(MOST_STACKS) {
            _ = write!(text, "\n{}:\n\n", self.words(weight));
            profile
                .upwards(call)
                .take(MOST_FRAMES)
                .for_each(|call| _ = writeln!(text, "- {}", self.link(profile.frame(call))));
            text.extend(profile.upwards(call).nth(MOST_FRAMES).map(|_| "- ...\n"));
        }
        if let rest @ 1.. = stacks.len().saturating_sub(MOST_STACKS) {
            _ = write!(text, "\nLighter stacks: {}\n", number(rest as u64));
        }
        let holder = self.profile.graph.as_ref().and_then(|graph| {
            self.files.iter().find_map(|&file| graph.heaviest_from(profile.names.text(file), line))
        });
        if let Some(node) = holder {
            _ = write!(
                text,
                "\nKept alive by:\n\n```text\n{}\n```\n",
                node.path().to_string().replace('`', "'")
            );
        }
        Some(json!({"contents": {"kind": "markdown", "value": text}}))
    }
}
