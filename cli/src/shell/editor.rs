//! Lines from a terminal, with history and completion.

use std::path::PathBuf;

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context};

use super::language::{flags, verbs};
use super::moar_ha::OTHER_WORDS;
use crate::output::inert;

/// The names of the types and representations that are loaded.
#[derive(Default)]
struct Names(Vec<String>);

impl Completer for Names {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let typed = &line[..cursor];
        let is_in_quotes = typed.matches('"').count() % 2 == 1;
        let start = typed.rfind(if is_in_quotes { '"' } else { ' ' }).map_or(0, |before| before + 1);
        let candidates: Vec<String> = match is_in_quotes {
            true => self.0.iter().map(|name| format!("{name}\"")).collect(),
            false if typed[..start].trim().is_empty() => verbs().into_iter().map(|verb| verb + " ").collect(),
            false if typed[start..].starts_with('-') => {
                flags(typed.split_whitespace().next().unwrap_or_default())
            }
            false => OTHER_WORDS
                .map(|word| if word.ends_with('"') { word.to_owned() } else { format!("{word} ") })
                .into(),
        };
        Ok((start, candidates.into_iter().filter(|word| word.starts_with(&typed[start..])).collect()))
    }
}

impl rustyline::hint::Hinter for Names {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Names {}
impl rustyline::validate::Validator for Names {}
impl rustyline::Helper for Names {}

pub(super) struct Editor {
    lines: rustyline::Editor<Names, FileHistory>,
    history: Option<PathBuf>,
}

impl Editor {
    pub(super) fn new() -> rustyline::Result<Self> {
        let config = Config::builder()
            .completion_type(CompletionType::List)
            .auto_add_history(true)
            .max_history_size(1000)?;
        let mut lines = rustyline::Editor::with_config(config.build())?;
        let history = std::env::var_os("HOME").map(|home| PathBuf::from(home).join(".heapwalk_history"));
        // The shell works without a history.
        history.iter().for_each(|path| _ = lines.load_history(path));
        lines.set_helper(Some(Names::default()));
        Ok(Self { lines, history })
    }

    pub(super) fn offer<'n>(&mut self, names: impl Iterator<Item = &'n str>) {
        let mut names: Vec<_> = names.filter(|name| inert(name) == *name).map(str::to_owned).collect();
        names.sort_unstable();
        names.dedup();
        self.lines.set_helper(Some(Names(names)));
    }

    /// `None` at the end of input.
    pub(super) fn read(&mut self, prompt: &str) -> rustyline::Result<Option<String>> {
        let line = match self.lines.readline(prompt) {
            Err(ReadlineError::Eof) => return Ok(None),
            Err(ReadlineError::Interrupted) => String::new(),
            line => line?,
        };
        self.history.iter().for_each(|path| _ = self.lines.append_history(path));
        Ok(Some(line))
    }
}
