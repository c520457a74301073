//! Export to pprof: gzip around the protocol buffer of Google's `profile.proto`.

pub mod schema;

use std::io::{self, Write};

use hashbrown::HashMap;
use schema::{GO_NAMES, function, line, location, profile as top, sample, value_type};

use super::deflate::Deflater;
use super::streams::Buffered;
use crate::graph::Names;
use crate::graph::fallible::{TryMap, TryVec, collected, shown};
use crate::profile::{CallTree, Frame, OtherSide};

/// The value of a field of a message.
enum Value<'v> {
    Number(u64),
    Packed(&'v [u64]),
    Text(&'v str),
    Message(&'v [(u32, Value<'v>)]),
}

fn varint(mut value: u64, out: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    while value >= 0x80 {
        out(&[value as u8 | 0x80])?;
        value >>= 7;
    }
    out(&[value as u8])
}

impl Value<'_> {
    fn write(&self, field: u32, out: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        let field = u64::from(field);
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
    // The two sides of a signed metric are one type.
    let losses_of = |column| match profile.other_side(column) {
        Some(OtherSide::Lost(losses)) => Some(losses),
        _ => None,
    };
    let all = || 0..profile.metrics.len();
    let losses = collected(all().filter_map(losses_of))?;
    let columns =
        collected(all().filter(|column| !losses.contains(column)).map(|column| (column, losses_of(column))))?;
    let (mut strings, mut default_type) = (Names::default(), 0);
    strings.try_intern("")?;
    for &(column, losses) in &columns {
        let (metric, name) = (&profile.metrics[column], profile.whole_name(column));
        let name = GO_NAMES.iter().find(|(ours, _)| *ours == name).map_or(name, |(_, theirs)| theirs);
        let name = strings.try_intern(name)?.into();
        let unit = match metric.decimals {
            0 => strings.try_intern(&metric.unit)?,
            decimals => strings.try_intern(&shown(format_args!("1e-{decimals}"))?)?,
        };
        write(
            top::TYPE,
            Message(&[(value_type::NAME, Number(name)), (value_type::UNIT, Number(unit.into()))]),
        )?;
        if column == default_metric || losses == Some(default_metric) {
            default_type = name;
        }
    }

    // A frame is one location and one function, with one id.
    let mut ids = HashMap::<Frame, u64>::new();
    for call in profile.calls() {
        let (frame, id) = (profile.frame(call), ids.len() as u64 + 1);
        if *ids.with_room()?.entry(frame).or_insert(id) == id {
            let name = strings.try_intern(&shown(profile.shown_title(frame))?)?;
            let file = strings.try_intern(profile.names.text(frame.file))?;
            let at = [(line::FUNCTION, Number(id)), (line::NUMBER, Number(frame.line.into()))];
            write(top::LOCATION, Message(&[(location::ID, Number(id)), (location::LINE, Message(&at))]))?;
            let [name, file] = [name, file].map(|text| Number(text.into()));
            write(
                top::FUNCTION,
                Message(&[(function::ID, Number(id)), (function::NAME, name), (function::FILE, file)]),
            )?;
        }
    }
    let (mut locations, mut values) = (Vec::new(), Vec::new());
    for (call, is_loss) in (0..profile.calls().end).flat_map(|call| [(call, false), (call, true)]) {
        let value = |&(column, losses): &(usize, Option<usize>)| match is_loss {
            false => profile.metrics[column].value(call),
            true => losses.map_or(0, |losses| profile.metrics[losses].value(call).wrapping_neg()),
        };
        values.clear();
        columns.iter().try_for_each(|column| values.try_push(value(column)))?;
        if values.iter().any(|&value| value != 0) {
            locations.clear();
            profile.upwards(call).try_for_each(|call| locations.try_push(ids[&profile.frame(call)]))?;
            write(
                top::SAMPLE,
                Message(&[(sample::LOCATIONS, Packed(&locations)), (sample::VALUES, Packed(&values))]),
            )?;
        }
    }
    (0..strings.count() as u32).try_for_each(|id| write(top::STRING, Text(strings.text(id))))?;
    write(top::DEFAULT_TYPE, Number(default_type))?;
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
