//! Many questions of one series or profile. Only the current snapshot stays in memory.

mod editor;
mod language;
mod moar_ha;

use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use editor::Editor;
use heapwalk::toolkit::inspect::GraphParts;
use language::{Line, List};
use serde_json::json;

use crate::commands::{CANNOT_ANSWER, Session};
use crate::input::{as_utf8, is_dash};
use crate::output::{Answer, complain, is_closed_pipe};
use crate::queries::{self, Exclusions, Page, with_caveats};
use crate::subject::{Comparison, Timeline};

struct Shell {
    session: Session,
    /// The snapshot that the user chose, if any.
    chosen: Option<usize>,
    exclusions: Exclusions,
    /// The last list, the part of it that was shown, and whether as JSON.
    shown: Option<(List, Page, bool)>,
    is_json: bool,
}

/// A command that fails is reported, and the next one runs. Returns the exit code, which for a script is the worst of theirs.
pub(crate) fn run(paths: &[PathBuf], snapshot: Option<usize>, is_json: bool) -> Result<u8> {
    ensure!(
        !paths.iter().any(|path| is_dash(path)),
        "the shell reads its commands from standard input; name a file"
    );
    let mut session = Session::open(paths)?;
    session.files().are_kept = true;
    let mut shell = Shell { session, chosen: None, exclusions: Exclusions::default(), shown: None, is_json };
    snapshot.map(|index| shell.choose(index)).transpose()?;
    let mut editor = io::stdin().is_terminal().then(Editor::new).transpose()?;
    if editor.is_some() {
        let range =
            shell.timeline().map(|timeline| format!("Snapshots run from 0 to {}. ", timeline.count() - 1));
        eprintln!("{}`help` lists the commands.", range.unwrap_or_default());
    }
    let (mut script, mut worst) = (BufReader::new(as_utf8(io::stdin())).split(b'\n'), 0);
    loop {
        let line = match &mut editor {
            Some(editor) => shell.read_from(editor)?,
            None => script.next().transpose()?.map(|line| String::from_utf8_lossy(&line).into_owned()),
        };
        let outcome = match line.map(|line| language::parse(&line, paths)) {
            None | Some(Ok(Line::Exit)) => break,
            Some(line) => line.and_then(|line| shell.obey(line)),
        };
        match outcome {
            Ok(code) => worst = worst.max(code),
            Err(error) if is_closed_pipe(&error) => break,
            Err(error) => {
                worst = CANNOT_ANSWER;
                complain("error", format_args!("{error:#}"));
            }
        }
    }
    Ok(if editor.is_some() { 0 } else { worst })
}

impl Shell {
    fn timeline(&mut self) -> Result<&mut Timeline> {
        self.session.files_and_loaded().0.timeline()
    }

    fn current(&mut self) -> Result<usize> {
        let chosen = self.chosen;
        self.timeline()?.choose(chosen)
    }

    fn read_from(&mut self, editor: &mut Editor) -> Result<Option<String>> {
        if let (_, Some((_, graph))) = self.session.files_and_loaded() {
            let names = graph.types().iter().flat_map(|found| [Some(found.name), found.representation]);
            editor.offer(names.flatten().map(|id| graph.names().text(id)));
        }
        Ok(editor.read(&self.current().map_or("> ".to_owned(), |index| format!("{index}> ")))?)
    }

    fn choose(&mut self, index: usize) -> Result<()> {
        if self.timeline()?.choose(Some(index))? != self.current()? {
            // Ids mean nothing in another snapshot.
            (self.shown, self.exclusions) = Default::default();
        }
        self.chosen = Some(index);
        Ok(())
    }

    fn exclude(&mut self, change: impl FnOnce(&mut Exclusions)) -> Result<()> {
        let mut exclusions = self.exclusions.clone();
        change(&mut exclusions);
        self.session.graph_of(self.chosen, &exclusions)?;
        self.exclusions = exclusions;
        Ok(())
    }

    /// Returns its exit code.
    fn obey(&mut self, line: Line) -> Result<u8> {
        match line {
            Line::Ask(mut question, is_json) => {
                let is_json = is_json || self.is_json;
                question.default_to(self.chosen, &self.exclusions);
                return match question.first_page(is_json) {
                    Some(page) => self.list(List::Question(question), page, is_json),
                    None => self.session.answer(&question, Page::ALL, is_json),
                };
            }
            Line::DiffFrom(other) => {
                return self.list(
                    List::DiffFrom(other),
                    Page::first(None, Page::ROWS, self.is_json),
                    self.is_json,
                );
            }
            Line::More(count) => {
                let (list, page, is_json) = self.shown.take().context("there is no list to go on with")?;
                return self.list(
                    list,
                    Page { skip: page.end(), limit: count.unwrap_or(page.limit) },
                    is_json,
                );
            }
            Line::Summary { step } => {
                let chosen = match step {
                    Some(step) => (0..=self.timeline()?.count() - 1).step_by(step),
                    None if self.timeline().is_err() => {
                        return self.obey(language::question(&["summary".into()])?);
                    }
                    None => (self.current()?..=self.current()?).step_by(1),
                };
                queries::summary(&self.timeline()?.summaries(chosen)?).print(self.is_json)?;
            }
            Line::Help(text) => Answer { json: json!({"help": text}), text }.print(self.is_json)?,
            Line::Snapshot(index) => self.choose(index)?,
            Line::Forget(index) => {
                index.map(|index| self.timeline()?.choose(Some(index))).transpose()?;
                let (_, loaded) = self.session.files_and_loaded();
                if loaded.is_some_and(|(loaded, _)| index.is_none_or(|index| index == loaded)) {
                    self.session.files();
                }
            }
            Line::ExcludeNode(id) => self.exclude(|exclusions| exclusions.nodes.push(id))?,
            Line::ExcludeLabel(label) => self.exclude(|exclusions| exclusions.labels.push(label))?,
            Line::ExcludeNothing => self.exclusions = Exclusions::default(),
            Line::Nothing | Line::Exit => {}
        }
        Ok(0)
    }

    fn list(&mut self, list: List, page: Page, is_json: bool) -> Result<u8> {
        let code = match &list {
            List::Question(question) => self.session.answer(question, page, is_json)?,
            &List::DiffFrom(other) => self.diff(other, page)?.print(is_json).map(|()| 0)?,
        };
        self.shown = Some((list, page, is_json));
        Ok(code)
    }

    /// From `other` to the current snapshot, whichever is the earlier.
    fn diff(&mut self, other: usize, page: Page) -> Result<Answer> {
        let (current, timeline) = (self.current()?, self.session.files().timeline()?);
        if other == current {
            return queries::diff(|_| timeline.load(other), page);
        }
        let is_backwards = other > current;
        let (from, to) = if is_backwards { (current, Some(other)) } else { (other, self.chosen) };
        let comparison = Comparison::of_ends(timeline, Some(from), to)?;
        let mut sides = comparison.ends();
        if is_backwards {
            sides.reverse();
        }
        Ok(with_caveats(queries::diff(|side| timeline.load(sides[side]), page)?, &comparison))
    }
}
