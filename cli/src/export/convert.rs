//! Chooses the format by the output's name.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use heapwalk::snapshot;
use heapwalk::toolkit::files::{Appender, Entry, write_pprof};

use super::folded::write_folded;
use super::replace;
use crate::output::warn;
use crate::subject::{Files, View};

pub(crate) fn convert(
    files: &[PathBuf],
    output: &Path,
    snapshot: Option<usize>,
    keeps_payloads: bool,
    view: &View,
) -> Result<()> {
    let is = |ending| output.as_os_str().to_string_lossy().ends_with(ending);
    if is(".folded") || is(".pb.gz") {
        let weighed = Files::open(files)?.one(snapshot, view)?;
        return replace(output, &view.inputs(files), |path| match is(".folded") {
            true => write_folded(weighed, File::create(path)?),
            false => {
                if let Some(metric) = weighed.profile.metrics.iter().find(|metric| metric.decimals > 0) {
                    warn(format_args!(
                        "pprof has no fractions, so weights are in units of 1e-{}",
                        metric.decimals
                    ));
                }
                Ok(write_pprof(&weighed.profile, weighed.index, File::create(path)?)?)
            }
        });
    }
    if !is(".heapwalk") && !is(".heapsnapshot") {
        bail!(
            "{}: the output's name must end in .heapwalk or .heapsnapshot, or .folded or .pb.gz",
            output.display()
        );
    }
    ensure!(!view.is_chosen(), "the flags for stacks are only for .folded and .pb.gz");
    let mut timeline = Files::heaps(files)?;
    let mut chosen = timeline.chosen_or_all(snapshot)?;
    replace(output, files, |path| {
        if is(".heapsnapshot") {
            return Ok(snapshot::export(&timeline.load(*chosen.end())?, File::create(path)?)?);
        }
        let mut appender = Appender::open(path)?;
        chosen.try_for_each(|index| {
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
            Ok(appender.append(&graph, entry)?)
        })
    })
}
