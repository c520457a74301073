use std::time::Duration;

use super::rules::Rules;

/// What a walk does at a static object.
///
/// Whatever the policy, a static root is entered, and so is every static that
/// it reaches through statics alone: optimisers make constants static. A
/// registered range is never entered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Statics {
    /// Count its own bytes as static, and go no further.
    #[default]
    Stop,
    /// Follow its pointers too, which may lead back into the heap.
    Enter,
    /// As `Enter`, and also follow what the code of any object refers to.
    EnterAndFollowCode,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Options {
    pub(super) statics: Statics,
    pub(super) follows_weak: bool,
    pub(super) excerpt_bytes: usize,
    pub(super) rules: Rules,
    pub(super) max_objects: Option<u64>,
    pub(super) max_time: Option<Duration>,
    pub(super) max_scratch_bytes: Option<usize>,
}
