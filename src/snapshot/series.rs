use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::deflate::Inflater;
use super::framing::{RECORD_HEADER, Record, Scan};
use super::streams::Checksummed;
use super::{Error, Summary, decode};
use crate::graph::Graph;
use crate::graph::fallible::{TryVec, copied};

/// The whole snapshots that a `.heapwalk` file had when it was opened.
#[derive(Debug)]
pub struct Series<R = File> {
    source: R,
    records: Vec<Record>,
    summaries: Vec<Summary>,
    /// Of the snapshots that have one, with their indexes.
    names: Vec<(usize, String)>,
    cut_off_at: Option<u64>,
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
        let (mut scan, mut records, mut summaries, mut names) =
            (Scan::start(&mut source)?, Vec::new(), Vec::new(), Vec::new());
        while let Some((record, summary, name)) = scan.next(&mut source)? {
            let named = if name.is_empty() {
                Ok(())
            } else {
                copied(name).and_then(|name| names.try_push((records.len(), name)))
            };
            named.and(records.try_push(record)).and(summaries.try_push(summary)).map_err(io::Error::from)?;
        }
        Ok(Self { source, records, summaries, names, cut_off_at: scan.is_cut_off.then_some(scan.end) })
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

    /// Where the whole snapshots end, if a part of another follows.
    pub fn cut_off_at(&self) -> Option<u64> {
        self.cut_off_at
    }

    /// Decodes one snapshot, counted from 0.
    pub fn load(&mut self, index: usize) -> Result<Graph, Error> {
        let record = *self.records.get(index).ok_or(Error::NoSuchSnapshot { index })?;
        let offset = record.offset + RECORD_HEADER as u64;
        self.source.seek(SeekFrom::Start(offset))?;
        let mut stored = Checksummed::new((&mut self.source).take(record.length));
        let decoded = decode::graph(&mut Inflater::new(&mut stored)?);
        // The checksum names the cause better than whatever the decoder tripped over.
        io::copy(&mut stored, &mut io::sink())?;
        let damaged =
            |problem: String| Error::Damaged { offset, problem: format!("snapshot {index} {problem}") };
        if stored.checksum() != record.checksum {
            return Err(damaged("fails its checksum".into()));
        }
        decoded.map_err(|error| match error.kind() {
            io::ErrorKind::OutOfMemory => error.into(),
            _ => damaged(format!("cannot be decoded: {error}")),
        })
    }
}
