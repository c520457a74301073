//! DEFLATE through zlib's own interface, which reports a failed allocation. Its safe wrappers abort or panic.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::io::{self, BufRead, ErrorKind, Read, Write};

use libz_rs_sys::{
    self as zlib, Z_BUF_ERROR, Z_FINISH, Z_MEM_ERROR, Z_NO_FLUSH, Z_OK, Z_STREAM_END, z_stream,
};

use crate::graph::fallible::{collected, filled};

const BUFFER_BYTES: usize = 1 << 16;
/// zlib's numbers for the largest window with no wrapper, and with gzip's.
const RAW: c_int = -15;
const GZIP: c_int = 16 + 15;

type Step = unsafe extern "C" fn(*mut z_stream, c_int) -> c_int;

/// A compression or a decompression that has begun.
struct Stream {
    /// It has one element, which must not move. A `Box` cannot be made without the risk of an abort.
    state: Vec<z_stream>,
    step: Step,
    end: unsafe extern "C" fn(*mut z_stream) -> c_int,
}

fn outcome(status: c_int) -> io::Result<()> {
    match status {
        Z_OK | Z_STREAM_END | Z_BUF_ERROR => Ok(()),
        Z_MEM_ERROR => Err(ErrorKind::OutOfMemory.into()),
        _ => Err(io::Error::new(ErrorKind::InvalidData, "corrupt deflate stream")),
    }
}

impl Stream {
    const SIZE: c_int = size_of::<z_stream>() as c_int;

    fn compressing(level: c_int, window: c_int) -> io::Result<Self> {
        let (mut state, version) = (collected([z_stream::default()])?, zlib::zlibVersion());
        // SAFETY: the stream is a default one, and the version and the size are the library's own.
        outcome(unsafe {
            zlib::deflateInit2_(
                &raw mut state[0],
                level,
                zlib::Z_DEFLATED,
                window,
                8,
                zlib::Z_DEFAULT_STRATEGY,
                version,
                Self::SIZE,
            )
        })?;
        Ok(Self { state, step: zlib::deflate, end: zlib::deflateEnd })
    }

    fn decompressing() -> io::Result<Self> {
        let mut state = collected([z_stream::default()])?;
        // SAFETY: the stream is a default one, and the version and the size are the library's own.
        outcome(unsafe { zlib::inflateInit2_(&raw mut state[0], RAW, zlib::zlibVersion(), Self::SIZE) })?;
        Ok(Self { state, step: zlib::inflate, end: zlib::inflateEnd })
    }

    /// Takes from the front of `input`. Returns how many bytes it wrote, and whether they were the last.
    fn advance(&mut self, input: &mut &[u8], output: &mut [u8], flush: c_int) -> io::Result<(usize, bool)> {
        let (state, [offered, room]) =
            (&mut self.state[0], [input.len(), output.len()].map(|n| n.min(1 << 30)));
        (state.next_in, state.avail_in) = (input.as_ptr(), offered as _);
        (state.next_out, state.avail_out) = (output.as_mut_ptr(), room as _);
        // SAFETY: the stream was initialised for this function, and both buffers have the lengths given.
        let status = unsafe { (self.step)(state, flush) };
        *input = &input[offered - state.avail_in as usize..];
        outcome(status).map(|()| (room - state.avail_out as usize, status == Z_STREAM_END))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream was initialised for this function, and is not used again.
        unsafe { (self.end)(&raw mut self.state[0]) };
    }
}

/// Compresses what is written to it. It must be [finished](Self::finish).
pub(super) struct Deflater<W> {
    stream: Stream,
    buffer: Vec<u8>,
    out: W,
}

impl<W: Write> Deflater<W> {
    pub(super) fn raw(out: W, level: c_int) -> io::Result<Self> {
        Ok(Self { stream: Stream::compressing(level, RAW)?, buffer: filled(0, BUFFER_BYTES)?, out })
    }

    pub(super) fn gzip(out: W, level: c_int) -> io::Result<Self> {
        Ok(Self { stream: Stream::compressing(level, GZIP)?, buffer: filled(0, BUFFER_BYTES)?, out })
    }

    fn advance(&mut self, input: &mut &[u8], flush: c_int) -> io::Result<bool> {
        let (count, is_done) = self.stream.advance(input, &mut self.buffer, flush)?;
        self.out.write_all(&self.buffer[..count]).map(|()| is_done)
    }

    pub(super) fn finish(mut self) -> io::Result<W> {
        while !self.advance(&mut &[][..], Z_FINISH)? {}
        Ok(self.out)
    }
}

impl<W: Write> Write for Deflater<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut rest = bytes;
        while !rest.is_empty() {
            self.advance(&mut rest, Z_NO_FLUSH)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Decompresses a raw stream.
pub(super) struct Inflater<R> {
    stream: Stream,
    source: R,
    input: Vec<u8>,
    unread_input: std::ops::Range<usize>,
    /// It is cut to what is ready.
    output: Vec<u8>,
    position: usize,
    is_done: bool,
}

impl<R: Read> Inflater<R> {
    pub(super) fn new(source: R) -> io::Result<Self> {
        let (input, output) = (filled(0, BUFFER_BYTES)?, filled(0, BUFFER_BYTES)?);
        let (stream, position) = (Stream::decompressing()?, output.len());
        Ok(Self { stream, source, input, unread_input: 0..0, output, position, is_done: false })
    }

    #[cold]
    fn refill(&mut self) -> io::Result<()> {
        while self.position >= self.output.len() && !self.is_done {
            if self.unread_input.is_empty() {
                self.unread_input = match self.source.read(&mut self.input) {
                    Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                    count => 0..count?,
                };
            }
            let mut input = &self.input[self.unread_input.clone()];
            let is_starved = input.is_empty();
            self.output.resize(BUFFER_BYTES, 0);
            self.position = BUFFER_BYTES;
            let (count, is_done) = self.stream.advance(&mut input, &mut self.output, Z_NO_FLUSH)?;
            self.unread_input.start = self.unread_input.end - input.len();
            self.output.truncate(count);
            (self.position, self.is_done) = (0, is_done);
            if is_starved && count == 0 && !is_done {
                return Err(ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(())
    }
}

impl<R: Read> BufRead for Inflater<R> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.position >= self.output.len() {
            self.refill()?;
        }
        Ok(&self.output[self.position..])
    }

    #[inline]
    fn consume(&mut self, count: usize) {
        self.position += count;
    }
}

impl<R: Read> Read for Inflater<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(out).inspect(|&count| self.consume(count))
    }
}
