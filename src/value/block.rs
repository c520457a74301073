use crate::memory::Address;
use crate::model::Kind;

/// Heap memory that a value allocated, for [`Visit::block`](super::Visit::block).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Block {
    pub(super) owner: &'static str,
    pub(super) address: Address,
    pub(super) bytes: usize,
    pub(super) spare_bytes: usize,
    pub(super) allocations: usize,
    pub(super) kind: Kind,
}

impl Block {
    /// `bytes` bytes, as they were requested from the allocator. Graphs name the
    /// block after `Owner`, and `address` is any that lies in it.
    #[inline]
    pub fn new<Owner: ?Sized>(address: impl Into<Address>, bytes: usize) -> Self {
        Self {
            owner: std::any::type_name::<Owner>(),
            address: address.into(),
            bytes,
            spare_bytes: 0,
            allocations: usize::from(bytes != 0),
            kind: Kind::Record,
        }
    }

    /// Says how many of its bytes are unused capacity.
    #[inline]
    pub fn with_spare(self, spare_bytes: usize) -> Self {
        Self { spare_bytes, ..self }
    }

    /// Says that it stands for so many allocations, as the nodes of a tree do.
    #[inline]
    pub fn with_allocations(self, allocations: usize) -> Self {
        Self { allocations, ..self }
    }

    /// What was never allocated.
    pub(super) const NONE: Self = Self {
        owner: "",
        address: Address::new(0),
        bytes: 0,
        spare_bytes: 0,
        allocations: 0,
        kind: Kind::Record,
    };

    /// Room for `capacity` values of `T`, of which `length` are there.
    #[inline]
    pub(super) fn array<Owner: ?Sized, T>(start: *const T, length: usize, capacity: usize) -> Self {
        let block = Self::new::<Owner>(start, capacity * size_of::<T>());
        Self { kind: Kind::Array, ..block.with_spare((capacity - length) * size_of::<T>()) }
    }

    #[inline]
    pub(super) fn text<Owner: ?Sized>(text: &[u8], capacity: usize) -> Self {
        Self { kind: Kind::Bytes, ..Self::array::<Owner, u8>(text.as_ptr(), text.len(), capacity) }
    }
}

/// The bytes, allocations and spare bytes of some blocks. As a tuple they stay in registers.
pub(super) type Sums = (usize, usize, usize);

impl Block {
    #[inline]
    pub(super) fn added_to(&self, (bytes, allocations, spare_bytes): Sums) -> Sums {
        (
            bytes.wrapping_add(self.bytes),
            allocations.wrapping_add(self.allocations),
            spare_bytes.wrapping_add(self.spare_bytes),
        )
    }

    #[inline]
    pub(super) fn of_sums((bytes, allocations, spare_bytes): Sums) -> Self {
        Self { bytes, allocations, spare_bytes, ..Self::NONE }
    }
}
