//! Text for C, written straight to where C will read it.

use std::fmt::{self, Display, Write};

use crate::boundary::{NO_MEMORY, Result};

/// A value, and the length of its text.
pub struct TextForC<T> {
    value: T,
    length: usize,
}

/// Hands on the pieces of a text. A NUL would end it early, so that becomes U+FFFD.
struct Pieces<F>(F);

impl<F: FnMut(&str) -> fmt::Result> Write for Pieces<F> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if !text.as_bytes().contains(&0) {
            return self.0(text);
        }
        text.split('\0').enumerate().try_for_each(|(index, piece)| {
            self.0(if index == 0 { "" } else { "\u{fffd}" })?;
            self.0(piece)
        })
    }
}

impl<T: Display> TextForC<T> {
    /// A `Display` of heapwalk's fails only for want of memory.
    pub fn new(value: T) -> Result<Self> {
        let mut length = 0;
        let count = |piece: &str| {
            length += piece.len();
            Ok(())
        };
        write!(Pieces(count), "{value}").map_err(|_| NO_MEMORY)?;
        Ok(Self { value, length })
    }

    /// With the final NUL.
    pub fn bytes(&self) -> usize {
        self.length + 1
    }

    /// `room` is so many zeros.
    pub fn write_to(&self, room: &mut [u8]) -> Result<()> {
        let mut rest = &mut room[..self.length];
        let copy =
            |piece: &str| std::io::Write::write_all(&mut rest, piece.as_bytes()).map_err(|_| fmt::Error);
        write!(Pieces(copy), "{}", self.value).map_err(|_| NO_MEMORY)
    }
}
