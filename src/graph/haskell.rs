//! The steps through GHC's heap that a Haskell program has no word for, or a better one.

use super::fallible::{OutOfMemory, copied, shown};
use super::{Edge, Node};
use crate::model::Kind;

/// Between a type of closure and the binding whose code it runs: `THUNK of Main.render`.
pub(crate) const OF: &str = " of ";
const WITH_CODE: [&str; 6] = ["THUNK", "THUNK_STATIC", "FUN", "FUN_STATIC", "PAP", CONSTANT];
const CONSTANT: &str = "IND_STATIC";
/// Mutable variables and evaluated thunks, and the constructors that only box them.
const CELLS: [&str; 6] = ["MUT_VAR", "MVAR", "TVAR", "BLACKHOLE", "IND", CONSTANT];
const BOXES: [&str; 3] = [".STRef", ".MVar", ".TVar"];
/// Their fields are what they captured, in an order of the compiler's.
const CAPTURING: [&str; 6] = ["THUNK", "THUNK_SELECTOR", "FUN", "PAP", "AP", "AP_STACK"];
/// How the names begin of the constructors that standard containers are made of.
const CONTAINERS: [&str; 14] = [
    "GHC.Types.:",
    "GHC.Internal.Types.:",
    "MUT_ARR_PTRS",
    "SMALL_MUT_ARR_PTRS",
    "Data.Map.Internal.",
    "Data.Set.Internal.",
    "Data.IntMap.Internal.",
    "Data.Sequence.Internal.",
    "Data.HashMap.Internal.",
    "Data.Vector.",
    "Control.Concurrent.Chan.",
    "Control.Concurrent.STM.TChan.",
    "Control.Concurrent.STM.TQueue.",
    "Control.Concurrent.STM.TBQueue.",
];

/// `THUNK` for `THUNK of Main.render`. Any other name stays as it is.
pub fn without_binding(type_name: &str) -> &str {
    let start = type_name.split_once(OF).map(|(start, _)| start);
    start.filter(|start| WITH_CODE.contains(start)).unwrap_or(type_name)
}

/// The name that a place begins anew with at this edge: a top-level constant's, or a warning. A root
/// that is unevaluated holds all that it is to be computed from, which is rarely what was meant.
pub(super) fn start_of_place(edge: Edge<'_>) -> Result<Option<String>, OutOfMemory> {
    let (target, name) = (edge.target(), edge.target().type_name());
    let is_of_ghc = || name.starts_with("THUNK") || ["AP", "AP_STACK", "BLACKHOLE"].contains(&name);
    if edge.source().is_none() && target.kind() == Kind::Thunk && is_of_ghc() {
        return shown(format_args!("(unevaluated {})", edge.label())).map(Some);
    }
    let is_module =
        |name: &str| name.rsplit('.').next().is_some_and(|last| last.starts_with(char::is_uppercase));
    let binding = name.strip_prefix(CONSTANT).and_then(|rest| rest.strip_prefix(OF));
    binding.filter(|binding| !is_module(binding)).map(copied).transpose()
}

/// Whether its type is one of those that unrelated values share, so that meeting it again is no recursion.
pub(crate) fn holds_anything(node: Node<'_>) -> bool {
    is_cell(node) || is_container(node) || is_capturing(node)
}

/// Whether it leads from a mutable variable to its value, or from a thunk or a function to what that holds.
pub(super) fn has_no_name(edge: Edge<'_>) -> bool {
    let is_to_value = || ["0", "value", "indirectee"].contains(&&*edge.label());
    edge.source().is_some_and(|source| is_capturing(source) || is_cell(source) && is_to_value())
}

fn is_capturing(node: Node<'_>) -> bool {
    CAPTURING.contains(&without_binding(node.type_name()))
}

/// Whether it is within a standard container, where every way leads to an element.
pub(crate) fn is_in_container(edge: Edge<'_>) -> bool {
    edge.source().is_some_and(is_container)
}

fn is_cell(node: Node<'_>) -> bool {
    let name = without_binding(node.type_name());
    CELLS.contains(&name) || name.starts_with("GHC.") && BOXES.iter().any(|end| name.ends_with(end))
}

fn is_container(node: Node<'_>) -> bool {
    CONTAINERS.iter().any(|start| node.type_name().starts_with(start))
}

#[cfg(test)]
mod tests {
    use crate::graph::{EdgeTag, GraphBuilder, Properties, Shape};
    use crate::{Address, Field, Kind};

    /// The place at the end of a chain, which is written as `label -> type` with commas between.
    fn place(chain: &str) -> String {
        let (mut builder, mut last) = (GraphBuilder::new(Properties::default()).unwrap(), None);
        for (address, step) in (1..).zip(chain.split(", ")) {
            let (label, name) = step.split_once(" -> ").unwrap();
            let kind = if name.starts_with("THUNK") { Kind::Thunk } else { Kind::Record };
            let type_id = builder.add_named_type(name).unwrap();
            let shape = builder.add_shape(Shape::new(type_id, kind, 16)).unwrap();
            let node = builder.add_node(Address::new(16 * address), shape).unwrap();
            let tag = EdgeTag::new(Field::numbered(0), false).named(builder.add_name(label).unwrap());
            match last.replace(node) {
                Some(source) => builder.add_edge(source, node, tag).unwrap(),
                None => builder.add_root(label, node).unwrap(),
            };
        }
        let size = builder.count();
        let graph = builder.finish(size).unwrap();
        let end = graph.node(last.unwrap().into()).unwrap();
        end.own_place(&end.path(), false)
    }

    #[test]
    fn variables_and_containers_are_left_out() {
        let start =
            "root -> Main.App, users -> GHC.Conc.Sync.TVar, 0 -> TVAR, value -> Data.Map.Internal.Bin";
        let rest = "left -> Data.Map.Internal.Bin, value -> Main.User, friends -> Data.Map.Internal.Bin";
        assert_eq!(place(&format!("{start}, {rest}, key -> Main.Name")), "Main.App.users[].friends[]");
        assert_eq!(
            place("root -> GHC.STRef.STRef, 0 -> MUT_VAR, value -> Main.App, log -> Main.Log"),
            "Main.App.log"
        );
    }

    #[test]
    fn a_named_constant_begins_a_place() {
        let way = |constant| {
            place(&format!("thread -> TSO, code -> {constant}, indirectee -> GHC.Types.:, head -> A"))
        };
        assert_eq!(way("IND_STATIC of Metrics.log"), "Metrics.log[]");
        assert_eq!(way("IND_STATIC of App.Metrics"), "thread.code[]");
    }

    #[test]
    fn an_unevaluated_root_says_so() {
        assert_eq!(
            place("counters -> THUNK of Main, 0 -> Main.App, log -> Main.Log"),
            "(unevaluated counters).log"
        );
    }
}
