//! The live bytes that the tracker knows of and a graph's roots do not reach.

use super::{Graph, Names, Site};

#[derive(Debug)]
pub(crate) struct Unreached {
    /// Of all stacks, also those that are not listed.
    pub(crate) bytes: u64,
    /// Whether the figures are scaled up from samples.
    pub(crate) is_estimate: bool,
    pub(crate) stacks: UnreachedStacks,
}

#[derive(Debug)]
pub(crate) enum UnreachedStacks {
    /// The tracker's numbers for them, with their bytes, as of so many clears of its table.
    /// Names take long to find, and only a file needs them.
    #[cfg(feature = "track")]
    OfTracker {
        stacks: Vec<(u32, u64)>,
        clears: u64,
    },
    Named(NamedStacks),
}

impl UnreachedStacks {
    pub(crate) fn named(&self) -> Option<&NamedStacks> {
        match self {
            #[cfg(feature = "track")]
            Self::OfTracker { .. } => None,
            Self::Named(named) => Some(named),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct NamedStacks {
    pub(crate) names: Names,
    /// Each comes after its caller.
    pub(crate) sites: Vec<Site>,
    /// The innermost site of each stack, with its bytes.
    pub(crate) stacks: Vec<(u32, u64)>,
}

impl Graph {
    /// `None` unless the tracker was on.
    pub(crate) fn unreached(&self) -> Option<&Unreached> {
        self.unreached.as_ref()
    }

    pub(crate) fn set_unreached(&mut self, unreached: Unreached) {
        self.unreached = Some(unreached);
    }
}
