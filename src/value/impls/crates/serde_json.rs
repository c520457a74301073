use std::collections::BTreeMap;

use serde_json::{Map, Number, Value};

use crate::value::impls::collections::{hidden, mapping, tree_block};
use crate::value::layouts::BTREE_ROOT_WORD;
use crate::value::layouts::btree::Nodes;
use crate::value::layouts::words::word;
use crate::value::visit::address_of;
use crate::value::{Block, Visit, Walk};

impl Walk for Value {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        match self {
            Value::Null | Value::Bool(_) => {}
            Value::Number(number) => visit.inner(number),
            Value::String(text) => visit.inner(text),
            Value::Array(elements) => visit.inner(elements),
            Value::Object(map) => visit.inner(map),
        }
    }
}

/// With serde_json's `arbitrary_precision` it is a string, which it hides.
impl Walk for Number {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        if !Self::owns_nothing() {
            visit.unknown_size(self);
        }
    }

    fn owns_nothing() -> bool {
        !std::mem::needs_drop::<Self>()
    }
}

type Tree = BTreeMap<String, Value>;

impl Walk for Map<String, Value> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        // With `preserve_order` it is an `IndexMap`, which it hides.
        if size_of::<Self>() != size_of::<Tree>()
            || size_of_val(&self.iter()) != size_of::<<&Tree as IntoIterator>::IntoIter>()
        {
            visit.unknown_size(self);
            return mapping(
                hidden(
                    self,
                    Block::new::<Self>(address_of(self), self.len() * size_of::<(usize, String, Value)>()),
                    visit,
                ),
                self,
                visit,
            );
        }
        // An emptied tree keeps its leaf, and only its pointer to that tells.
        let root = BTREE_ROOT_WORD
            .and_then(|index| word(self, index).filter(|_| word(&Self::new(), index) == Some(0)));
        if root.is_none() && self.is_empty() {
            visit.unknown_size(self);
        }
        let nodes = Nodes::of(self.iter(), || root.is_some_and(|root| root != 0));
        let block = tree_block::<Tree, String, Value>(self, nodes, self.len(), visit);
        visit.locate(&block, self.keys());
        mapping(block, self, visit);
    }
}
