/* jemalloc's own functions. Nobody can tell beforehand which program a script will become, so they are
 * always here. A program that finds them without jemalloc gets the same from the malloc that it has. */
#define _GNU_SOURCE
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "preload.h"

enum { LOG_OF_ALIGNMENT = 0x3f, ZERO = 0x40 };

/* Null without jemalloc. Programs test it too, so we must not define it. */
__attribute__((weak)) void mallctl(void);

EXPORTED void *mallocx(size_t bytes, int flags) {
    if (!mallctl) {
        void *block = memalign((size_t)1 << (flags & LOG_OF_ALIGNMENT), bytes);
        return block && flags & ZERO ? memset(block, 0, bytes) : block;
    }
    struct request request = request_for(bytes, CALLER);
    return granted(NEXT(mallocx)(bytes_to_allocate(request), flags), request, 0);
}

static void *copy_to_new_block(void *block, size_t bytes, int flags) {
    size_t old_bytes = malloc_usable_size(block);
    void *moved = mallocx(bytes, flags);
    if (!moved) return NULL;
    memcpy(moved, block, old_bytes < bytes ? old_bytes : bytes);
    free(block);
    return moved;
}

/* jemalloc zeroes only past the usable size that it knows, and ours may be less. */
static void zero_slack(char *block, struct old_block old, size_t old_usable, size_t bytes) {
    size_t end = old_usable < bytes ? old_usable : bytes;
    if (block && old.is_known && old.bytes < end) memset(block + old.bytes, 0, end - old.bytes);
}

EXPORTED void *rallocx(void *block, size_t bytes, int flags) {
    if (!mallctl) return copy_to_new_block(block, bytes, flags);
    struct request request = request_for(bytes, CALLER);
    struct old_block old = begin_move(block);
    size_t old_usable = flags & ZERO ? NEXT(malloc_usable_size)(block) : 0;
    char *moved = NEXT(rallocx)(block, bytes_to_allocate(request), flags);
    zero_slack(moved, old, old_usable, bytes);
    return end_move(old, moved, request);
}

EXPORTED size_t xallocx(void *block, size_t bytes, size_t extra, int flags) {
    if (!mallctl) return malloc_usable_size(block);
    struct old_block old = begin_move(block);
    size_t old_usable = flags & ZERO ? NEXT(malloc_usable_size)(block) : 0;
    size_t usable = NEXT(xallocx)(block, bytes, extra, flags);
    zero_slack(block, old, old_usable, usable);
    end_move(old, block, (struct request){usable, 0});
    return usable;
}

EXPORTED size_t sallocx(void *block, int flags) {
    (void)flags;
    return malloc_usable_size(block);
}

EXPORTED void dallocx(void *block, int flags) {
    if (mallctl) {
        heapwalk_blocks_remove(block);
        NEXT(dallocx)(block, flags);
    } else {
        free(block);
    }
}

/* The size would be wrong for a sampled block. */
EXPORTED void sdallocx(void *block, size_t bytes, int flags) {
    (void)bytes;
    dallocx(block, flags);
}
