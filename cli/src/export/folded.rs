//! Folded stacks: a line for each, with its weight.

use std::io::{BufWriter, Write};

use anyhow::Result;
use heapwalk::__analyzer::TOP;

use crate::output::inert;
use crate::subject::Weighed;

pub(super) fn write_folded(Weighed { mut profile, index }: Weighed, out: impl Write) -> Result<()> {
    profile.merge_by_title();
    let (metric, mut out) = (&profile.metrics[index], BufWriter::new(out));
    for call in (TOP..profile.calls().end).filter(|&call| metric.value(call) > 0) {
        // Other tools split at every semicolon, so a name gets a full-width one.
        let name = |call| inert(profile.names.text(profile.frame(call).name)).replace(';', "\u{ff1b}");
        let mut names: Vec<_> = profile.upwards(call).map(name).collect();
        names.reverse();
        writeln!(out, "{} {}", names.join(";"), metric.show(metric.value(call)).replace(',', ""))?;
    }
    Ok(out.flush()?)
}
