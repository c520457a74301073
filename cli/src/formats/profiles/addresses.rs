//! Names the return addresses in a profile, from the programs and libraries that it lists.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hashbrown::{HashMap, HashSet};
use heapwalk::toolkit::stacks::Frame;

use super::Reading;
use super::binary::Binary;
use super::lines::word;

/// A part of a file that was loaded as code.
struct Mapping {
    end: u64,
    offset: u64,
    path: String,
}

#[derive(Default)]
pub(super) struct Addresses {
    /// By their starts.
    mappings: BTreeMap<u64, Mapping>,
    /// The calls that each address stands for, the innermost first.
    frames: HashMap<u64, Vec<Frame>>,
}

fn hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits.trim_start_matches("0x"), 16).ok()
}

impl Addresses {
    /// Takes a line of `/proc/self/maps`, and passes over any other.
    pub(super) fn add_mapping(&mut self, line: &str) -> Option<()> {
        let mut rest = line;
        let [range, access, offset, _device, _inode] = [(); 5].map(|()| {
            let field;
            (field, rest) = word(rest);
            field
        });
        let (start, end) = range.split_once('-').filter(|_| access.contains('x') && !rest.is_empty())?;
        let path = rest.trim_end_matches(" (deleted)").to_owned();
        self.mappings.insert(hex(start)?, Mapping { end: hex(end)?, offset: hex(offset)?, path });
        Some(())
    }

    /// `jeprof --raw` lists names above the profile, as `0x10 caller<0a>--inlined`, each by the address within its call.
    pub(super) fn add_symbols(&mut self, preamble: &str, reading: &mut Reading) {
        for line in preamble.lines().map(str::trim).skip_while(|&line| line != "--- symbol") {
            let (address, names) = word(line);
            let Some(address) = hex(address).filter(|_| !names.starts_with("0x")) else { continue };
            let frame = |name: &str| {
                let start = name.strip_suffix('>').and_then(|name| name.rsplit_once('<'));
                let name = start
                    .filter(|(_, start)| start.len() >= 8 && hex(start).is_some())
                    .map_or(name, |found| found.0);
                reading.frame(name, "", 0, "")
            };
            let frames = Vec::from_iter(names.rsplit("--").map(frame));
            // The innermost of a stack is listed by the address itself.
            self.frames.entry(address).or_insert_with(|| frames.clone());
            self.frames.insert(address.wrapping_add(1), frames);
        }
    }

    /// What cannot be named goes by its file and offset, which are the same in each run.
    pub(super) fn look_up<'r>(&mut self, returns: impl Iterator<Item = &'r u64>, reading: &mut Reading) {
        let mut by_file = BTreeMap::<&str, Vec<(u64, u64)>>::new();
        for address in HashSet::<u64>::from_iter(returns.copied()) {
            match self.mappings.range(..address).next_back().filter(|(_, mapping)| address <= mapping.end) {
                Some((start, mapping)) => {
                    let offset = mapping.offset.wrapping_add(address - start);
                    by_file.entry(&mapping.path).or_default().push((address, offset));
                }
                None => {
                    _ = self
                        .frames
                        .entry(address)
                        .or_insert_with(|| vec![reading.profile.named(&format!("{address:#x}"))])
                }
            }
        }
        for (path, mut addresses) in by_file {
            addresses.sort_unstable();
            let mut binary = find(path, &addresses, reading);
            if binary.is_none() && addresses.iter().any(|(address, _)| !self.frames.contains_key(address)) {
                reading.note(format!(
                    "{path} is missing, or of another build; for its names, put it beside the profile"
                ));
            }
            for (address, offset) in addresses {
                let calls = binary.as_mut().map(|binary| binary.calls_before(offset)).unwrap_or_default();
                let frames =
                    calls.iter().map(|(function, file, line)| reading.frame(function, file, *line, path));
                let mut frames = Vec::from_iter(frames);
                if frames.is_empty() {
                    let unnamed =
                        || vec![reading.frame(&format!("{}+{offset:#x}", file_name(path)), "", 0, "")];
                    frames = self.frames.remove(&address).unwrap_or_else(unnamed);
                    frames.iter_mut().for_each(|frame| frame.module = reading.profile.names.intern(path));
                }
                self.frames.insert(address, frames);
            }
        }
    }

    /// Of addresses that have been looked up.
    pub(super) fn frames(&self, returns: &[u64]) -> Vec<Frame> {
        returns.iter().flat_map(|address| &self.frames[address]).copied().collect()
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Beside the profile, or where it ran. A profile has no build ids, but in the right build each address follows a call.
fn find(path: &str, addresses: &[(u64, u64)], reading: &Reading) -> Option<Binary> {
    let places: [PathBuf; 2] = [reading.folder.join(file_name(path)), Path::new(path).to_owned()];
    places.iter().find_map(|place| {
        let mut binary = Binary::open(place)?;
        // A few do not, such as the one at which a signal's handler returns.
        let misfits = addresses.iter().filter(|&&(_, offset)| !binary.follows_call(offset)).count();
        (misfits <= addresses.len() / 4).then_some(binary)
    })
}
