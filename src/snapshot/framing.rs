//! The parts of a file that are not compressed: its header, and each snapshot's.

use std::io::{self, Read, Seek, SeekFrom};
use std::time::{Duration, SystemTime};

use super::Error;
use super::append::Entry;
use crate::graph::Graph;
use crate::graph::fallible::TryVec;

pub(super) const VERSION: u32 = 2;
const MAGIC: [u8; 12] = *b"\x89heapwalk\r\n\x1a";
pub(super) const FILE_HEADER: usize = 16;
pub(super) const RECORD_HEADER: usize = 64;
const WHOLE: [u8; 4] = *b"SNAP";
const UNFINISHED: [u8; 4] = *b"OPEN";

/// The flags in a snapshot's header.
const IS_AT_EXIT: u32 = 1;

pub(super) fn file_header() -> [u8; FILE_HEADER] {
    joined(&[&MAGIC, &VERSION.to_le_bytes()])
}

/// The pieces end to end, and then zeros.
fn joined<const LENGTH: usize>(pieces: &[&[u8]]) -> [u8; LENGTH] {
    let mut bytes = pieces.iter().copied().flatten();
    std::array::from_fn(|_| bytes.next().copied().unwrap_or(0))
}

/// What a file tells of a snapshot without decoding it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    microseconds: u64,
    bytes: u64,
    objects: u64,
    references: u64,
    gaps: u64,
    is_at_exit: bool,
}

impl Summary {
    pub(super) fn of(graph: &Graph, entry: Entry) -> Self {
        let since_1970 = entry.time.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        Self {
            microseconds: since_1970.map_or(0, |time| time.as_micros() as u64),
            bytes: graph.size().bytes(),
            objects: graph.size().objects(),
            references: graph.reference_count(),
            gaps: graph.size().all_gaps(),
            is_at_exit: entry.is_at_exit,
        }
    }

    /// When it was taken, if that is known.
    pub fn time(&self) -> Option<SystemTime> {
        SystemTime::UNIX_EPOCH
            .checked_add(Duration::from_micros(self.microseconds))
            .filter(|_| self.microseconds > 0)
    }

    /// As [`Size::bytes`](crate::Size::bytes).
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// As [`Size::objects`](crate::Size::objects).
    pub fn objects(&self) -> u64 {
        self.objects
    }

    /// As [`Graph::reference_count`].
    pub fn references(&self) -> u64 {
        self.references
    }

    /// How many gaps the walk had.
    pub fn gaps(&self) -> u64 {
        self.gaps
    }

    /// Whether it was taken as the program exited, when it may have freed much of its heap.
    pub fn is_at_exit(&self) -> bool {
        self.is_at_exit
    }
}

/// A snapshot's place in a file.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Record {
    pub(super) offset: u64,
    /// Of the compressed body that follows the header.
    pub(super) length: u64,
    pub(super) checksum: u32,
    pub(super) summary: Summary,
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    crc32fast::hash(bytes).to_le_bytes()
}

impl Record {
    pub(super) fn header(&self, is_whole: bool) -> [u8; RECORD_HEADER] {
        let Summary { microseconds, bytes, objects, references, gaps, is_at_exit } = self.summary;
        let numbers = [self.length, microseconds, bytes, objects, references, gaps].map(u64::to_le_bytes);
        let marker = if is_whole { WHOLE } else { UNFINISHED };
        let flags = (u32::from(is_at_exit) * IS_AT_EXIT).to_le_bytes();
        let checked: [u8; RECORD_HEADER - 4] =
            joined(&[&marker, &self.checksum.to_le_bytes(), numbers.as_flattened(), &flags]);
        joined(&[&checked, &checksum(&checked)])
    }

    /// `None` if its append never ended.
    fn parse(header: &[u8], offset: u64) -> Result<Option<Self>, Error> {
        let (checked, stored) = header.split_at(RECORD_HEADER - 4);
        let number = |index: usize| u64::from_le_bytes(std::array::from_fn(|byte| header[8 * index + byte]));
        let is_whole = header.starts_with(&WHOLE) && number(1) < 1 << 60;
        if checksum(checked) != stored || !is_whole && !header.starts_with(&UNFINISHED) {
            return Err(Error::Damaged { offset, problem: "a snapshot's header fails its checksum".into() });
        }
        let [microseconds, bytes, objects, references, gaps] = [2, 3, 4, 5, 6].map(number);
        let is_at_exit = number(7) as u32 & IS_AT_EXIT != 0;
        let summary = Summary { microseconds, bytes, objects, references, gaps, is_at_exit };
        Ok(is_whole.then_some(Self {
            offset,
            length: number(1),
            checksum: (number(0) >> 32) as u32,
            summary,
        }))
    }
}

/// The whole snapshots of a file, and where they end.
#[derive(Debug, Default)]
pub(super) struct Index {
    pub(super) records: Vec<Record>,
    /// 0 if not even the file's header is whole.
    pub(super) end: u64,
    pub(super) is_cut_off: bool,
    /// 0 if the file's header is not whole.
    pub(super) version: u32,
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

impl Index {
    /// It only ever seeks forward.
    pub(super) fn read(file: &mut (impl Read + Seek)) -> Result<Self, Error> {
        let mut buffer = [0; RECORD_HEADER];
        let header = read_at(file, 0, &mut buffer[..FILE_HEADER])?;
        if header.len() < FILE_HEADER && header.iter().zip(MAGIC).all(|(&found, magic)| found == magic) {
            return Ok(Self { is_cut_off: true, ..Self::default() });
        }
        let version = header.strip_prefix(&MAGIC).and_then(|version| version.try_into().ok());
        let version = match version.map(u32::from_le_bytes) {
            Some(version @ 1..=VERSION) => version,
            Some(version @ 1..) => return Err(Error::NewerVersion { version }),
            _ => return Err(Error::OtherFormat),
        };
        let mut index = Self { end: FILE_HEADER as u64, version, ..Self::default() };
        loop {
            let header = read_at(file, index.end, &mut buffer)?;
            let record = if header.len() == RECORD_HEADER { Record::parse(header, index.end)? } else { None };
            let end = index.end + RECORD_HEADER as u64 + record.map_or(0, |record| record.length);
            match record {
                Some(record) if read_at(file, end - 1, &mut [0])?.len() == 1 => {
                    index.records.try_push(record).map_err(io::Error::from)?
                }
                _ => return Ok(Self { is_cut_off: !header.is_empty(), ..index }),
            }
            index.end = end;
        }
    }
}
