//! Export to pprof: gzip around the protocol buffer of Google's `profile.proto`.

use std::io::{self, Write};

use hashbrown::HashMap;

use super::deflate::Deflater;
use super::streams::Buffered;
use crate::graph::Names;
use crate::graph::fallible::{TryMap, TryVec, shown};
use crate::profile::{CallTree, Frame};

/// Our names for metrics, and those by which profile stores know them.
pub const GO_NAMES: [(&str, &str); 4] = [
    ("allocated_bytes", "alloc_space"),
    ("allocations", "alloc_objects"),
    ("live_bytes", "inuse_space"),
    ("live_blocks", "inuse_objects"),
];

/// The value of a field of a message.
enum Value<'v> {
    Number(u64),
    Packed(&'v [u64]),
    Text(&'v str),
    Message(&'v [(u64, Value<'v>)]),
}

fn varint(mut value: u64, out: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    while value >= 0x80 {
        out(&[value as u8 | 0x80])?;
        value >>= 7;
    }
    out(&[value as u8])
}

impl Value<'_> {
    fn write(&self, field: u64, out: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        if let Self::Number(_) = self {
            varint(field << 3, out)?;
        } else {
            let mut length = 0;
            self.contents(&mut |bytes| {
                length += bytes.len() as u64;
                Ok(())
            })?;
            varint(field << 3 | 2, out)?;
            varint(length, out)?;
        }
        self.contents(out)
    }

    fn contents(&self, out: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        match *self {
            Self::Number(number) => varint(number, out),
            Self::Packed(numbers) => numbers.iter().try_for_each(|&number| varint(number, out)),
            Self::Text(text) => out(text.as_bytes()),
            Self::Message(fields) => fields.iter().try_for_each(|(field, value)| value.write(*field, out)),
        }
    }
}

/// The format has no fractions, so a metric with some is written in a smaller unit.
pub fn write_pprof(profile: &CallTree, default_metric: usize, out: impl Write) -> io::Result<()> {
    if profile.metrics.iter().any(|metric| i64::try_from(metric.total()).is_err()) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "a total is more than pprof can hold"));
    }
    use Value::{Message, Number, Packed, Text};
    let mut compressed = Deflater::gzip(out, 6)?;
    let mut out = Buffered::new(&mut compressed)?;
    let mut write = |field, value: Value<'_>| value.write(field, &mut |bytes| out.write_all(bytes));
    let (mut strings, mut types) = (Names::default(), Vec::new());
    strings.try_intern("")?;
    for metric in &profile.metrics {
        let name = GO_NAMES
            .iter()
            .find(|(ours, _)| *ours == metric.name)
            .map_or(&*metric.name, |(_, theirs)| theirs);
        let name = strings.try_intern(name)?.into();
        let unit = match metric.decimals {
            0 => strings.try_intern(&metric.unit)?,
            decimals => strings.try_intern(&shown(format_args!("1e-{decimals}"))?)?,
        };
        write(1, Message(&[(1, Number(name)), (2, Number(unit.into()))]))?;
        types.try_push(name)?;
    }

    // A frame is one location and one function, with one id.
    let mut ids = HashMap::<Frame, u64>::new();
    for call in profile.calls() {
        let (frame, id) = (profile.frame(call), ids.len() as u64 + 1);
        if *ids.with_room()?.entry(frame).or_insert(id) == id {
            let name = strings.try_intern(&shown(profile.shown_title(frame))?)?;
            let file = strings.try_intern(profile.names.text(frame.file))?;
            let line = [(1, Number(id)), (2, Number(frame.line.into()))];
            write(4, Message(&[(1, Number(id)), (4, Message(&line))]))?;
            write(5, Message(&[(1, Number(id)), (2, Number(name.into())), (4, Number(file.into()))]))?;
        }
    }
    let (mut locations, mut values) = (Vec::new(), Vec::new());
    for call in 0..profile.calls().end {
        values.clear();
        profile.metrics.iter().try_for_each(|metric| values.try_push(metric.value(call)))?;
        if values.iter().any(|&value| value > 0) {
            locations.clear();
            profile.upwards(call).try_for_each(|call| locations.try_push(ids[&profile.frame(call)]))?;
            write(2, Message(&[(1, Packed(&locations)), (2, Packed(&values))]))?;
        }
    }
    (0..strings.count() as u32).try_for_each(|id| write(6, Text(strings.text(id))))?;
    write(14, Number(types[default_metric]))?;
    out.flush()?;
    compressed.finish()?.flush()
}

#[cfg(feature = "track")]
impl crate::track::Profile {
    /// Writes all stacks and metrics as pprof, for the `heapwalk` command and other tools.
    pub fn write_pprof(&self, out: impl Write) -> io::Result<()> {
        write_pprof(&self.raw, 0, out)
    }
}
