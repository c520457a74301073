use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::deflate::Inflater;
use super::framing::{Index, RECORD_HEADER, Summary};
use super::streams::Checksummed;
use super::{Error, decode};
use crate::graph::Graph;
use crate::graph::fallible::collected;

/// The whole snapshots that a `.heapwalk` file had when it was opened.
#[derive(Debug)]
pub struct Series<R = File> {
    source: R,
    index: Index,
    summaries: Vec<Summary>,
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
        let index = Index::read(&mut source)?;
        let summaries =
            collected(index.records.iter().map(|record| record.summary)).map_err(io::Error::from)?;
        Ok(Self { source, summaries, index })
    }

    /// One for each snapshot, the oldest first.
    pub fn summaries(&self) -> &[Summary] {
        &self.summaries
    }

    /// Where the whole snapshots end, if a part of another follows.
    pub fn cut_off_at(&self) -> Option<u64> {
        self.index.is_cut_off.then_some(self.index.end)
    }

    /// Decodes one snapshot, counted from 0.
    pub fn load(&mut self, index: usize) -> Result<Graph, Error> {
        let record = *self.index.records.get(index).ok_or(Error::NoSuchSnapshot { index })?;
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
