/* What must be compiled against the user's own Rts.h, in the user's own way. */
#ifndef HEAPWALK_SHIM_H
#define HEAPWALK_SHIM_H

#include "Rts.h"

#include <heapwalk_packages.h>

#define HAS_PAUSE_AND_IPE (__GLASGOW_HASKELL__ >= 902)

/* Functions that can fail return null, or a message for the caller to free. A
 * Haskell thread may change OS threads before it could ask for the last error. */
char *heapwalk_hs_message(const char *text);
char *heapwalk_hs_outcome(heapwalk_status status);

bool heapwalk_hs_is_shutting_down(void);

#if HAS_PAUSE_AND_IPE
/* For a safe call, and for one thread at a time. Null if the RTS is shutting down. */
PauseToken *heapwalk_hs_pause(void);
void heapwalk_hs_resume(PauseToken *pause);
#define SHUTTING_DOWN "the runtime is shutting down"
#endif

char *heapwalk_hs_walker_new(heapwalk_walker **out);
char *heapwalk_hs_enable_locations(heapwalk_walker *walker);

/* The values are the roots, and then the values to skip. For a retained size the
 * first root is the value. `names` is null, or names the roots. A check is of
 * the first root, and its result is a text for the caller to free: why it failed,
 * or nothing. The plan is for a snapshot in the background. `unevaluated` is
 * set to how many of the roots that are counted are thunks. */
enum heapwalk_hs_job {
    HEAPWALK_HS_MEASURE,
    HEAPWALK_HS_RETAINED,
    HEAPWALK_HS_CAPTURE,
    HEAPWALK_HS_BACKGROUND,
    HEAPWALK_HS_CHECK_NO_THUNKS
};
char *heapwalk_hs_walk(heapwalk_walker *walker, enum heapwalk_hs_job job, const heapwalk_plan *plan,
                       const StgStablePtr *values, const char *const *names, size_t root_count,
                       size_t skip_count, size_t *unevaluated, void *out);
char *heapwalk_hs_walk_paused(heapwalk_walker *walker, enum heapwalk_hs_job job, const heapwalk_plan *plan,
                              const StgStablePtr *values, const char *const *names, size_t root_count,
                              size_t skip_count, size_t *unevaluated, void *out);
/* With a plan it gives a snapshot in the background, and otherwise a graph. */
char *heapwalk_hs_capture_heap(heapwalk_walker *walker, const heapwalk_plan *plan, const StgStablePtr *skipped,
                               size_t skip_count, void *out);
char *heapwalk_hs_view(const heapwalk_walker *walker, StgStablePtr value, size_t max_depth,
                       size_t max_branches, const heapwalk_tree **out);
heapwalk_status heapwalk_hs_skip_values(heapwalk_walker *walker, const StgStablePtr *values, size_t count);

#endif
