//! The segments of a loaded image on macOS, from the commands that follow its header.

use std::ops::Range;

use super::{Address, Memory};

const MAGIC: u32 = 0xfeed_facf;
const SEGMENT: u32 = 0x19;
/// Offsets in the header, and in a command.
const COMMAND_COUNT: u64 = 16;
const COMMANDS: u64 = 32;
const COMMAND_BYTES: u64 = 4;
const SEGMENT_ADDRESS: u64 = 24;
const SEGMENT_BYTES: u64 = 32;
const SEGMENT_ACCESS: u64 = 60;
const MOST_COMMANDS: u32 = 1 << 16;

/// `slide` is what its addresses were moved by. The 4 GiB that a program reserves at address 0 are left out.
pub(super) fn segments(memory: &Memory, header: Address, slide: u64) -> Vec<Range<Address>> {
    let half_word = |address: Address| memory.word(address).ok().map(|word| word as u32);
    let count = half_word(header.plus(COMMAND_COUNT)).filter(|_| half_word(header) == Some(MAGIC));
    let next = |&command: &Address| Some(command.plus(half_word(command.plus(COMMAND_BYTES))?.into()));
    let segment = |command: Address| {
        (half_word(command)? == SEGMENT && half_word(command.plus(SEGMENT_ACCESS))? != 0).then_some(())?;
        let start = Address::new(memory.word(command.plus(SEGMENT_ADDRESS)).ok()?.wrapping_add(slide));
        Some(start..start.plus(memory.word(command.plus(SEGMENT_BYTES)).ok()?))
    };
    let commands = std::iter::successors(Some(header.plus(COMMANDS)), next);
    commands.take(count.unwrap_or(0).min(MOST_COMMANDS) as usize).filter_map(segment).collect()
}

#[cfg(all(test, target_endian = "little", target_pointer_width = "64"))]
mod tests {
    use object::macho::{self, MachHeader64, SegmentCommand64};
    use object::{LittleEndian, U32, U64, bytes_of};

    use super::*;
    use crate::memory::Source;

    /// The layouts are those of the `object` crate.
    #[test]
    fn the_segments_that_can_be_read_are_found_where_they_were_moved() {
        let segment = |address, bytes, access| {
            let (mut command, zeros) = (Vec::new(), [0; 128]);
            let &blank = object::from_bytes::<SegmentCommand64<LittleEndian>>(&zeros).unwrap().0;
            let [cmd, cmdsize, initprot] =
                [macho::LC_SEGMENT_64, 72, access].map(|number| U32::new(LittleEndian, number));
            let [vmaddr, vmsize] = [address, bytes].map(|number| U64::new(LittleEndian, number));
            command.extend(bytes_of(&SegmentCommand64 { cmd, cmdsize, initprot, vmaddr, vmsize, ..blank }));
            command
        };
        let &blank = object::from_bytes::<MachHeader64<LittleEndian>>(&[0; 32]).unwrap().0;
        let magic = U32::new(object::BigEndian, macho::MH_CIGAM_64);
        let header = MachHeader64 { magic, ncmds: U32::new(LittleEndian, 4), ..blank };
        let other = [macho::LC_UUID, 24, 0, 0, 0, 0].map(u32::to_le_bytes).concat();
        let commands = [
            segment(0, 1 << 32, 0),
            segment(0x1000, 0x400, 5),
            other,
            segment(0x2000, 8, 3),
            segment(0, 8, 3),
        ];
        let base = Address::new(0x7000);
        let memory = Source::bytes(base, [bytes_of(&header), &commands.concat()].concat()).open();
        let range = |start, end| Address::new(start)..Address::new(end);
        assert_eq!(segments(&memory, base, 0x6000), [range(0x7000, 0x7400), range(0x8000, 0x8008)]);
        assert_eq!(segments(&memory, base.plus(8), 0), []);
    }
}
