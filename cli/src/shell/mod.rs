//! Many questions of one series. Only the current snapshot stays in memory.

mod editor;
mod language;

use std::io::{self, BufRead, IsTerminal};

use anyhow::{Context, Result, ensure};
use editor::Editor;
use heapwalk::Graph;
use heapwalk::toolkit::inspect::GraphParts;
use language::{Command, HELP, List};
use serde_json::json;

use crate::output::{Answer, complain, is_closed_pipe};
use crate::queries::{self, Exclusions, Finding, Grown, Page, Sifted, with_caveats};
use crate::subject::{Comparison, NoVerdict, Timeline};

struct Shell {
    timeline: Timeline,
    /// The snapshot that the user chose, if any.
    chosen: Option<usize>,
    current: usize,
    graph: Option<Graph>,
    exclusions: Exclusions,
    /// The last list, and the part of it that was shown.
    shown: Option<(List, Page)>,
    is_json: bool,
}

/// A command that fails is reported, and the next one runs. A script that got no verdict fails at its end.
pub(crate) fn run(timeline: Timeline, snapshot: Option<usize>, is_json: bool) -> Result<()> {
    let current = timeline.choose(snapshot)?;
    let mut shell = Shell {
        timeline,
        chosen: snapshot,
        current,
        graph: None,
        exclusions: Exclusions::default(),
        shown: None,
        is_json,
    };
    let mut editor = io::stdin().is_terminal().then(Editor::new).transpose()?;
    if editor.is_some() {
        eprintln!("Snapshots run from 0 to {}. `help` lists the commands.", shell.timeline.count() - 1);
    }
    let mut lacks_verdict = false;
    loop {
        let line = match &mut editor {
            Some(editor) => {
                if let Some(graph) = &shell.graph {
                    let names =
                        graph.types().iter().flat_map(|found| [Some(found.name), found.representation]);
                    editor.offer(names.flatten().map(|id| graph.names().text(id)));
                }
                editor.read(&format!("{}> ", shell.current))?
            }
            None => io::stdin()
                .lock()
                .split(b'\n')
                .next()
                .transpose()?
                .map(|line| String::from_utf8_lossy(&line).into_owned()),
        };
        let outcome = match line.as_deref().map(language::parse) {
            None | Some(Ok(Command::Exit)) => break,
            Some(command) => command.and_then(|command| shell.obey(command)),
        };
        match outcome {
            Ok(answer) => answer.iter().try_for_each(|answer| answer.print(is_json))?,
            Err(error) if is_closed_pipe(&error) => break,
            Err(error) => {
                lacks_verdict |= error.is::<NoVerdict>();
                complain("error", format_args!("{error:#}"));
            }
        }
    }
    ensure!(!lacks_verdict || editor.is_some(), "a comparison had no verdict");
    Ok(())
}

impl Shell {
    fn graph(&mut self) -> Result<&mut Graph> {
        match &mut self.graph {
            Some(graph) => Ok(graph),
            none => {
                let mut graph = self.timeline.load(self.current)?;
                if !self.exclusions.is_empty() {
                    self.exclusions.apply(&mut graph)?;
                }
                Ok(none.insert(graph))
            }
        }
    }

    fn obey(&mut self, command: Command) -> Result<Option<Answer>> {
        let mut exclusions = self.exclusions.clone();
        match command {
            Command::List(list, count) => {
                let rows = if let List::Leaks = list { Page::SUSPECTS } else { Page::ROWS };
                return self.list(list, Page::first(count, rows, self.is_json)).map(Some);
            }
            Command::More(count) => {
                let (list, page) = self.shown.clone().context("there is no list to go on with")?;
                return self
                    .list(list, Page { skip: page.end(), limit: count.unwrap_or(page.limit) })
                    .map(Some);
            }
            Command::Summary(step) => {
                let (first, last) = if step.is_some() {
                    (0, self.timeline.count() - 1)
                } else {
                    (self.current, self.current)
                };
                return Ok(Some(queries::summary(
                    &self.timeline.summaries((first..=last).step_by(step.unwrap_or(1)))?,
                )));
            }
            Command::Count(filter) => return queries::count(self.graph()?, &filter).map(Some),
            Command::Path { node, is_raw } => return queries::path(self.graph()?, &node, is_raw).map(Some),
            Command::Help => return Ok(Some(Answer { text: HELP.into(), json: json!({"help": HELP}) })),
            Command::Snapshot(index) => {
                if self.timeline.choose(Some(index))? != self.current {
                    // Ids mean nothing in another snapshot.
                    (self.graph, self.shown, self.exclusions) = Default::default();
                }
                (self.chosen, self.current) = (Some(index), index);
                return Ok(None);
            }
            Command::Forget(index) if self.timeline.choose(index.or(Some(self.current)))? == self.current => {
                self.graph = None;
                return Ok(None);
            }
            Command::Forget(_) | Command::Nothing | Command::Exit => return Ok(None),
            Command::ExcludeNode(id) => exclusions.nodes.push(id),
            Command::ExcludeLabel(label) => exclusions.labels.push(label),
            Command::ExcludeNothing => exclusions = Exclusions::default(),
        }
        exclusions.apply(self.graph()?)?;
        self.exclusions = exclusions;
        Ok(None)
    }

    fn list(&mut self, list: List, page: Page) -> Result<Answer> {
        let answer = match list {
            List::Top(group, order) => queries::top(self.graph()?, group, order, page)?,
            List::Find(ref filter) => queries::find(self.graph()?, filter, page)?,
            List::Show(ref node) => queries::show(self.graph()?, node, page)?,
            List::Retainers(ref node) => queries::retainers(self.graph()?, node, page)?,
            List::Diff(other) => self.diff(other, page)?,
            List::Leaks => {
                self.graph = None;
                let Grown { comparison, graph, leaks, circumstances } =
                    Grown::of(&mut self.timeline, None, self.chosen, |_| ())?;
                let suspects = Sifted::of(&graph, Finding::all(&graph, leaks.suspects(&graph)), false);
                with_caveats(circumstances.answer(&graph, &suspects, page, false), &comparison)
            }
        };
        self.shown = Some((list, page));
        Ok(answer)
    }

    /// From `other` to the current snapshot, whichever is the earlier.
    fn diff(&mut self, other: usize, page: Page) -> Result<Answer> {
        self.graph = None;
        if other == self.current {
            return queries::diff(|_| self.timeline.load(other), page);
        }
        let is_backwards = other > self.current;
        let (from, to) = if is_backwards { (self.current, Some(other)) } else { (other, self.chosen) };
        let comparison = Comparison::of_ends(&mut self.timeline, Some(from), to)?;
        let mut sides = comparison.ends();
        if is_backwards {
            sides.reverse();
        }
        Ok(with_caveats(queries::diff(|side| self.timeline.load(sides[side]), page)?, &comparison))
    }
}
