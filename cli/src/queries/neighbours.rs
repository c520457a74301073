//! One node: what it holds, what holds it, and why it is alive.

use std::cmp::Reverse;

use anyhow::{Result, bail};
use heapwalk::toolkit::inspect::NodeParts;
use heapwalk::toolkit::text::Counted;
use heapwalk::{Edge, Graph, Node, Path};
use serde_json::{Value, json};

use super::Page;
use super::nodes::{edge_json, edge_title, merged, node_json, title, weighed_json};
use super::origins::origins;
use crate::output::{Answer, FAINT, number, painted, short, size, size_in_words, table};
use crate::places::{Leg, NodeName, Places, edge_name};
use crate::subject::{id, with_id};

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
pub(crate) struct Exclusions {
    /// Ask as if this node were gone. May be repeated
    #[arg(long = "exclude", value_name = "ID")]
    pub(crate) nodes: Vec<u64>,
    /// Ask as if the edges with this label were gone. May be repeated
    #[arg(long = "exclude-label", value_name = "LABEL")]
    pub(crate) labels: Vec<String>,
}

impl Exclusions {
    pub(crate) fn is_empty(&self) -> bool {
        self.nodes.is_empty() && self.labels.is_empty()
    }

    pub(crate) fn apply(&self, graph: &mut Graph) -> Result<()> {
        let nodes = self.nodes.iter().map(|&id| Ok(with_id(graph, id)?.id())).collect::<Result<Vec<_>>>()?;
        let edges = || graph.roots().chain(graph.nodes().flat_map(Node::edges));
        if let Some(label) = self.labels.iter().find(|&label| !edges().any(|edge| edge.label() == **label)) {
            bail!("no edge here has the label `{label}`");
        }
        graph.exclude(|edge| {
            nodes.contains(&edge.target().id()) || self.labels.iter().any(|label| edge.label() == **label)
        });
        Ok(())
    }
}

pub(super) fn steps_json<'g>(places: &Places<'g>, path: &Path<'g>, owner: Option<Node<'g>>) -> Value {
    let object = |Leg { step, is_plumbing, .. }| {
        merged(
            merged(node_json(places.graph, step.edge().target()), edge_json(places.graph, step.edge())),
            json!({"count": step.count(), "plumbing": is_plumbing.then_some(true), "mixed": step.is_mixed().then_some(true)}),
        )
    };
    places.legs(path, owner).into_iter().map(object).collect()
}

/// The middle of a path too long to read is left out.
pub(super) fn steps_table<'g>(
    places: &Places<'g>,
    path: &Path<'g>,
    owner: Option<Node<'g>>,
    is_raw: bool,
) -> String {
    const AT_EACH_END: usize = 40;
    let (graph, mut legs) = (places.graph, places.legs(path, owner));
    legs.retain(|leg| is_raw || !leg.is_plumbing);
    let within_mixed: u64 =
        legs.iter().filter(|leg| leg.step.is_mixed()).map(|leg| leg.step.count() - 1).sum();
    let folded = match path.steps().len() - legs.len() {
        0 => String::new(),
        count => {
            painted(FAINT, &format!("(--raw shows {} of plumbing)", Counted(count as u64, "more step")))
                + "\n"
        }
    };
    let mut rows = Vec::from_iter(legs.into_iter().map(|Leg { step, name, .. }| {
        let (edge, node) = (step.edge(), step.edge().target());
        let name = if is_raw { edge_name(graph, edge) } else { name };
        let times = match step.count() {
            1 => String::new(),
            count if step.is_mixed() => format!(" (after {} other steps)", number(count - 1)),
            count => format!(" ({} times)", number(count)),
        };
        let mark = if owner == Some(node) { "  <- owner" } else { "" };
        vec![id(graph, node).to_string(), edge_title(edge, &name), title(graph, node) + &times + mark]
    }));
    if let hidden @ 2.. = rows.len().saturating_sub(2 * AT_EACH_END) {
        let note =
            vec![String::new(), "...".into(), format!("{} more steps", number(hidden as u64 + within_mixed))];
        rows.splice(AT_EACH_END..AT_EACH_END + hidden, [note]);
    }
    if rows.is_empty() {
        "No path leads to it from a root.\n".into()
    } else {
        table(&["id", "<edge", "<node"], rows) + &folded
    }
}

pub(crate) fn path(graph: &Graph, wanted: &NodeName, is_raw: bool) -> Result<Answer> {
    let (places, node) = (Places::of(graph), wanted.find(graph)?);
    let path = node.path();
    let json =
        json!({"steps": steps_json(&places, &path, None), "place": places.along(node, &path, false).text});
    Ok(Answer { text: steps_table(&places, &path, None, is_raw), json })
}

/// Each edge, and the node at its other end. That of a root has none.
fn edge_list(graph: &Graph, all: &[(Edge<'_>, Option<Node<'_>>)], page: Page) -> Answer {
    let edge_title = |edge: Edge<'_>| edge_title(edge, &edge_name(graph, edge));
    let cells = |&(edge, node): &(Edge<'_>, Option<Node<'_>>)| match node {
        Some(node) => vec![
            id(graph, node).to_string(),
            size(node.bytes()),
            size(node.retained_bytes()),
            edge_title(edge),
            title(graph, node),
        ],
        None => vec![String::new(), String::new(), String::new(), edge_title(edge), "(a root)".into()],
    };
    let object = |&(edge, node): &(Edge<'_>, Option<Node<'_>>)| {
        merged(
            node.map_or(json!({"id": null, "name": "(a root)"}), |node| weighed_json(graph, node)),
            edge_json(graph, edge),
        )
    };
    Answer {
        text: table(&["id", "bytes", "retained", "<edge", "<node"], page.of(all).iter().map(cells))
            + &page.rest(all.len()),
        json: page.of(all).iter().map(object).collect(),
    }
}

pub(crate) fn show(graph: &Graph, wanted: &NodeName, page: Page) -> Result<Answer> {
    let node = wanted.find(graph)?;
    let mut edges: Vec<_> = node.edges().map(|edge| (edge, Some(edge.target()))).collect();
    edges.sort_by_key(|(edge, _)| Reverse(edge.target().retained_bytes()));
    let list = edge_list(graph, &edges, page);
    let place = Places::of(graph).of_node(node);
    let mut text = format!(
        "{}\nat {}\n{}, {} retained",
        title(graph, node),
        short(&place),
        size_in_words(node.bytes()),
        size(node.retained_bytes())
    );
    if let Some(dominator) = node.dominator() {
        text += &format!("; every path to it passes {}, {}", id(graph, dominator), title(graph, dominator));
    }
    text +=
        &if edges.is_empty() { "\nIt points at nothing.\n".to_owned() } else { format!("\n\n{}", list.text) };
    let origins = origins(graph, node.retained_nodes());
    text.extend(origins.iter().map(|origins| &*origins.text));
    let dominator = node.dominator().map(|node| id(graph, node));
    let more = json!({"place": place, "dominator": dominator, "edges": list.json, "lines": origins.map(|origins| origins.rows)});
    Ok(Answer { text, json: merged(weighed_json(graph, node), more) })
}

pub(crate) fn retainers(graph: &Graph, wanted: &NodeName, page: Page) -> Result<Answer> {
    let mut edges: Vec<_> = wanted.find(graph)?.retainers().map(|edge| (edge, edge.source())).collect();
    edges.sort_by_key(|(edge, _)| edge.is_weak() || edge.is_bookkeeping());
    let list = edge_list(graph, &edges, page);
    Ok(Answer { text: list.text, json: json!({"count": edges.len(), "rows": list.json}) })
}
