use crate::value::impls::collections::{hidden_array, sequence};
use crate::value::{Visit, Walk};

/// A slot is a value, or the index of the next vacant slot.
impl<T: Walk> Walk for slab::Slab<T> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let block = hidden_array::<_, Result<T, usize>>(self, self.len(), self.capacity(), visit);
        sequence(block, self.iter().map(|(_, value)| value), visit);
    }
}
