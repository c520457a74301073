//! MoarVM names its variables, but not the attributes of an object or the keys of a hash.

use std::borrow::Cow;

use heapwalk::toolkit::inspect::{GraphParts, TypeParts};
use heapwalk::{Edge, Graph, Node, Step};

use super::{Dialect, Word, is_index};

const UNNAMED: &str = "?";
const WITH_ATTRIBUTES: &str = "P6opaque";
const HASH: &str = "VMHash";

/// Where the sources of Rakudo and NQP begin.
const OWN_SOURCES: [&str; 8] =
    ["SETTING::", "NQP::", "gen/moar/", "src/Perl6/", "src/Raku/", "src/vm/", "src/HLL/", "src/core"];
/// Raku's classes whose attributes are only the way to their contents.
const CONTAINERS: [&str; 12] = [
    "Scalar",
    "Array",
    "List",
    "Slip",
    "Hash",
    "Map",
    "Pair",
    "Code",
    "Block",
    "Sub",
    "Method",
    "NQPRoutine",
];
/// How the names of the types begin that a program never meets.
const STORAGE: [&str; 2] = ["IterationBuffer", "BOOT"];

fn representation<'g>(graph: &'g Graph, node: Node<'g>) -> Option<&'g str> {
    node.own_type().representation.map(|id| graph.names().text(id))
}

/// An edge's label, or what sort of pointer it is if MoarVM gave it none.
pub(crate) fn edge_name<'g>(graph: &'g Graph, edge: Edge<'g>) -> Cow<'g, str> {
    if edge.label() != UNNAMED || !graph.properties().addresses_are_ids {
        return edge.label();
    }
    match edge.source().and_then(|source| representation(graph, source)) {
        Some(WITH_ATTRIBUTES) => "(attribute)".into(),
        Some(HASH) => "(entry)".into(),
        Some(_) => "(internal)".into(),
        None => edge.label(),
    }
}

/// Not `$_`, `$/` or `$?FILE`, which every block has.
fn is_variable(label: &str) -> bool {
    let name = label.strip_prefix(['$', '@', '%']).unwrap_or_default();
    name != "_" && name.starts_with(|first: char| first.is_alphabetic() || "*_".contains(first))
}

fn is_programs_frame(node: Node<'_>) -> bool {
    node.location().is_some_and(|at| !OWN_SOURCES.iter().any(|own| at.file().starts_with(own)))
}

pub(super) struct Moar<'g>(pub(super) &'g Graph);

impl<'g> Dialect<'g> for Moar<'g> {
    fn word(&self, source: Node<'g>, edge: Edge<'g>) -> Word<'g> {
        let (label, class) = (edge.label(), source.type_name());
        let is_container = CONTAINERS.contains(&class.split('[').next().unwrap_or(class));
        match representation(self.0, source) {
            None if is_variable(&label) && is_programs_frame(source) => Word::Variable(label),
            Some(HASH) if label == UNNAMED => Word::Element,
            Some(WITH_ATTRIBUTES) if label == UNNAMED && !is_container => {
                Word::Field(format!("({class})").into())
            }
            Some(_) if is_index(&label) => Word::Element,
            _ => Word::Nothing,
        }
    }

    fn is_plumbing(&self, node: Node<'g>) -> bool {
        let name = node.type_name();
        let is_storage = name == "Scalar" || STORAGE.iter().any(|start| name.starts_with(start));
        is_storage || node.own_type().group.is_some() && !is_programs_frame(node)
    }

    fn leads_into_runtime(&self, steps: &[Step<'g>], has_variable: bool) -> bool {
        let is_code =
            |step: &Step<'g>| representation(self.0, step.edge().target()) == Some("MVMStaticFrame");
        !has_variable || steps.iter().any(|step| step.edge().label() == "<STable>" || is_code(step))
    }
}
