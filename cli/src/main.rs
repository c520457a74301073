//! The `heapwalk` command.
#![deny(unsafe_code)]

mod commands;
mod export;
mod formats;
mod input;
mod lsp;
mod output;
mod places;
mod queries;
mod report;
mod run;
mod shell;
mod subject;

use std::process::ExitCode;

use clap::Parser;
use commands::{Arguments, Command, Session};
use queries::Page;

fn main() -> ExitCode {
    obey(Arguments::parse()).unwrap_or_else(|error| commands::give_up(&error))
}

fn obey(Arguments { command, json }: Arguments) -> anyhow::Result<ExitCode> {
    match command {
        Command::Run { output, every, above, keep, command } => {
            run::run(&run::Request { command, output, every, above, keep: keep.map(usize::from) })
        }
        Command::Ask(mut question) => {
            let page = question.first_page(json).unwrap_or(Page::ALL);
            Session::open(&question.files())?.answer(&question, page, json).map(ExitCode::from)
        }
        Command::Shell { files, snapshot } => shell::run(&files, snapshot, json).map(ExitCode::from),
        Command::Lsp { files, view, stdio: _ } => lsp::run(files, view),
        Command::Completions { shell } => Ok(commands::print_completions(shell).map(|()| ExitCode::SUCCESS)?),
    }
}
