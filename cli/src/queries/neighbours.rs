//! One node: what it holds, what holds it, and why it is alive.

use std::cmp::Reverse;

use anyhow::{Result, bail};
use heapwalk::toolkit::inspect::NodeParts;
use heapwalk::{Edge, Graph, Node, Path, Step};
use serde_json::{Value, json};

use super::Page;
use super::nodes::{edge_json, edge_title, merged, node_json, title, weighed_json};
use crate::output::{Answer, number, table};
use crate::subject::{id, with_id};

#[derive(Clone, Debug, Default, clap::Args)]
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

pub(super) fn steps_json(graph: &Graph, path: &Path<'_>) -> Value {
    let step = |step: &Step<'_>| {
        merged(
            merged(node_json(graph, step.edge().target()), edge_json(step.edge())),
            json!({"count": step.count()}),
        )
    };
    path.steps().iter().map(step).collect()
}

/// The middle of a path too long to read is left out.
pub(super) fn steps_table(graph: &Graph, path: &Path<'_>, owner: Option<Node<'_>>) -> String {
    const AT_EACH_END: usize = 40;
    let mut rows = Vec::from_iter(path.steps().iter().map(|step| {
        let node = step.edge().target();
        let times =
            if step.count() > 1 { format!(" ({} times)", number(step.count())) } else { String::new() };
        let mark = if owner == Some(node) { "  <- owner" } else { "" };
        vec![id(graph, node).to_string(), edge_title(step.edge()), title(graph, node) + &times + mark]
    }));
    if let hidden @ 2.. = rows.len().saturating_sub(2 * AT_EACH_END) {
        let note = vec![String::new(), "...".into(), format!("{} more steps", number(hidden as u64))];
        rows.splice(AT_EACH_END..AT_EACH_END + hidden, [note]);
    }
    if rows.is_empty() {
        "No path leads to it from a root.\n".into()
    } else {
        table(&["id", "<edge", "<node"], rows)
    }
}

pub(crate) fn path(graph: &Graph, id: u64) -> Result<Answer> {
    let path = with_id(graph, id)?.path();
    Ok(Answer { text: steps_table(graph, &path, None), json: json!({"steps": steps_json(graph, &path)}) })
}

/// Each edge, and the node at its other end. That of a root has none.
fn edge_list(graph: &Graph, all: &[(Edge<'_>, Option<Node<'_>>)], page: Page) -> Answer {
    let cells = |&(edge, node): &(Edge<'_>, Option<Node<'_>>)| match node {
        Some(node) => vec![
            id(graph, node).to_string(),
            number(node.bytes()),
            number(node.retained_bytes()),
            edge_title(edge),
            title(graph, node),
        ],
        None => vec![String::new(), String::new(), String::new(), edge_title(edge), "(a root)".into()],
    };
    let object = |&(edge, node): &(Edge<'_>, Option<Node<'_>>)| {
        merged(
            node.map_or(json!({"id": null, "name": "(a root)"}), |node| weighed_json(graph, node)),
            edge_json(edge),
        )
    };
    Answer {
        text: table(&["id", "bytes", "retained", "<edge", "<node"], page.of(all).iter().map(cells))
            + &page.rest(all.len()),
        json: page.of(all).iter().map(object).collect(),
    }
}

pub(crate) fn show(graph: &Graph, wanted: u64, page: Page) -> Result<Answer> {
    let node = with_id(graph, wanted)?;
    let mut edges: Vec<_> = node.edges().map(|edge| (edge, Some(edge.target()))).collect();
    edges.sort_by_key(|(edge, _)| Reverse(edge.target().retained_bytes()));
    let list = edge_list(graph, &edges, page);
    let mut text = format!(
        "{}\n{} bytes, {} retained",
        title(graph, node),
        number(node.bytes()),
        number(node.retained_bytes())
    );
    if let Some(dominator) = node.dominator() {
        text += &format!("; every path to it passes {}, {}", id(graph, dominator), title(graph, dominator));
    }
    text +=
        &if edges.is_empty() { "\nIt points at nothing.\n".to_owned() } else { format!("\n\n{}", list.text) };
    let origins = super::stacks::origins(graph, node.retained_nodes());
    text.extend(origins.iter().map(|origins| &*origins.text));
    let dominator = node.dominator().map(|node| id(graph, node));
    let more =
        json!({"dominator": dominator, "edges": list.json, "lines": origins.map(|origins| origins.json)});
    Ok(Answer { text, json: merged(weighed_json(graph, node), more) })
}

pub(crate) fn retainers(graph: &Graph, wanted: u64, page: Page) -> Result<Answer> {
    let mut edges: Vec<_> = with_id(graph, wanted)?.retainers().map(|edge| (edge, edge.source())).collect();
    edges.sort_by_key(|(edge, _)| edge.is_weak() || edge.is_bookkeeping());
    let list = edge_list(graph, &edges, page);
    Ok(Answer { text: list.text, json: json!({"count": edges.len(), "rows": list.json}) })
}
