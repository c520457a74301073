use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::SystemTime;

use super::deflate::Deflater;
use super::framing::{FILE_HEADER, Index, RECORD_HEADER, Record, Summary, VERSION, file_header};
use super::lock::Locked;
use super::streams::Checksummed;
use super::{Error, encode};
use crate::graph::Graph;

/// Adds `graph` to the series at `path`, and makes the file if it is missing.
///
/// If the disk fills up or the process dies, only this snapshot is lost, and the
/// next append takes its place. Appends from several threads or processes take turns.
pub fn append(path: impl AsRef<Path>, graph: &Graph) -> Result<(), Error> {
    Appender::open(path.as_ref())?.append(graph, Entry::now())
}

/// How a graph goes into a series.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// When it was taken, if that is known.
    pub time: Option<SystemTime>,
    /// Whether it was taken as the program exited.
    pub is_at_exit: bool,
    /// Whether the texts of strings and other arrays of bytes are written.
    pub keeps_payloads: bool,
}

impl Entry {
    /// All of a graph that has just been taken, while the program runs.
    pub fn now() -> Self {
        Self { time: Some(SystemTime::now()), is_at_exit: false, keeps_payloads: true }
    }
}

/// A series that nobody else appends to until this is dropped.
#[derive(Debug)]
pub struct Appender {
    file: Locked,
    end: u64,
    is_of_older_version: bool,
}

impl Appender {
    /// Makes the file if it is missing, and drops a snapshot that was cut off.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut file = Locked::open(path)?;
        let Index { end, is_cut_off, version, .. } = Index::read(&mut file.0)?;
        if is_cut_off {
            file.0.set_len(end)?;
        }
        if end == 0 {
            write_at(&file.0, 0, &file_header())?;
        }
        Ok(Self {
            file,
            end: end.max(FILE_HEADER as u64),
            is_of_older_version: (1..VERSION).contains(&version),
        })
    }

    /// Adds a snapshot. If that fails, the series is as it was.
    pub fn append(&mut self, graph: &Graph, entry: Entry) -> Result<(), Error> {
        // Giving the space back matters most when the disk is full.
        self.end = self.write_record(graph, entry).inspect_err(|_| _ = self.file.0.set_len(self.end))?;
        self.is_of_older_version = false;
        Ok(())
    }

    /// The header says that the snapshot is whole only once its body is on the disk.
    fn write_record(&self, graph: &Graph, entry: Entry) -> io::Result<u64> {
        let mut file = &self.file.0;
        let mut record = Record { offset: self.end, summary: Summary::of(graph, entry), ..Record::default() };
        write_at(file, record.offset, &record.header(false))?;
        let mut body = Deflater::raw(Checksummed::new(file), 3)?;
        encode::graph(graph, entry.keeps_payloads, &mut body)?;
        record.checksum = body.finish()?.checksum();
        let end = file.stream_position()?;
        record.length = end - record.offset - RECORD_HEADER as u64;
        // An older heapwalk then names the version, and does not take the new snapshot for damage.
        if self.is_of_older_version {
            write_at(file, 0, &file_header())?;
        }
        file.sync_data()?;
        write_at(file, record.offset, &record.header(true))?;
        file.sync_data()?;
        Ok(end)
    }
}

fn write_at(mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}
