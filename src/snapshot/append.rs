use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use super::deflate::Deflater;
use super::framing::{FILE_HEADER, RECORD_HEADER, Record, VERSION, file_header};
use super::lock::Locked;
use super::scan::{Scan, Tail};
use super::streams::Checksummed;
use super::summary::{Entry, LONGEST_NAME, Summary};
use super::{Error, encode};
use crate::graph::Graph;

/// So many snapshots are checked from the start. Beyond them, an append looks only at the last.
const MOST_CHECKED: usize = 16;

/// Adds `graph` to the series at `path`, and makes the file if it is missing.
///
/// If the disk fills up or the process dies, only this snapshot is lost, and the
/// next append takes its place. Appends from several threads or processes take turns.
pub fn append(path: impl AsRef<Path>, graph: &Graph) -> Result<(), Error> {
    append_named(path, graph, "")
}

/// As [`append`], with a name of at most 64 bytes that `heapwalk summary` shows, such as `after warm-up`.
pub fn append_named(path: impl AsRef<Path>, graph: &Graph, name: &str) -> Result<(), Error> {
    let entry = Entry { name, ..Entry::now() };
    Appender::open(path.as_ref())?.append(graph, entry)
}

pub(crate) fn check_name(name: &str) -> Result<(), Error> {
    if name.len() > LONGEST_NAME || name.contains('\0') { Err(Error::BadName) } else { Ok(()) }
}

/// A series that nobody else appends to until this is dropped.
#[derive(Debug)]
pub struct Appender {
    pub(super) file: Locked,
    end: u64,
    is_of_older_version: bool,
}

impl Appender {
    /// Makes the file if it is missing, and drops a snapshot that was cut off. Other damage stays as it is.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::after_what_is_in(Locked::open(path)?)
    }

    /// For a file that nobody else can open.
    #[cfg(feature = "toolkit")]
    pub fn of_own(file: File) -> Result<Self, Error> {
        Self::after_what_is_in(Locked(file))
    }

    fn after_what_is_in(mut file: Locked) -> Result<Self, Error> {
        let (mut scan, mut checked) = (Scan::start(&mut file.0)?, 0);
        while scan.next(&mut file.0)?.is_some() {
            checked += 1;
            if checked == MOST_CHECKED {
                scan.skip_to_last(&mut file.0)?;
            }
        }
        match scan.tail {
            Some(Tail::Unfinished) => file.0.set_len(scan.end)?,
            Some(Tail::Damaged) => scan.end = file.0.metadata()?.len(),
            _ => {}
        }
        if scan.end == 0 {
            write_at(&file.0, 0, &file_header())?;
        }
        Ok(Self {
            file,
            end: scan.end.max(FILE_HEADER as u64),
            is_of_older_version: (1..VERSION).contains(&scan.version),
        })
    }

    /// Adds a snapshot. If that fails, the series is as it was.
    pub fn append(&mut self, graph: &Graph, entry: Entry<'_>) -> Result<(), Error> {
        check_name(entry.name)?;
        // Giving the space back matters most when the disk is full.
        self.end = self.write_record(graph, entry).inspect_err(|_| _ = self.file.0.set_len(self.end))?;
        self.is_of_older_version = false;
        Ok(())
    }

    /// The header says that the snapshot is whole only once the rest is on the disk.
    fn write_record(&self, graph: &Graph, entry: Entry<'_>) -> io::Result<u64> {
        let (mut file, summary) = (&self.file.0, Summary::of(graph, entry));
        let mut record = Record { offset: self.end, has_trailer: true, ..Record::default() };
        write_at(file, record.offset, &record.header(&summary, false))?;
        let mut body = Deflater::raw(Checksummed::new(file), 3)?;
        encode::graph(graph, !entry.omits_payloads, &mut body)?;
        record.checksum = body.finish()?.checksum();
        record.length = file.stream_position()? - record.offset - RECORD_HEADER as u64;
        file.write_all(&record.trailer(&summary, entry.name))?;
        // An older heapwalk then names the version, and does not take the new snapshot for damage.
        if self.is_of_older_version {
            write_at(file, 0, &file_header())?;
        }
        file.sync_data()?;
        write_at(file, record.offset, &record.header(&summary, true))?;
        file.sync_data()?;
        Ok(record.end())
    }
}

fn write_at(mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}
