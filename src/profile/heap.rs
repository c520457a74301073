//! A heap as a profile: each stack is a chain of dominators.

use hashbrown::HashMap;

use super::growing::{add, list, map_of, roomy};
use super::labels::{OTHER, chosen, heaviest};
use super::{CallTree, Flame, Frame, FrameRole, Rules, TOP};
use crate::graph::fallible::OrPanic;
use crate::graph::{Graph, Node, Outline};

impl CallTree {
    /// With `arguments`, labels keep only those, as in [`choose_arguments`](Self::choose_arguments).
    pub fn of_heap(graph: &Graph, arguments: Option<&[String]>) -> Self {
        let mut profile = Self { is_heap: true, ..Self::default() };
        let labels = profile.limited_labels(graph, arguments);
        let mut outline = Outline::new(false).or_panic();
        let (mut tally, mut places) =
            outline.tally_by_label(graph, |node| labels.get(&node).copied().unwrap_or(0)).or_panic();
        graph.nodes().filter(|node| node.heap_bytes() < node.bytes()).for_each(|node| {
            let count = &mut tally.counts[places[node.id() as usize] as usize];
            *count = count.saturating_sub(1);
        });
        tally.give_inline_values_their_bytes(graph, &places).or_panic();

        let (bytes, objects) = (profile.metric("bytes", "bytes"), profile.metric("objects", "count"));
        let mut calls = list([TOP]);
        for place in 1..outline.count() {
            let field = outline.field(place).filter(|field| !["*", "?", "root"].contains(field));
            let frame = Frame {
                label: outline.label(place),
                field: profile.names.intern(field.unwrap_or_default()),
                role: if outline.is_indirection(place) { FrameRole::Plumbing } else { FrameRole::Ordinary },
                ..profile.named(outline.type_name(place))
            };
            let call = profile.call(calls[outline.parent(place)], frame);
            // Only a damaged file can overflow, and its totals saturate too.
            _ = profile.metrics[bytes].add(call, tally.bytes[place]);
            _ = profile.metrics[objects].add(call, tally.counts[place]);
            add(&mut calls, call);
        }
        places.iter_mut().for_each(|place| *place = calls[*place as usize]);
        profile.followed = places;
        profile
    }

    /// For each node that has a label, the one to show. Limiting them first keeps the outline small.
    fn limited_labels(&mut self, graph: &Graph, arguments: Option<&[String]>) -> HashMap<u32, u32> {
        let (mut pairs, mut weights) = (Vec::new(), HashMap::<_, u64>::new());
        for (node, label) in graph.nodes().filter_map(|node| Some((node, node.label()?))) {
            let label = match arguments {
                Some(wanted) => self.names.intern(&chosen(label, wanted)),
                None => self.names.intern(label),
            };
            let weight = roomy(&mut weights).entry((node.type_record().name, label)).or_default();
            *weight = weight.saturating_add(weight_of(node));
            add(&mut pairs, (node.id() as u32, (node.type_record().name, label)));
        }
        let (kept, other) = (heaviest(weights), self.names.intern(OTHER));
        let shown = |pair: (u32, u32)| if pair.1 == 0 || kept.contains_key(&pair) { pair.1 } else { other };
        map_of(pairs.into_iter().map(|(node, pair)| (node, shown(pair))))
    }
}

fn weight_of(node: Node<'_>) -> u64 {
    node.retained_bytes().saturating_add(node.bytes() - node.heap_bytes())
}

impl Graph {
    /// A flame graph of what retains what, as one SVG with zoom, search and tooltips.
    ///
    /// Nodes of one type under one field are one box, unless their [labels](Node::label)
    /// differ. Indirections, boxes and the inner nodes of containers count as their owner.
    ///
    /// ```
    /// let table = vec!["heapwalk".to_owned(); 100];
    /// assert!(heapwalk::capture(&table).flame_graph().contains("String\n800 bytes"));
    /// ```
    pub fn flame_graph(&self) -> String {
        let mut profile = CallTree::of_heap(self, None);
        profile.clean(&Rules::default().with_presets(&profile));
        let title = if self.size().is_complete() { "Retained" } else { "Incomplete, because of gaps" };
        Flame::of(profile, 0).svg(title)
    }
}
