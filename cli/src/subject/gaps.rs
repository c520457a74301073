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
    let unlisted = Gaps::of(size).0.into_iter().find(|&reason| hides_blocks(reason));
    unlisted.map(|reason| format!("one of its gaps is: {reason}"))
}

/// Reasons for gaps, each once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Gaps(Vec<GapReason>);

impl Gaps {
    pub(super) fn of(size: &Size) -> Self {
        Self(GAP_REASONS.iter().copied().filter(|&reason| size.gap_count(reason) > 0).collect())
    }

    pub(super) fn extend(&mut self, reasons: impl IntoIterator<Item = GapReason>) {
        for reason in reasons {
            if !self.0.contains(&reason) {
                self.0.push(reason);
            }
        }
    }

    pub(crate) fn reasons(&self) -> &[GapReason] {
        &self.0
    }

    pub(super) fn with_effect(&self, wanted: Effect) -> Self {
        Self(self.0.iter().copied().filter(|&reason| effect(reason) == wanted).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Gaps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(GapReason::to_string)).join(", "))
    }
}
