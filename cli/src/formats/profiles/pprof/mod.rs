//! pprof's protocol buffer, as Go and many others write it.

use std::io::Read;

use anyhow::{Context, Result, ensure};
use hashbrown::HashMap;
use heapwalk::toolkit::files::GO_NAMES;
use heapwalk::toolkit::stacks::Frame;
use prost::Message;
use prost::encoding::{WireType, decode_key, decode_varint};

use super::Reading;
use crate::input::Input;

#[derive(Message)]
struct File {
    #[prost(message, repeated, tag = 1)]
    types: Vec<ValueType>,
    #[prost(message, repeated, tag = 2)]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = 3)]
    mappings: Vec<Mapping>,
    #[prost(message, repeated, tag = 4)]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = 5)]
    functions: Vec<Function>,
    #[prost(bytes = "vec", repeated, tag = 6)]
    strings: Vec<Vec<u8>>,
    /// The name of the type to show, or 0 for the last.
    #[prost(uint64, tag = 14)]
    default_type: u64,
}

#[derive(Message)]
struct ValueType {
    #[prost(uint64, tag = 1)]
    name: u64,
    #[prost(uint64, tag = 2)]
    unit: u64,
}

#[derive(Message)]
struct Sample {
    /// The innermost comes first.
    #[prost(uint64, repeated, tag = 1)]
    locations: Vec<u64>,
    #[prost(int64, repeated, tag = 2)]
    values: Vec<i64>,
}

#[derive(Message)]
struct Mapping {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(uint64, tag = 5)]
    file: u64,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(uint64, tag = 2)]
    mapping: u64,
    #[prost(uint64, tag = 3)]
    address: u64,
    /// The innermost comes first.
    #[prost(message, repeated, tag = 4)]
    lines: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = 1)]
    function: u64,
    #[prost(int64, tag = 2)]
    line: i64,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(uint64, tag = 2)]
    name: u64,
    /// As the linker has it.
    #[prost(uint64, tag = 3)]
    system_name: u64,
    #[prost(uint64, tag = 4)]
    file: u64,
}

/// Where the last whole field ends. `None` if a field is none of a profile's.
fn end_of_fields(bytes: &[u8]) -> Option<usize> {
    let (mut rest, mut end) = (bytes, 0);
    while let Ok((field, wire_type)) = decode_key(&mut rest) {
        let Ok(number) = decode_varint(&mut rest) else { break };
        match (field, wire_type) {
            (1..=6 | 11 | 13, WireType::LengthDelimited) if number > rest.len() as u64 => break,
            (1..=6 | 11 | 13, WireType::LengthDelimited) => rest = &rest[number as usize..],
            (7..=10 | 12..=15, WireType::Varint) => {}
            _ => return None,
        }
        end = bytes.len() - rest.len();
    }
    Some(end)
}

/// It has no mark. But it is no text, and it begins with whole fields.
pub(super) fn may_begin(start: &[u8]) -> bool {
    start.iter().take(64).any(|&byte| byte < b'\t') && end_of_fields(start).is_some_and(|end| end > 0)
}

pub(super) fn read(input: &mut Input, reading: &mut Reading) -> Result<()> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    let end = end_of_fields(&bytes).context("it has a field that pprof has not")?;
    let (file, is_cut) =
        (File::decode(&bytes[..end]).context("it is no valid pprof")?, end < bytes.len() || input.is_cut());
    if is_cut {
        reading.warn(format!("cut off at offset {end}; samples or their names are missing"));
    }
    let strings: Vec<_> = file
        .strings
        .iter()
        .map(|text| reading.profile.names.intern(&String::from_utf8_lossy(text)))
        .collect();
    let text = |index: u64| {
        strings
            .get(index as usize)
            .copied()
            .or(is_cut.then_some(0))
            .with_context(|| format!("string {index} is missing"))
    };

    for (place, found) in file.types.iter().enumerate() {
        let [name, unit] =
            [text(found.name)?, text(found.unit)?].map(|id| reading.profile.names.text(id).to_owned());
        let name = GO_NAMES.iter().find(|(_, theirs)| *theirs == name).map_or(&*name, |(ours, _)| ours);
        if name.is_empty() || reading.profile.metric(name, &unit) != place {
            reading
                .profile
                .metric(&format!("{name} value {}", place + 1).trim_start().replace(' ', "_"), &unit);
        }
        // That is how we write fractions.
        let decimals =
            unit.strip_prefix("1e-").and_then(|digits| digits.parse().ok()).filter(|&digits| digits < 10);
        reading
            .profile
            .metrics
            .last_mut()
            .into_iter()
            .for_each(|metric| metric.decimals = decimals.unwrap_or(0));
    }
    ensure!(
        reading.profile.metrics.len() == file.types.len() && file.types.len() <= 1000,
        "its types of value are too many, or repeat"
    );

    let functions: HashMap<_, _> = file.functions.iter().map(|function| (function.id, function)).collect();
    let modules: HashMap<_, _> = file.mappings.iter().map(|mapping| (mapping.id, mapping.file)).collect();
    let (mut locations, mut module_by_address) = (HashMap::new(), HashMap::new());
    for location in &file.locations {
        let bare =
            Frame { module: text(modules.get(&location.mapping).copied().unwrap_or(0))?, ..Frame::default() };
        let frame = |&Line { function, line }: &Line| match functions.get(&function) {
            Some(found) => Ok(Frame {
                name: match text(found.name)? {
                    0 => text(found.system_name)?,
                    name => name,
                },
                file: text(found.file)?,
                line: line.try_into().unwrap_or(0),
                ..bare
            }),
            None => (is_cut || function == 0)
                .then_some(bare)
                .with_context(|| format!("function {function} is missing")),
        };
        let frames = location.lines.iter().map(frame).chain(location.lines.is_empty().then_some(Ok(bare)));
        let mut frames = frames.collect::<Result<Vec<_>>>()?;
        // Without a name, only its address tells a frame from the others.
        for frame in frames.iter_mut().filter(|frame| frame.name == 0 && location.address != 0) {
            let names = &mut reading.profile.names;
            let mut name = format!("{:#x}", location.address);
            if *module_by_address.entry(location.address).or_insert(frame.module) != frame.module {
                name += &format!(" in {}", names.text(frame.module));
            }
            frame.name = names.intern(&name);
        }
        locations.insert(location.id, frames);
    }
    let lost = is_cut.then(|| vec![Frame::default()]);
    for (place, sample) in (1..).zip(&file.samples) {
        let mut frames = Vec::new();
        for id in &sample.locations {
            frames.extend(
                locations.get(id).or(lost.as_ref()).with_context(|| format!("location {id} is missing"))?,
            );
            ensure!(frames.len() <= 100_000, "sample {place} has more than 100,000 frames");
        }
        let call = reading.stack(&frames);
        ensure!(sample.values.len() == file.types.len(), "sample {place} has not one value for each type");
        for (metric, &value) in sample.values.iter().enumerate() {
            reading.add(
                metric,
                call,
                value
                    .try_into()
                    .with_context(|| format!("sample {place} has a negative value, as in a difference"))?,
            )?;
        }
    }
    // As in pprof itself, the last type is shown unless the file names one of them.
    let wanted = text(file.default_type).unwrap_or(0);
    let named =
        file.types.iter().position(|found| wanted != 0 && text(found.name).is_ok_and(|name| name == wanted));
    let metrics = &mut reading.profile.metrics;
    if let Some(default) = named.or(metrics.len().checked_sub(1)) {
        metrics[..=default].rotate_right(1);
        // Go lists a count before its bytes.
        metrics[1..].sort_by_key(|metric| metric.unit != "bytes");
    }
    Ok(())
}
