//! The assertion that a value does not grow, for every language.
//!
//! After a warm-up the run has four stages, each twice as long as the last, so that a buffer that
//! only doubles does so in every one. A path *keeps growing* if it is always larger in the third
//! stage than ever in the first, and in the fourth than in the second. No single jump does that,
//! such as a hash table's one resize. Its rise must also stand out from its noise.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::Subject;
use super::breakdown::{Breakdown, MOST_SHOWN, TypeNames, Weight};
use super::language::Language;
use super::size::{heading, or_panic, whole_bytes};
use crate::graph::Graph;
use crate::graph::fallible::{OrPanic, TryMap, append, collected};
use crate::model::{Counted, Grouped};

const STAGES: usize = 4;
/// A stage shares its last reading with the next.
const READINGS_PER_STAGE: usize = 6;
const READINGS: usize = STAGES * READINGS_PER_STAGE + 1;
/// Among thousands of noisy paths one will rise by chance, but not by so many times its largest fall.
const TIMES_NOISE: u64 = 3;
/// With fewer, a stage might have none.
const FEWEST_STEPS: u64 = 8;

#[derive(Clone, Copy, Debug, Default)]
struct Series([Weight; READINGS]);

impl Series {
    /// What is allocated, and what of that is used: a leak can hide in spare capacity for long.
    const MEASURES: [fn(Weight) -> u64; 2] =
        [|weight| weight.bytes, |weight| weight.bytes.saturating_sub(weight.spare_bytes)];

    fn stage(&self, number: usize, measure: fn(Weight) -> u64) -> impl Iterator<Item = u64> {
        self.0[number * READINGS_PER_STAGE..][..=READINGS_PER_STAGE].iter().copied().map(measure)
    }

    fn keeps_growing(&self) -> bool {
        Self::MEASURES.into_iter().any(|measure| {
            let rise = |from, to| {
                let (low, high) = (self.stage(from, measure).max(), self.stage(to, measure).min());
                high.unwrap_or(0).saturating_sub(low.unwrap_or(0))
            };
            let falls = self.0.windows(2).map(|pair| measure(pair[0]).saturating_sub(measure(pair[1])));
            rise(0, 2) > 0
                && rise(1, 3) > 0
                && rise(0, 3) > falls.max().unwrap_or(0).saturating_mul(TIMES_NOISE)
        })
    }

    fn ends_higher(&self) -> bool {
        let floor = |number, measure| self.stage(number, measure).min();
        Self::MEASURES.into_iter().any(|measure| floor(0, measure) < floor(STAGES - 1, measure))
    }

    fn gain(&self) -> u64 {
        let gains =
            Self::MEASURES.map(|measure| measure(self.0[READINGS - 1]).saturating_sub(measure(self.0[0])));
        gains[0].max(gains[1])
    }
}

/// The readings of one value. Its user runs the steps.
#[derive(Debug)]
pub struct GrowthCheck {
    heading: String,
    language: Language,
    type_names: TypeNames,
    /// After how many steps each reading is taken. Uneven distances keep a cycle from looking like a slope.
    schedule: [u64; READINGS],
    steps_done: u64,
    total: Series,
    paths: HashMap<String, Series>,
}

impl GrowthCheck {
    /// The error is for numbers that could show nothing.
    pub fn new(name: &str, language: Language, warm_up: u64, steps: u64) -> Result<Self, String> {
        let Some(last) = warm_up.checked_add(steps).filter(|&last| steps >= FEWEST_STEPS && last < 1 << 48)
        else {
            return Err(text!(
                "growth needs from {FEWEST_STEPS} to 2^48 steps, and there are {steps} after {warm_up} to warm up"
            ));
        };
        let first = warm_up.max(last >> STAGES).max(1) as f64;
        let share = |reading: usize| reading as f64 / (READINGS - 1) as f64;
        Ok(Self {
            heading: heading(name, None),
            language,
            type_names: language.type_names(),
            schedule: std::array::from_fn(|reading| {
                (first * (last as f64 / first).powf(share(reading))).round() as u64
            }),
            steps_done: 0,
            total: Series::default(),
            paths: HashMap::new(),
        })
    }

    /// Takes the value's graph, first before any step. Returns how many steps to run before
    /// the next, or 0 if the value has passed. The error is the failure's message.
    pub fn add(&mut self, graph: &Graph) -> Result<u64, String> {
        let size = graph.size();
        let bytes = whole_bytes(size, self.language, || text!("{}", self.heading))?;
        let due = self.schedule.partition_point(|&steps| steps < self.steps_done)
            ..self.schedule.partition_point(|&steps| steps <= self.steps_done);
        self.total.0[due.clone()].fill(Weight { bytes, spare_bytes: size.spare_bytes() });
        for (path, weight) in Breakdown::in_language(graph, self.type_names, self.language).0 {
            self.paths.with_room().or_panic().entry(path).or_default().0[due.clone()].fill(weight);
        }
        match self.schedule.get(due.end) {
            Some(&next) => Ok(next - std::mem::replace(&mut self.steps_done, next)),
            None => self.verdict().map(|()| 0),
        }
    }

    fn verdict(&self) -> Result<(), String> {
        // Where types tell little, a tree's bytes wander between paths as it is rebalanced.
        let trusts_paths = self.type_names == TypeNames::Exact || self.total.ends_higher();
        let blames_paths = trusts_paths && self.paths.values().any(Series::keeps_growing);
        if !blames_paths && !self.total.keeps_growing() {
            return Ok(());
        }
        let is_blamed =
            |series: &Series| if blames_paths { series.keeps_growing() } else { series.gain() > 0 };
        let mut blamed = collected(self.paths.iter().filter(|(_, series)| is_blamed(series))).or_panic();
        blamed.sort_unstable_by_key(|(path, series)| (Reverse(series.gain()), *path));

        let (first, last) = (self.schedule[0], self.schedule[READINGS - 1]);
        let mut message = text!(
            "{} keeps growing: {} after {}, and {} after {}\nwhat kept growing:",
            self.heading,
            Counted(self.total.0[0].bytes, "byte"),
            Counted(first, "step"),
            Grouped(self.total.0[READINGS - 1].bytes),
            Grouped(last),
        );
        for (path, series) in blamed.into_iter().take(MOST_SHOWN) {
            let (gain, each) =
                (text!("+{}", Grouped(series.gain())), series.gain() as f64 / (last - first) as f64);
            append(&mut message, format_args!("\n{gain:>14}  {path} ({each:.1} for each step)")).or_panic();
        }
        Err(text!(
            "{message}\nto accept: if it has a bound, let it get there first, with {}",
            self.language.warm_up(last)
        ))
    }
}

/// Behind [`assert_no_growth!`](crate::assert_no_growth).
#[track_caller]
pub fn check_no_growth<S: Subject + ?Sized>(
    subject: &mut S,
    name: &str,
    (warm_up, steps): (usize, usize),
    mut step: impl FnMut(&mut S, usize),
) {
    let check = or_panic(GrowthCheck::new(name, Language::Rust, warm_up as u64, steps as u64));
    let (mut check, mut numbers) = (GrowthCheck { type_names: subject.type_names(), ..check }, 0..);
    while let steps @ 1.. = or_panic(check.add(&subject.heap_graph())) {
        numbers.by_ref().take(steps as usize).for_each(|number| step(subject, number));
    }
}
