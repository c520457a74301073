//! numpy's arrays and their types. Its binary interface fixes these offsets within a major version.

use super::pointers::{Pointers, field_at};
use super::reader::{Reader, Result, length};
use crate::memory::Address;
use crate::model::{Fault, GapReason, Visitor};

const DATA: u64 = 16;
const DIMENSION_COUNT: u64 = 24;
const DIMENSIONS: u64 = 32;
const ELEMENT_TYPE: u64 = 56;
const FLAGS: u64 = 64;
const EXPORTED_BUFFERS: u64 = 80;
pub(super) const ARRAY_POINTERS: &[(u64, &str)] =
    &[(48, "base"), (ELEMENT_TYPE, "dtype"), (88, "(allocator)")];
const OWNS_DATA: u64 = 4;
const MOST_DIMENSIONS: u64 = 64;

const TYPE_NUMBER: u64 = 28;
const OBJECT_TYPE: u64 = 17;
/// Later types are other packages', or keep strings elsewhere, and end where these begin to differ.
const FIRST_NEW_TYPE: u64 = 2056;
const HAS_REFERENCES: u64 = 1;

/// Where a `dtype` has its members.
struct TypeLayout {
    flags: u64,
    element_bytes: u64,
    metadata: u64,
    subarray: u64,
    time_unit: u64,
}

const NUMPY_1: TypeLayout =
    TypeLayout { flags: 27, element_bytes: 32, metadata: 72, subarray: 40, time_unit: 80 };
const NUMPY_2: TypeLayout =
    TypeLayout { flags: 32, element_bytes: 40, metadata: 56, subarray: 88, time_unit: 112 };

impl Reader<'_> {
    /// The version shows in the size of the class `dtype`, which is the last base before `object`.
    fn layout_of_numpy_type(self, dtype: Address) -> Result<&'static TypeLayout> {
        let sizes =
            self.lineage(self.class_of(dtype)?).map(|class| self.word(class, self.layout.tp_basicsize));
        match sizes.filter(|size| *size != Ok(16)).last() {
            Some(Ok(96)) => Ok(&NUMPY_1),
            Some(Ok(88)) => Ok(&NUMPY_2),
            _ => Err(GapReason::UnknownSize.into()),
        }
    }

    fn dimension_count(self, array: Address) -> Result<u64> {
        let count = self.int(array, DIMENSION_COUNT)?;
        if count <= MOST_DIMENSIONS { Ok(count) } else { Err(Fault::bad_length(count)) }
    }

    /// A length and a stride for each, and what the array keeps for the buffers that it has exported.
    pub(super) fn bytes_of_dimensions(self, array: Address) -> Result<u64> {
        const BUFFER_BYTES: u64 = 40;
        let bytes = 16 * self.dimension_count(array)?;
        // Its lowest bits are a tag.
        let has_exported = self.word(array, EXPORTED_BUFFERS)? >> 3 != 0;
        Ok(if has_exported { 2 * bytes + BUFFER_BYTES } else { bytes })
    }

    pub(super) fn bytes_beside_numpy_type(self, dtype: Address) -> Result<u64> {
        const SUBARRAY_BYTES: u64 = 16;
        const TIME_UNIT_BYTES: u64 = 40;
        let layout = self.layout_of_numpy_type(dtype)?;
        if self.int(dtype, TYPE_NUMBER)? >= FIRST_NEW_TYPE {
            return Ok(0);
        }
        let if_set = |offset, bytes| self.optional(dtype, offset).map(|block| block.map_or(0, |_| bytes));
        Ok(if_set(layout.subarray, SUBARRAY_BYTES)? + if_set(layout.time_unit, TIME_UNIT_BYTES)?)
    }
}

impl<V: Visitor> Pointers<'_, V> {
    /// A view has only its `base`, which leads to all the data that it keeps alive.
    pub(super) fn of_numpy_array(&mut self, array: Address) -> Result<()> {
        let reader = self.reader;
        if reader.word(array, FLAGS)? & OWNS_DATA == 0 {
            return Ok(());
        }
        let (data, dtype) = (reader.pointer(array, DATA)?, reader.pointer(array, ELEMENT_TYPE)?);
        let (layout, dimensions) = (reader.layout_of_numpy_type(dtype)?, reader.pointer(array, DIMENSIONS)?);
        let count = (0..reader.dimension_count(array)?).try_fold(1u64, |count, index| {
            length(count.saturating_mul(reader.word(dimensions, 8 * index)?))
        })?;
        let bytes = count.saturating_mul(reader.int(dtype, layout.element_bytes)?);
        self.visitor.external(data, Some(bytes.max(1)));
        if reader.int(dtype, TYPE_NUMBER)? == OBJECT_TYPE {
            self.visitor.array(data, count);
        } else if reader.byte(dtype, layout.flags)? & HAS_REFERENCES != 0 {
            // Records with objects in them, or strings of any length.
            self.visitor.unexplained(field_at(DATA), data.get());
        }
        Ok(())
    }

    pub(super) fn of_numpy_type(&mut self, dtype: Address) -> Result<()> {
        let (reader, layout) = (self.reader, self.reader.layout_of_numpy_type(dtype)?);
        let mut tell =
            |start, offset, name| reader.word(start, offset).map(|word| self.named(offset, word, name));
        tell(dtype, 16, "type")?;
        tell(dtype, layout.metadata, "metadata")?;
        if reader.int(dtype, TYPE_NUMBER)? >= FIRST_NEW_TYPE {
            return Err(GapReason::UnknownSize.into());
        }
        tell(dtype, layout.subarray + 8, "fields")?;
        tell(dtype, layout.subarray + 16, "names")?;
        if let Some(subarray) = reader.optional(dtype, layout.subarray)? {
            tell(subarray, 0, "base")?;
            tell(subarray, 8, "shape")?;
        }
        Ok(())
    }
}
