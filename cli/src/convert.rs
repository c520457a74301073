//! Heaps and profiles as other files.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use heapwalk::__analyzer::{TOP, write_pprof};
use heapwalk::snapshot::{self, Appender};

use crate::files::Files;
use crate::output::{inert, warn};
use crate::replace::replace;
use crate::view::{View, Weighed};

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
            Ok(appender.append(&timeline.load(index)?, timeline.summary(index)?.time, keeps_payloads)?)
        })
    })
}

fn write_folded(Weighed { mut profile, index }: Weighed, out: impl Write) -> Result<()> {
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

pub(crate) fn title(files: &[PathBuf]) -> Vec<String> {
    files.iter().map(|file| file.file_name().unwrap_or_default().to_string_lossy().into_owned()).collect()
}

pub(crate) fn flame(
    paths: &[PathBuf],
    from: Option<usize>,
    to: Option<usize>,
    is_inverted: bool,
    view: &View,
) -> Result<String> {
    let files = Files::open(paths)?;
    let flame = if paths.len() == 1 && from.is_none() {
        files.one(to, view)?.into_flame()
    } else {
        let [earlier, later] = files.two(from, to, view)?.map(Weighed::into_flame);
        later.since(earlier).context("the weights have too many digits to be compared")?
    };
    Ok(if is_inverted { flame.inverted() } else { flame }.svg(&title(paths).join(" → ")))
}
