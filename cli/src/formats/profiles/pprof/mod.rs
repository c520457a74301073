//! pprof's protocol buffer, as Go and many others write it.

mod message;
mod pruning;

use std::io::Read;

use anyhow::{Context, Result, ensure};
use hashbrown::HashMap;
use heapwalk::toolkit::files::pprof_schema::{
    GO_NAMES, function, line, location, mapping, profile, sample, value_type,
};
use heapwalk::toolkit::stacks::Frame;
use message::{Message, Value};
use pruning::Pruning;

use super::Reading;
use crate::input::Input;

const MOST_TYPES: usize = 1000;
const MOST_FRAMES: usize = 100_000;

/// It has no mark. But it is no text, and it begins with whole fields, of which some are a profile's tables.
pub(super) fn may_begin(start: &[u8]) -> bool {
    let (mut has_table, mut has_misfit) = (false, false);
    Message(start).whole_fields(|field, value| match value {
        _ if !profile::TABLES.contains(&field) => {}
        Value::Bytes(_) => has_table = true,
        _ => has_misfit |= !has_table,
    });
    has_table && !has_misfit && start.iter().take(64).any(|&byte| byte < b'\t')
}

struct File<'b> {
    message: Message<'b>,
    is_cut: bool,
    /// The id of each string among the profile's names.
    strings: Vec<u32>,
}

pub(super) fn read(input: &mut Input, reading: &mut Reading) -> Result<()> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    let message = Message(&bytes).whole_fields(|_, _| {});
    let is_cut = message.0.len() < bytes.len() || input.is_cut();
    if is_cut {
        let end = message.0.len();
        reading
            .warn(format!("cut off at offset {end}, or damaged there; samples or their names are missing"));
    }
    let mut read_all = || {
        let strings = message.messages(profile::STRING)?.into_iter();
        let strings = strings.map(|text| reading.profile.names.intern(&String::from_utf8_lossy(text.0)));
        let file = File { message, is_cut, strings: strings.collect() };
        let default = file.read_types(reading)?;
        file.read_samples(reading)?;
        let metrics = &mut reading.profile.metrics;
        if let Some(default) = default {
            metrics[..=default].rotate_right(1);
            // Go lists a count before its bytes.
            metrics[1..].sort_by_key(|metric| metric.unit != "bytes");
        }
        anyhow::Ok(())
    };
    read_all().context("it is no valid pprof")
}

impl<'b> File<'b> {
    /// The string that a field names.
    fn text(&self, message: Message<'_>, field: u32) -> Result<u32> {
        let index = message.number(field)?;
        let found = self.strings.get(index as usize).copied().or((self.is_cut || index == 0).then_some(0));
        found.with_context(|| format!("string {index} is missing"))
    }

    fn table(&self, field: u32, id: u32) -> Result<HashMap<u64, Message<'b>>> {
        self.message.messages(field)?.into_iter().map(|row| Ok((row.number(id)?, row))).collect()
    }

    /// Adds a metric for each. As in pprof itself, the default is the last, unless the file names one.
    fn read_types(&self, reading: &mut Reading) -> Result<Option<usize>> {
        let (types, tree) = (self.message.messages(profile::TYPE)?, &mut reading.profile);
        ensure!(types.len() <= MOST_TYPES, "it has more than {MOST_TYPES} types of value");
        let (wanted, mut default) = (self.text(self.message, profile::DEFAULT_TYPE).unwrap_or(0), None);
        for (place, &found) in types.iter().enumerate() {
            let ids = [self.text(found, value_type::NAME)?, self.text(found, value_type::UNIT)?];
            default = default.or((wanted != 0 && ids[0] == wanted).then_some(place));
            let [name, unit] = ids.map(|id| tree.names.text(id).to_owned());
            let name = GO_NAMES.iter().find(|(_, theirs)| *theirs == name).map_or(&*name, |(ours, _)| ours);
            if name.is_empty() || tree.metric(name, &unit) != place {
                let numbered = format!("{name} value {}", place + 1).trim_start().replace(' ', "_");
                ensure!(tree.metric(&numbered, &unit) == place, "its types of value repeat");
            }
            // That is how we write fractions.
            let decimals = unit.strip_prefix("1e-").and_then(|digits| digits.parse().ok());
            tree.metrics[place].decimals = decimals.filter(|&digits| digits < 10).unwrap_or(0);
        }
        Ok(default.or(types.len().checked_sub(1)))
    }

    /// The frames of each location, the innermost first.
    fn read_locations(&self, reading: &mut Reading) -> Result<HashMap<u64, Vec<Frame>>> {
        let functions = self.table(profile::FUNCTION, function::ID)?;
        let mappings = self.table(profile::MAPPING, mapping::ID)?;
        let (mut locations, mut module_by_address) = (HashMap::new(), HashMap::new());
        for found in self.message.messages(profile::LOCATION)? {
            let (address, module) =
                (found.number(location::ADDRESS)?, mappings.get(&found.number(location::MAPPING)?));
            let module = module.map_or(Ok(0), |&module| self.text(module, mapping::FILE))?;
            let (bare, mut frames) = (Frame { module, ..Frame::default() }, Vec::new());
            for at in found.messages(location::LINE)? {
                let id = at.number(line::FUNCTION)?;
                let Some(&called) = functions.get(&id) else {
                    ensure!(self.is_cut || id == 0, "function {id} is missing");
                    frames.push(bare);
                    continue;
                };
                let name = match self.text(called, function::NAME)? {
                    0 => self.text(called, function::SYSTEM_NAME)?,
                    name => name,
                };
                let line = at.number(line::NUMBER)?.try_into().unwrap_or(0);
                frames.push(Frame { name, file: self.text(called, function::FILE)?, line, ..bare });
            }
            frames.extend(frames.is_empty().then_some(bare));
            // Without a name, only its address tells a frame from the others.
            for frame in frames.iter_mut().filter(|frame| frame.name == 0 && address != 0) {
                let (names, mut name) = (&mut reading.profile.names, format!("{address:#x}"));
                if *module_by_address.entry(address).or_insert(module) != module {
                    name += &format!(" in {}", names.text(module));
                }
                frame.name = names.intern(&name);
            }
            locations.insert(found.number(location::ID)?, frames);
        }
        Ok(locations)
    }

    fn read_samples(&self, reading: &mut Reading) -> Result<()> {
        let (locations, lost) = (self.read_locations(reading)?, self.is_cut.then(|| vec![Frame::default()]));
        let patterns =
            [self.text(self.message, profile::DROP_FRAMES)?, self.text(self.message, profile::KEEP_FRAMES)?];
        let (mut pruning, types) = (Pruning::new(patterns, reading), reading.profile.metrics.len());
        for (place, found) in (1..).zip(self.message.messages(profile::SAMPLE)?) {
            let mut frames = Vec::new();
            for id in found.numbers(sample::LOCATIONS)? {
                let more = locations.get(&id).or(lost.as_ref());
                frames.extend(more.with_context(|| format!("location {id} is missing"))?);
                ensure!(frames.len() <= MOST_FRAMES, "sample {place} has more than 100,000 frames");
            }
            pruning.iter_mut().for_each(|pruning| pruning.mark(&mut frames, &reading.profile));
            let (call, values) = (reading.stack(&frames), found.numbers(sample::VALUES)?);
            ensure!(values.len() == types, "sample {place} has not one value for each type");
            for (metric, value) in values.into_iter().map(|bits| bits as i64).enumerate() {
                reading.add_signed(metric, call, value.unsigned_abs(), value < 0)?;
            }
        }
        Ok(())
    }
}
