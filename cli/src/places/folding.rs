//! A path without the runtime's plumbing.

use std::borrow::Cow;

use heapwalk::{Kind, Node, Path, Step};

use super::{Places, Word, edge_name};

/// One step of a path.
pub(crate) struct Leg<'g> {
    pub(crate) step: Step<'g>,
    pub(crate) is_plumbing: bool,
    /// The program's name for the way from the last step that is no plumbing.
    pub(crate) name: Cow<'g, str>,
}

impl<'g> Places<'g> {
    /// The end of a path is never plumbing, nor is `owner`, nor a step that retains less surely than others.
    pub(crate) fn legs(&self, path: &Path<'g>, owner: Option<Node<'g>>) -> Vec<Leg<'g>> {
        let (steps, words) = (path.steps(), self.words(path));
        // How the runtime reaches the first variable's scope says nothing of the program.
        let variable = words.iter().position(|word| matches!(word, Word::Variable(_)));
        let scope = variable.map_or(0, |variable| variable.saturating_sub(1));
        let (mut legs, mut name) = (Vec::new(), None);
        for (index, (&step, word)) in steps.iter().zip(words).enumerate() {
            let (edge, node) = (step.edge(), step.edge().target());
            let is_needed = index + 1 == steps.len()
                || step.is_mixed()
                || owner == Some(node)
                || edge.is_weak()
                || edge.is_bookkeeping();
            let (is_hidden, own_name) = (index < scope, edge_name(self.graph, edge));
            let is_plumbing = !is_needed
                && match &self.dialect {
                    Some(dialect) => is_hidden || dialect.is_plumbing(node),
                    None => node.kind() == Kind::Indirection,
                };
            name = match word {
                Word::Variable(variable) => Some(variable),
                Word::Nothing if self.dialect.is_some() => name,
                _ if is_hidden => None,
                _ => name.or(Some(own_name.clone())),
            };
            let name = if is_plumbing { own_name } else { name.take().unwrap_or(own_name) };
            legs.push(Leg { step, is_plumbing, name });
        }
        legs
    }
}
