use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::SystemTime;

use flate2::write::DeflateEncoder;
use flate2::{Compression, CrcWriter};

use super::framing::{FILE_HEADER, Index, RECORD_HEADER, Record, Summary, file_header};
use super::lock::Locked;
use super::{Error, encode};
use crate::graph::Graph;

/// Adds `graph` to the series at `path`, and makes the file if it is missing.
///
/// If the disk fills up or the process dies, only this snapshot is lost, and the
/// next append takes its place. Appends from several threads or processes take turns.
pub fn append(path: impl AsRef<Path>, graph: &Graph) -> Result<(), Error> {
    Appender::open(path.as_ref())?.append(graph, Some(SystemTime::now()), true)
}

#[doc(hidden)]
#[derive(Debug)]
pub struct Appender {
    file: Locked,
    end: u64,
}

impl Appender {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut file = Locked::open(path)?;
        let Index { end, is_cut_off, .. } = Index::read(&mut file.0)?;
        if is_cut_off {
            file.0.set_len(end)?;
        }
        if end == 0 {
            write_at(&file.0, 0, &file_header())?;
        }
        Ok(Self { file, end: end.max(FILE_HEADER as u64) })
    }

    pub fn append(
        &mut self,
        graph: &Graph,
        time: Option<SystemTime>,
        keeps_payloads: bool,
    ) -> Result<(), Error> {
        let (file, offset) = (&self.file.0, self.end);
        let record = Record { offset, summary: Summary::of(graph, time), ..Record::default() };
        // Giving the space back matters most when the disk is full.
        self.end =
            write_record(file, record, graph, keeps_payloads).inspect_err(|_| _ = file.set_len(offset))?;
        Ok(())
    }
}

fn write_at(mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

/// The header says that the snapshot is whole only once its body is on the disk.
fn write_record(mut file: &File, mut record: Record, graph: &Graph, keeps_payloads: bool) -> io::Result<u64> {
    write_at(file, record.offset, &record.header(false))?;
    let mut body = DeflateEncoder::new(CrcWriter::new(file), Compression::new(3));
    encode::graph(graph, keeps_payloads, &mut body)?;
    record.checksum = body.finish()?.crc().sum();
    let end = file.stream_position()?;
    record.length = end - record.offset - RECORD_HEADER as u64;
    file.sync_data()?;
    write_at(file, record.offset, &record.header(true))?;
    file.sync_data()?;
    Ok(end)
}
