use crate::value::layouts::vector::Vector;
use crate::value::{Block, Visit, Walk};

/// It hides the capacity of its one string.
impl Walk for url::Url {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let text = self.as_str().as_bytes();
        let mut vectors = (0..).map_while(|index| Vector::at(self, index));
        let found = vectors.find(|vector| vector.is(text));
        if found.is_none() {
            visit.unknown_size(self);
        }
        visit.leaf(Block::text::<Self>(text, found.map_or(text.len(), |vector| vector.capacity)));
    }
}
