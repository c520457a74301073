//! Finds the whole snapshots of a file, whatever lies between and after them.

use std::io::{self, Read, Seek, SeekFrom};

use super::framing::{
    FILE_HEADER, MAGIC, RECORD_HEADER, Record, TRAILER, UNFINISHED, VERSION, WHOLE, is_sealed, name_in,
    number_at,
};
use super::{Error, Summary};

/// So many bytes are searched at a time.
const WINDOW: usize = 4096;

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

/// What follows the last whole snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tail {
    Nothing,
    /// What an append leaves that did not end: a part of a snapshot, or after a power cut zeros.
    Unfinished,
    /// Anything else. It may have been a snapshot.
    Damaged,
}

pub(super) struct Found<'s> {
    pub(super) record: Record,
    pub(super) summary: Summary,
    pub(super) name: &'s str,
    /// Where the bytes begin that were passed over to reach it.
    pub(super) damage: Option<u64>,
}

/// Unless the file is damaged, it only ever seeks forward.
#[derive(Debug)]
pub(super) struct Scan {
    /// Of the snapshots that it has been through. 0 if not even the file's header is whole.
    pub(super) end: u64,
    /// It is known once there is no next.
    pub(super) tail: Option<Tail>,
    /// 0 if the file's header is not whole.
    pub(super) version: u32,
    buffer: [u8; TRAILER],
}

impl Scan {
    pub(super) fn start(file: &mut (impl Read + Seek)) -> Result<Self, Error> {
        let mut buffer = [0; TRAILER];
        let header = read_at(file, 0, &mut buffer[..FILE_HEADER])?;
        let is_cut =
            header.len() < FILE_HEADER && header.iter().zip(MAGIC).all(|(&found, magic)| found == magic);
        let version = header.strip_prefix(&MAGIC).and_then(|version| version.try_into().ok());
        match version.map(u32::from_le_bytes) {
            Some(version @ 1..=VERSION) => Ok(Self { end: FILE_HEADER as u64, tail: None, version, buffer }),
            Some(version @ 1..) => Err(Error::NewerVersion { version }),
            _ if is_cut || are_zeros_from(file, 0)? => {
                Ok(Self { end: 0, tail: Some(Tail::Unfinished), version: 0, buffer })
            }
            _ => Err(Error::OtherFormat),
        }
    }

    pub(super) fn next(&mut self, file: &mut (impl Read + Seek)) -> io::Result<Option<Found<'_>>> {
        if self.tail.is_some() {
            return Ok(None);
        }
        let (mut offset, mut has_looked_again) = (self.end, false);
        let mut found = self.snapshot_at(file, offset)?;
        let tail = found.err();
        while found.is_err() {
            let next = if tail == Some(Tail::Nothing) { None } else { next_marker(file, offset + 1)? };
            let Some(next) = next else {
                let are_zeros = tail == Some(Tail::Damaged) && are_zeros_from(file, self.end)?;
                self.tail = if are_zeros { Some(Tail::Unfinished) } else { tail };
                return Ok(None);
            };
            // A writer may have ended the unfinished one meanwhile, and begun the next.
            if !std::mem::replace(&mut has_looked_again, true) {
                found = self.snapshot_at(file, self.end)?;
            }
            if found.is_err() {
                (offset, found) = (next, self.snapshot_at(file, next)?);
            }
        }
        Ok(found.ok().map(|(record, summary)| {
            let damage = (record.offset != self.end).then_some(self.end);
            self.end = record.end();
            Found {
                record,
                summary,
                name: if record.has_trailer { name_in(&self.buffer) } else { "" },
                damage,
            }
        }))
    }

    /// Or what is there instead. It leaves the snapshot's trailer in the buffer.
    fn snapshot_at(
        &mut self,
        file: &mut (impl Read + Seek),
        offset: u64,
    ) -> io::Result<Result<(Record, Summary), Tail>> {
        let header = read_at(file, offset, &mut self.buffer[..RECORD_HEADER])?;
        let Some((record, summary)) = Record::parse_header(header, offset) else {
            return Ok(Err(match header.len() {
                0 => Tail::Nothing,
                RECORD_HEADER if !header.starts_with(&UNFINISHED) || !is_sealed(header) => Tail::Damaged,
                _ => Tail::Unfinished,
            }));
        };
        let wanted = if record.has_trailer { TRAILER } else { 1 };
        let last = read_at(file, record.end() - wanted as u64, &mut self.buffer[..wanted])?;
        Ok(match record.has_trailer {
            _ if last.len() < wanted => Err(Tail::Unfinished),
            true => record.parse_trailer(last, summary).map(|summary| (record, summary)).ok_or(Tail::Damaged),
            false => Ok((record, summary)),
        })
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

/// Gives `look` the file from `offset` on, in windows that overlap by a marker's length, until it has an answer.
fn search<T>(
    file: &mut (impl Read + Seek),
    mut offset: u64,
    look: impl Fn(&[u8], u64) -> Option<T>,
) -> io::Result<Option<T>> {
    let mut window = [0; WINDOW];
    let mut length = read_at(file, offset, &mut window)?.len();
    loop {
        match look(&window[..length], offset) {
            None if length == WINDOW => {}
            answer => return Ok(answer),
        }
        window.copy_within(WINDOW - WHOLE.len().., 0);
        length = WHOLE.len() + read_at(file, offset + WINDOW as u64, &mut window[WHOLE.len()..])?.len();
        offset += (WINDOW - WHOLE.len()) as u64;
    }
}

/// Where a whole snapshot's header may begin.
fn next_marker(file: &mut (impl Read + Seek), offset: u64) -> io::Result<Option<u64>> {
    search(file, offset, |bytes, start| {
        bytes.windows(WHOLE.len()).position(|marker| marker == WHOLE).map(|place| start + place as u64)
    })
}

fn are_zeros_from(file: &mut (impl Read + Seek), offset: u64) -> io::Result<bool> {
    search(file, offset, |bytes, _| bytes.iter().find(|&&byte| byte != 0).copied())
        .map(|found| found.is_none())
}
