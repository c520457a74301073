//! The command line, and the answer to each question that it can ask.

mod arguments;
mod compare;
mod gate;
mod inspect;
mod question;
mod session;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
pub(crate) use arguments::{Arguments, Command, Question};
use clap::CommandFactory;
pub(crate) use session::Session;

use crate::export::{self, Conversion, Destination};
use crate::output::{complain, is_closed_pipe};
use crate::queries::{self, Page, stacks};
use crate::report::{self, Report};

pub(crate) const CHECK_FAILED: u8 = 1;
pub(crate) const CANNOT_ANSWER: u8 = 2;

impl Session {
    /// Prints the answer, or writes it. `page` is the part of a list to show. Returns the exit code.
    pub(crate) fn answer(&mut self, question: &Question, page: Page, json: bool) -> Result<u8> {
        let answer = match question {
            Question::Leaks(request) => return compare::leaks(self.files(), request, page, json),
            Question::Diff { span, view, .. } => compare::diff(self.files(), span, view, page)?,
            Question::Summary { snapshot, .. } => inspect::summary(&mut self.files, *snapshot)?,
            Question::Top { heap, by, of, stacks, view, .. } => {
                inspect::top(self, heap, *by, *of, stacks.as_deref(), view, page)?
            }
            Question::Lines { heap, view, .. } => {
                stacks::lines(&self.stacks(heap, &view.by_origin())?, page)?
            }
            Question::Find { heap, filter, .. } => queries::find(self.graph(heap)?, filter, page)?,
            Question::Count { heap, filter } => queries::count(self.graph(heap)?, filter)?,
            Question::Waste { heap, .. } => queries::waste(self.graph(heap)?, page),
            Question::Show(of) => queries::show(self.graph(&of.heap)?, &of.node, page)?,
            Question::Retainers(of) => queries::retainers(self.graph(&of.heap)?, &of.node, page)?,
            Question::Path { heap, node, raw } => queries::path(self.graph(heap)?, node, *raw)?,
            Question::Flame { output, from, snapshot, inverted, view, .. } => {
                must_not_name_another_picture(output)?;
                let destination = Destination::new(output, &view.inputs(&self.files.paths))?;
                let picture = export::flame(self.files(), *from, *snapshot, *inverted, view)?;
                return destination.write(|file| Ok(file.write_all(picture.as_bytes())?)).map(|()| 0);
            }
            Question::Report { span, output, view } => {
                let destination = Destination::new(output, &view.inputs(&self.files.paths))?;
                let [from, to] = span.ends(self.files.snapshot_count())?;
                let Report { page, no_verdict } = report::make(self.files(), from, to, view)?;
                destination.write(|file| Ok(file.write_all(page.as_bytes())?))?;
                return Ok(no_verdict.map_or(Ok(0), Err)?);
            }
            &Question::Convert { ref output, format, snapshot, payloads, ref view, .. } => {
                let conversion = Conversion { output, format, snapshot, keeps_payloads: payloads, view };
                return export::convert(self.files(), &conversion).map(|()| 0);
            }
        };
        Ok(answer.print(json).map(|()| 0)?)
    }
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

pub(crate) fn print_completions(shell: clap_complete::Shell) -> io::Result<()> {
    // Written straight to a closed pipe, it would panic.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "heapwalk", &mut script);
    io::stdout().write_all(&script)
}
