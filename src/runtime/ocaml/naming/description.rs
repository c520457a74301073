//! What the program and its package say about the heap.

use crate::graph::fallible::{OutOfMemory, TryVec, copied};
use crate::memory::Address;

/// The shapes that are recognised by their invariants. The package describes them under these numbers.
#[derive(Clone, Copy)]
pub(super) enum Standard {
    List = 1,
    Hashtbl,
    Queue,
    Map,
    Set,
    Buffer,
}

/// In place of a tag: an array of any length, whose only field stands for all.
const ARRAY: u32 = 256;

/// One constructor of a shape. Shape 0 has none, and so names nothing.
#[derive(Debug)]
pub(super) struct Case {
    pub(super) shape: u32,
    tag: u32,
    pub(super) type_name: String,
    /// Each with the shape of what it holds.
    pub(super) fields: Vec<(String, u32)>,
}

impl Case {
    pub(super) fn is_array(&self) -> bool {
        self.tag == ARRAY
    }

    pub(super) fn fits(&self, tag: u8, fields: u64) -> bool {
        if self.is_array() {
            tag == 0 && fields > 0
        } else {
            (self.tag, self.fields.len() as u64) == (tag.into(), fields)
        }
    }
}

/// What is known of one block.
#[derive(Debug)]
pub struct Value {
    /// Where it is during the walk.
    pub address: Address,
    /// What the program calls it, or nothing.
    pub name: String,
    /// Whether it is the block of the module of that name.
    pub is_module: bool,
    /// The number of its shape, or 0.
    pub shape: u32,
    /// The number of the stack that allocated it, or 0.
    pub stack: u32,
}

#[derive(Debug)]
pub(super) struct Call {
    pub(super) stack: u32,
    pub(super) function: String,
    pub(super) file: String,
    pub(super) line: u32,
}

/// Shapes of types, blocks that have them, and where blocks were allocated.
#[derive(Debug, Default)]
pub struct Description {
    pub(super) cases: Vec<Case>,
    pub(super) values: Vec<Value>,
    pub(super) calls: Vec<Call>,
    pub(super) is_of_whole_heap: bool,
}

impl Description {
    /// With `is_of_whole_heap`, the roots whose names are in angle brackets are the runtime's own.
    pub fn new(is_of_whole_heap: bool) -> Self {
        Self { is_of_whole_heap, ..Self::default() }
    }

    /// Adds the next field to the constructor with this tag. Shapes must come in the order of their numbers.
    pub fn add_field(
        &mut self,
        (shape, tag, type_name): (u32, u32, &str),
        name: &str,
        target: u32,
    ) -> Result<(), OutOfMemory> {
        if self.cases.last().is_none_or(|last| (last.shape, last.tag) != (shape, tag)) {
            self.cases.try_push(Case { shape, tag, type_name: copied(type_name)?, fields: Vec::new() })?;
        }
        let last = self.cases.len() - 1;
        self.cases[last].fields.try_push((copied(name)?, target))
    }

    /// Of two shapes for one block, the first counts.
    pub fn add_value(&mut self, value: Value) -> Result<(), OutOfMemory> {
        self.values.try_push(value)
    }

    /// Adds the next call to a stack, from the outermost. Stacks must come in the order of their numbers.
    pub fn add_call(&mut self, stack: u32, function: &str, file: &str, line: u32) -> Result<(), OutOfMemory> {
        self.calls.try_push(Call { stack, function: copied(function)?, file: copied(file)?, line })
    }
}
