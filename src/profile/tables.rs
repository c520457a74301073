//! Sums over stacks, by line or by function.

use std::cmp::Reverse;
use std::hash::Hash;

use hashbrown::HashMap;

use super::growing::{add, list, repeated, roomy};
use super::sides::split_side;
use super::{CallTree, Frame, TOP};

/// Metrics of bytes, and those that count the same blocks.
const COUNTS: [(&str, &str); 6] = [
    ("allocated_bytes", "allocations"),
    ("peak_bytes", "peak_blocks"),
    ("live_bytes", "live_blocks"),
    ("freed_bytes", "freed_blocks"),
    ("copied_bytes", "copies"),
    ("bytes", "objects"),
];

/// A value in some metric, and the number of blocks behind it if that is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Weight {
    /// In the metric that was asked for.
    pub value: u64,
    /// In the metric that [counts](CallTree::count_of) for it.
    pub count: u64,
}

impl std::ops::AddAssign for Weight {
    fn add_assign(&mut self, other: Self) {
        *self = Self { value: self.value + other.value, count: self.count + other.count };
    }
}

/// The weight of one line or function.
#[derive(Clone, Debug, Default)]
pub struct Sums {
    /// Of the stacks in which it is innermost.
    pub own: Weight,
    /// Of the stacks that have it anywhere. Recursion counts once.
    pub inclusive: Weight,
    /// Its outermost calls, of which there is at least one.
    pub calls: Vec<u32>,
}

impl CallTree {
    /// The metric that counts the blocks whose bytes are in `metric`.
    pub fn count_of(&self, metric: usize) -> Option<usize> {
        let (name, side) = split_side(&self.metrics[metric].name);
        self.side_named(COUNTS.iter().find(|(bytes, _)| *bytes == name)?.1, side)
    }

    /// Each call's own weight.
    pub fn weights(&self, metric: usize) -> Vec<Weight> {
        let counts = self.count_of(metric).map(|counts| &self.metrics[counts]);
        let weight = |call| Weight {
            value: self.metrics[metric].value(call),
            count: counts.map_or(0, |counts| counts.value(call)),
        };
        list((0..self.calls.len() as u32).map(weight))
    }

    /// By file and line, the greatest own value first. A frame with no file counts as its
    /// caller, and stacks with no file at all come under file 0.
    pub fn lines(&self, metric: usize) -> Vec<((u32, u32), Sums)> {
        let mut lines = self.sums(metric, |frame| (frame.file != 0).then_some((frame.file, frame.line)));
        let mut rest = Sums { calls: list([TOP]), ..Sums::default() };
        self.weights(metric).into_iter().for_each(|weight| rest.own += weight);
        for (_, Sums { own, .. }) in &lines {
            rest.own = Weight { value: rest.own.value - own.value, count: rest.own.count - own.count };
        }
        if rest.own.value > 0 {
            rest.inclusive = rest.own;
            let place = lines.partition_point(|(_, sums)| sums.own >= rest.own);
            add(&mut lines, ((0, 0), rest));
            lines[place..].rotate_right(1);
        }
        lines
    }

    /// By any key of frames, the greatest own value first. What has no weight is left out.
    pub fn sums<K: Copy + Ord + Hash>(
        &self,
        metric: usize,
        key: impl Fn(Frame) -> Option<K>,
    ) -> Vec<(K, Sums)> {
        let own = self.weights(metric);
        let (mut inclusive, mut sizes) = (list(own.iter().copied()), repeated(1, own.len()));
        for call in self.calls().rev() {
            let (caller, weight) = (self.caller(call) as usize, inclusive[call as usize]);
            inclusive[caller] += weight;
            sizes[caller] += sizes[call as usize];
        }
        // Where each call comes depth first. All below it then come directly after it.
        let (mut order, mut places, mut next) =
            (repeated(TOP, own.len()), repeated(0, own.len()), repeated(1, own.len()));
        for call in self.calls() {
            let place = next[self.caller(call) as usize];
            next[self.caller(call) as usize] += sizes[call as usize];
            (order[place], places[call as usize], next[call as usize]) = (call, place, place + 1);
        }
        let (mut all, mut innermost) = (HashMap::<K, (Sums, usize)>::new(), repeated(None, own.len()));
        for &call in order[1..].iter().filter(|&&call| inclusive[call as usize] != Weight::default()) {
            let (index, found) = (call as usize, key(self.frame(call)));
            if let Some(found) = found {
                let (sums, counted_up_to) = roomy(&mut all).entry(found).or_default();
                if places[index] >= *counted_up_to {
                    sums.inclusive += inclusive[index];
                    add(&mut sums.calls, call);
                    *counted_up_to = places[index] + sizes[index];
                }
            }
            innermost[index] = found.or(innermost[self.caller(call) as usize]);
            innermost[index]
                .into_iter()
                .for_each(|found| roomy(&mut all).entry(found).or_default().0.own += own[index]);
        }
        let mut rows = list(all.into_iter().map(|(key, (sums, _))| (key, sums)));
        rows.sort_unstable_by_key(|(key, sums)| (Reverse((sums.own.value, sums.inclusive.value)), *key));
        rows
    }

    /// The innermost calls of the stacks that pass one of `calls`, the heaviest first.
    pub fn stacks_through(&self, metric: usize, calls: &[u32]) -> Vec<(u32, Weight)> {
        let mut passes = repeated(false, self.calls.len());
        calls.iter().for_each(|&call| passes[call as usize] = true);
        self.calls().for_each(|call| passes[call as usize] |= passes[self.caller(call) as usize]);
        let mut stacks = list(
            (0..)
                .zip(self.weights(metric))
                .filter(|&(call, weight)| passes[call as usize] && weight.value > 0),
        );
        stacks.sort_unstable_by_key(|&(call, weight)| (Reverse(weight), call));
        stacks
    }
}
