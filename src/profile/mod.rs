//! Weighted stacks, from a heap's dominator tree or from a profiler.

mod cleanup;
mod flame;
mod growing;
mod heap;
mod labels;
mod origins;
mod pattern;
mod rules;
mod sides;
mod tables;

pub use flame::Flame;
use growing::{add, list, map_of, repeated, roomy, sorted, text};
use hashbrown::HashMap;
pub use rules::Rules;
pub use sides::{EARLIER, OtherSide};
pub use tables::{Sums, Weight};

use crate::graph::fallible::{OrPanic, TryVec};
use crate::graph::{Labelled, Names};
use crate::model::Grouped;

/// The call above all stacks.
pub const TOP: u32 = 0;
/// So many of the frames that were folded into one are remembered.
const MOST_FOLDED: usize = 6;

/// A tree of calls, each with a weight of its own in every metric.
#[derive(Debug)]
pub struct CallTree {
    /// Every text. The empty one is 0.
    pub names: Names,
    /// The first is the one to show by default.
    pub metrics: Vec<Column>,
    /// Whether frames are types that hold each other, not functions that call each other.
    pub is_heap: bool,
    /// Calls to keep track of: as calls are folded and merged, each becomes the one that takes its
    /// weight. The tree [of a heap](Self::of_heap) has that of each node here, by the node's id.
    pub followed: Vec<u32>,
    frames: Vec<Frame>,
    frame_ids: HashMap<Frame, u32>,
    /// A caller and a frame. Each comes after its caller.
    calls: Vec<(u32, u32)>,
    call_ids: HashMap<(u32, u32), u32>,
    /// For a call, the names of what was folded into it.
    folded: HashMap<u32, Vec<u32>>,
}

/// Its texts are ids of names, so 0 is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frame {
    /// A function, or on a heap a type.
    pub name: u32,
    /// What tells it from others of its name.
    pub label: u32,
    /// On a heap, the field that leads to it.
    pub field: u32,
    /// Its source file.
    pub file: u32,
    /// From 1, or 0 if not known.
    pub line: u32,
    /// The program or library that has it.
    pub module: u32,
    /// What its source knows of it and a rule cannot tell.
    pub role: FrameRole,
}

/// See [`Frame::role`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FrameRole {
    /// The rules decide.
    #[default]
    Ordinary,
    /// It is folded unless a rule keeps it.
    Plumbing,
    /// It is no function, and stays above the start of its stacks.
    Thread,
}

/// The weight of every call in one metric.
#[derive(Debug, Default)]
pub struct Column {
    /// As users ask for it.
    pub name: String,
    /// `bytes`, `count` or `nanoseconds`, for example.
    pub unit: String,
    /// So many digits of each value lie behind the decimal point.
    pub decimals: u32,
    total: u64,
    /// For each call, up to the last that has one.
    values: Vec<u64>,
}

impl Column {
    /// The sum of all values.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// The call's own.
    pub fn value(&self, call: u32) -> u64 {
        self.values.get(call as usize).copied().unwrap_or(0)
    }

    /// Refuses what would overflow the total, so no sum of values can overflow.
    #[must_use]
    pub fn add(&mut self, call: u32, value: u64) -> bool {
        let Some(total) = self.total.checked_add(value) else { return false };
        if value > 0 {
            self.values.try_lengthen(call as usize + 1, 0).or_panic();
            self.values[call as usize] += value;
        }
        self.total = total;
        true
    }

    /// Makes room for more digits behind the decimal point, unless the total would overflow.
    #[must_use]
    pub fn refine(&mut self, decimals: u32) -> bool {
        let Some(factor) = 10u64.checked_pow(decimals.saturating_sub(self.decimals)) else { return false };
        let Some(total) = self.total.checked_mul(factor) else { return false };
        if factor > 1 {
            self.values.iter_mut().for_each(|value| *value *= factor);
            (self.total, self.decimals) = (total, decimals);
        }
        true
    }

    /// A value for people, with thousands separators.
    pub fn show(&self, value: u64) -> String {
        let one = 10u64.pow(self.decimals);
        let fraction = text(format_args!(".{:01$}", value % one, self.decimals as usize));
        text(format_args!("{}{}", Grouped(value / one), fraction.trim_end_matches('0').trim_end_matches('.')))
    }
}

impl Default for CallTree {
    fn default() -> Self {
        let mut names = Names::default();
        names.intern("");
        Self {
            metrics: Vec::new(),
            is_heap: false,
            followed: Vec::new(),
            frames: list([Frame { name: names.intern("all"), ..Frame::default() }]),
            frame_ids: HashMap::new(),
            calls: list([(TOP, 0)]),
            call_ids: HashMap::new(),
            folded: HashMap::new(),
            names,
        }
    }
}

impl CallTree {
    /// The index of the metric of this name, which is added if it is new.
    pub fn metric(&mut self, name: &str, unit: &str) -> usize {
        self.metrics.iter().position(|metric| metric.name == name).unwrap_or_else(|| {
            add(&mut self.metrics, Column { name: text(name), unit: text(unit), ..Column::default() });
            self.metrics.len() - 1
        })
    }

    /// The call of `frame` from `caller`, which is added if it is new.
    pub fn call(&mut self, caller: u32, frame: Frame) -> u32 {
        let frame = *roomy(&mut self.frame_ids).entry(frame).or_insert_with(|| {
            add(&mut self.frames, frame);
            self.frames.len() as u32 - 1
        });
        *roomy(&mut self.call_ids).entry((caller, frame)).or_insert_with(|| {
            add(&mut self.calls, (caller, frame));
            self.calls.len() as u32 - 1
        })
    }

    /// The innermost call of these frames, of which the outermost comes first.
    pub fn stack(&mut self, frames: impl IntoIterator<Item = Frame>) -> u32 {
        frames.into_iter().fold(TOP, |caller, frame| self.call(caller, frame))
    }

    /// A frame of which only the name is known.
    pub fn named(&mut self, name: &str) -> Frame {
        Frame { name: self.names.intern(name), ..Frame::default() }
    }

    /// All but [`TOP`], each after its caller.
    pub fn calls(&self) -> std::ops::Range<u32> {
        1..self.calls.len() as u32
    }

    /// What a call calls.
    pub fn frame(&self, call: u32) -> Frame {
        self.frames[self.calls[call as usize].1 as usize]
    }

    /// The call above.
    pub fn caller(&self, call: u32) -> u32 {
        self.calls[call as usize].0
    }

    /// The call and those above it, without [`TOP`].
    pub fn upwards(&self, call: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(call), |&call| Some(self.caller(call))).take_while(|&call| call != TOP)
    }

    /// How a frame is shown: `field: Name(~ label ~)`.
    pub fn title(&self, frame: Frame) -> String {
        text(self.shown_title(frame))
    }

    pub(crate) fn shown_title(&self, frame: Frame) -> Title<'_> {
        let [field, name, label, module] =
            [frame.field, frame.name, frame.label, frame.module].map(|id| self.names.text(id));
        Title { field, name, label, module: pattern::base_name(module) }
    }

    /// Merges the calls that look alike, whatever their lines. Each frame is then a name alone.
    pub fn merge_by_title(&mut self) {
        self.change_frames(|profile, frame| profile.named(&profile.title(frame)));
    }

    /// Changes each frame, and merges the calls that become equal.
    pub fn change_frames(&mut self, mut change: impl FnMut(&mut Self, Frame) -> Frame) {
        let changed = list((0..self.frames.len()).map(|id| change(self, self.frames[id])));
        let mut moves = list([TOP]);
        for &(caller, frame) in &self.take_calls()[1..] {
            let call = self.call(moves[caller as usize], changed[frame as usize]);
            add(&mut moves, call);
        }
        for (call, names) in sorted(std::mem::take(&mut self.folded)) {
            names.into_iter().for_each(|name| self.note_folded(moves[call as usize], name));
        }
        self.move_weights(&moves);
    }

    /// Leaves only [`TOP`]. The weights must then be moved.
    fn take_calls(&mut self) -> Vec<(u32, u32)> {
        self.call_ids.clear();
        std::mem::replace(&mut self.calls, list([(TOP, 0)]))
    }

    fn move_weights(&mut self, moves: &[u32]) {
        self.followed.iter_mut().for_each(|call| *call = moves[*call as usize]);
        for metric in &mut self.metrics {
            let old = std::mem::replace(&mut metric.values, repeated(0, self.calls.len()));
            old.iter().zip(moves).for_each(|(value, &call)| metric.values[call as usize] += value);
        }
    }

    fn note_folded(&mut self, call: u32, name: u32) {
        let names = roomy(&mut self.folded).entry(call).or_default();
        // One more tells that there are more.
        if name != 0 && names.len() <= MOST_FOLDED && !names.contains(&name) {
            add(names, name);
        }
    }

    /// For each call, the sum of `own` over it and all below it.
    fn inclusive(&self, own: impl Fn(u32) -> u64) -> Vec<u64> {
        let mut sums = list((0..self.calls.len() as u32).map(own));
        for call in self.calls().rev() {
            let caller = self.caller(call) as usize;
            sums[caller] = sums[caller].saturating_add(sums[call as usize]);
        }
        sums
    }
}

/// Shows a frame with no allocation.
pub(crate) struct Title<'t> {
    field: &'t str,
    name: &'t str,
    label: &'t str,
    module: &'t str,
}

impl std::fmt::Display for Title<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [before, name, after] = match (self.name, self.module) {
            ("", "") => ["[", "unknown", "]"],
            ("", module) if module.starts_with('[') => ["", module, ""],
            ("", module) => ["[", module, "]"],
            (name, _) => ["", name, ""],
        };
        let colon = if self.field.is_empty() { "" } else { ": " };
        write!(f, "{}{colon}{}", self.field, Labelled(format_args!("{before}{name}{after}"), self.label))
    }
}

/// A derived one would abort if memory ran out.
impl Clone for CallTree {
    fn clone(&self) -> Self {
        let column = |old: &Column| Column {
            name: text(&old.name),
            unit: text(&old.unit),
            values: list(old.values.iter().copied()),
            ..*old
        };
        Self {
            names: self.names.try_clone().or_panic(),
            metrics: list(self.metrics.iter().map(column)),
            is_heap: self.is_heap,
            followed: list(self.followed.iter().copied()),
            frames: list(self.frames.iter().copied()),
            frame_ids: map_of(self.frame_ids.iter().map(|(&frame, &id)| (frame, id))),
            calls: list(self.calls.iter().copied()),
            call_ids: map_of(self.call_ids.iter().map(|(&call, &id)| (call, id))),
            folded: map_of(self.folded.iter().map(|(&call, names)| (call, list(names.iter().copied())))),
        }
    }
}
