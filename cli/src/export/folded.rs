//! Folded stacks: a line for each, with its weight.

use std::io::{BufWriter, Write};

use anyhow::Result;
use heapwalk::toolkit::stacks::{OtherSide, TOP};

use crate::formats::folded_line;
use crate::subject::Weighed;

pub(super) fn write_folded(
    Weighed { mut profile, index, other_side }: Weighed,
    out: impl Write,
) -> Result<()> {
    profile.merge_by_title();
    let losses = if let Some(OtherSide::Lost(losses)) = other_side { Some((losses, "-")) } else { None };
    // Whether a line with one frame has been written, and one with several.
    let (mut out, mut has_written) = (BufWriter::new(out), [false; 2]);
    for (column, sign) in [(index, "")].into_iter().chain(losses) {
        let metric = &profile.metrics[column];
        for call in (TOP..profile.calls().end).filter(|&call| metric.value(call) > 0) {
            let mut names = Vec::from_iter(
                profile.upwards(call).map(|call| profile.names.text(profile.frame(call).name)),
            );
            names.reverse();
            let weight = sign.to_owned() + &metric.show(metric.value(call)).replace(',', "");
            let is_first = !std::mem::replace(&mut has_written[usize::from(names.len() > 1)], true);
            writeln!(out, "{}", folded_line(&names, &weight, is_first))?;
        }
    }
    Ok(out.flush()?)
}
