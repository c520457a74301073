//! Fields as short texts, for labels. Nothing is forced.

use super::body::Body;
use super::closure_type::ClosureType;
use super::info::Info;
use super::{Decoder, names, untag};
use crate::graph::LONGEST_LABEL;
use crate::memory::Address;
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
        if number < info.pointer_count { self.value_text(word) } else { Some((word as i64).to_string()) }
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
                        name: name.rsplit('.').next().unwrap_or("").to_owned(),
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
            Err(text) => return Some(text.to_owned()),
        };
        let first = self.field(found.address, &found.info, 0);
        Some(match &*found.name {
            "I#" | "I64#" | "IS" => (first? as i64).to_string(),
            "I32#" => (first? as i32).to_string(),
            "I16#" => (first? as i16).to_string(),
            "I8#" => (first? as i8).to_string(),
            "W#" | "W64#" | "NS" => first?.to_string(),
            "W32#" => (first? as u32).to_string(),
            "W16#" => (first? as u16).to_string(),
            "W8#" => (first? as u8).to_string(),
            "D#" => f64::from_bits(first?).to_string(),
            "F#" => f32::from_bits(first? as u32).to_string(),
            "C#" => char::from_u32(first? as u32)?.to_string(),
            ":" => self.string(found).unwrap_or_else(|| "[...]".to_owned()),
            _ => found.name,
        })
    }

    /// As far as it is evaluated. `None` for a list of something else.
    fn string(&mut self, mut cell: Constructor) -> Option<String> {
        let mut text = String::new();
        for _ in 0..=LONGEST_LABEL {
            let [head, tail] = [0, 1].map(|number| self.field(cell.address, &cell.info, number));
            match self.constructor(head?) {
                Ok(letter) if letter.name == "C#" => {
                    text.push(char::from_u32(self.field(letter.address, &letter.info, 0)? as u32)?)
                }
                Err(mark) if !text.is_empty() => return Some(text + mark),
                _ => return None,
            }
            cell = match self.constructor(tail?) {
                Ok(next) if next.name == ":" => next,
                Ok(_) => break,
                Err(mark) => return Some(text + mark),
            };
        }
        Some(text)
    }
}
