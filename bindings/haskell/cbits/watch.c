/* Plans and schedules, for HeapWalk.Watch. The last error belongs to this thread, which Haskell may leave. */
#include "shim.h"

#include <stdatomic.h>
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

/* Whether a snapshot is due. With -threaded it waits here for one, since each wake-up in Haskell would put off
 * or set off the idle collection. But hs_exit waits for this call. */
bool heapwalk_hs_await(const heapwalk_schedule *schedule, const atomic_bool *is_stopped) {
    bool is_due = false;
    do
        heapwalk_schedule_wait(schedule, rtsSupportsBoundThreads() ? 100 : 0, &is_due);
    while (!is_due && rtsSupportsBoundThreads() && !*is_stopped && !heapwalk_hs_is_shutting_down());
    return is_due;
}
