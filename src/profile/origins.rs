//! A heap as a profile of where its nodes come from.

use super::{Frame, Profile, TOP};
use crate::graph::{Graph, Node};

/// It stands for the stack of a node that has none.
const UNKNOWN: &str = "(not tracked)";

impl Profile {
    /// A node's origin is its allocation stack, or else its type's place in the source.
    /// `None` if the graph has neither.
    pub fn of_origins<'g>(graph: &'g Graph, nodes: impl IntoIterator<Item = Node<'g>>) -> Option<Self> {
        let (storage, mut profile) = (graph.storage(), Self::default());
        if storage.sites.is_empty() && storage.types.iter().all(|found| found.location.is_none()) {
            return None;
        }
        let mut of_sites = Vec::new();
        for site in &storage.sites {
            let [name, file] =
                [site.function, site.file].map(|id| profile.names.intern(storage.names.text(id)));
            let caller = of_sites.get(site.caller as usize).copied().unwrap_or(TOP);
            of_sites.push(profile.call(caller, Frame { name, file, line: site.line, ..Frame::default() }));
        }
        let of_types = Vec::from_iter(storage.types.iter().map(|found| {
            let frame = match &found.location {
                Some(location) => Frame {
                    file: profile.names.intern(location.file()),
                    line: location.line(),
                    ..profile.named(storage.names.text(found.name))
                },
                None => profile.named(UNKNOWN),
            };
            profile.call(TOP, frame)
        }));
        let (bytes, objects) = (profile.metric("bytes", "bytes"), profile.metric("objects", "count"));
        for node in nodes.into_iter().filter(|node| node.heap_bytes() > 0) {
            let (id, mut rest) = (node.id() as u32, node.heap_bytes());
            let of_type = of_types[storage.type_id(id) as usize];
            let call = node.origin().map_or(of_type, |site| of_sites[site as usize]);
            let shares = &storage.shares[storage.shares.partition_point(|share| share.0 < id)..];
            let mut rest_goes_to = call;
            // Only a damaged file can overflow, and its totals saturate too.
            for &(_, site, share) in shares.iter().take_while(|share| share.0 == id) {
                _ = profile.metrics[bytes].add(of_sites[site as usize], share.min(rest));
                (rest, rest_goes_to) = (rest.saturating_sub(share), of_type);
            }
            _ = profile.metrics[bytes].add(rest_goes_to, rest);
            _ = profile.metrics[objects].add(call, 1);
        }
        Some(profile)
    }
}
