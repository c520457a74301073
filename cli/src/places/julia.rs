//! Julia's globals lie behind bindings, whose names the file leaves out. Their types stand for them.

use heapwalk::{Edge, Kind, Node, Step};

use super::{Dialect, Word, is_index};

const ROOTS: &str = "GC roots";
const BINDING: &str = "Core.Binding";
/// How the names of the types begin that a program never meets.
const PLUMBING: [&str; 5] = ["(root)", ROOTS, BINDING, "SimpleVector", "Memory{"];

pub(super) fn has_root(root: Node<'_>) -> bool {
    root.edges().any(|edge| edge.target().type_name() == ROOTS)
}

pub(super) struct Julia;

impl<'g> Dialect<'g> for Julia {
    fn word(&self, source: Node<'g>, edge: Edge<'g>) -> Word<'g> {
        if self.is_plumbing(edge.target()) {
            Word::Nothing
        } else if source.type_name().starts_with(BINDING) {
            Word::Variable(format!("({})", edge.target().type_name()).into())
        } else if is_index(&edge.label()) {
            Word::Element
        } else if self.is_plumbing(source) {
            Word::Nothing
        } else {
            Word::Field(edge.label())
        }
    }

    fn is_plumbing(&self, node: Node<'g>) -> bool {
        node.kind() == Kind::Internal || PLUMBING.iter().any(|start| node.type_name().starts_with(start))
    }

    fn leads_into_runtime(&self, steps: &[Step<'g>], _: bool) -> bool {
        steps.iter().any(|step| step.edge().target().type_name() == "Core.MethodInstance")
    }
}
