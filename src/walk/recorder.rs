//! What a traversal keeps of the objects that it counts: nothing, or a log.

use hashbrown::HashMap;

use super::marks::Ranks;
use super::root::Root;
use super::scratch::Scratch;
use crate::graph::{EdgeTag, NONE, Names};
use crate::memory::Address;
use crate::model::{GapReason, Header};

/// Hears of each object, and then of all its edges.
pub(super) trait Recorder {
    /// Whether a long array may be put off, so that its edges come later.
    const ALLOWS_DELAY: bool;
    /// What making a graph will need for each chunk of marks.
    const LATER_BYTES_PER_CHUNK: usize;

    fn root(&mut self, root: Root<'_>, scratch: &mut Scratch) -> Result<(), GapReason>;
    fn node(&mut self, address: Address, header: &Header, scratch: &mut Scratch) -> Result<(), GapReason>;
    fn edge(&mut self, tag: EdgeTag, target: Address, scratch: &mut Scratch) -> Result<(), GapReason>;
    fn alias(&mut self, interior: Address, base: Address, scratch: &mut Scratch) -> Result<(), GapReason>;

    /// Whether it keeps the names of edges.
    const TAKES_NAMES: bool = false;

    /// Gives the last edge a name of its own.
    fn name_edge(&mut self, _name: &str, _scratch: &mut Scratch) -> Result<(), GapReason> {
        Ok(())
    }

    /// The last node owns this block outside the heap.
    fn external(&mut self, _identity: Address, _scratch: &mut Scratch) -> Result<(), GapReason> {
        Ok(())
    }

    /// For the last node.
    fn text(&mut self, _text: &str, _scratch: &mut Scratch) -> Result<(), GapReason> {
        Ok(())
    }

    /// For the last node.
    fn label(&mut self, _label: &str, _scratch: &mut Scratch) -> Result<(), GapReason> {
        Ok(())
    }
}

pub(super) struct TotalsOnly;

impl Recorder for TotalsOnly {
    const ALLOWS_DELAY: bool = true;
    const LATER_BYTES_PER_CHUNK: usize = 0;

    #[inline(always)]
    fn root(&mut self, _: Root<'_>, _: &mut Scratch) -> Result<(), GapReason> {
        Ok(())
    }

    #[inline(always)]
    fn node(&mut self, _: Address, _: &Header, _: &mut Scratch) -> Result<(), GapReason> {
        Ok(())
    }

    #[inline(always)]
    fn edge(&mut self, _: EdgeTag, _: Address, _: &mut Scratch) -> Result<(), GapReason> {
        Ok(())
    }

    fn alias(&mut self, _: Address, _: Address, _: &mut Scratch) -> Result<(), GapReason> {
        Ok(())
    }
}

/// Nodes and edges in the order found. The edges before the first node's are the roots.
#[derive(Debug, Default)]
pub(super) struct Log {
    pub(super) addresses: Vec<Address>,
    /// For each node, an index into `headers`.
    pub(super) header_ids: Vec<u32>,
    pub(super) first_edges: Vec<u32>,
    pub(super) targets: Vec<Address>,
    pub(super) tags: Vec<EdgeTag>,
    pub(super) headers: Vec<Header>,
    pub(super) names: Names,
    /// Interior addresses, and the objects that they stand for.
    pub(super) aliases: Vec<(Address, Address)>,
    /// The identities of external blocks, and the nodes that own them, counted from 1.
    pub(super) externals: Vec<(Address, u32)>,
    /// Nodes, counted from 1, and the ids of their texts.
    pub(super) texts: Vec<(u32, u32)>,
    /// Likewise for their labels.
    pub(super) node_labels: Vec<(u32, u32)>,
    ids_by_header: HashMap<Header, u32>,
    /// The ids that were last wanted, by a hash that costs less than the table's.
    recent_ids: [u32; 32],
}

impl Log {
    /// Turning the log into a graph needs an id for each node and each edge.
    const BYTES_NEEDED_LATER: usize = size_of::<u32>();

    #[cold]
    fn make_room_for_nodes(&mut self, scratch: &mut Scratch) -> Result<(), GapReason> {
        let more = scratch.grow(&mut self.header_ids)?;
        Self::check_ids(self.header_ids.capacity())?;
        scratch.charge(more * Self::BYTES_NEEDED_LATER)?;
        scratch.reserve(&mut self.first_edges, more)?;
        scratch.reserve(&mut self.addresses, more)
    }

    #[cold]
    fn make_room_for_edges(&mut self, scratch: &mut Scratch) -> Result<(), GapReason> {
        let more = scratch.grow(&mut self.tags)?;
        Self::check_ids(self.tags.capacity())?;
        scratch.charge(more * Self::BYTES_NEEDED_LATER)?;
        scratch.reserve(&mut self.targets, more)
    }

    fn make_room_for_text(&mut self, text: &str, scratch: &mut Scratch) -> Result<(), GapReason> {
        // Types and fields are named later, and need ids too.
        if self.names.count() >= Names::MOST / 2 {
            return Err(GapReason::OutOfMemory);
        }
        scratch.charge(2 * (text.len() + size_of::<usize>()))
    }

    fn text_of_last_node(&mut self, text: &str, scratch: &mut Scratch) -> Result<(u32, u32), GapReason> {
        self.make_room_for_text(text, scratch)?;
        Ok((self.addresses.len() as u32, self.names.try_push(text)?))
    }

    fn check_ids(count: usize) -> Result<(), GapReason> {
        if count < NONE as usize { Ok(()) } else { Err(GapReason::OutOfMemory) }
    }

    #[inline(never)]
    fn id_of(&mut self, header: Header, scratch: &mut Scratch) -> Result<u32, GapReason> {
        if let Some(&id) = self.ids_by_header.get(&header) {
            return Ok(id);
        }
        let id = self.headers.len() as u32;
        scratch.push(&mut self.headers, header)?;
        scratch.insert(&mut self.ids_by_header, header, id)?;
        Ok(id)
    }
}

impl Recorder for Log {
    const ALLOWS_DELAY: bool = false;
    const LATER_BYTES_PER_CHUNK: usize = Ranks::BYTES_PER_CHUNK;
    const TAKES_NAMES: bool = true;

    fn root(&mut self, root: Root<'_>, scratch: &mut Scratch) -> Result<(), GapReason> {
        let tag = EdgeTag::of_name(self.names.try_intern(root.name)?);
        self.edge(if root.is_last_resort { tag.into_bookkeeping() } else { tag }, root.address, scratch)
    }

    #[inline(always)]
    fn node(&mut self, address: Address, header: &Header, scratch: &mut Scratch) -> Result<(), GapReason> {
        let slot = ((header.type_key ^ header.bytes).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 59) as usize;
        if self.headers.get(self.recent_ids[slot] as usize) != Some(header) {
            self.recent_ids[slot] = self.id_of(*header, scratch)?;
        }
        let header_id = self.recent_ids[slot];
        if self.addresses.len() == self.addresses.capacity() {
            self.make_room_for_nodes(scratch)?;
        }
        self.addresses.push(address);
        self.header_ids.push(header_id);
        self.first_edges.push(self.targets.len() as u32);
        Ok(())
    }

    #[inline(always)]
    fn edge(&mut self, tag: EdgeTag, target: Address, scratch: &mut Scratch) -> Result<(), GapReason> {
        if self.targets.len() == self.targets.capacity() {
            self.make_room_for_edges(scratch)?;
        }
        self.targets.push(target);
        self.tags.push(tag);
        Ok(())
    }

    fn alias(&mut self, interior: Address, base: Address, scratch: &mut Scratch) -> Result<(), GapReason> {
        scratch.push(&mut self.aliases, (interior, base))
    }

    fn name_edge(&mut self, name: &str, scratch: &mut Scratch) -> Result<(), GapReason> {
        let known = self.names.count();
        let id = self.names.try_intern(name)?;
        if let Some(tag) = self.tags.last_mut() {
            *tag = tag.named(id);
        }
        if self.names.count() > known { self.make_room_for_text(name, scratch) } else { Ok(()) }
    }

    fn external(&mut self, identity: Address, scratch: &mut Scratch) -> Result<(), GapReason> {
        scratch.push(&mut self.externals, (identity, self.addresses.len() as u32))
    }

    fn text(&mut self, text: &str, scratch: &mut Scratch) -> Result<(), GapReason> {
        let entry = self.text_of_last_node(text, scratch)?;
        scratch.push(&mut self.texts, entry)
    }

    fn label(&mut self, label: &str, scratch: &mut Scratch) -> Result<(), GapReason> {
        let entry = self.text_of_last_node(label, scratch)?;
        scratch.push(&mut self.node_labels, entry)
    }
}
