//! Where a program keeps something, in its own names: `requestCache.map[]`.
//!
//! The library names the places of its own graphs. A heap that a runtime wrote down is full of that runtime's
//! plumbing, and a [`Dialect`] tells it from the program's names.

mod folding;
mod julia;
mod lookup;
mod moar;
mod v8;

use std::borrow::Cow;

pub(crate) use folding::Leg;
use heapwalk::toolkit::inspect::{GraphParts, NodeParts, TypeParts};
use heapwalk::{Edge, Graph, Node, Path, Step};
pub(crate) use lookup::{NodeName, covers};
pub(crate) use moar::edge_name;

const ELEMENT: &str = "[]";
/// So many fields that hold one type are the keys of a dictionary.
const FEWEST_KEYS: usize = 4;
/// A longer place has its middle left out.
const MOST_FIELDS: usize = 32;

/// What an edge adds to a place.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Word<'g> {
    /// A place begins anew at it.
    Variable(Cow<'g, str>),
    Field(Cow<'g, str>),
    Element,
    Nothing,
}

/// How one runtime speaks.
trait Dialect<'g> {
    /// `source` is the edge's.
    fn word(&self, source: Node<'g>, edge: Edge<'g>) -> Word<'g>;

    /// Whether the program knows nothing of this node, which only links or stores others.
    fn is_plumbing(&self, node: Node<'g>) -> bool;

    /// Whether what these steps lead to is the runtime's own, such as compiled code.
    /// They begin at a variable of the program's, if there is one on the way.
    fn leads_into_runtime(&self, steps: &[Step<'g>], has_variable: bool) -> bool;
}

pub(crate) struct Place {
    pub(crate) text: String,
    pub(crate) is_in_runtime: bool,
}

impl Place {
    fn in_runtime(node: Node<'_>) -> Self {
        Self { text: format!("(runtime) {}", node.type_name().trim_matches(['(', ')'])), is_in_runtime: true }
    }
}

/// Names the places of one graph.
pub(crate) struct Places<'g> {
    pub(crate) graph: &'g Graph,
    dialect: Option<Box<dyn Dialect<'g> + 'g>>,
}

impl<'g> Places<'g> {
    pub(crate) fn of(graph: &'g Graph) -> Self {
        let root = graph.node(1).filter(|_| graph.properties().addresses_are_ids);
        let dialect = root.map(|root| -> Box<dyn Dialect<'g>> {
            if root.own_type().group.is_some() {
                Box::new(moar::Moar(graph))
            } else if julia::has_root(root) {
                Box::new(julia::Julia)
            } else {
                Box::new(v8::V8::new(root))
            }
        });
        Self { graph, dialect }
    }

    pub(crate) fn of_node(&self, node: Node<'g>) -> String {
        self.along(node, &node.path(), false).text
    }

    /// The place of `node`, going by a path to it. With `is_one_of_many`, it ends in an element.
    pub(crate) fn along(&self, node: Node<'g>, path: &Path<'g>, is_one_of_many: bool) -> Place {
        let Some(dialect) = &self.dialect else {
            if path.steps().iter().any(leads_to_python_code) {
                return Place::in_runtime(node);
            }
            return Place { text: node.place(path, is_one_of_many), is_in_runtime: false };
        };
        let (steps, mut words) = (path.steps(), self.words(path));
        let variable = words.iter().rposition(|word| matches!(word, Word::Variable(_)));
        if dialect.leads_into_runtime(&steps[variable.unwrap_or(0)..], variable.is_some()) {
            return Place::in_runtime(node);
        }
        // Without a variable, it begins at the type of the first node that the program knows.
        let start = variable.or_else(|| {
            let first = steps.iter().position(|step| !dialect.is_plumbing(step.edge().target()))?;
            words[first] = Word::Variable(steps[first].edge().target().type_name().into());
            Some(first)
        });
        let Some(start) = start else {
            return Place { text: node.type_name().to_owned(), is_in_runtime: false };
        };
        if is_one_of_many && steps[start + 1..].last().is_some_and(|last| is_by_key(last.edge())) {
            words[steps.len() - 1] = Word::Element;
        }
        Place { text: spelled(&words[start..], is_one_of_many), is_in_runtime: false }
    }

    /// One for each step.
    fn words(&self, path: &Path<'g>) -> Vec<Word<'g>> {
        let word = |step: &Step<'g>| match (&self.dialect, step.edge().source()) {
            (Some(dialect), Some(source)) => match dialect.word(source, step.edge()) {
                // However far along a list something lies, it is one of its elements.
                Word::Field(_) if step.count() > 1 => Word::Element,
                word => word,
            },
            _ => Word::Nothing,
        };
        path.steps().iter().map(word).collect()
    }
}

/// Each import adds code, and which function's comes first in a path says nothing.
fn leads_to_python_code(step: &Step<'_>) -> bool {
    step.edge().label() == "__code__" && step.edge().target().type_name() == "code"
}

fn is_by_key(edge: Edge<'_>) -> bool {
    let siblings = edge.source().into_iter().flat_map(Node::edges);
    siblings
        .filter(|other| other.target().type_id() == edge.target().type_id())
        .nth(FEWEST_KEYS - 1)
        .is_some()
}

fn is_index(label: &str) -> bool {
    label == ELEMENT || label.trim_start_matches('[').starts_with(|first: char| first.is_ascii_digit())
}

/// What piles up in `receipts[].text` is the receipts, so that ends at its last element.
fn spelled(words: &[Word<'_>], is_one_of_many: bool) -> String {
    let last_element = words.iter().rposition(|word| *word == Word::Element).filter(|_| is_one_of_many);
    let words = &words[..last_element.unwrap_or(words.len())];
    let (mut text, mut fields) = (String::new(), 0);
    let hidden = MOST_FIELDS / 2
        ..words.iter().filter(|word| matches!(word, Word::Field(_))).count().saturating_sub(MOST_FIELDS / 2);
    for word in words.iter().chain(is_one_of_many.then_some(&Word::Element)) {
        let is_field = matches!(word, Word::Field(_));
        let is_hidden = hidden.contains(&fields) && (is_field || fields > hidden.start);
        fields += usize::from(is_field);
        if is_hidden {
            text += if text.ends_with(".(...)") { "" } else { ".(...)" };
            continue;
        }
        match word {
            Word::Variable(name) => text += name,
            Word::Field(name) => text.extend([".", name]),
            Word::Element if !text.ends_with(ELEMENT) => text += ELEMENT,
            Word::Element | Word::Nothing => {}
        }
    }
    text
}
