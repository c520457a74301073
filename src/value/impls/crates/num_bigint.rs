use num_bigint::{BigInt, BigUint};

use crate::memory::Address;
use crate::value::layouts::vector::Vector;
use crate::value::{Block, Visit, Walk};

/// It is a vector of words, or one word in place of that.
impl Walk for BigUint {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let digits = self.iter_u64_digits().len();
        match Vector::at(self, 0).filter(|_| size_of::<Self>() == size_of::<Vec<u64>>()) {
            Some(vector) if digits <= 1 && vector.capacity > isize::MAX as usize => {}
            Some(Vector { start, length, capacity }) if length == digits && capacity >= length => {
                let block = Block::new::<Self>(Address::new(start as u64), capacity * size_of::<u64>());
                visit.leaf(block.with_spare((capacity - length) * size_of::<u64>()));
            }
            _ => visit.unknown_size(self),
        }
    }
}

impl Walk for BigInt {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.inner(self.magnitude());
    }
}
