//! Gives the nodes of a graph the stacks of the blocks that they lie in.

use super::hooks::unrecorded;
use super::names::StackNamer;
use super::shard::Block;
use super::{LiveBlocks, LiveBytes};
use crate::graph::fallible::{OutOfMemory, TryVec, filled};
use crate::graph::{Graph, Names, Node, Origins};
use crate::model::GapReason;
use crate::value::InnerAddress;

/// What kept a node from getting its stack becomes a gap. `inner` is in the order of the nodes.
/// With the live bytes from before the walk, the graph also learns which of them it lacks.
pub(crate) fn give_stacks(
    graph: &mut Graph,
    inner: &[InnerAddress],
    live: Result<LiveBlocks, GapReason>,
    before: Option<LiveBytes>,
) {
    let joined = live.and_then(|mut live| {
        unrecorded(|| {
            live.sort();
            let mut is_reached = filled(false, live.blocks().len())?;
            if !live.blocks().is_empty() {
                graph.set_origins(|graph, names| origins(graph, inner, &live, names, &mut is_reached))?;
            }
            if let Some(mut rest) = before.filter(|before| live.clears == Some(before.clears)) {
                for (block, _) in live.blocks().iter().zip(is_reached).filter(|&(_, is_reached)| is_reached) {
                    rest.subtract(live.trackers_ids[block.stack as usize], block.amounts()[0]);
                }
                graph.set_unreached(rest.into_unreached()?);
            }
            Ok(())
        })
    });
    // A budget that ended the walk has its gap already.
    if let Some(reason) = joined.err().filter(|&reason| graph.size().gap_count(reason) == 0) {
        graph.add_gap(reason);
    }
}

/// Calls `each` for the nodes that have blocks, with those, and with whether inner addresses
/// found them. `live` must be sorted.
pub(super) fn match_nodes(
    graph: &Graph,
    mut inner: &[InnerAddress],
    live: &LiveBlocks,
    mut each: impl FnMut(Node<'_>, &mut [Block], bool) -> Result<(), OutOfMemory>,
) -> Result<(), OutOfMemory> {
    let mut blocks = Vec::new();
    for node in graph.nodes() {
        let (own, bytes);
        (own, inner) =
            inner.split_at(inner.iter().take_while(|inner| u64::from(inner.node) == node.id()).count());
        bytes = node.heap_bytes();
        let of_inner = own.iter().filter_map(|inner| {
            live.containing(inner.address).filter(|block| inner.is_sure || block.bytes as u64 == bytes)
        });
        let plain = (own.is_empty() && bytes > 0).then(|| live.containing(node.address())).flatten();
        blocks.clear();
        of_inner.chain(plain).try_for_each(|block| blocks.try_push(block))?;
        blocks.sort_unstable_by_key(|block| block.address);
        blocks.dedup_by_key(|block| block.address);
        if !blocks.is_empty() {
            each(node, &mut blocks, !own.is_empty())?;
        }
    }
    Ok(())
}

fn origins(
    graph: &Graph,
    inner: &[InnerAddress],
    live: &LiveBlocks,
    names: &mut Names,
    is_reached: &mut [bool],
) -> Result<Origins, OutOfMemory> {
    let (mut origins, mut namer) = (Origins::default(), StackNamer::new(names));
    let mut sites = filled(None, live.stack_count())?;
    let mut site_of = |stack: u32| match sites[stack as usize] {
        Some(site) => Ok(site),
        None => namer.innermost_site(live.returns(stack)).inspect(|&site| sites[stack as usize] = Some(site)),
    };
    match_nodes(graph, inner, live, |node, blocks, is_by_inner| {
        blocks.iter().for_each(|block| is_reached[live.place_of(block)] = true);
        blocks.sort_unstable_by_key(|block| block.stack);
        let shares = || {
            let groups = blocks.chunk_by(|one, other| one.stack == other.stack);
            groups.map(|same| (same[0].stack, same.iter().map(|block| block.bytes as u64).sum::<u64>()))
        };
        let Some((heaviest, bytes)) = shares().max_by_key(|&(_, bytes)| bytes) else { return Ok(()) };
        origins.set(node.id() as u32, site_of(heaviest)?)?;
        if is_by_inner && bytes < node.heap_bytes() {
            shares()
                .try_for_each(|(stack, bytes)| origins.add_share(node.id() as u32, site_of(stack)?, bytes))?;
        }
        Ok(())
    })?;
    namer.into_sites().into_iter().try_for_each(|site| origins.add_site(site).map(drop))?;
    Ok(origins)
}
