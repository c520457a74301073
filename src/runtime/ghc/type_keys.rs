//! Keys that tell apart closures which share one of the runtime's info tables.
//!
//! A type's key is its info pointer. But all evaluated constants have one info pointer, and so have
//! all partial applications, and all thunks that only call a function. In a graph with names, the key
//! of those is the info pointer of the code that they stand for, with their own type in its top byte.

use super::body::{Body, Decoded};
use super::closure_type::ClosureType::{self, *};
use super::info::{self, Info};
use super::layout::Layout;
use super::{Decoder, untag};
use crate::memory::{Address, Memory};

const BORROWERS: [ClosureType; 3] = [IndStatic, Pap, Thunk];
const TYPE_SHIFT: u32 = 56;
/// More steps from a closure to its function are a ring.
const MOST_STEPS: usize = 4;

/// The info pointer of the code that a key's closures run.
pub(super) fn code_of(type_key: u64) -> u64 {
    type_key & ((1 << TYPE_SHIFT) - 1)
}

/// Enough of the table of a key's closures to name them and their fields.
pub(super) fn info_of(type_key: u64, layout: &Layout, memory: &Memory) -> Option<Info> {
    match (type_key >> TYPE_SHIFT) as usize {
        0 => info::read(type_key, layout, memory),
        number => Some(Info { closure_type: *BORROWERS.get(number - 1)?, ..Info::default() }),
    }
}

impl Decoder<'_> {
    /// The key of a closure that has no code of its own, if it is certain whose code it stands for.
    pub(super) fn borrowed_key(&mut self, address: Address, closure: &Decoded) -> Option<u64> {
        let own = closure.info;
        let number = BORROWERS.iter().position(|&known| known == own.closure_type)? as u64 + 1;
        let code = match closure.body {
            Body::Arguments { function, .. } => self.code_of_function(function)?,
            _ if own.closure_type == IndStatic => self.code_of_constant(address)?,
            _ if self.layout.call_infos.contains(&own.address) => {
                self.code_of_function(untag(self.memory.word(address.plus(own.first_pointer.into())).ok()?))?
            }
            _ => return None,
        };
        Some(code.get() | number << TYPE_SHIFT).filter(|&key| code_of(key) == code.get())
    }

    /// The compiler's own indirections never were thunks, and a debugging runtime keeps a list in that word.
    fn code_of_constant(&mut self, address: Address) -> Option<Address> {
        let saved = self.layout.saved_info?.read(self.memory, address).ok().filter(|&saved| saved != 0)?;
        let info = self.infos.get(saved, self.layout, self.memory).ok()?;
        (info.closure_type == ThunkStatic).then_some(info.address)
    }

    fn code_of_function(&mut self, mut address: Address) -> Option<Address> {
        for _ in 0..MOST_STEPS {
            let Decoded { info, body, .. } = self.decode(address).ok()?;
            address = match (info.closure_type, body) {
                (Fun | FunStatic, _) => return Some(info.address),
                (Pap, Body::Arguments { function: next, .. }) | (_, Body::Result(next)) => next,
                (Ind | IndStatic, _) => {
                    untag(self.memory.word(address.plus(info.first_pointer.into())).ok()?)
                }
                _ => return None,
            };
        }
        None
    }
}
