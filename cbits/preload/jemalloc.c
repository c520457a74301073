/* jemalloc's own functions. Programs look for these to tell whether they have jemalloc,
 * so they are only in the library that is preloaded into those that do. */
#define _GNU_SOURCE
#include <malloc.h>

#include "preload.h"

EXPORTED void *mallocx(size_t bytes, int flags) {
    struct request request = request_for(bytes, CALLER);
    return granted(NEXT(mallocx)(bytes_to_allocate(request), flags), request, 0);
}

EXPORTED void *rallocx(void *block, size_t bytes, int flags) {
    enum { ZERO = 0x40 };
    struct request request = request_for(bytes, CALLER);
    struct old_block old = begin_move(block);
    /* jemalloc zeroes only past the usable size that it knows, and ours may be less. */
    size_t usable = flags & ZERO ? NEXT(malloc_usable_size)(block) : 0;
    char *moved = NEXT(rallocx)(block, bytes_to_allocate(request), flags);
    for (size_t byte = old.bytes; moved && old.is_known && byte < usable && byte < bytes; byte++) moved[byte] = 0;
    return end_move(old, moved, request);
}

EXPORTED size_t xallocx(void *block, size_t bytes, size_t extra, int flags) {
    struct old_block old = begin_move(block);
    size_t usable = NEXT(xallocx)(block, bytes, extra, flags);
    end_move(old, block, (struct request){usable, 0});
    return usable;
}

EXPORTED size_t sallocx(void *block, int flags) {
    (void)flags;
    return malloc_usable_size(block);
}

EXPORTED void dallocx(void *block, int flags) {
    registry_remove(block);
    NEXT(dallocx)(block, flags);
}

/* The size would be wrong for a sampled block. */
EXPORTED void sdallocx(void *block, size_t bytes, int flags) {
    (void)bytes;
    dallocx(block, flags);
}
