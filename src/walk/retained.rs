//! The retained size of a value, with no graph: mark from the other roots with
//! the value blocked, then count what is left.

use super::listing::{Listing, Part};
use super::recorder::TotalsOnly;
use super::traversal::Traversal;
use super::{Root, Walker};
use crate::memory::{Address, Memory};
use crate::model::{Kind, Runtime, Size};

/// Runtimes shorten chains of indirections, so a longer one is corrupt.
const LONGEST_CHAIN: usize = 1024;

impl<R: Runtime> Walker<R> {
    /// What would be freed if every reference to `value` vanished, while
    /// `other_roots` lived on. If some roots are missing, it is an upper bound.
    ///
    /// The other roots keep alive whatever they reach, so skip rules and the
    /// statics policy do not apply to them. Their gaps are gaps of the result.
    /// A registered range or a skipped thread among them acts as a missing root.
    pub fn retained<'r>(
        &self,
        value: Address,
        other_roots: impl IntoIterator<Item = impl Into<Root<'r>>>,
    ) -> Size {
        let (memory, mut cache) = (self.source.open(), R::Cache::default());
        let statics = self.statics.table();
        let mut traversal =
            Traversal::new(&self.runtime, &memory, statics.clone(), &self.options, TotalsOnly);

        // A reference to what an indirection stands for is a reference to the value.
        let mut blocked = Vec::new();
        let mut next = Some(value);
        while let Some(address) = next.filter(|_| blocked.len() < LONGEST_CHAIN) {
            if statics.registered_at(address).is_some() || !traversal.block(address) {
                break;
            }
            blocked.push(address);
            next = self.indirectee(&mut cache, &memory, address);
        }
        traversal.exclude(&mut cache, other_roots.into_iter().map(Into::into));
        blocked.into_iter().for_each(|address| traversal.unblock(address));

        traversal.count(&mut cache, [value.into()].into_iter());
        traversal.ledger.close(&self.runtime, &mut cache, &memory)
    }

    fn indirectee(&self, cache: &mut R::Cache, memory: &Memory, address: Address) -> Option<Address> {
        self.runtime.header(cache, memory, address).ok().filter(|header| header.kind == Kind::Indirection)?;
        let mut listing = Listing::new(1);
        self.runtime.pointers(cache, memory, address, &mut listing).ok()?;
        match listing.parts[..] {
            [Part::One(_, target, None)] => Some(target),
            _ => None,
        }
    }
}
