/* Captures everything that the RTS keeps alive. */
#include "shim.h"

#include <stdlib.h>

#if HAS_PAUSE_AND_IPE

struct roots {
    heapwalk_root *items;
    size_t count, capacity;
    bool is_out_of_memory;
    /* What the last stable name names. The RTS lists it next, though it is weak. */
    const StgClosure *named;
};

static void add(struct roots *roots, const void *closure, const char *name) {
    if (roots->count == roots->capacity) {
        size_t capacity = 2 * roots->capacity + 64;
        heapwalk_root *items = realloc(roots->items, capacity * sizeof *items);
        if (!items) {
            roots->is_out_of_memory = true;
            return;
        }
        roots->items = items;
        roots->capacity = capacity;
    }
    roots->items[roots->count++] = (heapwalk_root){sizeof(heapwalk_root), UNTAG_CONST_CLOSURE(closure), name, NULL};
}

static void add_thread(void *roots, StgTSO *thread) {
    add(roots, thread, "thread");
}

/* Hears of each stable name and what it names, and then of each stable pointer. */
static void add_stable(void *context, StgClosure *closure) {
    struct roots *roots = context;
    const StgClosure *named = roots->named;
    roots->named = NULL;
    if (closure == named)
        return;
    if (UNTAG_CLOSURE(closure)->header.info == &stg_STABLE_NAME_info)
        roots->named = (const StgClosure *)stable_name_table[((StgStableName *)closure)->sn].addr;
    else
        add(roots, closure, "stable pointer");
}

static void add_weak_list(struct roots *roots, StgWeak *weak) {
    for (; weak; weak = weak->link)
        add(roots, weak, "weak pointer");
}

/* A weak pointer lives as long as its key, whether or not anything points at it.
 * `generation` is larger under -threaded than we can see, so follow `to`. */
static void add_weak_pointers(struct roots *roots) {
    for (generation *gen = g0;; gen = gen->to) {
        add_weak_list(roots, gen->weak_ptr_list);
        if (gen == oldest_gen)
            break;
    }
}

/* No header declares these, and an RTS that is a shared library hides them: their addresses are then null. */
extern StgWeak *nonmoving_weak_ptr_list __attribute__((weak)), *nonmoving_old_weak_ptr_list __attribute__((weak));
extern StgTSO *nonmoving_old_threads __attribute__((weak));

/* The nonmoving collector takes the oldest generation's weak pointers for good, and its threads for as long
 * as it marks. A pause waits for the marking to end, but in 9.6 it can come just before the marking begins. */
static void add_nonmoving_lists(struct roots *roots) {
    if (!&nonmoving_weak_ptr_list || !&nonmoving_old_weak_ptr_list || !&nonmoving_old_threads) {
        /* A root that is null makes a gap. */
        add(roots, NULL, "weak pointer");
        return;
    }
    add_weak_list(roots, nonmoving_weak_ptr_list);
    add_weak_list(roots, nonmoving_old_weak_ptr_list);
    for (StgTSO *thread = nonmoving_old_threads; thread != END_TSO_QUEUE; thread = thread->global_link)
        add_thread(roots, thread);
}

static int by_address(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const heapwalk_root *)left)->address, b = (uintptr_t)((const heapwalk_root *)right)->address;
    return (a > b) - (a < b);
}

/* No rule applies to a root, and our own stable pointers make the skipped values roots. */
static void remove_skipped(struct roots *roots, const StgStablePtr *values, size_t count) {
    struct roots skipped = {0};
    for (size_t index = 0; index < count; index++)
        add(&skipped, deRefStablePtr(values[index]), NULL);
    roots->is_out_of_memory |= skipped.is_out_of_memory;
    if (skipped.count == 0)
        return;
    qsort(skipped.items, skipped.count, sizeof *skipped.items, by_address);
    size_t kept = 0;
    for (size_t index = 0; index < roots->count; index++)
        if (!bsearch(&roots->items[index], skipped.items, skipped.count, sizeof *skipped.items, by_address))
            roots->items[kept++] = roots->items[index];
    roots->count = kept;
    free(skipped.items);
}

/* For a safe call. */
char *heapwalk_hs_capture_heap(heapwalk_walker *walker, const heapwalk_plan *plan, const StgStablePtr *skipped,
                               size_t skip_count, void *out) {
    /* Without it, rts_pause ends the process. */
    if (!rtsSupportsBoundThreads())
        return heapwalk_hs_message("capturing the whole heap needs a program linked with -threaded");

    struct roots roots = {0};
    PauseToken *pause = heapwalk_hs_pause();
    if (!pause)
        return heapwalk_hs_message(SHUTTING_DOWN);
    rts_listThreads(add_thread, &roots);
    /* A foreign thread can free a stable pointer while the RTS is paused. */
    hs_lock_stable_ptr_table();
    rts_listMiscRoots(add_stable, &roots);
    hs_unlock_stable_ptr_table();
    add_weak_pointers(&roots);
    if (RtsFlags.GcFlags.useNonmoving)
        add_nonmoving_lists(&roots);
    remove_skipped(&roots, skipped, skip_count);
    heapwalk_status status = heapwalk_hs_skip_values(walker, skipped, skip_count);
    if (status == HEAPWALK_OK && !roots.is_out_of_memory)
        status = plan ? heapwalk_snapshot_in_background(walker, roots.items, roots.count, plan, out)
                      : heapwalk_capture(walker, roots.items, roots.count, out);
    heapwalk_hs_resume(pause);
    free(roots.items);
    return roots.is_out_of_memory ? heapwalk_hs_message("out of memory") : heapwalk_hs_outcome(status);
}

#else

char *heapwalk_hs_capture_heap(heapwalk_walker *walker STG_UNUSED, const heapwalk_plan *plan STG_UNUSED,
                               const StgStablePtr *skipped STG_UNUSED, size_t skip_count STG_UNUSED, void *out STG_UNUSED) {
    return heapwalk_hs_message("capturing the whole heap needs GHC 9.2 or later");
}

#endif
