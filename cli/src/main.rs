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

fn main() -> ExitCode {
    commands::dispatch(commands::Arguments::parse()).unwrap_or_else(|error| commands::give_up(&error))
}
