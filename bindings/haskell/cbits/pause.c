/* Pauses the RTS, unless it is shutting down.
 *
 * A pause and a shutdown each take every capability, one by one. If both are under way, each waits
 * for the other for ever. So the shutdown first waits for a pause to end, and no pause begins after it. */
#include "shim.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* Each side sets its own and then reads the other's, so at least one of them gives way. */
static atomic_bool is_shutting_down;
static atomic_bool is_pausing;

/* hs_exit calls this before it stops anything. The RTS's own is empty, and the linker takes this one
 * in its place, unless the RTS is a shared library or the program has its own. */
__attribute__((weak)) void OnExitHook(void) {
    is_shutting_down = true;
    while (is_pausing)
        usleep(1000);
}

bool heapwalk_hs_is_shutting_down(void) {
    return is_shutting_down;
}

#if HAS_PAUSE_AND_IPE

/* The request that stops all capabilities. Its address is null if the RTS is a shared library. */
extern void *pending_sync __attribute__((weak));

/* A pause can be asked for while forkProcess holds the capabilities. The child has no thread to end it. */
static void forget_pause(void) {
    if (is_pausing && &pending_sync)
        pending_sync = NULL;
    is_pausing = false;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_pause);
}

PauseToken *heapwalk_hs_pause(void) {
    is_pausing = true;
    if (!is_shutting_down)
        return rts_pause();
    is_pausing = false;
    return NULL;
}

void heapwalk_hs_resume(PauseToken *pause) {
    rts_resume(pause);
    is_pausing = false;
}

#endif
