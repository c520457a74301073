//! The typed view of one object.

use std::fmt;
use std::ops::Range;

use super::pointer_list::{Part, PointerList, Target};
use super::size_so_far::name_or_number;
use super::{Root, Walker, extents};
use crate::memory::{Address, Memory};
use crate::model::{Fault, Field, Gap, GapReason, Header, Kind, ObjectFlags, Runtime, SkipReason, TypeHint};

/// One object, as it was when [`Walker::closure`] looked. Its payload and its
/// arrays are read on demand, so it is true only while the heap is held still.
pub struct Closure<'w, R> {
    walker: &'w Walker<R>,
    address: Address,
    header: Header,
    type_name: String,
    payload: Range<Address>,
    pointers: PointerList,
}

/// One pointer field of a [`Closure`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub(super) label: String,
    pub(super) target: Target,
    pub(super) skip_reason: Option<SkipReason>,
}

impl Pointer {
    /// The field's name or number, or an index such as `[3]`.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The object pointed at. [`Closure::follow`] decodes it.
    pub fn target(&self) -> Address {
        self.target.address
    }

    /// Set if it is weak or borrowed, or leads into a thread that may be running.
    pub fn skip_reason(&self) -> Option<SkipReason> {
        self.skip_reason
    }
}

impl<R: Runtime> Walker<R> {
    /// Decodes one object. A registered range shows as one static object that
    /// is all payload.
    pub fn closure<'r>(&self, root: impl Into<Root<'r>>) -> Result<Closure<'_, R>, Gap> {
        self.view(self.target_of(root.into()))
    }

    pub(super) fn target_of(&self, root: Root<'_>) -> Target {
        Target::new(root.address, root.hint(&self.runtime))
    }

    fn view(&self, target: Target) -> Result<Closure<'_, R>, Gap> {
        let memory = self.source.open();
        let decoded = self.decode(&mut R::Cache::default(), &memory, target, usize::MAX);
        unless_text_is_lost(&memory, target.address, decoded.map_err(|fault| gap_at(target.address, fault)))
    }

    /// Lists no more than `most_fields`, and an array as one.
    pub(super) fn decode(
        &self,
        cache: &mut R::Cache,
        memory: &Memory,
        mut target: Target,
        most_fields: usize,
    ) -> Result<Closure<'_, R>, Fault> {
        let statics = self.statics.table();
        let mut pointers = PointerList::new(statics.clone(), most_fields);
        let mut has_moved = false;
        let mut header = loop {
            if let Some(range) = statics.registered_at(target.address) {
                let flags = ObjectFlags::STATIC | ObjectFlags::REGISTERED;
                let header = Header { flags, ..Header::new(Kind::Bytes, 0, range.length) };
                let (type_name, payload) =
                    (memory.text(&range.name), range.start..range.start.plus(range.length));
                return Ok(Closure {
                    walker: self,
                    address: range.start,
                    header,
                    type_name,
                    payload,
                    pointers,
                });
            }
            let header = self.header_of(cache, memory, target)?;
            match header.base() {
                None => break header,
                Some(_) if has_moved => return Err(GapReason::UnknownHeader.into()),
                Some((base, hint)) => (target, has_moved) = (Target::new(base, hint), true),
            }
        };
        let address = target.address;
        if statics.images.contains(address) {
            header.flags |= ObjectFlags::STATIC;
        }
        extents::check_length(&header, address, memory, &statics.images)?;
        let mut payload = address..address.plus(if header.is_scattered() { 0 } else { header.bytes });
        if target.header.is_none() {
            payload = self.runtime.payload(cache, memory, address)?;
            match self.runtime.pointers(cache, memory, address, &mut pointers) {
                Err(fault) if fault.reason() == GapReason::UnknownSize => pointers.parts.push(Part::Hidden),
                outcome => outcome?,
            }
        }
        if pointers.is_out_of_memory {
            return Err(GapReason::OutOfMemory.into());
        }
        let type_name = self.runtime.type_name(memory, header.type_key);
        Ok(Closure { walker: self, address, header, type_name, payload, pointers })
    }

    pub(super) fn header_of(
        &self,
        cache: &mut R::Cache,
        memory: &Memory,
        target: Target,
    ) -> Result<Header, Fault> {
        let Target { address, hint, header } = target;
        if address == Address::default() {
            return Err(GapReason::Null.into());
        }
        if hint == TypeHint::NONE
            && address.get().trailing_zeros() < self.runtime.alignment().trailing_zeros()
        {
            return Err(GapReason::Misaligned.into());
        }
        header.map_or_else(|| self.runtime.hinted_header(cache, memory, address, hint), Ok)
    }
}

fn unless_text_is_lost<T>(memory: &Memory, address: Address, outcome: Result<T, Gap>) -> Result<T, Gap> {
    if memory.has_lost_text() { Err(gap_at(address, GapReason::OutOfMemory.into())) } else { outcome }
}

pub(super) fn gap_at(address: Address, fault: Fault) -> Gap {
    Gap { fault, address, referrer: None }
}

impl<'w, R: Runtime> Closure<'w, R> {
    /// Where it begins.
    pub fn address(&self) -> Address {
        self.address
    }

    /// What sort of thing its header says it is.
    pub fn kind(&self) -> Kind {
        self.header.kind
    }

    /// The name of its type or constructor.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// Its own size, header included.
    pub fn bytes(&self) -> u64 {
        self.header.bytes
    }

    /// Whether it lies outside the collected heap.
    pub fn is_static(&self) -> bool {
        self.header.is_static()
    }

    /// Where its data begins that is neither header nor pointer.
    pub fn payload_address(&self) -> Address {
        self.payload.start
    }

    /// How many bytes of such data it has.
    pub fn payload_length(&self) -> u64 {
        self.payload.end.get().saturating_sub(self.payload.start.get())
    }

    /// Copies the payload from `offset` on, up to its end or the end of `out`.
    /// Returns the part of `out` that was filled.
    pub fn read_payload<'o>(&self, offset: u64, out: &'o mut [u8]) -> Result<&'o [u8], Gap> {
        self.payload_through(&self.walker.source.open(), offset, out)
    }

    /// Its pointers, in order. They end after the first that cannot be read.
    /// Each costs a few system calls: to see many, [capture](Walker::capture).
    pub fn pointers(&self) -> impl Iterator<Item = Result<Pointer, Gap>> {
        let mut cursor = Cursor::default();
        std::iter::from_fn(move || {
            let memory = self.walker.source.open();
            let pointer = self.next_pointer(&memory, &mut cursor, u64::MAX)?;
            Some(unless_text_is_lost(&memory, self.address, pointer))
        })
    }

    /// Decodes what one of its pointers leads to.
    pub fn follow(&self, pointer: &Pointer) -> Result<Closure<'w, R>, Gap> {
        self.walker.view(pointer.target)
    }

    pub(super) fn payload_through<'o>(
        &self,
        memory: &Memory,
        offset: u64,
        out: &'o mut [u8],
    ) -> Result<&'o [u8], Gap> {
        let length = self.payload_length().saturating_sub(offset).min(out.len() as u64);
        let out = &mut out[..length as usize];
        memory
            .read(self.payload.start.plus(offset), out)
            .map_err(|error| gap_at(self.address, error.into()))?;
        Ok(out)
    }

    /// Looks at no more than `most_elements` of an array.
    pub(super) fn next_pointer(
        &self,
        memory: &Memory,
        cursor: &mut Cursor,
        most_elements: u64,
    ) -> Option<Result<Pointer, Gap>> {
        let runtime = &self.walker.runtime;
        loop {
            match *self.pointers.parts.get(cursor.part)? {
                Part::One(field, target, skip_reason) => {
                    cursor.part += 1;
                    let label = name_or_number(runtime, memory, self.header.type_key, field);
                    return Some(Ok(Pointer { label, target, skip_reason }));
                }
                Part::Hidden => {
                    cursor.part += 1;
                    return Some(Err(gap_at(self.address, GapReason::UnknownSize.into())));
                }
                Part::Array(elements) if cursor.element >= elements.count => {
                    *cursor = Cursor { part: cursor.part + 1, element: 0 }
                }
                Part::Array(..) if cursor.element >= most_elements => return None,
                Part::Array(elements) => {
                    let label = Field::element(cursor.element);
                    let word = memory.word(elements.address(cursor.element));
                    cursor.element += 1;
                    match word.map(|word| elements.hint.target(word, runtime)) {
                        Ok(None) => {}
                        Ok(Some(address)) => {
                            let target = Target::new(address, elements.hint);
                            return Some(Ok(Pointer {
                                label: memory.text(label),
                                target,
                                skip_reason: elements.skip,
                            }));
                        }
                        Err(error) => {
                            cursor.part = self.pointers.parts.len();
                            return Some(Err(gap_at(self.address, error.into())));
                        }
                    }
                }
            }
        }
    }

    pub(super) fn is_registered_range(&self) -> bool {
        self.header.flags.contains(ObjectFlags::REGISTERED)
    }

    /// Whether there is a field or element at or after `cursor`.
    pub(super) fn has_more(&self, cursor: &Cursor) -> bool {
        match self.pointers.parts.get(cursor.part) {
            Some(Part::Array(elements)) if cursor.element >= elements.count => {
                cursor.part + 1 < self.pointers.parts.len() || self.pointers.is_cut
            }
            part => part.is_some() || self.pointers.is_cut,
        }
    }
}

impl<R> fmt::Debug for Closure<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.type_name, self.address)
    }
}

#[derive(Debug, Default)]
pub(super) struct Cursor {
    part: usize,
    element: u64,
}
