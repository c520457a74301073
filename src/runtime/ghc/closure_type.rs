//! GHC's closure and frame types, grouped by how they are laid out.

use crate::model::Kind;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum ClosureType {
    #[default]
    Unknown,
    Constr,
    Fun,
    FunStatic,
    Thunk,
    ThunkStatic,
    Selector,
    Bco,
    Ap,
    Pap,
    ApStack,
    Ind,
    IndStatic,
    Blackhole,
    BlockingQueue,
    MVar,
    TVar,
    MutVar,
    ArrWords,
    Array,
    SmallArray,
    Weak,
    Prim,
    Tso,
    Stack,
    TrecChunk,
    Whitehole,
    Compact,
    Continuation,
    SmallFrame,
    BigFrame,
    BcoFrame,
    FunFrame,
}

use ClosureType::*;

/// The constants of `ClosureTypes.h` that every supported GHC has.
pub(super) const CONSTANTS: &[(ClosureType, &str)] = &[
    (Constr, "CONSTR CONSTR_1_0 CONSTR_0_1 CONSTR_2_0 CONSTR_1_1 CONSTR_0_2 CONSTR_NOCAF"),
    (Fun, "FUN FUN_1_0 FUN_0_1 FUN_2_0 FUN_1_1 FUN_0_2"),
    (FunStatic, "FUN_STATIC"),
    (Thunk, "THUNK THUNK_1_0 THUNK_0_1 THUNK_2_0 THUNK_1_1 THUNK_0_2"),
    (ThunkStatic, "THUNK_STATIC"),
    (Selector, "THUNK_SELECTOR"),
    (Bco, "BCO"),
    (Ap, "AP"),
    (Pap, "PAP"),
    (ApStack, "AP_STACK"),
    (Ind, "IND"),
    (IndStatic, "IND_STATIC"),
    (Blackhole, "BLACKHOLE"),
    (BlockingQueue, "BLOCKING_QUEUE"),
    (MVar, "MVAR_CLEAN MVAR_DIRTY"),
    (TVar, "TVAR"),
    (MutVar, "MUT_VAR_CLEAN MUT_VAR_DIRTY"),
    (ArrWords, "ARR_WORDS"),
    (Array, "MUT_ARR_PTRS_CLEAN MUT_ARR_PTRS_DIRTY MUT_ARR_PTRS_FROZEN_CLEAN MUT_ARR_PTRS_FROZEN_DIRTY"),
    (SmallArray, "SMALL_MUT_ARR_PTRS_CLEAN SMALL_MUT_ARR_PTRS_DIRTY"),
    (SmallArray, "SMALL_MUT_ARR_PTRS_FROZEN_CLEAN SMALL_MUT_ARR_PTRS_FROZEN_DIRTY"),
    (Weak, "WEAK"),
    (Prim, "PRIM MUT_PRIM"),
    (Tso, "TSO"),
    (Stack, "STACK"),
    (TrecChunk, "TREC_CHUNK"),
    (Whitehole, "WHITEHOLE"),
    (Compact, "COMPACT_NFDATA"),
    (SmallFrame, "RET_SMALL UPDATE_FRAME CATCH_FRAME UNDERFLOW_FRAME STOP_FRAME"),
    (SmallFrame, "ATOMICALLY_FRAME CATCH_RETRY_FRAME CATCH_STM_FRAME"),
    (BigFrame, "RET_BIG"),
    (BcoFrame, "RET_BCO"),
    (FunFrame, "RET_FUN"),
];

/// Those that came with 9.6 and 9.14.
pub(super) const LATER_CONSTANTS: &[(ClosureType, &str)] =
    &[(Continuation, "CONTINUATION"), (SmallFrame, "ANN_FRAME")];

impl ClosureType {
    pub(super) fn kind(self) -> Kind {
        match self {
            Constr => Kind::Record,
            Fun | FunStatic | Pap | Bco | Continuation => Kind::Function,
            Thunk | ThunkStatic | Selector | Ap | ApStack => Kind::Thunk,
            Ind | IndStatic | Blackhole => Kind::Indirection,
            MVar | TVar | MutVar => Kind::Variable,
            ArrWords => Kind::Bytes,
            Array | SmallArray => Kind::Array,
            Weak => Kind::Weak,
            Tso => Kind::Thread,
            Stack => Kind::Stack,
            BlockingQueue | Prim | TrecChunk | Compact | Whitehole => Kind::Internal,
            Unknown | SmallFrame | BigFrame | BcoFrame | FunFrame => Kind::Internal,
        }
    }

    /// GHC's name for it, without what tells only of its size or of the collector's state.
    pub(super) fn name(self) -> &'static str {
        let (_, constants) = CONSTANTS
            .iter()
            .chain(LATER_CONSTANTS)
            .find(|(found, _)| *found == self)
            .unwrap_or(&(Unknown, "?"));
        let first = constants.split(' ').next().unwrap_or(constants);
        first.trim_end_matches("_CLEAN")
    }

    /// Whether each piece of source that makes such closures has an info table of its own.
    pub(super) fn has_own_code(self) -> bool {
        matches!(self, Fun | FunStatic | Thunk | ThunkStatic)
    }

    /// Whether its info table's SRT field is one. A constructor keeps its tag there.
    pub(super) fn has_srt(self) -> bool {
        matches!(self, Fun | FunStatic | Thunk | ThunkStatic | SmallFrame | BigFrame | FunFrame)
    }
}
