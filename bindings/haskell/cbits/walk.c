/* Turns stable pointers into addresses, and uses them before anything can move.
 * No collection starts during an unsafe call, or while the RTS is paused. */
#include "shim.h"

#include <stdlib.h>
#include <string.h>

/* If even this fails, the caller finds its result null and says so. */
char *heapwalk_hs_message(const char *text) {
    return strdup(text);
}

char *heapwalk_hs_outcome(heapwalk_status status) {
    return status == HEAPWALK_OK ? NULL : heapwalk_hs_message(heapwalk_last_error());
}

static const void *address_of(StgStablePtr value) {
    return UNTAG_CONST_CLOSURE((const StgClosure *)deRefStablePtr(value));
}

heapwalk_status heapwalk_hs_skip_values(heapwalk_walker *walker, const StgStablePtr *values, size_t count) {
    heapwalk_status status = HEAPWALK_OK;
    for (size_t index = 0; index < count && status == HEAPWALK_OK; index++)
        status = heapwalk_walker_skip_range(walker, address_of(values[index]), 1);
    return status;
}

/* A check that fails has done its job. */
static heapwalk_status verdict(heapwalk_status status, char **out) {
    if (status != HEAPWALK_OK && status != HEAPWALK_CHECK_FAILED)
        return status;
    *out = heapwalk_hs_message(status == HEAPWALK_OK ? "" : heapwalk_last_error());
    return HEAPWALK_OK;
}

char *heapwalk_hs_growth_new(uint64_t warm_up, uint64_t steps, heapwalk_growth **out) {
    return heapwalk_hs_outcome(heapwalk_growth_new(HEAPWALK_LANGUAGE_HASKELL, "root", warm_up, steps, out));
}

char *heapwalk_hs_growth_add(heapwalk_growth *growth, const heapwalk_graph *graph, uint64_t *steps, char **out) {
    return heapwalk_hs_outcome(verdict(heapwalk_growth_add(growth, graph, steps), out));
}

char *heapwalk_hs_check_size(const heapwalk_graph *graph, uint64_t limit, char **out) {
    return heapwalk_hs_outcome(verdict(heapwalk_check_graph_size(HEAPWALK_LANGUAGE_HASKELL, "root", graph, limit), out));
}

char *heapwalk_hs_check_baseline(const heapwalk_graph *graph, const char *path, uint32_t percent, bool is_tight, char **out) {
    heapwalk_status status = heapwalk_check_baseline(HEAPWALK_LANGUAGE_HASKELL, "root", graph, path, percent, is_tight);
    return heapwalk_hs_outcome(verdict(status, out));
}

/* Whether a closure is a thunk, behind any indirections. A thunk that is being evaluated points at its thread. */
static bool is_unevaluated(const StgClosure *closure) {
    enum { MOST_INDIRECTIONS = 16 };
    for (int count = 0; count < MOST_INDIRECTIONS; count++) {
        switch (INFO_PTR_TO_STRUCT(__atomic_load_n(&closure->header.info, __ATOMIC_ACQUIRE))->type) {
        case IND: case IND_STATIC: case BLACKHOLE:
            closure = __atomic_load_n(&((const StgInd *)closure)->indirectee, __ATOMIC_ACQUIRE);
            if (GET_CLOSURE_TAG(closure) != 0)
                return false;
            break;
        case THUNK: case THUNK_1_0: case THUNK_0_1: case THUNK_2_0: case THUNK_1_1: case THUNK_0_2:
        case THUNK_STATIC: case THUNK_SELECTOR: case AP: case AP_STACK:
            return true;
        case TSO: case BLOCKING_QUEUE:
            return count > 0;
        default:
            return false;
        }
    }
    return false;
}

static size_t count_unevaluated(const heapwalk_root *roots, size_t count) {
    size_t found = 0;
    for (size_t index = 0; index < count; index++)
        found += is_unevaluated(roots[index].address);
    return found;
}

static heapwalk_status run(const heapwalk_walker *walker, enum heapwalk_hs_job job, const heapwalk_plan *plan,
                           const heapwalk_root *roots, size_t count, void *out) {
    switch (job) {
    case HEAPWALK_HS_MEASURE:
        return heapwalk_measure(walker, roots, count, out);
    case HEAPWALK_HS_RETAINED:
        return heapwalk_retained(walker, roots, roots + 1, count - 1, out);
    case HEAPWALK_HS_BACKGROUND:
        return heapwalk_snapshot_in_background(walker, roots, count, plan, out);
    case HEAPWALK_HS_CHECK_NO_THUNKS:
        return verdict(heapwalk_check_no_thunks(walker, roots), out);
    default:
        return heapwalk_capture(walker, roots, count, out);
    }
}

/* For an unsafe call. */
char *heapwalk_hs_walk(heapwalk_walker *walker, enum heapwalk_hs_job job, const heapwalk_plan *plan,
                       const StgStablePtr *values, const char *const *names, size_t root_count,
                       size_t skip_count, size_t *unevaluated, void *out) {
    heapwalk_root *roots = malloc((root_count + 1) * sizeof *roots);
    if (!roots)
        return heapwalk_hs_message("out of memory");
    for (size_t index = 0; index < root_count; index++)
        roots[index] = (heapwalk_root){sizeof *roots, address_of(values[index]), names ? names[index] : NULL, NULL};
    *unevaluated = count_unevaluated(roots, job == HEAPWALK_HS_RETAINED ? 1 : root_count);
    heapwalk_status status = heapwalk_hs_skip_values(walker, values + root_count, skip_count);
    if (status == HEAPWALK_OK)
        status = run(walker, job, plan, roots, root_count, out);
    free(roots);
    return heapwalk_hs_outcome(status);
}

/* For a safe call, which saves the caller's own stack pointer. Without
 * -threaded, such a call is a pause by itself. */
char *heapwalk_hs_walk_paused(heapwalk_walker *walker, enum heapwalk_hs_job job, const heapwalk_plan *plan,
                              const StgStablePtr *values, const char *const *names, size_t root_count,
                              size_t skip_count, size_t *unevaluated, void *out) {
    if (!rtsSupportsBoundThreads())
        return heapwalk_hs_walk(walker, job, plan, values, names, root_count, skip_count, unevaluated, out);
#if HAS_PAUSE_AND_IPE
    PauseToken *pause = heapwalk_hs_pause();
    if (!pause)
        return heapwalk_hs_message(SHUTTING_DOWN);
    char *outcome = heapwalk_hs_walk(walker, job, plan, values, names, root_count, skip_count, unevaluated, out);
    heapwalk_hs_resume(pause);
    return outcome;
#else
    return heapwalk_hs_message("entering threads under -threaded needs GHC 9.2 or later");
#endif
}

/* For an unsafe call. */
char *heapwalk_hs_view(const heapwalk_walker *walker, StgStablePtr value, size_t max_depth,
                       size_t max_branches, const heapwalk_tree **out) {
    heapwalk_root root = HEAPWALK_ROOT(address_of(value));
    return heapwalk_hs_outcome(heapwalk_view(walker, &root, max_depth, max_branches, out));
}

/* For a safe call. The last error belongs to this thread, which Haskell may leave. */
char *heapwalk_hs_append(const heapwalk_graph *graph, const char *path) {
    return heapwalk_hs_outcome(heapwalk_graph_append(graph, path));
}

/* Likewise. */
char *heapwalk_hs_draw(const heapwalk_graph *graph, const char *path) {
    return heapwalk_hs_outcome(heapwalk_graph_draw(graph, path));
}
