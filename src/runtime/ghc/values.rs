//! Fields as short texts, for labels. Nothing is forced.

use super::body::Body;
use super::closure_type::ClosureType;
use super::info::Info;
use super::{Decoder, names, untag};
use crate::graph::LONGEST_LABEL;
use crate::memory::{Address, Lossy};
use crate::model::Kind;

/// More in a row are a ring.
const MOST_INDIRECTIONS: usize = 16;

/// An evaluated value.
struct Constructor {
    address: Address,
    info: Info,
    /// Without its module.
    name: String,
}

impl Decoder<'_> {
    /// Fields count as they lie in memory: the pointers, and then the unboxed words.
    pub(super) fn field_text(&mut self, closure: Address, number: u32) -> Option<String> {
        let info = self.info_of(closure).ok().filter(|info| info.closure_type == ClosureType::Constr)?;
        let word = self.field(closure, &info, number)?;
        if number < info.pointer_count { self.value_text(word) } else { Some(self.memory.text(word as i64)) }
    }

    fn field(&self, closure: Address, info: &Info, number: u32) -> Option<u64> {
        let offset = u64::from(info.first_pointer) + 8 * u64::from(number);
        self.memory.word(closure.plus((offset < info.bytes).then_some(offset)?)).ok()
    }

    /// The error is what to show in its place.
    fn constructor(&mut self, mut word: u64) -> Result<Constructor, &'static str> {
        for _ in 0..MOST_INDIRECTIONS {
            let address = untag(word);
            let decoded = self.decode(address).map_err(|_| "?")?;
            let info = decoded.info;
            word = match (&decoded.body, decoded.header().kind) {
                (Body::Result(result), _) => result.get(),
                (_, Kind::Indirection) => self.field(address, &info, 0).ok_or("?")?,
                (_, Kind::Thunk) => return Err("_"),
                (_, Kind::Record) => {
                    let name = names::of_type(&info, self.layout, self.memory);
                    return Ok(Constructor {
                        address,
                        info,
                        name: self.memory.text(name.rsplit('.').next().unwrap_or("")),
                    });
                }
                _ => return Err(info.closure_type.name()),
            };
        }
        Err("?")
    }

    fn value_text(&mut self, word: u64) -> Option<String> {
        let found = match self.constructor(word) {
            Ok(found) => found,
            Err(text) => return Some(self.memory.text(text)),
        };
        let first = self.field(found.address, &found.info, 0);
        Some(match &*found.name {
            "I#" | "I64#" | "IS" => self.memory.text(first? as i64),
            "I32#" => self.memory.text(first? as i32),
            "I16#" => self.memory.text(first? as i16),
            "I8#" => self.memory.text(first? as i8),
            "W#" | "W64#" | "NS" => self.memory.text(first?),
            "W32#" => self.memory.text(first? as u32),
            "W16#" => self.memory.text(first? as u16),
            "W8#" => self.memory.text(first? as u8),
            "D#" => self.memory.text(f64::from_bits(first?)),
            "F#" => self.memory.text(f32::from_bits(first? as u32)),
            "C#" => self.memory.text(char::from_u32(first? as u32)?),
            ":" => self.string(found).unwrap_or_else(|| self.memory.text("[...]")),
            _ => found.name,
        })
    }

    /// As far as it is evaluated. `None` for a list of something else.
    fn string(&mut self, mut cell: Constructor) -> Option<String> {
        let (memory, mut bytes, mut length) = (self.memory, [0; 4 * (LONGEST_LABEL + 1)], 0);
        let text = |bytes: &[u8], mark: &str| Some(memory.text(format_args!("{}{mark}", Lossy(bytes))));
        for _ in 0..=LONGEST_LABEL {
            let [head, tail] = [0, 1].map(|number| self.field(cell.address, &cell.info, number));
            match self.constructor(head?) {
                Ok(letter) if letter.name == "C#" => {
                    let letter = char::from_u32(self.field(letter.address, &letter.info, 0)? as u32)?;
                    length += letter.encode_utf8(&mut bytes[length..]).len();
                }
                Err(mark) if length > 0 => return text(&bytes[..length], mark),
                _ => return None,
            }
            cell = match self.constructor(tail?) {
                Ok(next) if next.name == ":" => next,
                Ok(_) => break,
                Err(mark) => return text(&bytes[..length], mark),
            };
        }
        text(&bytes[..length], "")
    }
}
