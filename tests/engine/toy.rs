//! A runtime for tests. An object is three words (tag, pointer count, payload
//! bytes), then its pointers, then its payload.

use std::ops::Range;

use heapwalk::{Address, Fault, Field, Header, Kind, Memory, Runtime, Size, Source, Visitor, Walker};

pub(crate) const PAIR: u64 = 0xA0;
pub(crate) const LEAF: u64 = 0xA1;
pub(crate) const ARRAY: u64 = 0xA2;
pub(crate) const WEAK: u64 = 0xA3;
pub(crate) const THUNK: u64 = 0xA4;
pub(crate) const FORWARD: u64 = 0xA5;
/// Its one pointer is the address of a buffer outside the heap.
pub(crate) const HANDLE: u64 = 0xA6;
/// Its pointers are references from code.
pub(crate) const CODE: u64 = 0xA7;
/// Added to any of those.
pub(crate) const STATIC: u64 = 0x100;

pub(crate) const HEADER: u64 = 24;
pub(crate) const NIL: Address = Address::new(1);
/// A handle to this has a buffer of unknown size. Any other has 100 bytes.
pub(crate) const UNSIZED_BUFFER: Address = Address::new(0x5000);

#[derive(Clone, Debug)]
pub(crate) struct Toy;

#[derive(Default)]
pub(crate) struct Last {
    tag: u64,
    pointers: u64,
    payload: u64,
}

impl Runtime for Toy {
    type Cache = Last;

    fn reference(&self, word: u64) -> Option<Address> {
        (word != NIL.get()).then_some(Address::new(word))
    }

    fn header(&self, last: &mut Last, memory: &Memory, address: Address) -> Result<Header, Fault> {
        let word = memory.word(address)?;
        let kind = match word & !STATIC {
            PAIR | HANDLE => Kind::Record,
            LEAF => Kind::Bytes,
            ARRAY => Kind::Array,
            WEAK => Kind::Weak,
            THUNK => Kind::Thunk,
            FORWARD => Kind::Indirection,
            CODE => Kind::Function,
            _ => return Err(Fault::unknown_header(word)),
        };
        *last = Last {
            tag: word & !STATIC,
            pointers: memory.word(address.plus(8))?,
            payload: memory.word(address.plus(16))?,
        };
        let bytes = last
            .pointers
            .checked_mul(8)
            .and_then(|bytes| bytes.checked_add(HEADER)?.checked_add(last.payload));
        let header = Header::new(kind, last.tag, bytes.ok_or(Fault::bad_length(last.pointers))?);
        Ok(if word & STATIC == 0 { header } else { header.into_static() })
    }

    fn pointers(
        &self,
        last: &mut Last,
        memory: &Memory,
        address: Address,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        if last.tag == ARRAY {
            visitor.array(address.plus(HEADER), last.pointers);
            return Ok(());
        }
        for index in 0..last.pointers {
            let field = Field::numbered(index as u32);
            let Some(target) = self.reference(memory.word(address.plus(HEADER + 8 * index))?) else {
                continue;
            };
            match last.tag {
                WEAK => visitor.weak(field, target),
                HANDLE => visitor.external(target, (target != UNSIZED_BUFFER).then_some(100)),
                CODE if !visitor.follows_code() => {}
                _ => visitor.pointer(field, target),
            }
        }
        Ok(())
    }

    fn payload(&self, last: &mut Last, _: &Memory, address: Address) -> Result<Range<Address>, Fault> {
        let start = address.plus(HEADER + 8 * last.pointers);
        Ok(start..start.plus(last.payload))
    }

    fn type_name(&self, _: &Memory, tag: u64) -> String {
        let names = ["Pair", "Leaf", "Array", "Weak", "Thunk", "Forward", "Handle", "Code"];
        format!("Toy.{}", names[(tag - PAIR) as usize])
    }

    fn field_name(&self, _: &Memory, tag: u64, number: u32) -> Option<String> {
        ["first", "second"].get(number as usize).filter(|_| tag == PAIR).map(|&name| name.to_owned())
    }
}

/// Real memory that never moves, so that every [`Source`] can read one heap.
pub(crate) struct Heap(Vec<u64>);

impl Heap {
    pub(crate) fn new() -> Self {
        Self::with_words(1 << 20)
    }

    pub(crate) fn with_words(words: usize) -> Self {
        Self(Vec::with_capacity(words))
    }

    pub(crate) fn words(&mut self, words: impl IntoIterator<Item = u64>) -> Address {
        let (address, capacity) = (self.end(), self.0.capacity());
        self.0.extend(words);
        assert_eq!(self.0.capacity(), capacity, "the heap moved");
        address
    }

    pub(crate) fn end(&self) -> Address {
        self.0.as_ptr_range().end.into()
    }

    pub(crate) fn add(&mut self, tag: u64, pointers: &[Address]) -> Address {
        self.words(
            [tag, pointers.len() as u64, 0].into_iter().chain(pointers.iter().map(|pointer| pointer.get())),
        )
    }

    pub(crate) fn pair(&mut self, first: Address, second: Address) -> Address {
        self.add(PAIR, &[first, second])
    }

    /// A leaf of `bytes` in all, whose payload counts up from 0.
    pub(crate) fn leaf(&mut self, bytes: u64) -> Address {
        self.words([LEAF, 0, bytes - HEADER].into_iter().chain(0..(bytes - HEADER) / 8))
    }

    /// `length` pairs of 40 bytes, linked through `second`.
    pub(crate) fn list(&mut self, length: usize, end: Address) -> Address {
        (0..length).fold(end, |rest, _| self.pair(NIL, rest))
    }

    pub(crate) fn set(&mut self, object: Address, index: u64, target: Address) {
        let word = (object.get() + HEADER - Address::from(self.0.as_ptr()).get()) / 8 + index;
        self.0[word as usize] = target.get();
    }

    pub(crate) fn copy(&self) -> Source {
        Source::bytes(
            self.0.as_ptr().into(),
            self.0.iter().flat_map(|word| word.to_ne_bytes()).collect::<Vec<_>>(),
        )
    }

    pub(crate) fn walker(&self) -> Walker<Toy> {
        Walker::with_source(Toy, self.copy())
    }

    /// Each way of reading that this system has.
    pub(crate) fn sources(&self) -> Vec<Source> {
        [self.copy()].into_iter().chain(crate::sources::of_this_process()).collect()
    }

    pub(crate) fn walkers(&self) -> Vec<Walker<Toy>> {
        self.sources().into_iter().map(|source| Walker::with_source(Toy, source)).collect()
    }
}

/// The heap bytes and objects of a result that must be complete.
#[track_caller]
pub(crate) fn exact(size: &Size) -> (u64, u64) {
    assert!(size.is_complete(), "{size}");
    (size.bytes(), size.objects())
}
