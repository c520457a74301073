//! The command line, and what each subcommand does with it.

mod arguments;
mod compare;
mod gate;
mod inspect;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
pub(crate) use arguments::Arguments;
use arguments::Command;
use clap::CommandFactory;

use crate::export::{self, replace};
use crate::output::{complain, is_closed_pipe};
use crate::queries::{self, stacks};
use crate::report::{self, Report};
use crate::subject::Files;
use crate::{lsp, run, shell};

const CHECK_FAILED: u8 = 1;
const CANNOT_ANSWER: u8 = 2;

pub(crate) fn dispatch(Arguments { command, json }: Arguments) -> Result<ExitCode> {
    match command {
        Command::Run { output, every, above, keep, command } => {
            return run::run(&run::Request { command, output, every, above, keep: keep.map(usize::from) });
        }
        Command::Leaks(request) => return compare::leaks(&request, json),
        Command::Diff { span, limit, view } => compare::diff(&span, &view, limit.page(json))?.print(json)?,
        Command::Summary { files, snapshot } => inspect::summary(&files, snapshot)?.print(json)?,
        Command::Top { heap, by, of, stacks, limit, view } => {
            inspect::top(&heap, by, of, stacks.as_deref(), &view, limit.page(json))?.print(json)?
        }
        Command::Lines { heap, limit, view } => {
            stacks::lines(&view.by_origin().of(heap.subject()?)?, limit.page(json))?.print(json)?
        }
        Command::Find { heap, filter, limit } => {
            queries::find(&heap.graph()?, &filter, limit.page(json))?.print(json)?
        }
        Command::Count { heap, filter } => queries::count(&heap.graph()?, &filter)?.print(json)?,
        Command::Waste { heap, limit } => queries::waste(&heap.graph()?, limit.page(json)).print(json)?,
        Command::Show(of) => queries::show(&of.heap.graph()?, &of.node, of.limit.page(json))?.print(json)?,
        Command::Retainers(of) => {
            queries::retainers(&of.heap.graph()?, &of.node, of.limit.page(json))?.print(json)?
        }
        Command::Path { heap, node, raw } => queries::path(&heap.graph()?, &node, raw)?.print(json)?,
        Command::Flame { files, output, from, snapshot, inverted, view } => {
            must_not_name_another_picture(&output)?;
            let picture = export::flame(&files, from, snapshot, inverted, &view)?;
            replace(&output, &view.inputs(&files), |path| Ok(std::fs::write(path, picture)?))?;
        }
        Command::Report { span, output, view } => {
            let files = Files::open(&span.files)?;
            let [from, to] = span.ends(files.snapshot_count())?;
            let Report { page, no_verdict } = report::make(&span.files, files, from, to, &view)?;
            replace(&output, &view.inputs(&span.files), |path| Ok(std::fs::write(path, page)?))?;
            no_verdict.map_or(Ok(()), Err)?;
        }
        Command::Convert { files, output, snapshot, payloads, view } => {
            export::convert(&files, &output, snapshot, payloads, &view)?
        }
        Command::Shell { files, snapshot } => shell::run(Files::heaps(&files)?, snapshot, json)?,
        Command::Lsp { files, view, stdio: _ } => lsp::run(files, view)?,
        Command::Completions { shell } => print_completions(shell)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Says why there is no answer.
pub(crate) fn give_up(error: &anyhow::Error) -> ExitCode {
    if is_closed_pipe(error) {
        return ExitCode::SUCCESS;
    }
    complain("error", format_args!("{error:#}"));
    CANNOT_ANSWER.into()
}

fn must_not_name_another_picture(output: &Path) -> Result<()> {
    let is_other =
        output.extension().is_some_and(|ending| ["png", "jpg", "pdf"].iter().any(|other| ending == *other));
    ensure!(!is_other, "{}: a flame graph is an SVG", output.display());
    Ok(())
}

fn print_completions(shell: clap_complete::Shell) -> io::Result<()> {
    // Written straight to a closed pipe, it would panic.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "heapwalk", &mut script);
    io::stdout().write_all(&script)
}
