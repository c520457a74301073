//! The numbers of the header's enums: each is its place in a list. New ones go
//! at the end.

use heapwalk::ocaml::Region;
use heapwalk::table::Role;
use heapwalk::toolkit::checks::Language;
use heapwalk::{GapReason, Kind, SkipReason, Statics};

pub const GAP_REASONS: &[GapReason] = {
    use GapReason::*;
    &[
        Null,
        Misaligned,
        Unreadable,
        UnknownHeader,
        BadLength,
        Overlap,
        Locked,
        Unsupported,
        ObjectBudget,
        TimeBudget,
        ScratchBudget,
        OutOfMemory,
        UnknownSize,
        Guess,
        NoDebugInformation,
        Untracked,
    ]
};

pub const SKIP_REASONS: &[SkipReason] =
    &[SkipReason::Static, SkipReason::Weak, SkipReason::Thread, SkipReason::Rule, SkipReason::Borrow];

pub const KINDS: &[Kind] = {
    use Kind::*;
    &[Record, Function, Thunk, Indirection, Bytes, Array, Variable, Weak, Thread, Stack, Internal]
};

pub const STATICS: &[Statics] = &[Statics::Stop, Statics::Enter, Statics::EnterAndFollowCode];

pub const LANGUAGES: &[Language] = &[Language::C, Language::Haskell, Language::Ocaml, Language::Python];

pub const ROLES: &[Role] = &[Role::Strong, Role::Weak, Role::Borrowed];

pub const REGIONS: &[Region] = &[Region::Foreign, Region::Heap, Region::Static];

#[derive(Clone, Copy, Debug)]
pub enum Form {
    Pointer,
    Run,
    Buffer,
    External,
    Hidden,
}

pub const FORMS: &[Form] = &[Form::Pointer, Form::Run, Form::Buffer, Form::External, Form::Hidden];

#[derive(Clone, Copy, Debug)]
pub enum Setting {
    Statics,
    FollowWeak,
    MaxObjects,
    MaxNanoseconds,
    MaxScratchBytes,
    SystemCalls,
    Paused,
    ExcerptBytes,
}

pub const OPTIONS: &[Setting] = {
    use Setting::*;
    &[Statics, FollowWeak, MaxObjects, MaxNanoseconds, MaxScratchBytes, SystemCalls, Paused, ExcerptBytes]
};

pub fn code<T: PartialEq>(list: &[T], value: T) -> u32 {
    list.iter().position(|listed| *listed == value).expect("every value has a code") as u32
}

pub fn decode<T: Copy>(list: &[T], code: u64, name: &str) -> crate::boundary::Result<T> {
    let value = usize::try_from(code).ok().and_then(|code| list.get(code));
    value.copied().ok_or_else(|| crate::boundary::bad_argument(format_args!("{code} is no {name}")))
}
