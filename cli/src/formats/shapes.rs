//! From a file's own numbers for types to a graph's shapes.

use hashbrown::HashMap;
use heapwalk::Kind;
use heapwalk::toolkit::build::{GraphBuilder, OutOfMemory, Shape, Type};

/// A key is any number that stands for a type in the file.
#[derive(Default)]
pub(super) struct Shapes {
    by_key_and_size: HashMap<(u64, u64), u32>,
    by_key: HashMap<u64, (u32, Kind)>,
}

impl Shapes {
    /// The id of a node's shape. `describe` is called once for each key.
    #[inline]
    pub(super) fn id(
        &mut self,
        builder: &mut GraphBuilder,
        key: u64,
        bytes: u64,
        describe: impl FnOnce(&mut GraphBuilder) -> Result<(Type, Kind), OutOfMemory>,
    ) -> Result<u32, OutOfMemory> {
        if let Some(&id) = self.by_key_and_size.get(&(key, bytes)) {
            return Ok(id);
        }
        let (type_id, kind) = match self.by_key.get(&key) {
            Some(&known) => known,
            None => {
                let (found, kind) = describe(builder)?;
                *self.by_key.entry(key).or_insert((builder.add_type(found)?, kind))
            }
        };
        let id = builder.add_shape(Shape::new(type_id, kind, bytes))?;
        Ok(*self.by_key_and_size.entry((key, bytes)).or_insert(id))
    }
}
