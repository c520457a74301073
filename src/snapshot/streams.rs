//! Adapters for readers and writers.

use std::io::{self, Read, Write};

use crate::graph::fallible::reserved;

/// As `BufWriter`, which aborts if it gets no buffer. This one must be flushed.
pub(super) struct Buffered<W> {
    buffer: Vec<u8>,
    out: W,
}

impl<W: Write> Buffered<W> {
    pub(super) fn new(out: W) -> io::Result<Self> {
        Ok(Self { buffer: reserved(1 << 16)?, out })
    }

    #[inline]
    pub(super) fn write_byte(&mut self, byte: u8) -> io::Result<()> {
        if self.buffer.len() == self.buffer.capacity() {
            self.pass_on()?;
        }
        self.buffer.push(byte);
        Ok(())
    }

    #[cold]
    fn pass_on(&mut self) -> io::Result<()> {
        self.out.write_all(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }
}

impl<W: Write> Write for Buffered<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.len() > self.buffer.capacity() - self.buffer.len() {
            self.pass_on()?;
            if bytes.len() > self.buffer.capacity() {
                return self.out.write_all(bytes);
            }
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pass_on()?;
        self.out.flush()
    }
}

/// Keeps the CRC-32 of all that passes through it.
pub(super) struct Checksummed<T> {
    inner: T,
    sum: crc32fast::Hasher,
}

impl<T> Checksummed<T> {
    pub(super) fn new(inner: T) -> Self {
        Self { inner, sum: crc32fast::Hasher::new() }
    }

    pub(super) fn checksum(self) -> u32 {
        self.sum.finalize()
    }
}

impl<R: Read> Read for Checksummed<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.inner.read(out).inspect(|&count| self.sum.update(&out[..count]))
    }
}

impl<W: Write> Write for Checksummed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write(bytes).inspect(|&count| self.sum.update(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
