/// How a graph's source means its numbers and edges. The graph of a walk has none of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Properties {
    /// A node's address is the id that another tool gave it, and that users know it by.
    pub addresses_are_ids: bool,
    /// Of two nodes, the one with the greater address was made later.
    pub greater_addresses_are_newer: bool,
    /// The only root is node 1, which stands for the whole heap and so retains what nothing reaches.
    pub root_is_whole_heap: bool,
    /// A field that has a number for a name is a slot of a table, and means no more than an index.
    pub numbered_fields_are_slots: bool,
    /// Weak and bookkeeping edges retain nothing, not even what no other edge reaches.
    pub only_firm_edges_retain: bool,
    /// It has every block of a running program, and so also what is in flight.
    pub is_of_whole_process: bool,
    /// Only a sample of its nodes have their allocation stacks.
    pub stacks_are_sampled: bool,
}

impl Properties {
    /// Those of a heap that a runtime wrote down itself, as V8 and MoarVM do.
    pub const OF_HEAP_DUMP: Self = Self {
        addresses_are_ids: true,
        greater_addresses_are_newer: true,
        root_is_whole_heap: true,
        numbered_fields_are_slots: true,
        only_firm_edges_retain: false,
        is_of_whole_process: false,
        stacks_are_sampled: false,
    };
}
