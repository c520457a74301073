/* Plans and schedules, for HeapWalk.Watch. The last error belongs to this thread, which Haskell may leave. */
#include "shim.h"

#include <stdlib.h>

/* It borrows the texts. Null if there is no memory. */
heapwalk_plan *heapwalk_hs_plan(const char *path, const char *name, uint64_t deadline, uint32_t keep, int32_t signal,
                                uint64_t every, uint64_t memory_limit) {
    heapwalk_plan *plan = malloc(sizeof *plan);
    if (plan)
        *plan = (heapwalk_plan){sizeof *plan, path, name, deadline, keep, signal, every, memory_limit};
    return plan;
}

char *heapwalk_hs_wait(const heapwalk_background *background) {
    return heapwalk_hs_outcome(heapwalk_background_wait(background));
}

char *heapwalk_hs_schedule_new(const heapwalk_plan *plan, heapwalk_schedule **out) {
    return heapwalk_hs_outcome(heapwalk_schedule_new(plan, out));
}
