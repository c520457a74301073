//! A heap as a profile of where its nodes come from.

use super::growing::list;
use super::{CallTree, Frame, TOP};
use crate::graph::fallible::{OrPanic, reserved};
use crate::graph::{Graph, Names, Node, Site, Unreached};

/// It stands for the stack of a node that has none.
const UNKNOWN: &str = "(not tracked)";
const UNLISTED: &str = "(lighter stacks)";

impl CallTree {
    /// Returns the call of each site.
    pub(crate) fn add_sites(&mut self, sites: &[Site], names: &Names) -> Vec<u32> {
        let mut calls = reserved(sites.len()).or_panic();
        for site in sites {
            let [name, file] = [site.function, site.file].map(|id| self.names.intern(names.text(id)));
            let caller = site.caller.map_or(TOP, |caller| calls[caller as usize]);
            calls.push(self.call(caller, Frame { name, file, line: site.line, ..Frame::default() }));
        }
        calls
    }

    /// The bytes that the tracker knew of and the roots did not reach, and whether they are an
    /// estimate. `None` unless the graph is from a file that has them.
    pub fn of_unreached(graph: &Graph) -> Option<(Self, bool)> {
        let Unreached { bytes, is_estimate, stacks } = graph.unreached()?;
        let named = stacks.named()?;
        let mut profile = Self::default();
        let (calls, metric) =
            (profile.add_sites(&named.sites, &named.names), profile.metric("bytes", "bytes"));
        let others = profile.named(UNLISTED);
        let others =
            (profile.call(TOP, others), bytes - named.stacks.iter().map(|stack| stack.1).sum::<u64>());
        for (call, bytes) in
            named.stacks.iter().map(|&(site, bytes)| (calls[site as usize], bytes)).chain([others])
        {
            _ = profile.metrics[metric].add(call, bytes);
        }
        Some((profile, *is_estimate))
    }

    /// A node's origin is its allocation stack, or else its type's place in the source.
    /// `None` if the graph has neither.
    pub fn of_origins<'g>(graph: &'g Graph, nodes: impl IntoIterator<Item = Node<'g>>) -> Option<Self> {
        let (origins, names, mut profile) = (graph.origins(), graph.all_names(), Self::default());
        if origins.sites().is_empty() && graph.all_types().iter().all(|found| found.location.is_none()) {
            return None;
        }
        let of_sites = profile.add_sites(origins.sites(), names);
        let of_types = list(graph.all_types().iter().map(|found| {
            let frame = match &found.location {
                Some(location) => Frame {
                    file: profile.names.intern(location.file()),
                    line: location.line(),
                    ..profile.named(names.text(found.name))
                },
                None => profile.named(UNKNOWN),
            };
            profile.call(TOP, frame)
        }));
        let (bytes, objects) = (profile.metric("bytes", "bytes"), profile.metric("objects", "count"));
        for node in nodes.into_iter().filter(|node| node.heap_bytes() > 0) {
            let (id, mut rest) = (node.id() as u32, node.heap_bytes());
            let of_type = of_types[node.shape().type_id as usize];
            let call = node.origin().map_or(of_type, |site| of_sites[site as usize]);
            let shares = &origins.shares()[origins.shares().partition_point(|share| share.node < id)..];
            let mut rest_goes_to = call;
            // Only a damaged file can overflow, and its totals saturate too.
            for share in shares.iter().take_while(|share| share.node == id) {
                _ = profile.metrics[bytes].add(of_sites[share.site as usize], share.bytes.min(rest));
                (rest, rest_goes_to) = (rest.saturating_sub(share.bytes), of_type);
            }
            _ = profile.metrics[bytes].add(rest_goes_to, rest);
            _ = profile.metrics[objects].add(call, 1);
        }
        Some(profile)
    }
}
