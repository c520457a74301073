/* Hands heapwalk the layout of this GHC's closures. Cabal compiles it again for
 * each way, so a profiled program gets the profiled layout. */
#include "shim.h"

#include <stddef.h>

#define ENTRY(name, value, width) {sizeof(heapwalk_entry), name, (uint64_t)(value), width}
#define CONSTANT(name) ENTRY(#name, name, 0)
#define FEATURE(name) ENTRY(#name, 1, 0)
#define SIZE(type) ENTRY(#type, sizeof(type), 0)
#define SYMBOL(name) ENTRY(#name, (uintptr_t)&name, 0)
#define MEMBER(type, member) ENTRY(#type "." #member, offsetof(type, member), sizeof(((type *)0)->member))

/* -threaded does not define THREADED_RTS for us, so ask at run time. */
static size_t transaction_entry_size(void) {
    return offsetof(TRecEntry, new_value) + sizeof(StgClosure *) + (rtsSupportsBoundThreads() ? sizeof(StgInt) : 0);
}

char *heapwalk_hs_walker_new(heapwalk_walker **out) {
#if defined(PROFILING)
    const bool is_profiled = true;
#else
    const bool is_profiled = false;
#endif
    if (is_profiled != (rts_isProfiled() != 0))
        return heapwalk_hs_message("the heapwalk package and the runtime differ in profiling");

    const heapwalk_entry entries[] = {
        CONSTANT(__GLASGOW_HASKELL__), SIZE(StgWord),
#if defined(TABLES_NEXT_TO_CODE)
        FEATURE(TABLES_NEXT_TO_CODE),
#endif
#if defined(USE_INLINE_SRT_FIELD)
        FEATURE(USE_INLINE_SRT_FIELD),
#endif
#if defined(USE_LARGE_ADDRESS_SPACE)
        FEATURE(USE_LARGE_ADDRESS_SPACE),
#endif

        CONSTANT(CONSTR), CONSTANT(CONSTR_1_0), CONSTANT(CONSTR_0_1), CONSTANT(CONSTR_2_0),
        CONSTANT(CONSTR_1_1), CONSTANT(CONSTR_0_2), CONSTANT(CONSTR_NOCAF),
        CONSTANT(FUN), CONSTANT(FUN_1_0), CONSTANT(FUN_0_1), CONSTANT(FUN_2_0),
        CONSTANT(FUN_1_1), CONSTANT(FUN_0_2), CONSTANT(FUN_STATIC),
        CONSTANT(THUNK), CONSTANT(THUNK_1_0), CONSTANT(THUNK_0_1), CONSTANT(THUNK_2_0),
        CONSTANT(THUNK_1_1), CONSTANT(THUNK_0_2), CONSTANT(THUNK_STATIC), CONSTANT(THUNK_SELECTOR),
        CONSTANT(BCO), CONSTANT(AP), CONSTANT(PAP), CONSTANT(AP_STACK),
        CONSTANT(IND), CONSTANT(IND_STATIC), CONSTANT(BLACKHOLE), CONSTANT(BLOCKING_QUEUE), CONSTANT(WHITEHOLE),
        CONSTANT(MVAR_CLEAN), CONSTANT(MVAR_DIRTY), CONSTANT(TVAR), CONSTANT(MUT_VAR_CLEAN), CONSTANT(MUT_VAR_DIRTY),
        CONSTANT(ARR_WORDS), CONSTANT(MUT_ARR_PTRS_CLEAN), CONSTANT(MUT_ARR_PTRS_DIRTY),
        CONSTANT(MUT_ARR_PTRS_FROZEN_CLEAN), CONSTANT(MUT_ARR_PTRS_FROZEN_DIRTY),
        CONSTANT(SMALL_MUT_ARR_PTRS_CLEAN), CONSTANT(SMALL_MUT_ARR_PTRS_DIRTY),
        CONSTANT(SMALL_MUT_ARR_PTRS_FROZEN_CLEAN), CONSTANT(SMALL_MUT_ARR_PTRS_FROZEN_DIRTY),
        CONSTANT(WEAK), CONSTANT(PRIM), CONSTANT(MUT_PRIM), CONSTANT(TSO), CONSTANT(STACK),
        CONSTANT(TREC_CHUNK), CONSTANT(COMPACT_NFDATA),
        CONSTANT(RET_SMALL), CONSTANT(RET_BIG), CONSTANT(RET_BCO), CONSTANT(RET_FUN),
        CONSTANT(UPDATE_FRAME), CONSTANT(CATCH_FRAME), CONSTANT(UNDERFLOW_FRAME), CONSTANT(STOP_FRAME),
        CONSTANT(ATOMICALLY_FRAME), CONSTANT(CATCH_RETRY_FRAME), CONSTANT(CATCH_STM_FRAME),
#if defined(CONTINUATION)
        CONSTANT(CONTINUATION), SIZE(StgContinuation), MEMBER(StgContinuation, stack_size),
        SYMBOL(stg_PROMPT_TAG_info),
#endif
#if defined(ANN_FRAME)
        CONSTANT(ANN_FRAME),
#endif

        SIZE(StgInfoTable), MEMBER(StgInfoTable, type), MEMBER(StgInfoTable, srt),
        MEMBER(StgInfoTable, layout.payload.ptrs), MEMBER(StgInfoTable, layout.payload.nptrs),
        MEMBER(StgInfoTable, layout.bitmap), SIZE(StgConInfoTable), MEMBER(StgConInfoTable, con_desc),
        SIZE(StgFunInfoTable), MEMBER(StgFunInfoTable, f.fun_type), MEMBER(StgFunInfoTable, f.b.bitmap),
#if defined(TABLES_NEXT_TO_CODE)
        MEMBER(StgInfoTable, layout.large_bitmap_offset), MEMBER(StgFunInfoTable, f.b.bitmap_offset),
#endif
        CONSTANT(ARG_GEN), CONSTANT(ARG_GEN_BIG), CONSTANT(ARG_BCO), CONSTANT(ARG_V64), CONSTANT(ARG_PPPPPPPP),
        CONSTANT(BITMAP_BITS_SHIFT), SYMBOL(stg_arg_bitmaps),

        SIZE(StgHeader), SIZE(StgThunkHeader), SIZE(StgSelector), SIZE(StgWeak),
        SIZE(StgIndStatic), MEMBER(StgIndStatic, saved_info),
        SIZE(StgPAP), MEMBER(StgPAP, n_args), MEMBER(StgPAP, fun),
        SIZE(StgAP), MEMBER(StgAP, n_args), MEMBER(StgAP, fun),
        SIZE(StgAP_STACK), MEMBER(StgAP_STACK, size), MEMBER(StgAP_STACK, fun),
        SIZE(StgRetFun), MEMBER(StgRetFun, size), MEMBER(StgRetFun, fun),
        SIZE(StgArrBytes), MEMBER(StgArrBytes, bytes),
        SIZE(StgSmallMutArrPtrs), MEMBER(StgSmallMutArrPtrs, ptrs),
        SIZE(StgMutArrPtrs), MEMBER(StgMutArrPtrs, ptrs), MEMBER(StgMutArrPtrs, size),
        SIZE(StgStack), MEMBER(StgStack, stack_size), MEMBER(StgStack, sp),
        SIZE(StgBCO), MEMBER(StgBCO, size),

        SIZE(StgTSO), MEMBER(StgTSO, stackobj), MEMBER(StgTSO, why_blocked), MEMBER(StgTSO, block_info),
        MEMBER(StgTSO, trec), MEMBER(StgTSO, blocked_exceptions), MEMBER(StgTSO, bq),
#if __GLASGOW_HASKELL__ >= 906
        MEMBER(StgTSO, label),
#endif
        CONSTANT(BlockedOnMVar), CONSTANT(BlockedOnMVarRead), CONSTANT(BlockedOnBlackHole), CONSTANT(BlockedOnMsgThrowTo),

        MEMBER(StgTRecChunk, prev_chunk), MEMBER(StgTRecChunk, next_entry_idx), MEMBER(StgTRecChunk, entries),
        CONSTANT(TREC_CHUNK_NUM_ENTRIES), ENTRY("TRecEntry", transaction_entry_size(), 0),

        CONSTANT(BLOCK_SIZE), CONSTANT(MBLOCK_SIZE), SIZE(bdescr), MEMBER(bdescr, start),

        /* All of these have the type PRIM or MUT_PRIM, and only their address names them. */
        SYMBOL(stg_STABLE_NAME_info), SYMBOL(stg_TVAR_WATCH_QUEUE_info), SYMBOL(stg_TREC_HEADER_info),
        SYMBOL(stg_MVAR_TSO_QUEUE_info), SYMBOL(stg_MSG_TRY_WAKEUP_info), SYMBOL(stg_MSG_THROWTO_info),
        SYMBOL(stg_MSG_BLACKHOLE_info), SYMBOL(stg_MSG_NULL_info),

        SYMBOL(stg_ap_2_upd_info), SYMBOL(stg_ap_3_upd_info), SYMBOL(stg_ap_4_upd_info),
        SYMBOL(stg_ap_5_upd_info), SYMBOL(stg_ap_6_upd_info), SYMBOL(stg_ap_7_upd_info),
    };
    return heapwalk_hs_outcome(heapwalk_ghc_walker_new(entries, sizeof entries / sizeof *entries, out));
}
