//! The text of `perf script`, with any choice of fields. Each event is a metric, and `samples` counts them all.

mod layout;
mod syntax;

use anyhow::{Result, ensure};
use heapwalk::toolkit::stacks::{Frame, FrameRole};
use layout::Layout;
pub(super) use layout::{begins, is_usual_header};
use syntax::{Header, is_indented_frame, is_number};

use super::Reading;
use super::lines::{Lines, is_prompt, whole_number};
use crate::output::short;

const MOST_EVENTS: usize = 1000;

#[derive(Default)]
struct Sample {
    thread: Option<Frame>,
    event: String,
    period: Option<u64>,
    frames: Vec<Frame>,
    /// Whether its frames have lines of their own. A blank one then ends it, or one with its registers.
    has_stack: bool,
    has_ended: bool,
}

struct Samples<'s> {
    layout: Layout<'s>,
    open: Option<Sample>,
    /// Whether each thread's name ends in a number, and no id follows. Those are ids that have lost their width.
    have_narrow_ids: bool,
}

fn frame(reading: &mut Reading, line: &str) -> Option<Frame> {
    let [address, symbol, module] = syntax::frame(line)?;
    Some(match address {
        "" => reading.frame(symbol, "", 0, module),
        _ => reading.frame(&format!("0x{address}"), "", 0, module),
    })
}

impl Samples<'_> {
    fn take(&mut self, at: &Lines<'_>, reading: &mut Reading) -> Result<()> {
        let indented = at.indented_text();
        let line = indented.trim_start();
        // Such as `--show-task-events` and `-F +srccode` add.
        if line.contains("PERF_RECORD_") || line.starts_with('|') {
            return Ok(());
        }
        let is_apart = self.layout.spacing.is_none_or(|spacing| at.blanks_before > spacing)
            || self.open.as_ref().is_none_or(|sample| sample.has_ended);
        if let Some(header) = self.header(&indented, is_apart) {
            return self.begin(&header, reading);
        }
        let (is_frame, bare) = (self.layout.first.is_some() || !self.layout.is_indented, self.layout.spacing);
        let text =
            if bare.is_none() || !indented.starts_with('\t') { syntax::without_trailer(line) } else { line };
        if let Some(frame) = frame(reading, text).filter(|_| is_frame || is_indented_frame(&indented)) {
            return self.add_frame(frame, is_apart, at, reading);
        }
        let Some(sample) = self.open.as_mut().filter(|_| !line.starts_with('#') && !is_prompt(line)) else {
            return Ok(());
        };
        if text.is_empty() {
            sample.has_ended = true;
        } else if let Some((frame, (file, line))) = sample.frames.last_mut().zip(syntax::source(text)) {
            (frame.file, frame.line) = (reading.profile.names.intern(file), line);
        } else if !at.is_open {
            reading.warn(format!(
                "line {}: `{}` is no sample and no frame, and is left out",
                at.number,
                short(line)
            ));
        }
        Ok(())
    }

    fn header<'l>(&self, line: &'l str, is_apart: bool) -> Option<Header<'l>> {
        let first = self.layout.first.as_ref()?;
        let may_be_header = if first.has_time {
            // Reading a header is slow, and few frames have this.
            line.as_bytes().windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1] == b':')
        } else if first.frame.is_empty() || first.is_marked() {
            !is_indented_frame(line)
                && (is_apart || first.is_marked() && self.layout.is_indented || !first.frame.is_empty())
        } else {
            true
        };
        let header =
            (may_be_header && !line.starts_with('#') && !is_prompt(line.trim())).then(|| Header::of(line))?;
        let lacks_frame = !first.is_marked() && !first.frame.is_empty() && header.frame.is_empty();
        (header.is_like(first) && !lacks_frame).then_some(header)
    }

    fn begin(&mut self, header: &Header<'_>, reading: &mut Reading) -> Result<()> {
        self.have_narrow_ids &= header.has_time && !header.has_id && without_id(header.thread).is_some();
        let thread = Some(header.thread).filter(|name| !name.is_empty());
        let next = Sample {
            thread: thread.map(|name| Frame { role: FrameRole::Thread, ..reading.profile.named(name) }),
            event: header.event.to_owned(),
            period: Some(header.period).filter(|period| !period.is_empty()).map(whole_number).transpose()?,
            frames: frame(reading, header.frame).into_iter().collect(),
            ..Sample::default()
        };
        add(self.open.replace(next), reading)
    }

    fn add_frame(
        &mut self,
        frame: Frame,
        is_apart: bool,
        at: &Lines<'_>,
        reading: &mut Reading,
    ) -> Result<()> {
        if self.layout.first.is_none() && is_apart {
            if self.open.is_some() && self.layout.spacing == Some(0) && at.blanks_before >= 4 {
                let number = at.number;
                reading.warn(format!(
                    "line {number}: the blank lines above may be samples with no frames, which are left out; \
                     add `comm` to the fields"
                ));
            }
            add(self.open.replace(Sample::default()), reading)?;
        }
        if let Some(sample) = &mut self.open {
            // What looked like a frame in its header was the address of data.
            if !std::mem::replace(&mut sample.has_stack, true) {
                sample.frames.clear();
            }
            sample.frames.push(frame);
        }
        Ok(())
    }
}

fn without_id(thread: &str) -> Option<&str> {
    thread.rsplit_once([' ', '\t']).filter(|(_, id)| is_number(id)).map(|(name, _)| name.trim_end())
}

fn add(sample: Option<Sample>, reading: &mut Reading) -> Result<()> {
    let Some(Sample { thread, event, period, mut frames, .. }) = sample else { return Ok(()) };
    frames.extend(thread);
    let call = reading.stack(&frames);
    reading.add(0, call, 1)?;
    ensure!(reading.profile.metrics.len() < 2 * MOST_EVENTS, "there are more than {MOST_EVENTS} events");
    if !event.is_empty() && event != "samples" {
        let samples = reading.profile.metric(&event, "count");
        reading.add(samples, call, 1)?;
    }
    let periods = reading.profile.metric(format!("{event} period").trim_start(), "count");
    reading.add(periods, call, period.unwrap_or(1))
}

pub(super) fn read(lines: &mut Lines<'_>, reading: &mut Reading) -> Result<()> {
    reading.metrics([("samples", "count")]);
    let mut samples = Samples { layout: Layout::of(lines.start), open: None, have_narrow_ids: true };
    lines.each(|_, at| samples.take(at, reading))?;
    let is_open = |sample: &Sample| sample.has_stack && !sample.has_ended && samples.layout.spacing.is_some();
    if lines.is_open || lines.blanks_before == 0 && samples.open.as_ref().is_some_and(is_open) {
        reading.warn(format!("the last sample has no end, so it may be cut off at line {}", lines.number));
    }
    add(samples.open, reading)?;
    if samples.have_narrow_ids {
        reading.profile.change_frames(|profile, frame| {
            let name = without_id(profile.names.text(frame.name)).filter(|_| frame.role == FrameRole::Thread);
            name.map(str::to_owned).map_or(frame, |name| Frame { name: profile.names.intern(&name), ..frame })
        });
    }
    // Where every period is 1, their sum says nothing new.
    let metrics = &mut reading.profile.metrics;
    let totals = Vec::from_iter(metrics.iter().map(|metric| (metric.name.clone(), metric.total())));
    metrics.retain(|metric| {
        let event = metric.name.strip_suffix("period").map(str::trim_end);
        let event = event.map(|event| if event.is_empty() { "samples" } else { event });
        event.is_none_or(|event| !totals.contains(&(event.to_owned(), metric.total())))
    });
    Ok(())
}
