//! How each language spells what a failure advises.

use super::breakdown::TypeNames;

/// The language of the test that made an assertion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Language {
    Rust,
    C,
    Haskell,
    Ocaml,
    Python,
}

impl Language {
    /// A Rust test knows better from its subject.
    pub(super) fn type_names(self) -> TypeNames {
        if self == Self::Rust { TypeNames::Exact } else { TypeNames::Loose }
    }

    /// To a user of Python, an array's data is as much a part of a value as a list's is.
    pub(super) fn counts_external_bytes(self) -> bool {
        self == Self::Python
    }

    pub(super) fn skip(self) -> &'static str {
        match self {
            Self::Rust => "skip that field",
            Self::C => "leave that field out with `heapwalk_walker_skip_field`",
            Self::Haskell => "leave that field out with `optSkipFields`",
            Self::Ocaml => "leave that field out with `make_options ~skip_fields`",
            Self::Python => "leave that type out with `skip=[...]`",
        }
    }

    pub(super) fn warm_up(self, steps: u64) -> String {
        match self {
            Self::Rust => text!("`warm_up = {steps}`"),
            Self::C => text!("{steps} as the `warm_up` of `HEAPWALK_ASSERT_NO_GROWTH`"),
            Self::Haskell => {
                text!("`assertNoGrowthWith defaultOptions defaultSteps {{stepsWarmUp = {steps}}}`")
            }
            Self::Ocaml => text!("`~warm_up:{steps}`"),
            Self::Python => text!("`warm_up={steps}`"),
        }
    }

    pub(super) fn tolerance(self, percent: u64, is_tight: bool) -> String {
        match (self, is_tight) {
            (Self::Rust, false) => text!("`tolerance = {percent}%`"),
            (Self::Rust, true) => text!("`within = {percent}%`"),
            (Self::C, false) => text!("`HEAPWALK_ASSERT_BASELINE(..., {percent}, false)`"),
            (Self::C, true) => text!("`HEAPWALK_ASSERT_BASELINE(..., {percent}, true)`"),
            (Self::Haskell, false) => text!("`assertBaseline (UpTo {percent})`"),
            (Self::Haskell, true) => text!("`assertBaseline (Within {percent})`"),
            (Self::Ocaml, false) => text!("`~tolerance:(Up_to {percent})`"),
            (Self::Ocaml, true) => text!("`~tolerance:(Within {percent})`"),
            (Self::Python, false) => text!("`tolerance={percent}`"),
            (Self::Python, true) => text!("`tolerance={percent}, tight=True`"),
        }
    }
}
