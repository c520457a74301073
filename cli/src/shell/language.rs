//! What a line of the shell asks for. It is in the command's own grammar, or in moar-ha's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use super::moar_ha;
use crate::commands::{Arguments, Command, Question};

pub(super) const HELP: &str = r#"Any question of the command, without its file: `top --by retained`, `lines`, `leaks --from 2`.
`top --help` lists the flags of one. There are also these:

snapshot N                  Work with this snapshot. At first it is the last
forget snapshot N           Free its memory
summary [all | every N]     The totals of this snapshot, or of the series
top [N] GROUP [by ORDER]    ORDER is size, count or retained
find [N] GROUP FILTER...    FILTER is type="...", repr="..." or name="...", or with ~ for = a regex
count GROUP FILTER...       GROUP is objects, frames or stables
path ID [--raw]             Why this node is alive. A place can stand for an ID
show ID                     What it points at
incidents ID                What points at it; also `retainers`
more [N]                    The next rows of the last list
exclude ID | label "..."    Ask from now on as if this were gone; `exclude nothing` undoes all
diff N                      How each type changed since snapshot N
help, exit
"#;

pub(super) enum Line {
    /// With whether it asks for JSON.
    Ask(Box<Question>, bool),
    DiffFrom(usize),
    More(Option<usize>),
    Snapshot(usize),
    Forget(Option<usize>),
    /// With the step from one snapshot to the next, if it is of the series.
    Summary {
        step: Option<usize>,
    },
    ExcludeNode(u64),
    ExcludeLabel(String),
    ExcludeNothing,
    Help(String),
    Exit,
    Nothing,
}

/// A line whose answer can go on.
pub(super) enum List {
    Question(Box<Question>),
    DiffFrom(usize),
}

/// The words that a line can begin with.
pub(super) fn verbs() -> Vec<String> {
    let command = Arguments::command();
    let questions =
        command.get_subcommands().map(clap::Command::get_name).filter(|name| Question::has_subcommand(name));
    questions.chain(moar_ha::VERBS).map(str::to_owned).collect()
}

/// The flags of the question that `verb` asks.
pub(super) fn flags(verb: &str) -> Vec<String> {
    let command = Arguments::command();
    let flags = command.find_subcommand(verb).into_iter().flat_map(clap::Command::get_arguments);
    flags.filter_map(|flag| Some(format!("--{}", flag.get_long()?))).collect()
}

/// A whole command may be pasted, with the names of the shell's own `files`.
pub(super) fn parse(line: &str, files: &[PathBuf]) -> Result<Line> {
    let line = line.trim().strip_prefix("heapwalk ").unwrap_or(line).trim();
    let words = shlex::split(line).context("a quote is not closed");
    let is_file = |word: &String| files.iter().any(|file| file == Path::new(word));
    let (verb, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    // No line of moar-ha's has a flag or a file.
    let is_own = words.as_ref().map_or(rest.starts_with('-'), |words| {
        words.iter().skip(1).any(|word| word.starts_with('-') || is_file(word))
    });
    if Question::has_subcommand(verb) && (is_own || !moar_ha::knows(verb, rest)) {
        let mut words = words?;
        let first_file = words.iter().skip(1).position(is_file).map_or(words.len(), |place| place + 1);
        let count = words[first_file..].iter().take_while(|word| is_file(word)).count();
        words.drain(first_file..first_file + count);
        return question(&words);
    }
    moar_ha::parse(line)
}

/// From a subcommand and its flags.
pub(super) fn question(words: &[String]) -> Result<Line> {
    const STANDS_FOR_THE_FILES: &str = "FILE";
    let (verb, flags) = (&*words[0], words[1..].iter().map(String::as_str));
    match Arguments::try_parse_from(["heapwalk", verb, STANDS_FOR_THE_FILES].into_iter().chain(flags)) {
        Ok(Arguments { command: Command::Ask(mut question), json }) => match question.files().get(1) {
            Some(other) => bail!("`{}` is no flag of `{verb}`, and no file of this shell", other.display()),
            None => Ok(Line::Ask(question, json)),
        },
        Ok(_) => bail!("`{verb}` is no question"),
        Err(help) if help.kind() == ErrorKind::DisplayHelp => Ok(Line::Help(help.to_string())),
        Err(error) => {
            let message = error.to_string();
            let first_paragraph =
                message.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty());
            Err(anyhow!(Vec::from_iter(first_paragraph.map(str::trim)).join(" ")))
        }
    }
}
