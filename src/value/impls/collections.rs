//! Strings, collections and buffers.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::ffi::{CString, OsString};
use std::io::{BufReader, BufWriter, Write};
use std::path::PathBuf;

use crate::memory::Address;
use crate::model::Kind;
use crate::value::layouts::BTREE_ROOT_WORD;
use crate::value::layouts::btree::{self, Nodes};
use crate::value::layouts::hash_table::Buckets;
use crate::value::layouts::words::word;
use crate::value::visit::address_of;
use crate::value::{Block, Visit, Walk};

macro_rules! text {
    ($($type:ty, |$this:ident| $bytes:expr, $capacity:expr;)*) => {$(
        impl Walk for $type {
            #[inline]
            fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
                self.as_leaf().into_iter().for_each(|block| visit.leaf(block));
                let $this = self;
                if let (true, Some(graph)) = (visit.is_observed, &mut visit.graph) {
                    graph.add_excerpt($bytes);
                }
            }

            #[inline]
            fn as_leaf(&self) -> Option<Block> {
                let $this = self;
                Some(Block::text::<Self>($bytes, $capacity))
            }
        }
    )*};
}

text! {
    String, |text| text.as_bytes(), text.capacity();
    OsString, |text| text.as_encoded_bytes(), text.capacity();
    PathBuf, |path| path.as_os_str().as_encoded_bytes(), path.capacity();
    CString, |text| text.as_bytes_with_nul(), text.as_bytes_with_nul().len();
}

/// A block, and the elements in it.
#[inline]
pub(super) fn sequence<'a, T: Walk + 'a>(
    block: Block,
    elements: impl IntoIterator<Item = &'a T> + 'a,
    visit: &mut Visit<'a>,
) {
    if T::owns_nothing() {
        visit.leaf(block);
    } else {
        visit.block(block, |visit| visit.elements(elements));
    }
}

#[inline]
pub(super) fn mapping<'a, K: Walk + 'a, V: Walk + 'a>(
    block: Block,
    entries: impl IntoIterator<Item = (&'a K, &'a V)> + 'a,
    visit: &mut Visit<'a>,
) {
    visit.block(block, |visit| visit.entries(entries));
}

impl<T: Walk> Walk for Vec<T> {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        sequence(Block::array::<Self, T>(self.as_ptr(), self.len(), self.capacity()), self, visit);
    }

    #[inline]
    fn as_leaf(&self) -> Option<Block> {
        T::owns_nothing().then(|| Block::array::<Self, T>(self.as_ptr(), self.len(), self.capacity()))
    }
}

impl<T: Walk> Walk for VecDeque<T> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        sequence(
            Block::array::<Self, T>(self.as_slices().0.as_ptr(), self.len(), self.capacity()),
            self,
            visit,
        );
    }
}

impl<T: Walk> Walk for BinaryHeap<T> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        sequence(Block::array::<Self, T>(self.as_slice().as_ptr(), self.len(), self.capacity()), self, visit);
    }
}

impl<T: Walk> Walk for LinkedList<T> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let address = self.front().map(address_of).unwrap_or_default();
        let block = Block::new::<Self>(address, self.len() * size_of::<(T, [*const (); 2])>());
        visit.locate(&block, self);
        sequence(block.with_allocations(self.len()), self, visit);
    }
}

/// A hasher need not be `Walk`. Only one with a destructor can own memory.
#[inline]
pub(super) fn hasher<S>(hasher: &S, visit: &mut Visit<'_>) {
    if std::mem::needs_drop::<S>() {
        visit.unknown_size(hasher);
    }
}

/// Some word of `owner` points into the block, which goes by the owner's address.
#[inline]
pub(super) fn hidden<M>(owner: &M, block: Block, visit: &mut Visit<'_>) -> Block {
    if let Some(graph) = &mut visit.graph {
        let words = (0..).map_while(|index| word(owner, index)).chain([0]);
        graph.add_inner_addresses(&block, words.map(|word| Address::new(word as u64)), false);
    }
    block
}

/// A vector of `T` that `owner` keeps to itself.
#[cfg(any(feature = "petgraph", feature = "slab", feature = "slotmap"))]
pub(super) fn hidden_array<M, T>(owner: &M, length: usize, capacity: usize, visit: &mut Visit<'_>) -> Block {
    let block = Block::array::<M, T>(std::ptr::null(), length, capacity);
    hidden(owner, Block { address: address_of(owner), ..block }, visit)
}

/// Finding a table's own address could mean a scan.
#[inline]
pub(super) fn table_block<M>(map: &M, table: Buckets, visit: &mut Visit<'_>) -> Block {
    if let Some(reason) = table.gap {
        visit.gap(reason, map);
    }
    let block = Block::new::<M>(address_of(map), table.bytes).with_spare(table.spare_bytes);
    hidden(map, Block { kind: Kind::Array, ..block }, visit)
}

impl<K: Walk, V: Walk, S> Walk for HashMap<K, V, S> {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        hasher(self.hasher(), visit);
        mapping(table_block(self, Buckets::of::<(K, V)>(&self.iter(), self.capacity()), visit), self, visit);
    }
}

impl<T: Walk, S> Walk for HashSet<T, S> {
    #[inline]
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        hasher(self.hasher(), visit);
        sequence(table_block(self, Buckets::of::<T>(&self.iter(), self.capacity()), visit), self, visit);
    }
}

/// `M` names the block.
pub(super) fn tree_block<M, K, V>(
    tree: &impl Sized,
    nodes: Nodes,
    length: usize,
    visit: &mut Visit<'_>,
) -> Block {
    if BTREE_ROOT_WORD.is_none() {
        visit.unknown_size(tree);
        return Block::new::<M>(address_of(tree), length * (size_of::<K>() + size_of::<V>()));
    }
    let block = Block::new::<M>(address_of(tree), nodes.bytes::<K, V>());
    hidden(tree, block.with_spare(nodes.spare_bytes::<K, V>(length)).with_allocations(nodes.count()), visit)
}

impl<K: Walk + Ord, V: Walk> Walk for BTreeMap<K, V> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let nodes = Nodes::of(self.iter(), || btree::has_root(|all| _ = self.range::<K, _>(all)));
        let block = tree_block::<Self, K, V>(self, nodes, self.len(), visit);
        visit.locate(&block, self.keys());
        mapping(block, self, visit);
    }
}

impl<T: Walk + Ord> Walk for BTreeSet<T> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let nodes = Nodes::of(self.iter().map(|key| (key, &())), || {
            btree::has_root(|all| _ = self.range::<T, _>(all))
        });
        let block = tree_block::<Self, T, ()>(self, nodes, self.len(), visit);
        visit.locate(&block, self);
        sequence(block, self, visit);
    }
}

impl<R: Walk> Walk for BufReader<R> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        // What is left to read may begin at the buffer's end.
        let block = hidden(self, Block::text::<Self>(self.buffer(), self.capacity()), visit);
        visit.field_with("buffer", |visit| visit.leaf(block));
        visit.field("inner", self.get_ref());
    }
}

impl<W: Walk + Write> Walk for BufWriter<W> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.field_with("buffer", |visit| visit.leaf(Block::text::<Self>(self.buffer(), self.capacity())));
        visit.field("inner", self.get_ref());
    }
}
