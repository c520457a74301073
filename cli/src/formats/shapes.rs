//! Gives nodes of one type and size one record, as a graph wants.

use hashbrown::HashMap;
use heapwalk::__analyzer::{Shape, Storage, Type};
use heapwalk::Kind;

/// A key is any number that stands for a type in the file.
#[derive(Default)]
pub(super) struct Shapes {
    by_key_and_size: HashMap<(u64, u64), u32>,
    by_key: HashMap<u64, (u32, Kind)>,
    by_type: HashMap<Type, u32>,
}

impl Shapes {
    /// Adds the next node's shape. `describe` is called once for each key.
    #[inline]
    pub(super) fn push(
        &mut self,
        storage: &mut Storage,
        key: u64,
        bytes: u64,
        describe: impl FnOnce(&mut Storage) -> (Type, Kind),
    ) {
        let id = *self.by_key_and_size.entry((key, bytes)).or_insert_with(|| {
            let (type_id, kind) = *self.by_key.entry(key).or_insert_with(|| {
                let (found, kind) = describe(storage);
                let type_id = self.by_type.entry(found).or_insert_with_key(|found| {
                    storage.types.push(found.clone());
                    storage.types.len() as u32 - 1
                });
                (*type_id, kind)
            });
            storage.shapes.push(Shape::new(type_id, kind, bytes));
            storage.shapes.len() as u32 - 1
        });
        storage.shape_ids.push(id);
    }
}
