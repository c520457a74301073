//! Reads through the kernel, with many objects to a system call.

use super::{Address, ReadError, os};

/// The most lines that one system call fetches.
pub(super) const BATCH: usize = 32;
/// Divides every page size, so a line is readable whole or not at all.
const LINE: usize = 1024;
const LINES: usize = 128;
const VACANT: Address = Address::new(u64::MAX);

/// A direct-mapped cache of memory. It lives for one walk, or one read.
#[derive(Debug, Default)]
pub(super) struct Batched {
    starts: Vec<Address>,
    lines: Vec<u8>,
    /// Lines that will be needed soon, and ride along with the next miss. It has room for a batch.
    wanted: Vec<Address>,
    landing: Vec<u8>,
}

fn line_start(address: Address) -> Address {
    Address::new(address.get() & !(LINE as u64 - 1))
}

fn slot_of(start: Address) -> usize {
    (start.get() / LINE as u64 % LINES as u64) as usize
}

impl Batched {
    pub(super) fn expect(&mut self, address: Address) {
        let start = line_start(address);
        let is_new = !self.holds(start) && !self.wanted.contains(&start);
        if self.wanted.len() < BATCH - 1
            && is_new
            && self.wanted.try_reserve(BATCH - self.wanted.len()).is_ok()
        {
            self.wanted.push(start);
        }
    }

    pub(super) fn read(&mut self, address: Address, out: &mut [u8]) -> Result<(), ReadError> {
        if out.len() > LINE || self.starts.is_empty() && (self.wanted.is_empty() || !self.make_lines()) {
            return read_uncached(address, out);
        }
        let mut done = 0;
        while done < out.len() {
            let next = address.plus(done as u64);
            let start = line_start(next);
            if !self.holds(start) && !self.fetch(start)? {
                return Err(ReadError::Unreadable { address });
            }
            let line = &self.lines[slot_of(start) * LINE..][..LINE];
            let available = &line[(next.get() - start.get()) as usize..];
            let length = available.len().min(out.len() - done);
            out[done..][..length].copy_from_slice(&available[..length]);
            done += length;
        }
        Ok(())
    }

    fn holds(&self, start: Address) -> bool {
        self.starts.get(slot_of(start)) == Some(&start)
    }

    /// Returns whether there was memory for them. Without, reads are only slower.
    fn make_lines(&mut self) -> bool {
        fn fill<T: Clone>(values: &mut Vec<T>, count: usize, value: T) -> bool {
            values.clear();
            values.try_reserve_exact(count).map(|()| values.resize(count, value)).is_ok()
        }
        fill(&mut self.lines, LINES * LINE, 0)
            && fill(&mut self.landing, BATCH * LINE, 0)
            && fill(&mut self.starts, LINES, VACANT)
    }

    fn fetch(&mut self, needed: Address) -> Result<bool, ReadError> {
        // The needed line goes first, because the kernel stops at a bad one.
        self.wanted.retain(|&start| start != needed);
        self.wanted.insert(0, needed);
        let outcome = os::read_pieces(&self.wanted, &mut self.landing[..self.wanted.len() * LINE]);
        let fetched = *outcome.as_ref().unwrap_or(&0);
        // And it is stored last, in case another line shares its slot.
        for (&start, line) in self.wanted[..fetched].iter().zip(self.landing.chunks(LINE)).rev() {
            self.starts[slot_of(start)] = start;
            self.lines[slot_of(start) * LINE..][..LINE].copy_from_slice(line);
        }
        self.wanted.clear();
        Ok(outcome? > 0)
    }
}

pub(super) fn read_uncached(address: Address, out: &mut [u8]) -> Result<(), ReadError> {
    // One system call moves less than 2 GiB.
    const MOST: usize = 1 << 30;
    for (index, piece) in out.chunks_mut(MOST).enumerate() {
        if os::read_pieces(&[address.plus((index * MOST) as u64)], piece)? == 0 {
            return Err(ReadError::Unreadable { address });
        }
    }
    Ok(())
}
