//! The `heapwalk` command.
#![forbid(unsafe_code)]

mod arguments;
mod convert;
mod files;
mod formats;
mod ids;
mod input;
mod limits;
mod lsp;
mod output;
mod queries;
mod replace;
mod report;
mod shell;
mod timeline;
mod view;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use arguments::{Arguments, Command, Heap, Span};
use clap::{CommandFactory, Parser};
use files::Files;
use heapwalk::Graph;
use output::{Answer, complain, number};
use queries::{Page, stacks};
use replace::replace;
use view::{Subject, View};

const CHECK_FAILED: u8 = 1;
const CANNOT_ANSWER: u8 = 2;

fn main() -> ExitCode {
    run(Arguments::parse()).unwrap_or_else(|error| {
        if is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        complain("error", format_args!("{error:#}"));
        CANNOT_ANSWER.into()
    })
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn run(Arguments { command, json }: Arguments) -> Result<ExitCode> {
    let ask = |heap: Heap, query: &dyn Fn(&Graph) -> Result<Answer>| {
        let mut timeline = Files::heaps(std::slice::from_ref(&heap.file))?;
        anyhow::Ok(query(&heap.load(&mut timeline)?)?.print(json)?)
    };
    match command {
        Command::Leaks { span, limit, fail_over } => {
            return leaks(&span, Page::first(limit, Page::SUSPECTS, json), fail_over, json);
        }
        Command::Summary { files, snapshot } => match Files::open(&files)? {
            Files::Heaps(mut timeline) => {
                let chosen = timeline.chosen_or_all(snapshot)?;
                queries::summary(&timeline.summaries(chosen)?).print(json)?;
            }
            profiles => stacks::summary(&profiles.one(snapshot, &View::raw())?.profile).print(json)?,
        },
        Command::Top { heap, by, of, stacks, limit, view } => {
            let answer = match (heap.open()?, stacks) {
                (Subject::Heap(graph), None) if !view.is_chosen() => {
                    queries::top(&graph, of, by, limit.page(json))?
                }
                (subject, Some(function)) => {
                    stacks::through(&view.of(subject)?, &function, limit.page(json))?
                }
                (subject, None) => {
                    ensure!(of == queries::Group::Objects, "--of is for the types of a heap");
                    stacks::top(&view.of(subject)?, by, limit.page(json))?
                }
            };
            answer.print(json)?;
        }
        Command::Lines { heap, limit, view } => {
            stacks::lines(&view.by_origin().of(heap.open()?)?, limit.page(json))?.print(json)?
        }
        Command::Flame { files, output, from, snapshot, inverted, view } => {
            let is_other = output
                .extension()
                .is_some_and(|ending| ["png", "jpg", "pdf"].iter().any(|other| ending == *other));
            ensure!(!is_other, "{}: a flame graph is an SVG", output.display());
            let picture = convert::flame(&files, from, snapshot, inverted, &view)?;
            replace(&output, &view.inputs(&files), |path| Ok(std::fs::write(path, picture)?))?;
        }
        Command::Find { heap, filter, limit } => {
            ask(heap, &|graph| queries::find(graph, &filter, limit.page(json)))?
        }
        Command::Count { heap, filter } => ask(heap, &|graph| queries::count(graph, &filter))?,
        Command::Show(of) => ask(of.heap, &|graph| queries::show(graph, of.id, of.limit.page(json)))?,
        Command::Retainers(of) => {
            ask(of.heap, &|graph| queries::retainers(graph, of.id, of.limit.page(json)))?
        }
        Command::Path { heap, id } => ask(heap, &|graph| queries::path(graph, id))?,
        Command::Diff { span, limit, view } => match Files::open(&span.files)? {
            Files::Heaps(mut timeline) if !view.is_chosen() => {
                let sides: [usize; 2] = timeline.span(span.from, span.to)?.into();
                queries::diff(|side| timeline.load(sides[side]), limit.page(json))?.print(json)?;
            }
            files => stacks::diff(&files.two(span.from, span.to, &view)?, limit.page(json)).print(json)?,
        },
        Command::Report { span, output, view } => {
            let page = report::page(&span, &view)?;
            replace(&output, &view.inputs(&span.files), |path| Ok(std::fs::write(path, page)?))?;
        }
        Command::Convert { files, output, snapshot, payloads, view } => {
            convert::convert(&files, &output, snapshot, payloads, &view)?
        }
        Command::Shell { files, snapshot } => shell::run(Files::heaps(&files)?, snapshot, json)?,
        Command::Lsp { files, view, stdio: _ } => lsp::run(files, view)?,
        Command::Completions { shell } => {
            // It would panic at a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "heapwalk", &mut script);
            io::stdout().write_all(&script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn leaks(span: &Span, page: Page, fail_over: Option<u64>, json: bool) -> Result<ExitCode> {
    let mut timeline = Files::heaps(&span.files)?;
    let (first, last) = timeline.span(span.from, span.to)?;
    let (leaks, graph) = (timeline.leaks_before(first, last)?, timeline.load(last)?);
    let suspects = leaks.suspects(&graph);
    let printed = queries::leaks(&graph, &suspects, page).print(json);
    // The check fails even if nobody reads why.
    let most = suspects.iter().map(|suspect| suspect.growth_bytes()).max().unwrap_or(0);
    if let Some(limit) = fail_over.filter(|&limit| most > limit) {
        complain(
            "failed",
            format_args!("a suspect grew by {} bytes, and the limit is {}", number(most), number(limit)),
        );
        return Ok(CHECK_FAILED.into());
    }
    Ok(printed.map(|()| ExitCode::SUCCESS)?)
}
