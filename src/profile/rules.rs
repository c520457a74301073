//! Plumbing rules, as presets and users write them. `docs/profiles.md` has the syntax.

use super::growing::{add, add_text, list, repeated, text};
use super::pattern::{captures, matches, matches_path, without_return_type};
use super::{CallTree, Frame, FrameRole};

const FOR_STACKS: &[&str] = &[
    include_str!("presets/heapwalk.rules"),
    include_str!("presets/julia.rules"),
    include_str!("presets/c.rules"),
    include_str!("presets/rust.rules"),
    include_str!("presets/cpp.rules"),
    include_str!("presets/d.rules"),
    include_str!("presets/go.rules"),
];
const FOR_BYTES: &str = include_str!("presets/libc.rules");
const FOR_HEAPS: &[&str] = &[include_str!("presets/heaps.rules")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Keep,
    Fold,
    /// As `Fold`, and no tooltip names it.
    Hide,
    FoldWithCallees,
    FoldWithCallers,
    Rename,
    Recover,
    /// The rules of its group hold only for a profile that has such a frame.
    When,
}

const ACTIONS: [(&str, Action); 8] = [
    ("keep", Action::Keep),
    ("fold", Action::Fold),
    ("hide", Action::Hide),
    ("fold-with-callees", Action::FoldWithCallees),
    ("fold-with-callers", Action::FoldWithCallers),
    ("rename", Action::Rename),
    ("recover", Action::Recover),
    ("when", Action::When),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    Name,
    File,
    Module,
}

#[derive(Clone, Debug)]
pub(super) struct Rule {
    action: Action,
    part: Part,
    pattern: String,
    new_name: String,
}

/// Groups of rules. For each frame, the first rule that matches decides.
#[derive(Clone, Debug, Default)]
pub struct Rules(Vec<Vec<Rule>>);

/// Where a frame's name came from. A frame merges with a caller of its name that comes earlier here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Naming {
    Recovered,
    Original,
    Renamed,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Verdict {
    pub(super) action: Action,
    pub(super) frame: Frame,
    pub(super) naming: Naming,
}

impl Rules {
    /// Adds a group after the others. The error has the line's number and the cause.
    pub fn add(&mut self, text: &str) -> Result<(), (usize, String)> {
        let mut group = Vec::new();
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            if !line.trim().is_empty() && !line.trim().starts_with('#') {
                parse(line, &mut group).map_err(|cause| (number, cause))?;
            }
        }
        add(&mut self.0, group);
        Ok(())
    }

    /// Adds the presets that suit `profile` after the others.
    pub fn with_presets(mut self, profile: &CallTree) -> Self {
        let weighs_bytes = !profile.is_heap && profile.metrics.iter().any(|metric| metric.unit == "bytes");
        for preset in if profile.is_heap { FOR_HEAPS } else { FOR_STACKS }
            .iter()
            .chain(weighs_bytes.then_some(&FOR_BYTES))
        {
            self.add(preset).expect("the presets are well formed");
        }
        self
    }

    /// One for each of the profile's frames.
    pub(super) fn verdicts(&self, profile: &mut CallTree) -> Vec<Verdict> {
        let holds = |group: &&Vec<Rule>| {
            let mut conditions = group.iter().filter(|rule| rule.action == Action::When).peekable();
            let is_met =
                |rule: &Rule| profile.frames.iter().any(|&frame| rule.matches(&parts(profile, frame)));
            conditions.peek().is_none() || conditions.any(is_met)
        };
        let rules = list(self.0.iter().filter(holds).flatten().filter(|rule| rule.action != Action::When));
        // Many frames share a file, a module or a name. So each text meets the rules for its part only once.
        let mut first_matches = [Part::Name, Part::File, Part::Module].map(|part| {
            let of_part = list((0..).zip(&rules).filter(|(_, rule)| rule.part == part));
            (of_part, repeated(None, profile.names.count()))
        });
        list((0..profile.frames.len()).map(|id| {
            let frame = profile.frames[id];
            let (ids, parts) = ([frame.name, frame.file, frame.module], parts(profile, frame));
            let first = first_matches.iter_mut().zip(ids).filter_map(|((of_part, known), text)| {
                let first_match =
                    || of_part.iter().find(|(_, rule)| rule.matches(&parts)).map(|&(place, _)| place);
                *known[text as usize].get_or_insert_with(first_match)
            });
            judge(&rules[first.min().unwrap_or(rules.len())..], profile, frame)
        }))
    }
}

fn parse(line: &str, group: &mut Vec<Rule>) -> Result<(), String> {
    fn word(text: &str) -> (&str, &str) {
        text.trim()
            .split_once(char::is_whitespace)
            .map_or((text.trim(), ""), |(word, rest)| (word, rest.trim()))
    }
    let (action, rest) = word(line);
    let Some(&(_, action)) = ACTIONS.iter().find(|(name, _)| *name == action) else {
        let known = ACTIONS.map(|(name, _)| name).join(", ");
        return Err(format!("`{action}` is no action; there are {known}"));
    };
    let (part, rest) = match word(rest) {
        ("name", rest) => (Part::Name, rest),
        ("file", rest) => (Part::File, rest),
        ("module", rest) => (Part::Module, rest),
        _ => return Err("`name`, `file` or `module` must follow the action".to_owned()),
    };
    let (patterns, new_name) = match (action, rest.rsplit_once(" => ")) {
        (Action::Rename | Action::Recover, Some(both)) if part == Part::Name => both,
        (Action::Rename | Action::Recover, _) => {
            return Err("it must go on with `name PATTERN => NAME`".to_owned());
        }
        _ => (rest, ""),
    };
    let rule = |pattern: &str| match pattern.trim() {
        "" => Err("a pattern is missing".to_owned()),
        pattern
            if new_name
                .split('$')
                .skip(1)
                .filter_map(star_of)
                .any(|star| star >= pattern.matches('*').count()) =>
        {
            Err(format!("`{pattern}` has too few stars for `{new_name}`"))
        }
        pattern => {
            let pattern = text(if pattern == "\"\"" { "" } else { pattern });
            Ok(Rule { action, part, pattern, new_name: text(new_name.trim()) })
        }
    };
    patterns.split(" | ").try_for_each(|pattern| rule(pattern).map(|rule| add(group, rule)))
}

/// Which star, counted from 0, the text after a `$` names.
fn star_of(after_dollar: &str) -> Option<usize> {
    (after_dollar.chars().next()?.to_digit(10)? as usize).checked_sub(1)
}

fn parts(profile: &CallTree, frame: Frame) -> [&str; 3] {
    let [name, file, module] = [frame.name, frame.file, frame.module].map(|id| profile.names.text(id));
    [if profile.is_heap { name } else { without_return_type(name) }, file, module]
}

impl Rule {
    fn matches(&self, parts: &[&str; 3]) -> bool {
        match (self.part, parts[self.part as usize]) {
            (Part::Name, name) => matches(&self.pattern, name),
            (_, path) => !path.is_empty() && matches_path(&self.pattern, path),
        }
    }

    /// `$1` is what the first `*` stood for.
    fn renamed(&self, name: &str) -> String {
        let (found, mut pieces) =
            (captures(&self.pattern, name).unwrap_or_default(), self.new_name.split('$'));
        let mut new = text(pieces.next().unwrap_or_default());
        for piece in pieces {
            match star_of(piece).and_then(|star| found.get(star)) {
                Some(part) => add_text(&mut new, format_args!("{part}{}", &piece[1..])),
                None => add_text(&mut new, format_args!("${piece}")),
            }
        }
        new
    }
}

/// Later rules see a renamed frame under its new name.
fn judge(mut rules: &[&Rule], profile: &mut CallTree, frame: Frame) -> Verdict {
    let action = if frame.role == FrameRole::Plumbing { Action::Fold } else { Action::Keep };
    let mut verdict = Verdict { action, frame, naming: Naming::Original };
    while verdict.frame.role != FrameRole::Thread {
        let parts = parts(profile, verdict.frame);
        let Some(place) = rules.iter().position(|rule| rule.matches(&parts)) else {
            break;
        };
        let rule = rules[place];
        if !matches!(rule.action, Action::Rename | Action::Recover) {
            return Verdict { action: rule.action, ..verdict };
        }
        let new_name = rule.renamed(parts[0]);
        let name = profile.names.intern(&new_name);
        (verdict.frame, verdict.naming) = match rule.action {
            Action::Rename => (Frame { name, ..verdict.frame }, Naming::Renamed),
            // The place in the source is the wrapper's.
            _ => (Frame { name, file: 0, line: 0, module: 0, ..verdict.frame }, Naming::Recovered),
        };
        rules = &rules[place + 1..];
    }
    verdict
}
