//! The parts of a file that are not compressed: its header, and each snapshot's header and trailer.

use super::process::Process;
use super::summary::{LONGEST_NAME, Summary};

pub(super) const VERSION: u32 = 2;
pub(super) const MAGIC: [u8; 12] = *b"\x89heapwalk\r\n\x1a";
pub(super) const FILE_HEADER: usize = 16;
pub(super) const RECORD_HEADER: usize = 64;
const TRAILER_NUMBERS: usize = 6 * 8;
pub(super) const TRAILER: usize = TRAILER_NUMBERS + LONGEST_NAME + 4;
pub(super) const WHOLE: [u8; 4] = *b"SNAP";
pub(super) const UNFINISHED: [u8; 4] = *b"OPEN";

/// The flags in a snapshot's header.
const IS_AT_EXIT: u32 = 1;
const HAS_TRAILER: u32 = 2;
const IS_DISPOSABLE: u32 = 4;

pub(super) fn file_header() -> [u8; FILE_HEADER] {
    joined(&[&MAGIC, &VERSION.to_le_bytes()])
}

/// The pieces end to end, and then zeros.
fn joined<const LENGTH: usize>(pieces: &[&[u8]]) -> [u8; LENGTH] {
    let mut bytes = pieces.iter().copied().flatten();
    std::array::from_fn(|_| bytes.next().copied().unwrap_or(0))
}

/// Likewise, with a checksum of all that at the end.
fn sealed<const LENGTH: usize>(pieces: &[&[u8]]) -> [u8; LENGTH] {
    let mut bytes = joined::<LENGTH>(pieces);
    let (checked, sum) = bytes.split_at_mut(LENGTH - 4);
    sum.copy_from_slice(&crc32fast::hash(checked).to_le_bytes());
    bytes
}

pub(super) fn is_sealed(bytes: &[u8]) -> bool {
    let (checked, sum) = bytes.split_at(bytes.len() - 4);
    crc32fast::hash(checked).to_le_bytes() == sum
}

pub(super) fn number_at(bytes: &[u8], index: usize) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|byte| bytes[8 * index + byte]))
}

/// A snapshot's place in a file.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Record {
    pub(super) offset: u64,
    /// Of the compressed body that follows the header.
    pub(super) length: u64,
    pub(super) checksum: u32,
    pub(super) has_trailer: bool,
}

impl Record {
    pub(super) fn end(&self) -> u64 {
        self.offset + RECORD_HEADER as u64 + self.length + if self.has_trailer { TRAILER as u64 } else { 0 }
    }

    pub(super) fn header(&self, summary: &Summary, is_whole: bool) -> [u8; RECORD_HEADER] {
        let Summary { microseconds, bytes, objects, references, gaps, .. } = *summary;
        let numbers = [self.length, microseconds, bytes, objects, references, gaps].map(u64::to_le_bytes);
        let marker = if is_whole { WHOLE } else { UNFINISHED };
        let flags = (u32::from(summary.is_at_exit) * IS_AT_EXIT)
            | (u32::from(self.has_trailer) * HAS_TRAILER)
            | (u32::from(summary.is_disposable) * IS_DISPOSABLE);
        sealed(&[&marker, &self.checksum.to_le_bytes(), numbers.as_flattened(), &flags.to_le_bytes()])
    }

    pub(super) fn trailer(&self, summary: &Summary, name: &str) -> [u8; TRAILER] {
        let Summary { resident_bytes, unreached_bytes, .. } = *summary;
        let Process { id, start_ticks, start_microseconds } = summary.process;
        let numbers =
            [self.length, id.into(), start_ticks, start_microseconds, resident_bytes, unreached_bytes];
        sealed(&[numbers.map(u64::to_le_bytes).as_flattened(), name.as_bytes()])
    }

    /// `None` unless it is the header of a snapshot whose append ended.
    pub(super) fn parse_header(header: &[u8], offset: u64) -> Option<(Self, Summary)> {
        let number = |index| number_at(header, index);
        if header.len() != RECORD_HEADER
            || !header.starts_with(&WHOLE)
            || !is_sealed(header)
            || number(1) >= 1 << 60
        {
            return None;
        }
        let [length, microseconds, bytes, objects, references, gaps] = [1, 2, 3, 4, 5, 6].map(number);
        let [is_at_exit, has_trailer, is_disposable] =
            [IS_AT_EXIT, HAS_TRAILER, IS_DISPOSABLE].map(|flag| number(7) as u32 & flag != 0);
        let totals = Summary { microseconds, bytes, objects, references, gaps, ..Summary::default() };
        let record = Self { offset, length, checksum: (number(0) >> 32) as u32, has_trailer };
        Some((record, Summary { is_at_exit, is_disposable, ..totals }))
    }

    /// Completes `summary`, unless the trailer is damaged.
    pub(super) fn parse_trailer(&self, trailer: &[u8], summary: Summary) -> Option<Summary> {
        let [length, id, start_ticks, start_microseconds, resident_bytes, unreached_bytes] =
            std::array::from_fn(|index| number_at(trailer, index));
        let process = Process { id: id as u32, start_ticks, start_microseconds };
        (is_sealed(trailer) && length == self.length).then_some(Summary {
            process,
            resident_bytes,
            unreached_bytes,
            ..summary
        })
    }
}

pub(super) fn name_in(trailer: &[u8]) -> &str {
    std::str::from_utf8(&trailer[TRAILER_NUMBERS..][..LONGEST_NAME]).unwrap_or("").trim_end_matches('\0')
}
