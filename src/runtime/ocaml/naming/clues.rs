//! The words of a heap that names depend on, and that no graph keeps: code pointers, lengths and heights.

use std::sync::Arc;

use hashbrown::HashMap;

use super::Description;
use crate::graph::fallible::{OutOfMemory, TryMap, TryVec, reserved};
use crate::memory::{Address, Memory};
use crate::model::{Header, Kind, Runtime};
use crate::runtime::ocaml::layout::{CLOSURE, CONTINUATION, STRING};
use crate::runtime::ocaml::stacks::Findings;
use crate::runtime::ocaml::{Cache, Ocaml};

/// `[]`, `Empty` and `Nil`.
const NOTHING: u64 = 1;
pub(super) const LEAST_BUCKETS: u64 = 16;

/// What a block could be, by its own words. Its neighbours in the graph must still agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Clue {
    None,
    LastCell,
    Queue {
        length: u32,
    },
    Hashtbl {
        bindings: u32,
    },
    Tree {
        height: u8,
        has_left: bool,
        has_right: bool,
    },
    /// This one is settled already.
    Buffer,
    /// `code` is an index into [`Clues::code`].
    Closure {
        code: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub(super) tag: u8,
    pub(super) clue: Clue,
}

/// A closure's first function, and whether it has others.
pub(super) type Entry = (Address, bool);

/// What naming a graph needs from the heap.
#[derive(Debug)]
pub struct Clues {
    pub(super) description: Arc<Description>,
    /// By the number of their node.
    pub(super) blocks: Vec<Block>,
    pub(super) code: Vec<Entry>,
    /// A continuation's node, one of its slots, and the code of that slot's frame. In order.
    pub(super) frames: Vec<(u32, u64, Address)>,
    pub(super) outcome: Result<(), OutOfMemory>,
}

fn number(word: u64) -> Option<u32> {
    u32::try_from(word >> 1).ok().filter(|_| word % 2 == 1)
}

fn is_pointer(word: u64) -> bool {
    word % 2 == 0
}

fn tree(left: u64, right: u64, height: u64) -> Option<Clue> {
    let height = u8::try_from(number(height)?).ok()?;
    let are_trees = [left, right].iter().all(|&side| side == NOTHING || is_pointer(side));
    are_trees.then_some(Clue::Tree { height, has_left: left != NOTHING, has_right: right != NOTHING })
}

impl Clues {
    /// `objects` are those of a trace, in order. It is `None` unless the runtime has a description.
    pub(crate) fn gather(
        ocaml: &Ocaml,
        memory: &Memory,
        objects: impl ExactSizeIterator<Item = (Address, Header)>,
    ) -> Option<Self> {
        let description = ocaml.description.clone()?;
        let mut clues =
            Self { description, blocks: Vec::new(), code: Vec::new(), frames: Vec::new(), outcome: Ok(()) };
        clues.outcome = clues.add_all(ocaml, memory, objects);
        Some(clues)
    }

    fn add_all(
        &mut self,
        ocaml: &Ocaml,
        memory: &Memory,
        objects: impl ExactSizeIterator<Item = (Address, Header)>,
    ) -> Result<(), OutOfMemory> {
        let mut indexes = HashMap::new();
        self.blocks = reserved(objects.len() + 1)?;
        self.blocks.push(Block { tag: u8::MAX, clue: Clue::None });
        for (node, (address, header)) in (1..).zip(objects) {
            // The key of a custom block is an address.
            let tag = if header.kind == Kind::Bytes { STRING } else { header.type_key & 0xff };
            let clue = match (tag, header.bytes / 8 - 1) {
                (0, fields @ 2..=5) => container(ocaml, memory, address, fields as usize),
                (CLOSURE, 2..) => match entry(memory, address) {
                    Some(entry) => {
                        let add = || self.code.try_push(entry).map(|()| self.code.len() as u32 - 1);
                        Some(Clue::Closure { code: indexes.get_or_make(entry, add)? })
                    }
                    None => None,
                },
                (CONTINUATION, _) if header.kind == Kind::Stack => {
                    self.add_frames(ocaml, memory, node, address)?;
                    None
                }
                _ => None,
            };
            self.blocks.push(Block { tag: tag as u8, clue: clue.unwrap_or(Clue::None) });
        }
        Ok(())
    }

    fn add_frames(
        &mut self,
        ocaml: &Ocaml,
        memory: &Memory,
        node: u32,
        at: Address,
    ) -> Result<(), OutOfMemory> {
        struct Frames<'f>(u32, &'f mut Vec<(u32, u64, Address)>, Result<(), OutOfMemory>);
        impl Findings for Frames<'_> {
            fn slot(&mut self, index: u64, _: Address, code: Option<Address>) {
                if let Some(code) = code {
                    self.2 = self.2.and_then(|()| self.1.try_push((self.0, index, code)));
                }
            }
        }
        let before = self.frames.len();
        let mut found = Frames(node, &mut self.frames, Ok(()));
        let (scanned, outcome) = (ocaml.scan_continuation(memory, at, &mut found), found.2);
        if scanned.is_err() {
            self.frames.truncate(before);
        }
        outcome
    }
}

/// A function of several arguments begins with the code that takes them one by one, and its own comes third.
fn entry(memory: &Memory, closure: Address) -> Option<Entry> {
    let info = memory.word(closure.plus(8)).ok()?;
    let (arity, first_captured) = (info as i64 >> 56, info << 8 >> 9);
    let (index, length) = if (0..=1).contains(&arity) { (0, 2) } else { (2, 3) };
    Some((Address::new(memory.word(closure.plus(8 * index)).ok()?), first_captured > length))
}

#[inline(always)]
fn container(ocaml: &Ocaml, memory: &Memory, block: Address, fields: usize) -> Option<Clue> {
    let mut words = [0; 6];
    if block.get() % 4096 > 4096 - size_of_val(&words) as u64 || !memory.first_words(block, &mut words) {
        for (index, word) in (0..).zip(&mut words[..fields]) {
            *word = memory.word(block.plus(8 * index)).ok()?;
        }
    }
    let has_inner_buffer = ocaml.layout.has_effects;
    match words[..fields] {
        [_, NOTHING] => Some(Clue::LastCell),
        [inner, position, initial] if has_inner_buffer && is_pointer(inner) && is_pointer(initial) => {
            let (position, inner) = (number(position)?, ocaml.reference(inner)?);
            ocaml.header(&mut Cache::default(), memory, inner).ok().filter(|header| header.bytes == 24)?;
            buffer(
                ocaml,
                memory,
                [memory.word(inner).ok()?, memory.word(inner.plus(8)).ok()?, initial],
                position,
            )
        }
        [length, first, last] if is_pointer(first) && is_pointer(last) => {
            Some(Clue::Queue { length: number(length)? })
        }
        [bindings, buckets, seed, initial]
            if is_pointer(buckets) && !is_pointer(bindings) && !is_pointer(seed) =>
        {
            // The sign marks a table that is being traversed.
            let initial_buckets = (initial as i64 >> 1).unsigned_abs();
            match !is_pointer(initial)
                && initial_buckets >= LEAST_BUCKETS
                && initial_buckets.is_power_of_two()
            {
                true => Some(Clue::Hashtbl { bindings: number(bindings)? }),
                false => tree(bindings, seed, initial),
            }
        }
        [bytes, position, length, initial] if is_pointer(initial) && !has_inner_buffer => {
            buffer(ocaml, memory, [bytes, length, initial], number(position)?)
        }
        [left, _, right, height] | [left, _, _, right, height] => tree(left, right, height),
        _ => None,
    }
}

/// A buffer knows the length of its bytes, which began as its initial ones and can only have grown.
fn buffer(ocaml: &Ocaml, memory: &Memory, [bytes, length, initial]: [u64; 3], position: u32) -> Option<Clue> {
    let length_of = |word: u64| {
        let (string, cache) = (ocaml.reference(word)?, &mut Cache::default());
        ocaml.header(cache, memory, string).ok().filter(|header| header.type_key == STRING)?;
        let data = ocaml.payload(cache, memory, string).ok()?;
        data.end.get().checked_sub(data.start.get())
    };
    let length = u64::from(number(length).filter(|&length| position <= length)?);
    (length_of(bytes)? == length && (bytes == initial || length_of(initial)? <= length / 2))
        .then_some(Clue::Buffer)
}
