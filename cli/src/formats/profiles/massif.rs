//! Valgrind's massif, and xtree in the same syntax. In a tree, children are callers.

use anyhow::{Context, Result, bail, ensure};

use super::lines::{Lines, whole_number, word};
use super::valgrind::{self, Located};
use super::{Reading, UNKNOWN_CALLERS};
use crate::output::number;

pub(super) fn begins(line: &str, next: &str) -> bool {
    line.starts_with("desc:") && (next.is_empty() || next.starts_with("cmd:") || next.starts_with("desc:"))
}

struct Node {
    line: u64,
    callers: u64,
    bytes: u64,
    text: String,
}

#[derive(Default)]
struct Snapshots {
    has_begun: bool,
    is_within_snapshot: bool,
    most_bytes: u64,
    /// With `--stacks=yes`.
    most_stack_bytes: u64,
    /// Depth first. Indentation may be lost, so only the counts give the shape.
    tree: Vec<Node>,
    missing_nodes: u64,
    /// Of massif's trees the largest, and of xtree's all, each with its metric.
    kept: Vec<(Option<usize>, Vec<Node>)>,
}

impl Snapshots {
    fn take(&mut self, line: &str, number: u64, reading: &mut Reading) -> Result<()> {
        if self.missing_nodes > 0 {
            let (callers, rest) = line
                .strip_prefix('n')
                .and_then(|line| line.split_once(':'))
                .context("the tree above lacks nodes")?;
            let ((bytes, text), callers) = (word(rest.trim_start()), whole_number(callers)?);
            self.tree.push(Node {
                line: number,
                callers,
                bytes: whole_number(bytes)?,
                text: text.to_owned(),
            });
            self.missing_nodes = (self.missing_nodes - 1).saturating_add(callers);
            if self.missing_nodes == 0 {
                self.end_tree(reading);
            }
            return Ok(());
        }
        match line.split_once('=').unwrap_or((line, "")) {
            _ if line.starts_with('#') => self.is_within_snapshot = true,
            ("snapshot", _) => self.has_begun = true,
            _ if !self.has_begun => {}
            ("time" | "mem_heap_extra_B", _) => {}
            ("mem_stacks_B", bytes) => {
                self.most_stack_bytes = self.most_stack_bytes.max(whole_number(bytes)?)
            }
            ("mem_heap_B", bytes) => self.most_bytes = self.most_bytes.max(whole_number(bytes)?),
            ("heap_tree", "empty") => self.is_within_snapshot = false,
            ("heap_tree", "detailed" | "peak") => self.missing_nodes = 1,
            _ => bail!("massif writes no such line"),
        }
        Ok(())
    }

    fn end_tree(&mut self, reading: &mut Reading) {
        let tree = std::mem::take(&mut self.tree);
        self.is_within_snapshot = false;
        let Some(root) = tree.first() else { return };
        match valgrind::xtree_metric(reading, word(&root.text).0) {
            None if self.kept.first().is_some_and(|(_, kept)| kept[0].bytes > root.bytes) => {}
            None => self.kept = vec![(None, tree)],
            metric => self.kept.push((metric, tree)),
        }
    }
}

pub(super) fn read(lines: &mut Lines<'_>, reading: &mut Reading) -> Result<()> {
    let mut snapshots = Snapshots::default();
    let is_cut = lines.each(|line, at| {
        // Only a whole line can be trusted to have its whole number.
        ensure!(!at.is_open || line.ends_with([')', '?']) || line.starts_with("heap_tree"), "cut off");
        snapshots.take(line, at.number, reading)
    })?;
    if is_cut || snapshots.is_within_snapshot || !snapshots.has_begun {
        reading.warn_of_cut(lines.number, "reading the snapshots so far");
        snapshots.end_tree(reading);
    } else {
        reading.warn_if_open(lines);
    }
    if snapshots.kept.iter().all(|(metric, _)| metric.is_none()) {
        let bytes = snapshots.kept.first().map_or(0, |(_, tree)| tree[0].bytes);
        reading.profile.metric("peak_bytes", "bytes");
        if snapshots.most_stack_bytes > 0 {
            let ([metric], frame) =
                (reading.metrics([("peak_stack_bytes", "bytes")]), reading.profile.named("(thread stacks)"));
            let call = reading.stack(&[frame]);
            reading.add(metric, call, snapshots.most_stack_bytes)?;
        }
        if snapshots.most_bytes > bytes {
            let (bytes, most) = (number(bytes), number(snapshots.most_bytes));
            reading.warn(format!(
                "its largest tree has {bytes} bytes, but a snapshot without a tree has {most}"
            ));
        }
    }
    snapshots.kept.iter().try_for_each(|(metric, tree)| add_tree(tree, metric.unwrap_or(0), lines, reading))
}

fn add_tree(tree: &[Node], metric: usize, lines: &mut Lines<'_>, reading: &mut Reading) -> Result<()> {
    let unknown = (0, reading.profile.named(UNKNOWN_CALLERS));
    // For the nodes above: how many callers are to come, and the bytes that none has yet taken.
    let (mut open, mut frames) = (Vec::<(u64, u64)>::new(), Vec::<Located>::new());
    let close = |reading: &mut Reading, frames: &mut Vec<Located>, bytes, is_whole: bool| {
        let stack = Vec::from_iter(frames[1..].iter().copied().chain((!is_whole).then_some(unknown)));
        frames.pop();
        let call = if bytes == 0 { return Ok(()) } else { valgrind::stack(reading, &stack) };
        reading.add(metric, call, bytes)
    };
    for node in tree {
        lines.number = node.line;
        if let Some((callers, bytes)) = open.last_mut() {
            (*callers, *bytes) = (
                *callers - 1,
                bytes.checked_sub(node.bytes).context("callers have more bytes than their callee")?,
            );
        }
        ensure!(frames.len() < 10_000, "the tree is deeper than any that massif writes");
        let is_pruned = node.text.starts_with("in ") && node.text.contains("threshold");
        frames.push(if is_pruned { unknown } else { valgrind::frame(reading, &node.text) });
        open.push((node.callers, node.bytes));
        let mut is_leaf = true;
        while let Some(&(0, bytes)) = open.last() {
            open.pop();
            close(reading, &mut frames, bytes, std::mem::take(&mut is_leaf))?;
        }
    }
    open.into_iter().rev().try_for_each(|(_, bytes)| close(reading, &mut frames, bytes, false))
}
