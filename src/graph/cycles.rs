//! Tarjan's strongly connected components, without recursion.

use super::fallible::{OutOfMemory, TryVec, collected, reserved};
use super::storage::{NONE, Storage};

/// The components that hold a cycle of strong edges, each in the order of its ids.
pub(super) fn find(storage: &Storage) -> Result<Vec<Vec<u32>>, OutOfMemory> {
    const UNSEEN: u32 = 0;
    const CLOSED: u32 = NONE;
    let strong_target =
        |edge: u32| (!storage.tags[edge as usize].is_weak()).then(|| storage.targets[edge as usize]);
    // For each node, 1 + the lowest place in `open` that it is known to reach.
    let mut lowest = storage.per_node(UNSEEN)?;
    let (mut open, mut path) = (reserved(lowest.len())?, reserved(lowest.len())?);
    let mut cycles = Vec::new();
    for start in 0..storage.node_count() {
        let mut next = Some(start);
        loop {
            if let Some(node) = next.filter(|&node| lowest[node as usize] == UNSEEN) {
                open.push(node);
                lowest[node as usize] = open.len() as u32;
                path.push((node, open.len() as u32, storage.edges(node)));
            }
            let Some((node, place, edges)) = path.last_mut() else { break };
            let (node, place) = (*node as usize, *place);
            if let Some(reached) = next {
                lowest[node] = lowest[node].min(lowest[reached as usize]);
            }
            next = edges.find_map(strong_target);
            if next.is_some() {
                continue;
            }
            path.pop();
            next = Some(node as u32);
            if lowest[node] == place {
                let members = &mut open[place as usize - 1..];
                members.iter().for_each(|&member| lowest[member as usize] = CLOSED);
                if members.len() > 1 || storage.edges(node as u32).any(|edge| strong_target(edge) == next) {
                    members.sort_unstable();
                    cycles.try_push(collected(members.iter().copied())?)?;
                }
                open.truncate(place as usize - 1);
            }
        }
    }
    cycles.sort_unstable();
    Ok(cycles)
}
