//! The numbers by which users know nodes.

use anyhow::{Result, anyhow};
use heapwalk::toolkit::inspect::GraphParts;
use heapwalk::{Address, Graph, Node};

/// Another tool's heap keeps that tool's ids.
pub(crate) fn id(graph: &Graph, node: Node<'_>) -> u64 {
    if graph.properties().addresses_are_ids { node.address().get() } else { node.id() }
}

pub(crate) fn with_id(graph: &Graph, id: u64) -> Result<Node<'_>> {
    let node =
        if graph.properties().addresses_are_ids { graph.node_at(Address::new(id)) } else { graph.node(id) };
    node.ok_or_else(|| anyhow!("this snapshot has no node {id}; `find` gives ids"))
}
