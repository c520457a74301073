//! V8's variables are the properties of the global object, and the slots of a closure's context.

use heapwalk::{Edge, Kind, Node, Step};

use super::{Dialect, Word, is_index};

const CONTEXT: &str = "system / Context";
const SLOTS_OF_EVERY_CONTEXT: [&str; 5] = ["previous", "scope_info", "extension", "native_context", "map"];
const BACKING_STORE: &str = "(array)";
/// What the engine makes as it runs code.
const MADE_BY_RUNNING: [&str; 2] = ["(compiled code)", "(object shape)"];
/// A plain object with more properties is a dictionary, and their names are data.
const MOST_FIELDS: usize = 128;

pub(super) struct V8<'g> {
    globals: Vec<Node<'g>>,
}

impl<'g> V8<'g> {
    pub(super) fn new(root: Node<'g>) -> Self {
        let below = root.edges().map(Edge::target);
        Self { globals: below.filter(|node| node.kind() != Kind::Internal).collect() }
    }
}

impl<'g> Dialect<'g> for V8<'g> {
    fn word(&self, source: Node<'g>, edge: Edge<'g>) -> Word<'g> {
        let (label, name) = (edge.label(), source.type_name());
        if name.starts_with(CONTEXT) {
            let is_named = !is_index(&label) && !SLOTS_OF_EVERY_CONTEXT.contains(&&*label);
            if is_named { Word::Variable(label) } else { Word::Nothing }
        } else if self.is_plumbing(edge.target()) || label == "__proto__" {
            Word::Nothing
        } else if name == BACKING_STORE {
            Word::Element
        } else if self.is_plumbing(source) {
            Word::Nothing
        } else if self.globals.contains(&source) && !is_index(&label) {
            Word::Variable(label)
        } else if is_index(&label) || name == "Object" && source.edges().len() > MOST_FIELDS {
            Word::Element
        } else if name == edge.target().type_name() && name != "Object" {
            // A link of a list or a tree.
            Word::Element
        } else {
            Word::Field(label)
        }
    }

    fn is_plumbing(&self, node: Node<'g>) -> bool {
        let name = node.type_name();
        node.kind() == Kind::Internal
            || name.starts_with("system / ")
            || [BACKING_STORE, "(system)"].contains(&name)
            || MADE_BY_RUNNING.contains(&name)
    }

    fn leads_into_runtime(&self, steps: &[Step<'g>], has_variable: bool) -> bool {
        let mut nodes = steps.iter().map(|step| step.edge().target());
        nodes.clone().any(|node| MADE_BY_RUNNING.contains(&node.type_name()))
            || !has_variable && nodes.all(|node| self.is_plumbing(node) || node.kind() == Kind::Bytes)
    }
}
