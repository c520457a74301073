//! Folded stacks: a line for each, with its weight.

use std::io::{BufWriter, Write};

use anyhow::Result;
use heapwalk::toolkit::stacks::TOP;

use crate::formats::folded_line;
use crate::subject::Weighed;

pub(super) fn write_folded(Weighed { mut profile, index }: Weighed, out: impl Write) -> Result<()> {
    profile.merge_by_title();
    let (metric, mut out) = (&profile.metrics[index], BufWriter::new(out));
    for call in (TOP..profile.calls().end).filter(|&call| metric.value(call) > 0) {
        let mut names =
            Vec::from_iter(profile.upwards(call).map(|call| profile.names.text(profile.frame(call).name)));
        names.reverse();
        writeln!(out, "{}", folded_line(&names, &metric.show(metric.value(call)).replace(',', "")))?;
    }
    Ok(out.flush()?)
}
