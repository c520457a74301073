//! DHAT's JSON, from valgrind or from the dhat crate.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::lines::Lines;
use super::{Reading, valgrind};

pub(super) fn begins(line: &str, next: &str) -> bool {
    // A tool that sorts the keys puts the second first.
    let is_first_key =
        |text: &str| ["\"dhatFileVersion\"", "\"Mtu\""].iter().any(|key| text.trim_start().starts_with(key));
    line.strip_prefix('{').is_some_and(|rest| {
        is_first_key(if rest.is_empty() { next } else { rest }) || rest.contains("\"dhatFileVersion\"")
    })
}

#[derive(Deserialize)]
struct File {
    #[serde(rename = "dhatFileVersion")]
    version: u64,
    mode: String,
    #[serde(rename = "bklt")]
    has_lifetimes: bool,
    #[serde(rename = "pps")]
    points: Vec<Point>,
    #[serde(rename = "ftbl", default)]
    frames: Vec<String>,
}

/// Bytes and blocks: in total, at the global peak, and at the end. A point's own
/// maximum is left out, since those do not add up and valgrind writes wrong ones.
#[derive(Deserialize)]
struct Point {
    tb: u64,
    tbk: u64,
    gb: Option<u64>,
    gbk: Option<u64>,
    eb: Option<u64>,
    ebk: Option<u64>,
    fs: Vec<usize>,
}

fn parse(text: &str) -> serde_json::Result<File> {
    File::deserialize(&mut serde_json::Deserializer::from_str(text))
}

/// Closes a cut file after its last whole name or point.
fn parse_start(text: &str) -> Option<File> {
    let ends = text.rmatch_indices('"').take(4).chain(text.rmatch_indices('}').take(1));
    ends.map(|(end, _)| format!("{}]}}", &text[..=end])).find_map(|closed| parse(&closed).ok())
}

pub(super) fn read(lines: &mut Lines<'_>, reading: &mut Reading) -> Result<()> {
    let text = lines.rest()?;
    if let Some((second, _)) = text.match_indices("\"dhatFileVersion\":").nth(1) {
        lines.number += text[..=second].lines().count() as u64;
        bail!("a second profile begins; give each a file of its own");
    }
    let (file, is_cut) = match parse(&text) {
        Ok(file) => (file, false),
        Err(error) => {
            lines.number += error.line() as u64;
            if !error.is_eof() {
                bail!("{}", error.to_string().split(" at line ").next().unwrap_or_default());
            }
            let file = parse_start(&text).context("it is cut off before its first stack ends")?;
            reading.warn_of_cut(lines.number, "stacks or their names are missing");
            (file, true)
        }
    };
    lines.number += u64::from(!is_cut);
    ensure!(file.version == 2, "DHAT's format {} is unknown; version 2 is read", file.version);
    let totals = reading.metrics(match &*file.mode {
        "heap" | "rust-heap" => [("allocated_bytes", "bytes"), ("allocations", "count")],
        "copy" => [("copied_bytes", "bytes"), ("copies", "count")],
        "ad-hoc" | "rust-ad-hoc" => [("units", "count"), ("events", "count")],
        other => bail!("DHAT has no mode `{other}`"),
    });
    let lifetimes = [
        ("peak_bytes", "bytes"),
        ("peak_blocks", "count"),
        ("live_bytes", "bytes"),
        ("live_blocks", "count"),
    ];
    let metrics = Vec::from_iter(
        totals
            .into_iter()
            .chain(file.has_lifetimes.then(|| reading.metrics(lifetimes)).into_iter().flatten()),
    );

    let frames: Vec<_> = file.frames.iter().map(|text| valgrind::frame(reading, text)).collect();
    let lost = is_cut.then(|| (0, reading.profile.named("(cut off)")));
    for (place, point) in (1..).zip(&file.points) {
        let frame = |&index: &usize| {
            frames
                .get(index)
                .copied()
                .or(lost)
                .ok_or_else(|| anyhow!("stack {place} has frame {index}, which is not listed"))
        };
        let call = valgrind::stack(reading, &point.fs.iter().map(frame).collect::<Result<Vec<_>>>()?);
        for (&metric, value) in
            metrics.iter().zip([Some(point.tb), Some(point.tbk), point.gb, point.gbk, point.eb, point.ebk])
        {
            reading.add(
                metric,
                call,
                value.with_context(|| format!("stack {place} lacks a figure for the peak or the end"))?,
            )?;
        }
    }
    Ok(())
}
