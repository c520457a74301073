use std::fmt;
use std::ops::Range;

use super::{Fault, Field, Header};
use crate::memory::{Address, Memory};

/// How one runtime lays out its closures.
///
/// The heap may hold anything, so use checked arithmetic on what you read, and
/// answer nonsense with a [`Fault`]. A mistake gives wrong numbers or gaps, and
/// never undefined behaviour. The [crate's front page](crate) implements it.
pub trait Runtime {
    /// Whatever is worth keeping during one walk, or `()`.
    type Cache: Default;

    /// A power of two that divides every closure's address.
    #[inline]
    fn alignment(&self) -> u64 {
        align_of::<usize>() as u64
    }

    /// The closure that a word of an [array](Visitor::array) refers to, with
    /// tags removed, or `None` for an immediate value. By default 0 is the only
    /// immediate.
    #[inline]
    fn reference(&self, word: u64) -> Option<Address> {
        (word != 0).then_some(Address::new(word))
    }

    /// Decodes the header of the closure at `address`.
    fn header(&self, cache: &mut Self::Cache, memory: &Memory, address: Address) -> Result<Header, Fault>;

    /// Tells `visitor` of the closure's pointers. Those given before an error
    /// are followed.
    ///
    /// The last call to [`header`](Self::header) was for this closure and
    /// succeeded, so `cache` can carry over what it read.
    fn pointers(
        &self,
        cache: &mut Self::Cache,
        memory: &Memory,
        address: Address,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault>;

    /// Where the closure's data lies that is neither header nor pointer. It too
    /// is called after [`header`](Self::header), but only for a
    /// [`Closure`](crate::Closure) view.
    fn payload(
        &self,
        _cache: &mut Self::Cache,
        _memory: &Memory,
        address: Address,
    ) -> Result<Range<Address>, Fault> {
        Ok(address..address)
    }

    /// The name of a type. It may be asked for after the heap has moved on.
    fn type_name(&self, memory: &Memory, type_key: u64) -> String;

    /// The name of a [numbered](Field::numbered) field of a type, if it has one.
    fn field_name(&self, _memory: &Memory, _type_key: u64, _number: u32) -> Option<String> {
        None
    }

    /// Where in the source closures of a type come from, if that is known.
    fn location(&self, _memory: &Memory, _type_key: u64) -> Option<Location> {
        None
    }
}

pub(super) mod sealed {
    #[allow(unnameable_types, unreachable_pub)]
    pub trait Sealed {}
}

/// Hears of one closure's pointers. Only heapwalk implements it.
pub trait Visitor: sealed::Sealed {
    /// A pointer that keeps `target` alive. Remove its tags first.
    fn pointer(&mut self, field: Field, target: Address);

    /// `count` words from `start` on, within the closure, which the walk reads
    /// in slices and passes through [`Runtime::reference`].
    fn array(&mut self, start: Address, count: u64);

    /// A pointer that does not keep `target` alive.
    fn weak(&mut self, field: Field, target: Address);

    /// A pointer to the state of a thread that may be running. It is skipped.
    fn thread(&mut self, field: Field, target: Address);

    /// Memory outside the heap that the closure owns, with its size if that is
    /// known. It counts once for each `identity`.
    fn external(&mut self, identity: Address, bytes: Option<u64>);

    /// Whether to give also, as pointers, what the closure's code refers to.
    fn follows_code(&self) -> bool;

    /// Whether to give no more pointers, because a budget has run out. A loop
    /// whose length the heap decides should ask every few dozen words.
    fn has_enough(&mut self) -> bool;
}

/// A place in source code.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    file: String,
    line: u32,
}

impl Location {
    /// The place at `line`, counted from 1, of `file`.
    pub fn new(file: impl Into<String>, line: u32) -> Self {
        Self { file: file.into(), line }
    }

    /// The file, as the compiler was given it.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, counted from 1.
    pub fn line(&self) -> u32 {
        self.line
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
