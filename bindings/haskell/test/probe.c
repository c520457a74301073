/* A second opinion on what a closure is, from the RTS's own macros. */
#include "Rts.h"

#include <heapwalk.h>
#include <stdio.h>
#include <string.h>

#define TYPE(name) [name] = #name
static const char *const type_names[N_CLOSURE_TYPES] = {
    TYPE(CONSTR), TYPE(CONSTR_1_0), TYPE(CONSTR_0_1), TYPE(CONSTR_2_0), TYPE(CONSTR_1_1), TYPE(CONSTR_0_2),
    TYPE(CONSTR_NOCAF), TYPE(FUN), TYPE(FUN_1_0), TYPE(FUN_0_1), TYPE(FUN_2_0), TYPE(FUN_1_1), TYPE(FUN_0_2),
    TYPE(FUN_STATIC), TYPE(THUNK), TYPE(THUNK_1_0), TYPE(THUNK_0_1), TYPE(THUNK_2_0), TYPE(THUNK_1_1),
    TYPE(THUNK_0_2), TYPE(THUNK_STATIC), TYPE(THUNK_SELECTOR), TYPE(BCO), TYPE(AP), TYPE(PAP), TYPE(AP_STACK),
    TYPE(IND), TYPE(IND_STATIC), TYPE(RET_BCO), TYPE(RET_SMALL), TYPE(RET_BIG), TYPE(RET_FUN),
    TYPE(UPDATE_FRAME), TYPE(CATCH_FRAME), TYPE(UNDERFLOW_FRAME), TYPE(STOP_FRAME), TYPE(BLOCKING_QUEUE),
    TYPE(BLACKHOLE), TYPE(MVAR_CLEAN), TYPE(MVAR_DIRTY), TYPE(TVAR), TYPE(ARR_WORDS), TYPE(MUT_ARR_PTRS_CLEAN),
    TYPE(MUT_ARR_PTRS_DIRTY), TYPE(MUT_ARR_PTRS_FROZEN_DIRTY), TYPE(MUT_ARR_PTRS_FROZEN_CLEAN),
    TYPE(MUT_VAR_CLEAN), TYPE(MUT_VAR_DIRTY), TYPE(WEAK), TYPE(PRIM), TYPE(MUT_PRIM), TYPE(TSO), TYPE(STACK),
    TYPE(TREC_CHUNK), TYPE(ATOMICALLY_FRAME), TYPE(CATCH_RETRY_FRAME), TYPE(CATCH_STM_FRAME), TYPE(WHITEHOLE),
    TYPE(SMALL_MUT_ARR_PTRS_CLEAN), TYPE(SMALL_MUT_ARR_PTRS_DIRTY), TYPE(SMALL_MUT_ARR_PTRS_FROZEN_DIRTY),
    TYPE(SMALL_MUT_ARR_PTRS_FROZEN_CLEAN), TYPE(COMPACT_NFDATA),
#if defined(CONTINUATION)
    TYPE(CONTINUATION),
#endif
};

static bool was_produced[N_CLOSURE_TYPES];

static bool is(const void *closure, const char *wanted) {
    StgHalfWord type = get_itbl(closure)->type;
    bool is_match = type_names[type] && strcmp(type_names[type], wanted) == 0;
    was_produced[type] |= is_match;
    return is_match;
}

static bool has_frame(StgPtr frame, StgPtr end, const char *wanted) {
    for (; frame < end; frame += stack_frame_sizeW((StgClosure *)frame)) {
        if (is(frame, wanted))
            return true;
        if (get_itbl((StgClosure *)frame)->type == UNDERFLOW_FRAME) {
            StgStack *next = ((StgUnderflowFrame *)frame)->next_chunk;
            return has_frame(next->sp, next->stack + next->stack_size, wanted);
        }
    }
    return false;
}

/* Whether the closure that the digits of `fields` lead to has the wanted type,
 * or is a thread or a suspended computation with such a part. */
bool probe_is(StgStablePtr value, const char *fields, const char *wanted) {
    StgClosure *closure = UNTAG_CLOSURE((StgClosure *)deRefStablePtr(value));
    for (; *fields; fields++)
        closure = UNTAG_CLOSURE(closure->payload[*fields - '0']);
    if (is(closure, wanted))
        return true;
    /* The nonmoving collector leaves it in front of a suspended computation. */
    if (get_itbl(closure)->type == BLACKHOLE)
        closure = UNTAG_CLOSURE(closure->payload[0]);
    if (get_itbl(closure)->type == AP_STACK) {
        StgAP_STACK *suspended = (StgAP_STACK *)closure;
        return has_frame((StgPtr)suspended->payload, (StgPtr)suspended->payload + suspended->size, wanted);
    }
    if (get_itbl(closure)->type != TSO)
        return false;
    StgTSO *thread = (StgTSO *)closure;
    StgStack *stack = thread->stackobj;
    bool is_in_transaction = get_itbl((StgClosure *)thread->trec)->type == MUT_PRIM;
    return is(stack, wanted) || (is_in_transaction && is(thread->trec->current_chunk, wanted)) ||
           has_frame(stack->sp, stack->stack + stack->stack_size, wanted);
}

/* The types of this RTS that `probe_is` has not yet confirmed. */
const char *probe_missing(void) {
    static char text[2048];
    text[0] = 0;
    for (int type = INVALID_OBJECT + 1; type < N_CLOSURE_TYPES; type++)
        if (!was_produced[type])
            strcat(strcat(text, type_names[type] ? type_names[type] : "unnamed"), " ");
    return text;
}

HsInt probe_live_bytes(void) {
    RTSStats stats;
    getRTSStats(&stats);
    return (HsInt)stats.gc.live_bytes;
}

void probe_set_parallel_gc(bool is_enabled) {
    RtsFlags.ParFlags.parGcEnabled = is_enabled && rtsSupportsBoundThreads();
}

char *heapwalk_hs_walker_new(heapwalk_walker **out);

/* The collector would die of a bad pointer, so this forges an IND inside a
 * pinned byte array, aims it at `target`, and walks it through the C library. */
const char *probe_gap(StgInd *forged, StgClosure *target) {
    static char text[256];
    heapwalk_walker *walker;
    const heapwalk_size *size;
    forged->header.info = &stg_IND_info;
    forged->indirectee = target;
    heapwalk_root root = HEAPWALK_ROOT(forged);
    if (heapwalk_hs_walker_new(&walker) || heapwalk_measure(walker, &root, 1, &size) != HEAPWALK_OK)
        return "the walk failed";
    snprintf(text, sizeof text, "%d object, %s", (int)size->objects, size->is_complete ? "complete" : size->gaps[0]->text);
    heapwalk_size_free(size);
    heapwalk_walker_free(walker);
    return text;
}

void probe_forge_bytes(StgArrBytes *forged, StgWord length) {
    forged->header.info = &stg_ARR_WORDS_info;
    forged->bytes = length;
}

/* Whether a thunk's code is the runtime's own for calling a function with one argument. */
bool probe_is_call(StgStablePtr thunk) {
    return ((const StgClosure *)deRefStablePtr(thunk))->header.info == (const StgInfoTable *)&stg_ap_2_upd_info;
}
