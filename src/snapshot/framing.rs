//! The parts of a file that are not compressed: its header, and each snapshot's header and trailer.

use std::io::{self, Read, Seek, SeekFrom};

use super::Error;
use super::process::Process;
use super::summary::{LONGEST_NAME, Summary};

pub(super) const VERSION: u32 = 2;
const MAGIC: [u8; 12] = *b"\x89heapwalk\r\n\x1a";
pub(super) const FILE_HEADER: usize = 16;
pub(super) const RECORD_HEADER: usize = 64;
const TRAILER_NUMBERS: usize = 6 * 8;
const TRAILER: usize = TRAILER_NUMBERS + LONGEST_NAME + 4;
const WHOLE: [u8; 4] = *b"SNAP";
const UNFINISHED: [u8; 4] = *b"OPEN";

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

fn is_sealed(bytes: &[u8]) -> bool {
    let (checked, sum) = bytes.split_at(bytes.len() - 4);
    crc32fast::hash(checked).to_le_bytes() == sum
}

fn number_at(bytes: &[u8], index: usize) -> u64 {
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

    /// `None` if its append never ended.
    fn parse_header(header: &[u8], offset: u64) -> Result<Option<(Self, Summary)>, Error> {
        let number = |index| number_at(header, index);
        let is_whole = header.starts_with(&WHOLE) && number(1) < 1 << 60;
        if !is_sealed(header) || !is_whole && !header.starts_with(&UNFINISHED) {
            return Err(Error::Damaged { offset, problem: "a snapshot's header fails its checksum".into() });
        }
        let [length, microseconds, bytes, objects, references, gaps] = [1, 2, 3, 4, 5, 6].map(number);
        let [is_at_exit, has_trailer, is_disposable] =
            [IS_AT_EXIT, HAS_TRAILER, IS_DISPOSABLE].map(|flag| number(7) as u32 & flag != 0);
        let totals = Summary { microseconds, bytes, objects, references, gaps, ..Summary::default() };
        let record = Self { offset, length, checksum: (number(0) >> 32) as u32, has_trailer };
        Ok(is_whole.then_some((record, Summary { is_at_exit, is_disposable, ..totals })))
    }

    /// Completes `summary`, and returns the name.
    fn parse_trailer<'t>(&self, trailer: &'t [u8], summary: &mut Summary) -> Result<&'t str, Error> {
        let [length, id, start_ticks, start_microseconds, resident_bytes, unreached_bytes] =
            std::array::from_fn(|index| number_at(trailer, index));
        let process = Process { id: id as u32, start_ticks, start_microseconds };
        *summary = Summary { process, resident_bytes, unreached_bytes, ..*summary };
        match std::str::from_utf8(&trailer[TRAILER_NUMBERS..][..LONGEST_NAME]) {
            Ok(name) if is_sealed(trailer) && length == self.length => Ok(name.trim_end_matches('\0')),
            _ => Err(Error::Damaged {
                offset: self.end() - TRAILER as u64,
                problem: "a snapshot's trailer fails its checksum".into(),
            }),
        }
    }
}

/// Fewer bytes come only at the end of the file.
fn read_at<'b>(file: &mut (impl Read + Seek), offset: u64, buffer: &'b mut [u8]) -> io::Result<&'b [u8]> {
    file.seek(SeekFrom::Start(offset))?;
    let mut count = 0;
    while count < buffer.len() {
        match file.read(&mut buffer[count..]) {
            Ok(0) => break,
            Ok(more) => count += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(&buffer[..count])
}

/// Goes through the whole snapshots of a file. It only ever seeks forward.
#[derive(Debug)]
pub(super) struct Scan {
    /// Of those that it has been through. 0 if not even the file's header is whole.
    pub(super) end: u64,
    /// Whether a part of another follows them. It is known once there is no next.
    pub(super) is_cut_off: bool,
    /// 0 if the file's header is not whole.
    pub(super) version: u32,
    buffer: [u8; TRAILER],
}

impl Scan {
    pub(super) fn start(file: &mut (impl Read + Seek)) -> Result<Self, Error> {
        let mut buffer = [0; TRAILER];
        let header = read_at(file, 0, &mut buffer[..FILE_HEADER])?;
        if header.len() < FILE_HEADER && header.iter().zip(MAGIC).all(|(&found, magic)| found == magic) {
            return Ok(Self { end: 0, is_cut_off: true, version: 0, buffer });
        }
        let version = header.strip_prefix(&MAGIC).and_then(|version| version.try_into().ok());
        match version.map(u32::from_le_bytes) {
            Some(version @ 1..=VERSION) => {
                Ok(Self { end: FILE_HEADER as u64, is_cut_off: false, version, buffer })
            }
            Some(version @ 1..) => Err(Error::NewerVersion { version }),
            _ => Err(Error::OtherFormat),
        }
    }

    /// The next snapshot, with its name.
    pub(super) fn next(
        &mut self,
        file: &mut (impl Read + Seek),
    ) -> Result<Option<(Record, Summary, &str)>, Error> {
        if self.is_cut_off {
            return Ok(None);
        }
        let header = read_at(file, self.end, &mut self.buffer[..RECORD_HEADER])?;
        self.is_cut_off = !header.is_empty();
        let parsed = (header.len() == RECORD_HEADER).then(|| Record::parse_header(header, self.end));
        let Some((record, mut summary)) = parsed.transpose()?.flatten() else { return Ok(None) };
        let wanted = if record.has_trailer { TRAILER } else { 1 };
        let last = read_at(file, record.end() - wanted as u64, &mut self.buffer[..wanted])?;
        if last.len() < wanted {
            return Ok(None);
        }
        let name = if record.has_trailer { record.parse_trailer(last, &mut summary)? } else { "" };
        (self.end, self.is_cut_off) = (record.end(), false);
        Ok(Some((record, summary, name)))
    }

    /// Goes on from the file's last snapshot, if the file ends with a trailer that says where that begins.
    pub(super) fn skip_to_last(&mut self, file: &mut (impl Read + Seek)) -> io::Result<()> {
        let start = file.seek(SeekFrom::End(0))?.saturating_sub(TRAILER as u64);
        let trailer = read_at(file, start, &mut self.buffer)?;
        if trailer.len() == TRAILER && is_sealed(trailer) {
            let header = start.saturating_sub(number_at(trailer, 0)).saturating_sub(RECORD_HEADER as u64);
            self.end = self.end.max(header);
        }
        Ok(())
    }
}
