//! Writes a heap or a profile in another format.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use heapwalk::snapshot;
use heapwalk::toolkit::files::{Appender, Entry, write_pprof};

use super::Destination;
use super::folded::write_folded;
use crate::output::warn;
use crate::subject::{Files, Timeline, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Heapwalk,
    Heapsnapshot,
    Folded,
    Pprof,
}

const ENDINGS: [(&str, Format); 4] = [
    (".heapwalk", Format::Heapwalk),
    (".heapsnapshot", Format::Heapsnapshot),
    (".folded", Format::Folded),
    (".pb.gz", Format::Pprof),
];

pub(crate) struct Conversion<'c> {
    pub(crate) output: &'c Path,
    pub(crate) format: Option<Format>,
    pub(crate) snapshot: Option<usize>,
    pub(crate) keeps_payloads: bool,
    pub(crate) view: &'c View,
}

pub(crate) fn convert(files: &mut Files, conversion: &Conversion<'_>) -> Result<()> {
    let &Conversion { output, format, snapshot, keeps_payloads, view } = conversion;
    let (destination, name) =
        (Destination::new(output, &view.inputs(&files.paths))?, output.to_string_lossy());
    let by_name = ENDINGS.iter().find(|(ending, _)| name.ends_with(ending)).map(|&(_, format)| format);
    let format = format.or(by_name).or(destination.is_stream().then_some(Format::Folded)).with_context(|| {
        format!("{name}: the output's name must end in .heapwalk or .heapsnapshot, or .folded or .pb.gz; or give --format")
    })?;
    let is_text = matches!(format, Format::Folded | Format::Heapsnapshot);
    ensure!(is_text || !destination.is_terminal(), "that format is no text; send it to a file or a pipe");
    if let Format::Heapwalk | Format::Heapsnapshot = format {
        ensure!(!view.is_chosen(), "the flags for stacks are only for .folded and .pb.gz");
        let timeline = files.timeline()?;
        if format == Format::Heapwalk {
            return destination.write(|file| write_series(timeline, snapshot, keeps_payloads, file));
        }
        let index = timeline.choose_whole(snapshot)?;
        let graph = timeline.load(index)?;
        return destination.write(|file| Ok(snapshot::export(&graph, file)?));
    }
    let weighed = files.one(snapshot, view)?;
    if format == Format::Folded {
        return destination.write(|file| write_folded(weighed, file));
    }
    if let Some(metric) = weighed.profile.metrics.iter().find(|metric| metric.decimals > 0) {
        warn(format_args!("pprof has no fractions, so weights are in units of 1e-{}", metric.decimals));
    }
    destination.write(|file| Ok(write_pprof(&weighed.profile, weighed.index, file)?))
}

fn write_series(
    timeline: &mut Timeline,
    chosen: Option<usize>,
    keeps_payloads: bool,
    file: &File,
) -> Result<()> {
    let (mut appender, mut is_empty) = (Appender::of_own(file.try_clone()?)?, true);
    for index in timeline.chosen_or_all(chosen)? {
        if chosen.is_none() && timeline.passes_over(index)? {
            continue;
        }
        let (graph, summary) = (timeline.load(index)?, timeline.summary(index)?);
        let entry = Entry {
            time: summary.time,
            process: summary.process,
            resident_bytes: summary.resident_bytes,
            name: summary.name.as_deref().unwrap_or_default(),
            is_at_exit: summary.is_at_exit,
            is_disposable: false,
            omits_payloads: !keeps_payloads,
        };
        appender.append(&graph, entry)?;
        is_empty = false;
    }
    ensure!(!is_empty, "no snapshot is whole");
    Ok(())
}
