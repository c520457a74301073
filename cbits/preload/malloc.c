/* The malloc family, passed on to the allocator that the program would have used. */
#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload.h"

/* A recycled block holds old pointers, which would make false owners. Clearing more than
 * its start would cost time, and pages that the program may never use. */
enum { MOST_CLEARED = 512 };

static void *(*next_malloc)(size_t);
static void (*next_free)(void *);

/* The first allocation comes before any constructor, and before any second thread. */
static bool is_ready(void) {
    static bool has_begun;
    if (UNLIKELY(!has_begun)) {
        has_begun = true;
        if (!heapwalk_blocks_open()) {
            static const char message[] = "heapwalk: no address space is left for the registry of blocks\n";
            _exit(write(STDERR_FILENO, message, sizeof message - 1) < 0 ? 127 : 126);
        }
        next_free = NEXT(free);
        next_malloc = NEXT(malloc);
    }
    /* An older dlsym allocates, and does without if that fails. */
    return next_malloc != NULL;
}

/* A program's state hangs from blocks that are allocated once, and a stack can tell their types.
 * So the first block of each size from each caller is sampled. This says which have been seen. */
static _Atomic bool has_been_seen[1 << 16];

static inline _Atomic bool *seen_flag(size_t bytes, const void *caller) {
    return &has_been_seen[(uint16_t)((uintptr_t)caller * 40503 + (bytes < 4095 ? bytes : 4095))];
}

static inline bool is_sample_due(size_t bytes, const void *caller) {
    /* Empty blocks count too, and no size can overflow the count. */
    bytes_until_sample -= (intptr_t)(bytes % ((size_t)1 << 48)) + 16;
    return bytes_until_sample < 0 || !atomic_load_explicit(seen_flag(bytes, caller), memory_order_relaxed);
}

/* While a program walks itself, what the walk allocates is no part of its heap. */
static THREAD_LOCAL bool is_ignored;

static void set_ignored(bool value) {
    is_ignored = value;
    bytes_until_sample = -1;
}

/* By this the C library finds the registry. */
EXPORTED const struct {
    struct registry *registry;
    void (*set_ignored)(bool);
} heapwalk_preloaded_1 = {&heapwalk_blocks, set_ignored};

struct request request_for(size_t bytes, const void *caller) {
    if (is_ignored) return bytes_until_sample = -1, (struct request){bytes, 0};
    if (!is_sample_due(bytes, caller) || !is_ready()) return (struct request){bytes, 0};
    atomic_store_explicit(seen_flag(bytes, caller), true, memory_order_relaxed);
    stack_id stack = sample_stack();
    /* Large buffers make many bytes out of few calls. */
    if (bytes > MOST_CLEARED) is_only_allocating = false;
    return (struct request){bytes, bytes < SIZE_MAX / 2 ? stack : 0};
}

size_t bytes_to_allocate(struct request request) {
    return request.bytes + (request.stack ? sizeof request.stack : 0);
}

static inline void *clear(char *start, size_t bytes) {
    return memset(start, 0, bytes < MOST_CLEARED ? bytes : MOST_CLEARED);
}

/* Of at most 16 bytes. Fewer than 8 hold no pointer. */
static inline void *clear_tiny(char *start, size_t bytes) {
    if (bytes >= 8) {
        __builtin_memset(start, 0, 8);
        __builtin_memset(start + bytes - 8, 0, 8);
    }
    return start;
}

/* Of at least 16 bytes. The stores overlap, so that there is no branch on the size. */
static inline void clear_first_64(char *start, size_t bytes) {
    size_t length = bytes < 64 ? bytes : 64, step = length / 32 * 16;
    __builtin_memset(start, 0, 16);
    __builtin_memset(start + step, 0, 16);
    __builtin_memset(start + length - 16 - step, 0, 16);
    __builtin_memset(start + length - 16, 0, 16);
}

void *granted(void *block, struct request request, size_t cleared) {
    if (!block || is_ignored) return block;
    if (cleared < request.bytes) clear((char *)block + cleared, request.bytes - cleared);
    if (request.stack) memcpy((char *)block + request.bytes, &request.stack, sizeof request.stack);
    heapwalk_blocks_add(block, request.bytes, request.stack != 0);
    return block;
}

/* It leaves the registry first, since another thread may get its address at once. */
struct old_block begin_move(void *block) {
    struct old_block old = {.address = block};
    bool has_stack = false;
    old.is_known = heapwalk_blocks_find(block, &old.bytes, &has_stack);
    if (has_stack) memcpy(&old.stack, (char *)block + old.bytes, sizeof old.stack);
    if (old.bytes >= SMALLEST_LARGE) atomic_fetch_add(&heapwalk_blocks.moving, 1);
    heapwalk_blocks_remove(block);
    return old;
}

void *end_move(struct old_block old, void *block, struct request request) {
    if (block) {
        granted(block, request, old.is_known ? old.bytes : request.bytes);
    } else if (old.is_known) {
        heapwalk_blocks_add(old.address, old.bytes, old.stack != 0);
    }
    if (old.bytes >= SMALLEST_LARGE) atomic_fetch_sub(&heapwalk_blocks.moving, 1);
    return block;
}

__attribute__((noinline)) static void *malloc_with_sample(size_t bytes, const void *caller) {
    struct request request = request_for(bytes, caller);
    return is_ready() ? granted(next_malloc(bytes_to_allocate(request)), request, 0) : NULL;
}

__attribute__((always_inline)) inline void *malloc_for(size_t bytes, const void *caller) {
    /* A thread's first allocation is always due. */
    if (UNLIKELY(bytes >= SMALLEST_LARGE || is_sample_due(bytes, caller))) return malloc_with_sample(bytes, caller);
    char *block = next_malloc(bytes);
    _Atomic uint8_t *shadow = usual_shadow(block);
    if (UNLIKELY(!block || !shadow)) return granted(block, (struct request){bytes, 0}, 0);
    describe_small(shadow, bytes, IS_START);
    if (bytes <= 16) return clear_tiny(block, bytes);
    if (!is_only_allocating && bytes > 64) return clear(block, bytes);
    clear_first_64(block, bytes);
    return block;
}

EXPORTED void *malloc(size_t bytes) {
    return malloc_for(bytes, CALLER);
}

__attribute__((noinline)) static void free_slowly(void *block) {
    if (!block || !is_ready()) return;
    heapwalk_blocks_remove(block);
    next_free(block);
}

EXPORTED void free(void *block) {
    _Atomic uint8_t *shadow = next_free ? usual_shadow(block) : NULL;
    if (UNLIKELY(!shadow)) {
        free_slowly(block);
    } else {
        set_shadow(shadow, 0);
        next_free(block);
    }
}

EXPORTED void *calloc(size_t count, size_t each) {
    size_t bytes;
    if (__builtin_mul_overflow(count, each, &bytes) || !is_ready()) return errno = ENOMEM, NULL;
    struct request request = request_for(bytes, CALLER);
    return granted(NEXT(calloc)(1, bytes_to_allocate(request)), request, bytes);
}

EXPORTED void *realloc(void *block, size_t bytes) {
    if (!block) return malloc_for(bytes, CALLER);
    if (!is_ready()) return NULL;
    struct request request = bytes ? request_for(bytes, CALLER) : (struct request){0};
    struct old_block old = begin_move(block);
    /* To shrink a block to nothing frees it. */
    old.is_known &= bytes > 0;
    if (!request.stack && bytes > 0 && bytes < SIZE_MAX / 2) request.stack = old.stack;
    return end_move(old, NEXT(realloc)(block, bytes_to_allocate(request)), request);
}

EXPORTED void *reallocarray(void *block, size_t count, size_t each) {
    size_t bytes;
    return __builtin_mul_overflow(count, each, &bytes) ? (errno = ENOMEM, NULL) : realloc(block, bytes);
}

EXPORTED int posix_memalign(void **out, size_t alignment, size_t bytes) {
    if (!is_ready()) return ENOMEM;
    struct request request = request_for(bytes, CALLER);
    int error = NEXT(posix_memalign)(out, alignment, bytes_to_allocate(request));
    if (!error) granted(*out, request, 0);
    return error;
}

EXPORTED void *memalign(size_t alignment, size_t bytes) {
    if (!is_ready()) return NULL;
    struct request request = request_for(bytes, CALLER);
    return granted(NEXT(memalign)(alignment, bytes_to_allocate(request)), request, 0);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t bytes) {
    if (!is_ready()) return NULL;
    struct request request = request_for(bytes, CALLER);
    return granted(NEXT(aligned_alloc)(alignment, bytes_to_allocate(request)), request, 0);
}

EXPORTED void *valloc(size_t bytes) {
    return memalign((size_t)getpagesize(), bytes);
}

EXPORTED void *pvalloc(size_t bytes) {
    size_t rest = (size_t)getpagesize() - 1;
    return bytes > SIZE_MAX - rest ? (errno = ENOMEM, NULL) : valloc((bytes + rest) & ~rest);
}

/* What lies past the requested size is not read for pointers, and may be ours. */
EXPORTED size_t malloc_usable_size(void *block) {
    size_t bytes;
    bool has_stack;
    return is_ready() && heapwalk_blocks_find(block, &bytes, &has_stack) ? bytes : NEXT(malloc_usable_size)(block);
}

EXPORTED void free_sized(void *block, size_t bytes) {
    (void)bytes;
    free(block);
}

EXPORTED void free_aligned_sized(void *block, size_t alignment, size_t bytes) {
    (void)alignment, (void)bytes;
    free(block);
}
