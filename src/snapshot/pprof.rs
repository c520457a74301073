//! Export to pprof: gzip around the protocol buffer of Google's `profile.proto`.

use std::io::{self, BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use hashbrown::HashMap;

use crate::graph::Names;
use crate::profile::{CallTree, Frame};

/// Our names for metrics, and those by which profile stores know them.
pub const GO_NAMES: [(&str, &str); 4] = [
    ("allocated_bytes", "alloc_space"),
    ("allocations", "alloc_objects"),
    ("live_bytes", "inuse_space"),
    ("live_blocks", "inuse_objects"),
];

#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn varint(mut self, mut value: u64) -> Self {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
        self
    }

    fn number(self, field: u64, value: impl Into<u64>) -> Self {
        self.varint(field << 3).varint(value.into())
    }

    fn bytes(self, field: u64, bytes: &[u8]) -> Self {
        let mut message = self.varint(field << 3 | 2).varint(bytes.len() as u64);
        message.0.extend(bytes);
        message
    }

    fn packed(self, field: u64, values: impl Iterator<Item = u64>) -> Self {
        self.bytes(field, &values.fold(Self::default(), Self::varint).0)
    }
}

/// The format has no fractions, so a metric with some is written in a smaller unit.
pub fn write_pprof(profile: &CallTree, default_metric: usize, out: impl Write) -> io::Result<()> {
    if profile.metrics.iter().any(|metric| i64::try_from(metric.total()).is_err()) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "a total is more than pprof can hold"));
    }
    let mut out = BufWriter::new(GzEncoder::new(out, Compression::default()));
    let mut write = |field, bytes: &[u8]| out.write_all(&Message::default().bytes(field, bytes).0);
    let (mut strings, mut types) = (Names::default(), Vec::new());
    strings.intern("");
    for metric in &profile.metrics {
        let name = GO_NAMES
            .iter()
            .find(|(ours, _)| *ours == metric.name)
            .map_or(&*metric.name, |(_, theirs)| theirs);
        let unit = if metric.decimals == 0 { metric.unit.clone() } else { format!("1e-{}", metric.decimals) };
        let [name, unit] = [name, &unit].map(|text| strings.intern(text));
        write(1, &Message::default().number(1, name).number(2, unit).0)?;
        types.push(name);
    }

    // A frame is one location and one function, with one id.
    let mut ids = HashMap::<Frame, u64>::new();
    for call in profile.calls() {
        let (frame, id) = (profile.frame(call), ids.len() as u64 + 1);
        if *ids.entry(frame).or_insert(id) == id {
            let [name, file] =
                [&profile.title(frame), profile.names.text(frame.file)].map(|text| strings.intern(text));
            let line = Message::default().number(1, id).number(2, frame.line);
            write(4, &Message::default().number(1, id).bytes(4, &line.0).0)?;
            write(5, &Message::default().number(1, id).number(2, name).number(4, file).0)?;
        }
    }
    for call in 0..profile.calls().end {
        let values = || profile.metrics.iter().map(|metric| metric.value(call));
        if values().any(|value| value > 0) {
            let locations = profile.upwards(call).map(|call| ids[&profile.frame(call)]);
            write(2, &Message::default().packed(1, locations).packed(2, values()).0)?;
        }
    }
    (0..strings.count() as u32).try_for_each(|id| write(6, strings.text(id).as_bytes()))?;
    out.write_all(&Message::default().number(14, types[default_metric]).0)?;
    out.into_inner()?.finish().map(drop)
}

#[cfg(feature = "track")]
impl crate::track::Profile {
    /// Writes all stacks and metrics as pprof, for the `heapwalk` command and other tools.
    pub fn write_pprof(&self, out: impl Write) -> io::Result<()> {
        write_pprof(&self.raw, 0, out)
    }
}
