//! The memory behind a Bigarray.

use super::layout::Bigarray;
use crate::memory::{Address, Memory};
use crate::model::Fault;

const MOST_DIMENSIONS: u64 = 16;

pub(super) enum BufferSize {
    Exact(u64),
    /// As the allocator rounded it.
    Rounded(u64),
    Unknown,
}

impl Bigarray {
    /// The buffer that the array at `array` keeps alive, unless C code owns it.
    pub(super) fn buffer(
        &self,
        array: Address,
        memory: &Memory,
    ) -> Result<Option<(Address, BufferSize)>, Fault> {
        let (flags, data) = (memory.word(array.plus(self.flags))?, memory.word(array.plus(self.data))?);
        if flags & self.owner_mask == 0 {
            return Ok(None);
        }
        let bytes = self.bytes_in_view(array, flags, memory)?;
        let proxy = match memory.word(array.plus(self.proxy))? {
            0 => return Ok(Some((Address::new(data), BufferSize::Exact(bytes)))),
            proxy => Address::new(proxy),
        };
        let start = Address::new(memory.word(proxy.plus(self.proxy_data))?);
        let is_prefix = data == start.get();
        // Older versions record the size of a shared buffer only if it is a mapped file.
        let size = match (memory.word(proxy.plus(self.proxy_size))?, self.allocated(start, memory)) {
            (size @ 1.., _) => BufferSize::Exact(size),
            _ if self.is_view != 0 && flags & self.is_view == 0 => BufferSize::Exact(bytes),
            (_, Some((room, slack)))
                if self.is_view == 0 && is_prefix && room.wrapping_sub(bytes) <= slack =>
            {
                BufferSize::Exact(bytes)
            }
            (_, Some((room, _))) => BufferSize::Rounded(room),
            (_, None) => BufferSize::Unknown,
        };
        Ok(Some((start, size)))
    }

    fn bytes_in_view(&self, array: Address, flags: u64, memory: &Memory) -> Result<u64, Fault> {
        let mut element = [0; 4];
        memory.read(self.element_sizes.plus(4 * (flags & self.kind_mask)), &mut element)?;
        let count = memory.word(array.plus(self.dimension_count))?;
        if count > MOST_DIMENSIONS {
            return Err(Fault::bad_length(count));
        }
        (0..count).try_fold(u64::from(u32::from_ne_bytes(element)), |bytes, index| {
            let length = memory.word(array.plus(self.dimensions + 8 * index))?;
            bytes.checked_mul(length).ok_or(Fault::bad_length(length))
        })
    }

    /// What `malloc_usable_size` would say, and by how much that can pass what
    /// was asked for. The call itself would be unguarded.
    fn allocated(&self, block: Address, memory: &Memory) -> Option<(u64, u64)> {
        const IS_MAPPED: u64 = 2;
        let header = self.has_malloc_headers.then(|| memory.word(block.minus(8)).ok())??;
        let (overhead, slack) = if header & IS_MAPPED == 0 { (8, 31) } else { (16, 4096 + 15) };
        Some(((header & !7).checked_sub(overhead)?, slack))
    }
}
