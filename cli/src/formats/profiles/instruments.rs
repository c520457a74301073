//! What `xctrace export` writes of Instruments' tables. In `time-profile`, any element may be a `ref` to an earlier `id`.

use anyhow::{Context, Result, bail, ensure};
use hashbrown::HashMap;
use heapwalk::toolkit::stacks::Frame;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::Reading;
use super::instruments_allocations::Allocations;
use super::lines::{Lines, whole_number};

pub(super) fn begins(line: &str, _: &str) -> bool {
    line.starts_with('<') && line.contains("<trace-query-result")
}

/// What an element and those in it say.
#[derive(Clone, Copy, Default)]
struct Content {
    frame: Frame,
    weight: u64,
    call: Option<u32>,
}

#[derive(Default)]
struct Element {
    name: Vec<u8>,
    id: Option<String>,
    content: Content,
    frames: Vec<Frame>,
    text: String,
}

#[derive(Default)]
struct Document {
    open: Vec<Element>,
    by_id: HashMap<String, Content>,
    allocations: Allocations,
}

impl Document {
    fn open(&mut self, tag: &BytesStart<'_>, reading: &mut Reading) -> Result<()> {
        let attribute =
            |name| anyhow::Ok(tag.try_get_attribute(name)?.map(|found| found.unescape_value()).transpose()?);
        let mut element = Element {
            name: tag.name().0.to_vec(),
            id: attribute("id")?.map(Into::into),
            ..Element::default()
        };
        if element.name == b"row" && self.allocations.read_row(tag, reading)? {
            // It is no sample when it closes.
            element.name.clear();
        }
        let mut text = |name| anyhow::Ok(reading.profile.names.intern(&attribute(name)?.unwrap_or_default()));
        match (attribute("ref")?, tag.name().0) {
            (Some(id), _) => {
                element.content =
                    *self.by_id.get(&*id).with_context(|| format!("no element before has the id {id}"))?
            }
            (_, b"frame") => element.content.frame.name = text("name")?,
            (_, b"binary") => element.content.frame.module = text("name")?,
            (_, b"source") => {
                element.content.frame.line =
                    attribute("line")?.and_then(|line| line.parse().ok()).unwrap_or(0)
            }
            (_, b"schema") => {
                let table = attribute("name")?.unwrap_or_default();
                ensure!(
                    table == "time-profile",
                    "the table is `{table}`, and only `time-profile` and allocations are read"
                );
                reading.metrics([("samples", "count"), ("nanoseconds", "nanoseconds")]);
            }
            _ => {}
        }
        self.open.push(element);
        Ok(())
    }

    fn close(&mut self, reading: &mut Reading) -> Result<()> {
        let Element { name, id, mut content, frames, text } =
            self.open.pop().context("an element is closed twice")?;
        match &name[..] {
            b"weight" if !text.is_empty() => content.weight = whole_number(&text)?,
            b"path" if !text.is_empty() => content.frame.file = reading.profile.names.intern(text.trim()),
            b"backtrace" if content.call.is_none() => content.call = Some(reading.stack(&frames)),
            b"row" => {
                ensure!(
                    !reading.profile.metrics.is_empty() && !self.allocations.has_rows(),
                    "a row comes before the schema of `time-profile`"
                );
                let call = content.call.unwrap_or_else(|| reading.stack(&[]));
                reading.add(0, call, 1)?;
                reading.add(1, call, content.weight)?;
            }
            _ => {}
        }
        self.by_id.extend(id.map(|id| (id, content)));
        let Some(Element { content: outer, frames, .. }) = self.open.last_mut() else { return Ok(()) };
        match &name[..] {
            b"weight" => outer.weight = content.weight,
            b"path" => outer.frame.file = content.frame.file,
            b"source" => (outer.frame.file, outer.frame.line) = (content.frame.file, content.frame.line),
            b"binary" => outer.frame.module = content.frame.module,
            b"frame" => frames.push(content.frame),
            b"backtrace" | b"tagged-backtrace" => outer.call = content.call,
            _ => {}
        }
        Ok(())
    }

    /// Returns whether the document has ended.
    fn take(&mut self, event: Event<'_>, reading: &mut Reading) -> Result<bool> {
        let text = match event {
            Event::Start(tag) => return self.open(&tag, reading).map(|()| false),
            Event::Empty(tag) => {
                return self.open(&tag, reading).and_then(|()| self.close(reading)).map(|()| false);
            }
            Event::End(_) => return self.close(reading).map(|()| self.open.is_empty()),
            Event::Text(text) => text.decode()?.into_owned(),
            Event::GeneralRef(name) => {
                quick_xml::escape::unescape(&format!("&{};", name.decode()?))?.into_owned()
            }
            Event::Eof => bail!("it ends too early"),
            _ => String::new(),
        };
        self.open.last_mut().into_iter().for_each(|element| element.text += &text);
        Ok(false)
    }
}

pub(super) fn read(lines: &mut Lines<'_>, reading: &mut Reading) -> Result<()> {
    let text = lines.rest()?;
    let (mut reader, mut document) = (Reader::from_str(&text), Document::default());
    let outcome = loop {
        match reader.read_event().map_err(Into::into).and_then(|event| document.take(event, reading)) {
            Ok(false) => {}
            ended => break ended,
        }
    };
    let read = &text.as_bytes()[..text.len().min(reader.buffer_position() as usize)];
    lines.number += 1 + memchr::memchr_iter(b'\n', read).count() as u64;
    if outcome.is_err()
        && !text.as_bytes()[read.len()..].contains(&b'>')
        && !text.contains("</trace-query-result>")
    {
        reading.warn_of_cut(lines.number, "reading the samples before it");
        return Ok(());
    }
    outcome?;
    ensure!(!reading.profile.metrics.is_empty(), "it has no table `time-profile`, and no row of allocations");
    Ok(())
}
