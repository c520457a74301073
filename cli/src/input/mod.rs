//! A file's bytes, decompressed if need be, with offsets for error messages.

pub(crate) mod limits;
mod source;
mod text;

use std::cell::{Cell, RefCell};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;
use std::rc::Rc;

use indicatif::ProgressBar;
use source::Source;
pub(crate) use source::is_dash;
pub(crate) use text::{as_utf8, read_text};

const BUFFER: usize = 256 << 10;

/// Why reading stopped.
#[derive(Debug)]
pub(crate) enum Problem {
    /// The bytes ended here.
    Cut(u64),
    Damaged(u64, String),
    Other(anyhow::Error),
}

pub(crate) type Result<T> = std::result::Result<T, Problem>;

impl From<Problem> for anyhow::Error {
    fn from(problem: Problem) -> Self {
        match problem {
            Problem::Cut(offset) => anyhow::anyhow!("cut off at offset {offset}, before a whole snapshot"),
            Problem::Damaged(offset, what) => anyhow::anyhow!("damaged at offset {offset}: {what}"),
            Problem::Other(error) => error,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Packing {
    Plain,
    Zstd,
    Gzip,
}

/// Offsets count decompressed bytes. Going back in a compressed file, or in text, starts it again.
pub(crate) struct Input {
    source: Rc<RefCell<Source>>,
    packing: Packing,
    is_text: bool,
    reader: BufReader<Box<dyn Read>>,
    offset: u64,
    is_cut: Rc<Cell<bool>>,
}

impl Input {
    pub(crate) fn open(path: &Path, progress: ProgressBar) -> io::Result<Self> {
        let (mut source, mut start) = (Source::open(path, progress)?, Vec::new());
        source.by_ref().take(4).read_to_end(&mut start)?;
        let packing = match start[..] {
            // The second is a skippable frame, which pzstd begins with.
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Packing::Zstd,
            [0x1f, 0x8b, ..] => Packing::Gzip,
            _ => Packing::Plain,
        };
        let (source, reader) = (Rc::new(source.into()), BufReader::new(Box::new(io::empty()) as _));
        let mut input = Self { source, packing, is_text: false, reader, offset: 0, is_cut: Rc::default() };
        input.restart(0)?;
        Ok(input)
    }

    /// At `offset`, or before it.
    fn restart(&mut self, offset: u64) -> io::Result<()> {
        self.offset = self.source.borrow_mut().go_near(offset)?;
        let stored = Counting(Rc::clone(&self.source), Rc::default());
        let bytes: Box<dyn Read> = match self.packing {
            Packing::Plain => Box::new(stored),
            Packing::Gzip => Box::new(Unpacked::new(stored, &self.is_cut, |stored| {
                Ok(flate2::read::MultiGzDecoder::new(stored))
            })?),
            Packing::Zstd => Box::new(Unpacked::new(stored, &self.is_cut, |stored| {
                let mut decoder = zstd::Decoder::new(stored)?;
                decoder.window_log_max(31)?;
                Ok(decoder)
            })?),
        };
        let bytes = if self.is_text { Box::new(as_utf8(bytes)) } else { bytes };
        self.reader = BufReader::with_capacity(BUFFER, bytes);
        Ok(())
    }

    /// Begins again, and from now on gives [UTF-8](as_utf8).
    pub(crate) fn read_as_text(&mut self) -> io::Result<()> {
        self.is_text = true;
        self.restart(0)
    }

    /// For a reader that never goes back. A stream is then not copied to the disk.
    pub(crate) fn read_once(&mut self) {
        self.source.borrow_mut().stop_keeping();
    }

    pub(crate) fn is_stream(&self) -> bool {
        self.source.borrow().is_stream()
    }

    pub(crate) fn offset(&self) -> u64 {
        self.offset
    }

    /// Whether the compression ended too early. The bytes before were given.
    pub(crate) fn is_cut(&self) -> bool {
        self.is_cut.get()
    }

    /// [`is_cut`](Self::is_cut), for one who hands the input on.
    pub(crate) fn shared_is_cut(&self) -> Rc<Cell<bool>> {
        Rc::clone(&self.is_cut)
    }

    /// The first bytes. The next read begins with them again.
    pub(crate) fn start(&mut self, length: u64) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        match self.append(length, &mut start) {
            Ok(()) | Err(Problem::Cut(_)) => self.go_to(0).map(|()| start),
            Err(problem) => Err(problem),
        }
    }

    pub(crate) fn damaged<T>(&self, what: impl Into<String>) -> Result<T> {
        Err(Problem::Damaged(self.offset, what.into()))
    }

    fn problem(&self, error: io::Error) -> Problem {
        match error.kind() {
            ErrorKind::UnexpectedEof => Problem::Cut(self.offset),
            _ if error.raw_os_error().is_some() || error.kind() == ErrorKind::FileTooLarge => {
                Problem::Other(error.into())
            }
            _ => Problem::Damaged(self.offset, format!("it does not decompress: {error}")),
        }
    }

    /// The next bytes. There are none only at the end.
    #[inline]
    pub(crate) fn peek(&mut self) -> Result<&[u8]> {
        if self.reader.buffer().is_empty() {
            self.reader.fill_buf().map(drop).map_err(|error| self.problem(error))?;
        }
        Ok(self.reader.buffer())
    }

    /// The next bytes, of which there must be some.
    #[inline]
    pub(crate) fn more(&mut self) -> Result<&[u8]> {
        let offset = self.offset;
        Some(self.peek()?).filter(|bytes| !bytes.is_empty()).ok_or(Problem::Cut(offset))
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.reader.read_exact(&mut bytes).map_err(|error| self.problem(error))?;
        self.offset += N as u64;
        Ok(bytes)
    }

    pub(crate) fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// Adds to `out`, which grows only as bytes arrive.
    pub(crate) fn append(&mut self, mut length: u64, out: &mut Vec<u8>) -> Result<()> {
        while length > 0 {
            let bytes = self.more()?;
            let taken = length.min(bytes.len() as u64) as usize;
            out.extend_from_slice(&bytes[..taken]);
            self.consume(taken);
            length -= taken as u64;
        }
        Ok(())
    }

    /// Past the end, it is the next read that fails.
    pub(crate) fn go_to(&mut self, offset: u64) -> Result<()> {
        self.seek(SeekFrom::Start(offset)).map(drop).map_err(|error| self.problem(error))
    }
}

impl BufRead for Input {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.reader.fill_buf()
    }

    #[inline]
    fn consume(&mut self, length: usize) {
        self.reader.consume(length);
        self.offset += length as u64;
    }
}

impl Read for Input {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.reader.read(out).inspect(|&length| self.offset += length as u64)
    }
}

impl Seek for Input {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Start(offset) = to else { return Err(ErrorKind::Unsupported.into()) };
        let ahead = offset.checked_sub(self.offset);
        let can_jump = self.packing == Packing::Plain && !self.is_text;
        if can_jump && ahead.is_none_or(|ahead| ahead > self.reader.buffer().len() as u64) {
            self.restart(offset)?;
        } else if ahead.is_none() {
            self.restart(0)?;
        }
        while let length @ 1.. = (offset - self.offset).min(self.fill_buf()?.len() as u64) {
            self.consume(length as usize);
        }
        Ok(self.offset)
    }
}

/// Counts what a decompressor takes in.
struct Counting(Rc<RefCell<Source>>, Rc<Cell<u64>>);

impl Read for Counting {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.borrow_mut().read(out).inspect(|&length| self.1.set(self.1.get() + length as u64))
    }
}

/// A decompressor that refuses a bomb, and for which a cut is the end.
struct Unpacked<D> {
    decoder: D,
    taken: Rc<Cell<u64>>,
    given: u64,
    is_cut: Rc<Cell<bool>>,
}

impl<D> Unpacked<D> {
    fn new(
        stored: Counting,
        is_cut: &Rc<Cell<bool>>,
        decoder: impl FnOnce(Counting) -> io::Result<D>,
    ) -> io::Result<Self> {
        let taken = Rc::clone(&stored.1);
        Ok(Self { decoder: decoder(stored)?, taken, given: 0, is_cut: Rc::clone(is_cut) })
    }
}

impl<D: Read> Read for Unpacked<D> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = match self.decoder.read(out) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                self.is_cut.set(true);
                0
            }
            outcome => outcome?,
        };
        self.given += length as u64;
        if self.given > most_unpacked(self.taken.get()) {
            let advice = format!("{}; if that is right, decompress it yourself", EXPANDS_TOO_MUCH);
            return Err(io::Error::new(ErrorKind::FileTooLarge, advice));
        }
        Ok(length)
    }
}

pub(crate) const EXPANDS_TOO_MUCH: &str = "it expands more than 1,000 times, which no real heap does";

pub(crate) fn most_unpacked(packed: u64) -> u64 {
    packed.saturating_mul(1000).saturating_add(64 << 20)
}
