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
