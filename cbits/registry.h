/* The registry: where every live block begins, and how large it was asked to be.
 *
 * Each 16 bytes of address space have one shadow byte. Only a block's owner writes the
 * bytes of its block, so there is no lock, and a fork or a signal can come at any time.
 * src/native/process/registry.rs reads all this, also from another process.
 *
 *   1 s 0xxxxx             a block of up to 16 bytes begins here
 *   1 s 1xxxxx 0xxxxxxx    one of less than 3,968 bytes
 *   1 s 111111 0xxxxxxx*7  a larger one, with its size from the lowest bits on
 *
 * With `s`, the block is followed by the number of its allocation stack. A free clears
 * only the first byte, since the others cannot be taken for a start. */
#ifndef HEAPWALK_REGISTRY_H
#define HEAPWALK_REGISTRY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HIDDEN __attribute__((visibility("hidden")))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum {
    ADDRESS_BITS = 47,
    LEAF_BITS = 26,
    SPAN_BITS = 16,
    GRANULES = 1 << (LEAF_BITS - 4),
    IS_START = 0x80,
    HAS_STACK = 0x40,
    MEDIUM = 32,
    LARGE = 63,
    SMALLEST_LARGE = (LARGE - MEDIUM) << 7,
};

/* The shadow of 64 MiB. Pages that are never written cost nothing. */
struct leaf {
    struct leaf *older;
    uintptr_t base;
    _Atomic uintptr_t has_odd_starts;
    uintptr_t unused[5];
    /* For each 64 KiB, the start of the last large block that covered its first byte. */
    _Atomic uintptr_t covers[1 << (LEAF_BITS - SPAN_BITS)];
    /* The second is for blocks that begin 8 bytes into a granule. A size may run over the end. */
    _Atomic uint8_t planes[2][GRANULES + 64];
};

struct registry {
    uint64_t version;
    _Atomic(_Atomic(struct leaf *) *) leaves;
    _Atomic(struct leaf *) newest;
    /* How many blocks it had no room for, or could not describe. */
    _Atomic uint64_t missed;
    /* The rest is only for the preloaded library. */
    uintptr_t *stacks;
    /* How many large blocks `realloc` is moving. They are not registered meanwhile. */
    _Atomic uint64_t moving;
    /* So far from a thread's pointer, a byte is 1 while it waits in preload/waits.c. */
    uint64_t deadline_flag;
    /* 1 while the program waits for its last snapshot. */
    _Atomic uint64_t is_exiting;
};

extern HIDDEN struct registry heapwalk_blocks;

/* No other function may be called until this has succeeded. */
HIDDEN bool heapwalk_blocks_open(void);
HIDDEN void heapwalk_blocks_add(const void *block, size_t bytes, bool has_stack);
HIDDEN void heapwalk_blocks_remove(const void *block);
/* Whether it is registered. If so, it gives what it was registered with. */
HIDDEN bool heapwalk_blocks_find(const void *block, size_t *bytes, bool *has_stack);

static inline struct leaf *leaf_of(uintptr_t address) {
    _Atomic(struct leaf *) *leaves = atomic_load_explicit(&heapwalk_blocks.leaves, memory_order_relaxed);
    return atomic_load_explicit(&leaves[address >> LEAF_BITS], memory_order_acquire);
}

static inline bool is_usual(uintptr_t address) {
    return (address & (~(uintptr_t)0 << ADDRESS_BITS | 15)) == 0;
}

static inline void set_shadow(_Atomic uint8_t *shadow, size_t value) {
    atomic_store_explicit(shadow, (uint8_t)value, memory_order_release);
}

static inline void describe_small(_Atomic uint8_t *shadow, size_t bytes, unsigned flags) {
    if (bytes <= 16) {
        set_shadow(shadow, flags + bytes);
    } else {
        set_shadow(shadow + 1, bytes & 0x7f);
        set_shadow(shadow, flags + MEDIUM + (bytes >> 7));
    }
}

/* The short way to a block's shadow. It gives null where only the long way will do. */
static inline _Atomic uint8_t *usual_shadow(const void *block) {
    uintptr_t address = (uintptr_t)block;
    struct leaf *leaf = is_usual(address) ? leaf_of(address) : NULL;
    return leaf ? &leaf->planes[0][(uint32_t)address % (1 << LEAF_BITS) >> 4] : NULL;
}

#endif
