use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::deflate::Inflater;
use super::framing::{RECORD_HEADER, Record};
use super::scan::{Found, Scan, Tail};
use super::streams::Checksummed;
use super::{Error, Summary, decode};
use crate::graph::Graph;
use crate::graph::fallible::{OutOfMemory, TryVec, copied};

/// The whole snapshots that a `.heapwalk` file had when it was opened.
#[derive(Debug)]
pub struct Series<R = File> {
    source: R,
    records: Vec<Record>,
    summaries: Vec<Summary>,
    /// Of the snapshots that have one, with their indexes.
    names: Vec<(usize, String)>,
    cut_off_at: Option<u64>,
    damaged_at: Vec<u64>,
}

impl Series {
    /// Reads the file's summaries, and decodes no snapshot.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(File::open(path)?)
    }
}

impl<R: Read + Seek> Series<R> {
    /// As [`open`](Series::open), for the bytes of a file. It seeks only from their start.
    pub fn new(mut source: R) -> Result<Self, Error> {
        let mut scan = Scan::start(&mut source)?;
        let (records, summaries, names, damaged_at) = Default::default();
        let mut series = Self { source, records, summaries, names, cut_off_at: None, damaged_at };
        while let Some(found) = scan.next(&mut series.source)? {
            series.add(found).map_err(io::Error::from)?;
        }
        series.cut_off_at = (scan.tail != Some(Tail::Nothing)).then_some(scan.end);
        if scan.tail == Some(Tail::Damaged) {
            series.damaged_at.try_push(scan.end).map_err(io::Error::from)?;
        }
        Ok(series)
    }

    fn add(&mut self, Found { record, summary, name, damage }: Found<'_>) -> Result<(), OutOfMemory> {
        if !name.is_empty() {
            self.names.try_push((self.records.len(), copied(name)?))?;
        }
        damage.map_or(Ok(()), |offset| self.damaged_at.try_push(offset))?;
        self.records.try_push(record).and(self.summaries.try_push(summary))
    }

    /// One for each snapshot, the oldest first.
    pub fn summaries(&self) -> &[Summary] {
        &self.summaries
    }

    /// The name of a snapshot, if it was given one.
    pub fn name(&self, index: usize) -> Option<&str> {
        let place = self.names.binary_search_by_key(&index, |&(named, _)| named).ok()?;
        Some(&self.names[place].1)
    }

    /// Where the whole snapshots end, if anything follows them, such as a part of another.
    pub fn cut_off_at(&self) -> Option<u64> {
        self.cut_off_at
    }

    /// Where each run of bytes begins that is no snapshot, and was passed over. Snapshots may be lost there.
    pub fn damaged_at(&self) -> &[u64] {
        &self.damaged_at
    }

    /// Whether a snapshot fails its checksum, so that [`load`](Self::load) would refuse it. It decodes nothing.
    pub fn is_damaged(&mut self, index: usize) -> Result<bool, Error> {
        Ok(self.read(index, |_| ())?.is_none())
    }

    /// What `decode` makes of a snapshot's stored body. `None` if that fails its checksum.
    fn read<T>(&mut self, index: usize, decode: impl FnOnce(&mut dyn Read) -> T) -> Result<Option<T>, Error> {
        let record = *self.records.get(index).ok_or(Error::NoSuchSnapshot { index })?;
        self.source.seek(SeekFrom::Start(record.offset + RECORD_HEADER as u64))?;
        let mut stored = Checksummed::new((&mut self.source).take(record.length));
        let decoded = decode(&mut stored);
        io::copy(&mut stored, &mut io::sink())?;
        Ok((stored.checksum() == record.checksum).then_some(decoded))
    }

    /// Decodes one snapshot, counted from 0.
    pub fn load(&mut self, index: usize) -> Result<Graph, Error> {
        let decoded = self.read(index, |stored| decode::graph(&mut Inflater::new(stored)?))?;
        let offset = self.records[index].offset + RECORD_HEADER as u64;
        let damaged =
            |problem: String| Error::Damaged { offset, problem: format!("snapshot {index} {problem}") };
        // The checksum names the cause better than whatever the decoder tripped over.
        let decoded = decoded.ok_or_else(|| damaged("fails its checksum".into()))?;
        decoded.map_err(|error| match error.kind() {
            io::ErrorKind::OutOfMemory => error.into(),
            _ => damaged(format!("cannot be decoded: {error}")),
        })
    }
}
