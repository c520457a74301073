//! The `heapwalk` command.
#![forbid(unsafe_code)]

mod arguments;
mod formats;
mod input;
mod limits;
mod output;
mod queries;
mod replace;
mod report;
mod shell;
mod timeline;

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use arguments::{Arguments, Command, Heap, Span};
use clap::{CommandFactory, Parser};
use heapwalk::Graph;
use heapwalk::snapshot::{self, Appender};
use output::{Answer, complain, number};
use queries::Page;
use replace::replace;
use timeline::Timeline;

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
    let ask =
        |heap: Heap, query: &dyn Fn(&Graph) -> Result<Answer>| anyhow::Ok(query(&load(heap)?)?.print(json)?);
    match command {
        Command::Leaks { span, limit, fail_over } => {
            return leaks(&span, Page::first(limit, Page::SUSPECTS, json), fail_over, json);
        }
        Command::Summary { files, snapshot } => {
            let mut timeline = Timeline::open(&files)?;
            let chosen = chosen_or_all(&timeline, snapshot)?;
            queries::summary(&timeline.summaries(chosen)?).print(json)?;
        }
        Command::Top { heap, by, of, limit } => {
            ask(heap, &|graph| queries::top(graph, of, by, limit.page(json)))?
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
        Command::Diff { span, limit } => {
            let mut timeline = Timeline::open(&span.files)?;
            let sides: [usize; 2] = timeline.span(span.from, span.to)?.into();
            queries::diff(|side| timeline.load(sides[side]), limit.page(json))?.print(json)?;
        }
        Command::Report { span, output } => {
            replace(&output, &mut Timeline::open(&span.files)?, |path, timeline| {
                Ok(std::fs::write(path, report::page(timeline, span.from, span.to)?)?)
            })?
        }
        Command::Convert { files, output, snapshot, payloads } => {
            convert(&mut Timeline::open(&files)?, &output, snapshot, payloads)?
        }
        Command::Shell { files, snapshot } => shell::run(Timeline::open(&files)?, snapshot, json)?,
        Command::Completions { shell } => {
            // It would panic at a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "heapwalk", &mut script);
            io::stdout().write_all(&script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn load(Heap { file, snapshot, exclusions }: Heap) -> Result<Graph> {
    let mut timeline = Timeline::open(&[file])?;
    let mut graph = timeline.load(timeline.choose(snapshot)?)?;
    if !exclusions.is_empty() {
        exclusions.apply(&mut graph)?;
    }
    Ok(graph)
}

fn chosen_or_all(timeline: &Timeline, snapshot: Option<usize>) -> Result<std::ops::RangeInclusive<usize>> {
    Ok(snapshot.unwrap_or(0)..=timeline.choose(snapshot)?)
}

fn leaks(span: &Span, page: Page, fail_over: Option<u64>, json: bool) -> Result<ExitCode> {
    let mut timeline = Timeline::open(&span.files)?;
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

fn convert(
    timeline: &mut Timeline,
    output: &Path,
    snapshot: Option<usize>,
    keeps_payloads: bool,
) -> Result<()> {
    let mut chosen = chosen_or_all(timeline, snapshot)?;
    match output.extension().and_then(|extension| extension.to_str()) {
        Some("heapwalk") => replace(output, timeline, |path, timeline| {
            let mut appender = Appender::open(path)?;
            chosen.try_for_each(|index| {
                Ok(appender.append(&timeline.load(index)?, timeline.summary(index)?.time, keeps_payloads)?)
            })
        }),
        Some("heapsnapshot") => replace(output, timeline, |path, timeline| {
            Ok(snapshot::export(&timeline.load(*chosen.end())?, File::create(path)?)?)
        }),
        _ => bail!("{}: the output's name must end in .heapwalk or .heapsnapshot", output.display()),
    }
}
