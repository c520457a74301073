//! From a place back to a node.

use std::cmp::Reverse;
use std::convert::Infallible;
use std::str::FromStr;

use anyhow::{Context, Result};
use hashbrown::HashMap;
use heapwalk::toolkit::inspect::{EdgeParts, GraphParts};
use heapwalk::{Edge, Graph, Node};

use super::{ELEMENT, Places};
use crate::subject::with_id;

/// `cache` covers `cache[]` and `cache.index`, but not `cached`.
pub(crate) fn covers(outer: &str, place: &str) -> bool {
    place.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[', ' ']))
}

/// How a user asks for a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum NodeName {
    Id(u64),
    /// The node that retains the most there, or else within it.
    Place(String),
}

impl FromStr for NodeName {
    type Err = Infallible;

    /// moar-ha prints ids with commas and DevTools with `@`, and people paste them.
    fn from_str(word: &str) -> Result<Self, Infallible> {
        let id = word.trim_start_matches('@').replace(',', "").parse();
        Ok(id.map_or_else(|_| Self::Place(word.to_owned()), Self::Id))
    }
}

impl NodeName {
    pub(crate) fn find<'g>(&self, graph: &'g Graph) -> Result<Node<'g>> {
        match self {
            Self::Id(id) => with_id(graph, *id),
            Self::Place(place) => Places::of(graph).heaviest_at(place).with_context(|| {
                format!("this snapshot has nothing at `{place}`; `leaks` gives places, and `find` ids")
            }),
        }
    }
}

impl<'g> Places<'g> {
    fn heaviest_at(&self, wanted: &str) -> Option<Node<'g>> {
        // Nodes of one type in the same field of like owners have one place, so one stands for all. But
        // a node may be grouped with its owner, as if they were a list, so the wanted field is kept apart.
        let (graph, groups, mut heaviest) = (self.graph, self.graph.places(), HashMap::new());
        let field = wanted.trim_end_matches(ELEMENT).rsplit('.').next();
        let is_in_field = |edge: &Edge<'_>| edge.tag().name().map(|name| graph.names().text(name)) == field;
        let in_field =
            graph.nodes().flat_map(Node::edges).filter(is_in_field).map(|edge| (edge.target(), true));
        for (node, is_in_field) in graph.nodes().map(|node| (node, false)).chain(in_field) {
            let known = heaviest.entry((groups[node.id() as usize], is_in_field)).or_insert(node);
            if node.retained_bytes() > known.retained_bytes() {
                *known = node;
            }
        }
        let ranked = heaviest.into_values().filter_map(|node| {
            let place = self.of_node(node);
            let is_plumbing = self.dialect.as_ref().is_some_and(|dialect| dialect.is_plumbing(node));
            let rank = (place == wanted, !is_plumbing, node.retained_bytes(), Reverse(node.id()));
            // The first link of a list has the list's own place, and is an element too.
            let is_within = covers(wanted, &place);
            (is_within || wanted.strip_suffix(ELEMENT) == Some(&place)).then_some(((is_within, rank), node))
        });
        ranked.max_by_key(|&(rank, _)| rank).map(|(_, node)| node)
    }
}
