//! The flags that say how to see a heap or a profile as stacks.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use heapwalk::Graph;
use heapwalk::toolkit::inspect::NodeParts;
use heapwalk::toolkit::stacks::{CallTree, Column, Flame, OtherSide, Rules};

use super::with_id;
use crate::input::read_text;

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Stacks")]
pub(crate) struct View {
    /// What to weigh by. `summary` lists a profile's; a heap has bytes and objects [default: the first]
    #[arg(long, value_name = "NAME")]
    pub(crate) metric: Option<String>,
    /// Show plumbing too. Only the rules that you give apply
    #[arg(long)]
    pub(crate) raw: bool,
    /// Give the weight of the frames with this name to their callers. `*` is any text. May be repeated
    #[arg(long, value_name = "PATTERN")]
    fold: Vec<String>,
    /// Keep the frames with this name, whatever other rules say. May be repeated
    #[arg(long, value_name = "PATTERN")]
    keep: Vec<String>,
    /// Any rule, such as 'fold file vendor/*'. May be repeated
    #[arg(long, value_name = "RULE")]
    rule: Vec<String>,
    /// A file with a rule on each line
    #[arg(long, value_name = "FILE")]
    pub(crate) rules: Option<PathBuf>,
    /// Merge the frames that differ only in their (~ labels ~)
    #[arg(long, conflicts_with = "label_args")]
    merge_labels: bool,
    /// Keep only these arguments of labels, by name or by place from 1
    #[arg(long, value_name = "ARG,...", value_delimiter = ',')]
    label_args: Vec<String>,
    /// Show a heap by where its nodes were allocated, not by what retains them
    #[arg(long)]
    by_origin: bool,
    /// Of a heap's origins, only those of what this node retains
    #[arg(long, value_name = "ID")]
    retained_by: Option<u64>,
}

/// A profile, and the metric that was asked for.
pub(crate) struct Weighed {
    pub(crate) profile: CallTree,
    pub(crate) index: usize,
    /// If the metric has two sides. What cannot show both shows the column at `index`, under its own name.
    pub(crate) other_side: Option<OtherSide>,
}

impl Weighed {
    pub(crate) fn metric(&self) -> &Column {
        &self.profile.metrics[self.index]
    }

    pub(crate) fn one_sided(self) -> Self {
        Self { other_side: None, ..self }
    }

    pub(crate) fn into_flame(self) -> Flame {
        Flame::of(self.profile, self.index)
    }
}

impl View {
    /// What a crate from cargo's registry allocates counts for the program's line that called it.
    pub(crate) fn without_dependencies() -> Self {
        Self { rule: vec!["fold file registry/src/*".to_owned()], ..Self::default() }
    }

    pub(crate) fn with_metric(name: &str) -> Self {
        Self { metric: Some(name.to_owned()), ..Self::default() }
    }

    pub(crate) fn raw() -> Self {
        Self { raw: true, ..Self::default() }
    }

    /// For a question that only origins can answer.
    pub(crate) fn by_origin(&self) -> Self {
        Self { by_origin: true, ..self.clone() }
    }

    /// All that a command reads.
    pub(crate) fn inputs(&self, files: &[PathBuf]) -> Vec<PathBuf> {
        files.iter().chain(&self.rules).cloned().collect()
    }

    /// Whether any flag was given.
    pub(crate) fn is_chosen(&self) -> bool {
        *self != Self::default()
    }

    pub(crate) fn with_metric_of_both(&self, one: &CallTree, other: &CallTree) -> Result<Self> {
        let shared =
            one.metrics.iter().find(|metric| other.metrics.iter().any(|other| other.name == metric.name));
        let metric = self.metric.clone().or(shared.map(|metric| metric.name.clone()));
        Ok(Self {
            metric: Some(metric.context("the two profiles have no metric in common")?),
            ..self.clone()
        })
    }

    pub(crate) fn of_profile(&self, mut profile: CallTree) -> Result<Weighed> {
        ensure!(self.retained_by.is_none(), "--retained-by needs a heap");
        self.arguments().inspect(|wanted| profile.choose_arguments(wanted));
        self.cleaned(profile)
    }

    pub(crate) fn of_heap(&self, graph: &Graph) -> Result<Weighed> {
        if !self.by_origin && self.retained_by.is_none() {
            return self.cleaned(CallTree::of_heap(graph, self.arguments()));
        }
        let owner = self.retained_by.map(|id| with_id(graph, id)).transpose()?;
        let nodes = owner.map_or_else(|| graph.nodes().collect(), |owner| owner.retained_nodes());
        let profile = CallTree::of_origins(graph, nodes).context(
            "this heap does not say where its nodes come from; capture it with tracking on, or with source locations",
        )?;
        self.cleaned(profile)
    }

    fn arguments(&self) -> Option<&[String]> {
        (self.merge_labels || !self.label_args.is_empty()).then_some(&self.label_args)
    }

    pub(crate) fn cleaned(&self, mut profile: CallTree) -> Result<Weighed> {
        let rules = self.own_rules()?;
        profile.clean(&if self.raw { rules } else { rules.with_presets(&profile) });
        let names = Vec::from_iter(profile.metrics.iter().map(|metric| &*metric.name));
        let wanted = self.metric.as_deref().unwrap_or(profile.whole_name(0));
        let index =
            (0..names.len()).find(|&index| [names[index], profile.whole_name(index)].contains(&wanted));
        let index =
            index.with_context(|| format!("there is no metric `{wanted}` here, but {}", names.join(", ")))?;
        let other_side = profile.other_side(index).filter(|_| profile.whole_name(index) == wanted);
        Ok(Weighed { profile, index, other_side })
    }

    fn own_rules(&self) -> Result<Rules> {
        let mut rules = Rules::default();
        let kept = self.keep.iter().map(|pattern| format!("keep name {pattern}"));
        let folded = self.fold.iter().map(|pattern| format!("fold name {pattern}"));
        for rule in kept.chain(folded).chain(self.rule.iter().cloned()) {
            rules.add(&rule).map_err(|(_, cause)| anyhow!("the rule `{rule}`: {cause}"))?;
        }
        if let Some(path) = &self.rules {
            let text = read_text(path).with_context(|| path.display().to_string())?;
            rules.add(&text).map_err(|(line, cause)| anyhow!("{}: line {line}: {cause}", path.display()))?;
        }
        Ok(rules)
    }
}
