//! The sorts of gap in a snapshot, and what each does to a comparison.

use std::fmt;

use heapwalk::GapReason::{self, *};
use heapwalk::Size;
use heapwalk::toolkit::files::GAP_REASONS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    /// Only types are missing, and no block is. That is usual for a whole process.
    Untyped,
    /// It hides the same parts of the same value in each walk, so what it leaves can be compared.
    Steady,
    /// Memory that makes no sense. It is steady if every snapshot has it, and otherwise an accident.
    Fault,
    /// It hides another part each time, which would look like growth or hide some.
    Accident,
}

fn effect(reason: GapReason) -> Effect {
    match reason {
        Guess | NoDebugInformation => Effect::Untyped,
        UnknownSize | Untracked => Effect::Steady,
        Locked | Unsupported | ObjectBudget | TimeBudget | ScratchBudget | OutOfMemory => Effect::Accident,
        _ => Effect::Fault,
    }
}

/// What a size misses, in words, unless that is only types.
pub(super) fn shortfall(size: &Size) -> Option<String> {
    let hides_blocks = |reason| effect(reason) != Effect::Untyped;
    if let Some(gap) = size.gaps().iter().find(|gap| hides_blocks(gap.reason())) {
        return Some(format!("its first gap is {gap}"));
    }
    let unlisted = Gaps::of(size).reasons.into_iter().find(|&reason| hides_blocks(reason));
    unlisted.map(|reason| format!("one of its gaps is: {reason}"))
}

/// What a snapshot lacks.
#[derive(Clone, Debug, Default)]
pub(crate) struct Gaps {
    /// Each once.
    reasons: Vec<GapReason>,
    /// Whether it fails its checksum, and so lacks all.
    is_damaged: bool,
}

impl Gaps {
    pub(super) const DAMAGED: Self = Self { reasons: Vec::new(), is_damaged: true };

    pub(super) fn of(size: &Size) -> Self {
        let reasons = GAP_REASONS.iter().copied().filter(|&reason| size.gap_count(reason) > 0);
        Self { reasons: reasons.collect(), is_damaged: false }
    }

    pub(super) fn extend(&mut self, reasons: impl IntoIterator<Item = GapReason>) {
        for reason in reasons {
            if !self.reasons.contains(&reason) {
                self.reasons.push(reason);
            }
        }
    }

    pub(super) fn reasons(&self) -> &[GapReason] {
        &self.reasons
    }

    pub(super) fn with_effect(&self, wanted: Effect) -> Self {
        let reasons = self.reasons.iter().copied().filter(|&reason| effect(reason) == wanted);
        Self { reasons: reasons.collect(), is_damaged: self.is_damaged && wanted == Effect::Accident }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.reasons.is_empty() && !self.is_damaged
    }

    pub(crate) fn in_words(&self) -> Vec<String> {
        self.reasons
            .iter()
            .map(GapReason::to_string)
            .chain(self.is_damaged.then(|| "damaged".to_owned()))
            .collect()
    }
}

impl fmt::Display for Gaps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.in_words().join(", "))
    }
}
