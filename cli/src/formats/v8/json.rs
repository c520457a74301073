//! Just enough JSON, as a stream. A general parser takes several times as long
//! over the arrays of numbers, and refuses the lone surrogates that V8 writes.

use std::io::BufRead;

use crate::input::limits;
use crate::input::{Input, Result};

pub(super) struct Json<'i>(pub(super) &'i mut Input);

impl Json<'_> {
    pub(super) fn skip_space(&mut self) -> Result<()> {
        while self.0.peek()?.first().is_some_and(u8::is_ascii_whitespace) {
            self.0.consume(1);
        }
        Ok(())
    }

    pub(super) fn next(&mut self) -> Result<u8> {
        self.skip_space()?;
        Ok(self.0.more()?[0])
    }

    pub(super) fn accept(&mut self, byte: u8) -> Result<bool> {
        let is_there = self.next()? == byte;
        self.0.consume(is_there.into());
        Ok(is_there)
    }

    fn unexpected<T>(&mut self, expected: &str) -> Result<T> {
        let found = self.0.more()?[0].escape_ascii();
        self.0.damaged(format!("`{found}` stands where the JSON needs {expected}"))
    }

    pub(super) fn expect(&mut self, byte: u8) -> Result<()> {
        if self.accept(byte)? { Ok(()) } else { self.unexpected(&format!("`{}`", char::from(byte))) }
    }

    /// Calls `each` at every element between two brackets.
    pub(super) fn sequence(
        &mut self,
        [open, close]: [u8; 2],
        mut each: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.expect(open)?;
        if self.accept(close)? {
            return Ok(());
        }
        loop {
            each(self)?;
            if !self.accept(b',')? {
                return self.expect(close);
            }
        }
    }

    pub(super) fn key(&mut self) -> Result<Vec<u8>> {
        let mut key = Vec::new();
        self.string(&mut key)?;
        self.expect(b':').map(|()| key)
    }

    /// Gives `each` an array of natural numbers, some at a time, and where the first of them stands.
    pub(super) fn numbers(&mut self, mut each: impl FnMut(&mut Vec<u64>, u64) -> Result<()>) -> Result<()> {
        let mut numbers = Vec::new();
        self.sequence(*b"[]", |json| {
            let offset = json.0.offset();
            let length = quick_numbers(json.0.more()?, &mut numbers);
            json.0.consume(length);
            numbers.push(json.number()?);
            each(&mut numbers, offset)
        })
    }

    fn number(&mut self) -> Result<u64> {
        if !self.next()?.is_ascii_digit() {
            return self.unexpected("a natural number");
        }
        let mut value = 0u64;
        while let digit @ b'0'..=b'9' = self.0.more()?[0] {
            let Some(next) = value.checked_mul(10).and_then(|tens| tens.checked_add((digit - b'0').into()))
            else {
                return self.0.damaged("a number has more than 64 bits");
            };
            value = next;
            self.0.consume(1);
        }
        Ok(value)
    }

    /// Replaces `out` by the string's bytes, which may not be UTF-8.
    pub(super) fn string(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.expect(b'"')?;
        out.clear();
        let mut units = Vec::new();
        loop {
            let bytes = self.0.more()?;
            let length = memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len());
            let end = bytes.get(length).copied();
            if !units.is_empty()
                && (length > 0
                    || end == Some(b'"')
                    || units.len() > 4096 && !(0xd800..0xdc00).contains(&units[units.len() - 1]))
            {
                out.extend(String::from_utf16_lossy(&std::mem::take(&mut units)).bytes());
            }
            out.extend_from_slice(&bytes[..length]);
            self.0.consume(length + usize::from(end.is_some()));
            limits::check(
                (out.len() + units.len()) as u64,
                limits::TEXT_BYTES,
                "bytes of a string",
                self.0.offset(),
            )?;
            match end {
                Some(b'"') => return Ok(()),
                Some(_) => units.push(self.escape()?),
                None => {}
            }
        }
    }

    fn escape(&mut self) -> Result<u16> {
        let unit = match self.0.array()? {
            [b'u'] => self
                .0
                .array::<4>()?
                .iter()
                .try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16)),
            [letter] => b"\"\\/bfnrt"
                .iter()
                .position(|&known| known == letter)
                .map(|at| b"\"\\/\x08\x0c\n\r\t"[at].into()),
        };
        unit.map_or_else(|| self.0.damaged("a string has an unknown escape"), Ok)
    }

    /// Passes over any value, by its brackets and quotes alone. With `copy` it is kept.
    pub(super) fn value(&mut self, mut copy: Option<&mut Vec<u8>>) -> Result<()> {
        let (mut depth, mut is_in_string, mut is_escaped) = (0u64, false, false);
        loop {
            let bytes = self.0.more()?;
            let end = bytes.iter().position(|&byte| {
                match byte {
                    _ if is_escaped => is_escaped = false,
                    b'"' => is_in_string = !is_in_string,
                    _ if is_in_string => is_escaped = byte == b'\\',
                    b'[' | b'{' => depth += 1,
                    b',' | b']' | b'}' if depth == 0 => return true,
                    b']' | b'}' => depth -= 1,
                    _ => {}
                }
                false
            });
            let length = end.unwrap_or(bytes.len());
            copy.iter_mut().for_each(|copy| copy.extend_from_slice(&bytes[..length]));
            self.0.consume(length);
            limits::check(
                copy.as_ref().map_or(0, |copy| copy.len() as u64),
                limits::TEXT_BYTES,
                "bytes of a header",
                self.0.offset(),
            )?;
            if end.is_some() {
                return Ok(());
            }
        }
    }
}

/// Takes numbers and their commas from the start of `bytes`, for as long as they
/// are written as V8 and Julia write them. Returns how many bytes that was.
fn quick_numbers(bytes: &[u8], out: &mut Vec<u64>) -> usize {
    const POWERS: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    let mut done = 0;
    while let Some(window) = bytes[done..].first_chunk::<20>() {
        let start = usize::from(window[0] == b'\n');
        let (mut value, mut length) = digits(&window[start..]);
        if length == 8 {
            let (low, more) = digits(&window[start + 8..]);
            (value, length) = (value * POWERS[more] + low, 8 + more);
        }
        let comma = start + length + usize::from(window[start + length] == b'\n');
        if length == 0 || window[comma] != b',' {
            break;
        }
        out.push(value);
        done += comma + 1;
    }
    done
}

/// The value and the number of the digits that eight bytes begin with.
#[inline(always)]
fn digits(bytes: &[u8]) -> (u64, usize) {
    const EACH: u64 = u64::MAX / 0xff;
    let word = u64::from_le_bytes(std::array::from_fn(|index| bytes[index])) ^ (EACH * u64::from(b'0'));
    let others = (word.wrapping_add(EACH * (0x80 - 10)) | word) & (EACH * 0x80);
    let length = others.trailing_zeros() as usize / 8;
    // Neighbours merge, in three rounds, into numbers of two, four and eight digits.
    let word = word.checked_shl(64 - 8 * length as u32).unwrap_or(0);
    let word = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let word = (word.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (word.wrapping_mul(10_000 << 32 | 1) >> 32, length)
}
