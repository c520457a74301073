//! Flame graphs.

mod svg;

use hashbrown::HashMap;

use super::growing::{add, list, repeated, roomy, sorted};
use super::{CallTree, Column, Frame, TOP};

/// What is lighter than this share of the whole gets no box, however far one zooms.
const FINEST: u64 = 50_000;

/// A picture before it is drawn.
#[derive(Debug)]
pub struct Flame {
    /// Its frames are names alone. Its metrics are the value, and in a difference the earlier one.
    tree: CallTree,
    is_inverted: bool,
}

impl Flame {
    /// Callees stand on their callers.
    pub fn of(mut profile: CallTree, metric: usize) -> Self {
        profile.limit_labels(metric);
        profile.metrics.swap(0, metric);
        profile.metrics.truncate(1);
        profile.merge_by_title();
        Self { tree: profile, is_inverted: false }
    }

    /// Colours each box by how it has changed since `earlier`. What has gone keeps its width.
    /// `None` if the fractions of one do not fit beside the total of the other.
    pub fn since(mut self, mut earlier: Self) -> Option<Self> {
        let (tree, old) = (&mut self.tree, &mut earlier.tree);
        let decimals = tree.metrics[0].decimals.max(old.metrics[0].decimals);
        (tree.metrics[0].refine(decimals) && old.metrics[0].refine(decimals)).then_some(())?;
        let (mut calls, mut values) = (list([TOP]), Column::default());
        for call in old.calls() {
            let frame = tree.named(old.names.text(old.frame(call).name));
            let new = tree.call(calls[old.caller(call) as usize], frame);
            add(&mut calls, new);
        }
        (0..).zip(calls).all(|(call, new)| values.add(new, old.metrics[0].value(call))).then_some(())?;
        add(&mut tree.metrics, values);
        Some(self)
    }

    /// Innermost frames come first, and their callers hang below them.
    pub fn inverted(mut self) -> Self {
        let (widths, old) = (self.own_widths(), self.tree.clone());
        let least = self.tree.inclusive(|call| widths[call as usize])[0] / FINEST;
        let tree = &mut self.tree;
        tree.take_calls();
        tree.folded.clear();
        let mut moves = repeated(TOP, old.calls.len());
        // For each new call, the stacks that pass it: their innermost call, and the one that is next.
        let mut open = list([(
            TOP,
            list(old.calls().filter(|&call| widths[call as usize] > 0).map(|call| (call, call))),
        )]);
        while let Some((inner, stacks)) = open.pop() {
            let mut groups = HashMap::<u32, (u64, Vec<_>)>::new();
            for (stack, next) in stacks.into_iter().filter(|&(_, next)| next != TOP) {
                let (width, members) = roomy(&mut groups).entry(old.frame(next).name).or_default();
                *width = width.saturating_add(widths[stack as usize]);
                add(members, (stack, next));
            }
            for (name, (_, mut members)) in
                sorted(groups).into_iter().filter(|(_, (width, _))| *width > least)
            {
                let call = tree.call(inner, Frame { name, ..Frame::default() });
                for (stack, next) in &mut members {
                    old.folded.get(next).into_iter().flatten().for_each(|&name| tree.note_folded(call, name));
                    (moves[*stack as usize], *next) = (call, old.caller(*next));
                }
                add(&mut open, (call, members));
            }
        }
        tree.move_weights(&moves);
        Self { is_inverted: true, ..self }
    }

    fn own_widths(&self) -> Vec<u64> {
        let width = |call| self.tree.metrics.iter().map(|metric| metric.value(call)).max().unwrap_or(0);
        list((0..self.tree.calls.len() as u32).map(width))
    }
}
