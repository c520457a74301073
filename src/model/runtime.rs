use std::fmt;
use std::ops::Range;

use super::{Fault, Header, TypeHint, Visitor};
use crate::memory::{Address, Memory};

/// How one runtime lays out its objects.
///
/// The heap may hold anything, so use checked arithmetic on what you read, and
/// answer nonsense with a [`Fault`]. A mistake gives wrong numbers or gaps, and
/// never undefined behaviour. The [crate's front page](crate) implements it.
pub trait Runtime {
    /// Whatever is worth keeping during one walk, or `()`.
    type Cache: Default;

    /// A power of two that divides every object's address.
    #[inline]
    fn alignment(&self) -> u64 {
        align_of::<usize>() as u64
    }

    /// The object that a word of an [array](Visitor::array) refers to, with
    /// tags removed, or `None` for an immediate value. By default 0 is the only
    /// immediate.
    #[inline]
    fn reference(&self, word: u64) -> Option<Address> {
        (word != 0).then_some(Address::new(word))
    }

    /// Decodes the header of the object at `address`.
    fn header(&self, cache: &mut Self::Cache, memory: &Memory, address: Address) -> Result<Header, Fault>;

    /// Tells `visitor` of the object's pointers. Those given before an error
    /// are followed.
    ///
    /// The last call to [`header`](Self::header) was for this object and
    /// succeeded, so `cache` can carry over what it read.
    fn pointers(
        &self,
        cache: &mut Self::Cache,
        memory: &Memory,
        address: Address,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault>;

    /// Where the object's data lies that is neither header nor pointer. It too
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

    /// The name of a type. It may be asked for [after the heap has moved on](Self::names_outlive_pause).
    /// Make it with [`Memory::text`] if the walk must survive a lack of memory.
    fn type_name(&self, memory: &Memory, type_key: u64) -> String;

    /// The name of a [numbered](crate::Field::numbered) field of a type, if it has one.
    fn field_name(&self, _memory: &Memory, _type_key: u64, _number: u32) -> Option<String> {
        None
    }

    /// The value of one of an object's fields as a short text, for a
    /// [label](crate::Walker::label_field). It must not run the host's code.
    fn field_text(&self, _memory: &Memory, _object: Address, _number: u32) -> Option<String> {
        None
    }

    /// Where in the source objects of a type come from, if that is known.
    fn location(&self, _memory: &Memory, _type_key: u64) -> Option<Location> {
        None
    }

    /// Whether the runtime is recording where it allocates. A capture then asks
    /// [`allocation_stack`](Self::allocation_stack) about each object, while the heap is still.
    fn has_allocation_stacks(&self) -> bool {
        false
    }

    /// Gives `each` the function, file and line of the calls that allocated an object, the outermost first.
    fn allocation_stack(
        &self,
        _cache: &mut Self::Cache,
        _memory: &Memory,
        _object: Address,
        _each: &mut dyn FnMut(&str, &str, u32),
    ) {
    }

    /// Whether [`type_name`](Self::type_name), [`field_name`](Self::field_name) and
    /// [`location`](Self::location) stay right after the heap has moved on. Say no if they read
    /// what a collector may move or free. [`trace`](crate::Walker::trace) then asks them itself.
    fn names_outlive_pause(&self) -> bool {
        true
    }

    /// Gives each type of one graph its name and location. It may take longer than
    /// [`type_name`](Self::type_name), which is also asked during a walk, and say more.
    #[doc(hidden)]
    fn type_describer(&self, memory: &Memory) -> impl FnMut(u64) -> (String, Option<Location>) {
        |type_key| (self.type_name(memory, type_key), self.location(memory, type_key))
    }

    /// The offsets from an object's address that the processor should load ahead of
    /// [`header`](Self::header). They change only the speed.
    const PREFETCH_OFFSETS: &'static [i64] = &[0];

    /// Whether pointers carry [hints](TypeHint). If not, any that are given are ignored, and the
    /// walk pays nothing for them. Hints that make different objects of one address are a gap.
    const HAS_HINTS: bool = false;

    /// How many hints are in common use, from number 0 on. The walk remembers each object's
    /// hint in so few bits as these need. An object with another costs some tens of bytes.
    fn common_hint_count(&self) -> u16 {
        14
    }

    /// The hint for a root that [names its type](crate::Root::of_type).
    fn hint_for(&self, _type_name: &str) -> TypeHint {
        TypeHint::NONE
    }

    /// What the walk calls in place of [`header`](Self::header), with the hint of the pointer
    /// that led to `address`.
    #[inline(always)]
    fn hinted_header(
        &self,
        cache: &mut Self::Cache,
        memory: &Memory,
        address: Address,
        _hint: TypeHint,
    ) -> Result<Header, Fault> {
        self.header(cache, memory, address)
    }
}

/// A runtime that counts references. The counts tell which objects something unseen holds, so
/// [`retained_by_counts`](crate::Walker::retained_by_counts) and
/// [`capture_heap`](crate::Walker::capture_heap) need no list of all roots.
///
/// [`pointers`](Runtime::pointers) must give each counted reference exactly once.
pub trait CountingRuntime: Runtime {
    /// How many references to the object exist, or `None` if it is never freed.
    fn reference_count(&self, memory: &Memory, object: Address) -> Option<u64>;

    /// Gives `each` the roots that have names, such as modules and local variables.
    fn roots(&self, memory: &Memory, each: &mut dyn FnMut(&str, Address)) -> Result<(), Fault>;

    /// Gives `each` all the objects that the runtime can list, until it returns false. One that is
    /// not listed is found only if another points at it.
    fn objects(&self, memory: &Memory, each: &mut dyn FnMut(Address) -> bool) -> Result<(), Fault>;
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
