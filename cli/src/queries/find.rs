//! Nodes by their type, representation or name.

use std::cmp::Reverse;

use anyhow::Result;
use heapwalk::toolkit::build::Type;
use heapwalk::toolkit::inspect::{GraphParts, NodeParts};
use heapwalk::toolkit::text::without_binding;
use heapwalk::{Graph, Node};
use regex::Regex;
use serde_json::json;

use super::nodes::{title, weighed_json};
use super::{Group, Page, text};
use crate::output::{Answer, number, short, size, table, warn};
use crate::subject::id;

#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct Filter {
    /// Only nodes of this type. Leading modules may be left off
    #[arg(long = "type", value_name = "NAME")]
    pub(crate) type_name: Option<String>,
    /// Only types with this MoarVM representation, such as VMArray
    #[arg(long, value_name = "NAME")]
    pub(crate) repr: Option<String>,
    /// Only nodes with this name: a frame's, a function's, or a string's text
    #[arg(long)]
    pub(crate) name: Option<String>,
    /// Take those as regular expressions, which may match any part
    #[arg(long)]
    pub(crate) regex: bool,
    /// What to look among
    #[arg(long, value_enum, default_value_t, value_name = "GROUP")]
    pub(crate) of: Group,
}

enum Pattern<'f> {
    Any,
    Exact(&'f str),
    /// A name without its modules.
    Last(&'f str),
    Regex(Regex),
}

impl<'f> Pattern<'f> {
    fn new(given: &'f Option<String>, is_regex: bool) -> Result<Self> {
        Ok(match given {
            None => Self::Any,
            Some(text) if is_regex => Self::Regex(Regex::new(text).map_err(|error| {
                anyhow::anyhow!(
                    "`{text}` is no regular expression: {}",
                    error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ")
                )
            })?),
            Some(text) => Self::Exact(text),
        })
    }

    fn matches(&self, name: Option<&str>) -> bool {
        match (self, name) {
            (Self::Any, _) => true,
            (_, None) => false,
            (Self::Exact(text), Some(name)) => name == *text || without_binding(name) == *text,
            (Self::Last(text), Some(name)) => {
                name.strip_suffix(text).is_some_and(|modules| modules.ends_with(['.', ':']))
            }
            (Self::Regex(regex), Some(name)) => regex.is_match(name),
        }
    }
}

impl Filter {
    fn nodes<'g>(&self, graph: &'g Graph) -> Result<Vec<Node<'g>>> {
        self.of.must_be_in(graph)?;
        let types = graph.types();
        let names_by = |pick: fn(&Type) -> Option<u32>| {
            types
                .iter()
                .filter(|found| self.of.has(found, graph))
                .filter_map(move |found| text(graph, pick(found)))
        };
        let mut type_name = Pattern::new(&self.type_name, self.regex)?;
        if let Pattern::Exact(wanted) = type_name {
            if !names_by(|found| Some(found.name)).any(|name| type_name.matches(Some(name))) {
                type_name = Pattern::Last(wanted);
            }
        }
        let (repr, name) = (Pattern::new(&self.repr, self.regex)?, Pattern::new(&self.name, self.regex)?);
        // For each type, whether it passes, and whether it does so for nodes with no name of their own.
        let verdicts = Vec::from_iter(types.iter().map(|found| {
            let own = text(graph, Some(found.name));
            (
                self.of.has(found, graph)
                    && type_name.matches(own)
                    && repr.matches(text(graph, found.representation)),
                name.matches(own),
            )
        }));
        let passes = |node: &Node<'_>| {
            let (passes, by_type_name) = verdicts[node.type_id() as usize];
            passes && node.text().map_or(by_type_name, |own| name.matches(Some(own)))
        };
        let nodes: Vec<_> = graph.nodes().filter(passes).collect();
        if nodes.is_empty() && !self.regex {
            suggest(
                "type",
                self.type_name.as_ref().or(self.name.as_ref()),
                names_by(|found| Some(found.name)),
            );
            suggest("repr", self.repr.as_ref(), names_by(|found| found.representation));
        }
        Ok(nodes)
    }
}

fn suggest<'n>(what: &str, wanted: Option<&String>, names: impl Iterator<Item = &'n str>) {
    let (Some(wanted), mut names) = (wanted, names.collect::<Vec<_>>()) else { return };
    if names.contains(&wanted.as_str()) {
        return;
    }
    names.sort_unstable();
    names.dedup();
    let lower = wanted.to_lowercase();
    let likeness = |name: &str| {
        let name = short(name).to_lowercase();
        let parts =
            name.split(|letter: char| !letter.is_alphanumeric() && letter != '_').chain([name.as_str()]);
        let best = parts.map(|part| strsim::normalized_damerau_levenshtein(part, &lower)).fold(0.0, f64::max);
        if name.contains(&lower) { best.max(0.7) } else { best }
    };
    let mut near: Vec<_> = names
        .into_iter()
        .map(|name| (likeness(name), name))
        .filter(|&(likeness, _)| likeness >= 0.6)
        .collect();
    near.sort_by(|one, other| other.0.total_cmp(&one.0).then(one.1.len().cmp(&other.1.len())));
    let near: Vec<_> = near.iter().take(5).map(|(_, name)| format!("`{}`", short(name))).collect();
    match &near[..] {
        [] => warn(format_args!("nothing here has the {what} or name `{wanted}`")),
        near => {
            warn(format_args!("nothing here has the {what} `{wanted}`; did you mean {}?", near.join(", ")))
        }
    }
}

pub(crate) fn find(graph: &Graph, filter: &Filter, page: Page) -> Result<Answer> {
    let mut all = filter.nodes(graph)?;
    all.sort_by_key(|node| Reverse(node.retained_bytes()));
    let rows = page.shown(&all);
    let cells = |&node: &Node<'_>| {
        vec![id(graph, node).to_string(), size(node.bytes()), size(node.retained_bytes()), title(graph, node)]
    };
    Ok(Answer {
        text: table(&["id", "bytes", "retained", "<node"], rows.iter().map(cells)) + &page.rest(all.len()),
        json: page.json(json!({"count": all.len()}), "rows", &all, |&node| weighed_json(graph, node)),
    })
}

pub(crate) fn count(graph: &Graph, filter: &Filter) -> Result<Answer> {
    let nodes = filter.nodes(graph)?;
    let bytes = nodes.iter().fold(0u64, |sum, node| sum.saturating_add(node.bytes()));
    let text = table(&["count", "bytes"], [vec![number(nodes.len() as u64), size(bytes)]]);
    Ok(Answer { text, json: json!({"count": nodes.len(), "bytes": bytes}) })
}
