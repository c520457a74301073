//! Marks the edges that Chrome's DevTools leave out of their dominators, so that
//! retained sizes agree with theirs.

use heapwalk::toolkit::inspect::{EdgeParts, GraphParts};
use heapwalk::{Address, Edge, Graph};

const ROOT: u64 = 1;

/// `shortcuts` are the indexes of the edges of that type, in order.
pub(super) fn mark_bookkeeping(graph: &mut Graph, shortcuts: &[u32]) {
    let is_users = users_objects(graph, shortcuts);
    let names = graph.names();
    // Few names are those of a WeakMap's entries.
    let tables: Vec<_> = (0..names.count() as u32)
        .filter_map(|name| Some((name, weak_map_table(names.text(name))?)))
        .collect();
    let mut is_entry = vec![false; names.count()];
    tables.iter().for_each(|&(name, _)| is_entry[name as usize] = true);
    let table_of = |name: u32| tables[tables.partition_point(|&(other, _)| other < name)].1;

    let mut shortcuts = shortcuts.iter().peekable();
    graph.mark_bookkeeping(|source, edge| {
        let is_shortcut = shortcuts.next_if_eq(&&edge.index()).is_some();
        // A WeakMap's value is held by its key, and not by the table.
        let table = edge.tag().name().filter(|&name| is_entry[name as usize]).map(table_of);
        // What the user's code can reach is not the engine's, though it points there too.
        let is_from_engine = !is_users[source.id() as usize] && is_users[edge.target().id() as usize];
        source.id() != ROOT
            && (is_shortcut || is_from_engine || table.is_some_and(|id| id == source.address()))
    });
}

/// All that the global objects and the documents reach, by id.
fn users_objects(graph: &Graph, shortcuts: &[u32]) -> Vec<bool> {
    let is_start = |edge: &Edge<'_>| {
        edge.target().type_name() == "(Document DOM trees)" || shortcuts.binary_search(&edge.index()).is_ok()
    };
    let of_root = graph.roots().flat_map(|edge| edge.target().edges());
    let mut open: Vec<_> = of_root.filter(is_start).map(|edge| edge.target().id() as u32).collect();
    let mut is_reached = vec![false; graph.nodes().len() + 1];
    open.iter().for_each(|&node| is_reached[node as usize] = true);
    while let Some(node) = open.pop().and_then(|id| graph.node(id.into())) {
        for edge in node.edges() {
            let target = edge.target().id();
            if !edge.is_weak() && !std::mem::replace(&mut is_reached[target as usize], true) {
                open.push(target as u32);
            }
        }
    }
    is_reached
}

/// The id at the end of `3 / part of key (K @5) -> value (V @7) pair in WeakMap (table @9)`.
fn weak_map_table(label: &str) -> Option<Address> {
    let (start, id) = label.strip_suffix(')')?.rsplit_once(") pair in WeakMap (table @")?;
    start.contains(" / part of key (").then_some(Address::new(id.parse().ok()?))
}
