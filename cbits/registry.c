/* The long ways of the registry. Its memory comes from the kernel, so it can sit under malloc. */
#define _GNU_SOURCE
#include "registry.h"

#include <errno.h>
#include <sys/mman.h>

struct registry heapwalk_blocks = {.version = 1};

static void *reserve(size_t bytes) {
    int saved = errno;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    /* A huge page would make one written byte cost 2 MiB. */
    if (memory != MAP_FAILED) madvise(memory, bytes, MADV_NOHUGEPAGE);
    errno = saved;
    return memory == MAP_FAILED ? NULL : memory;
}

bool heapwalk_blocks_open(void) {
    if (atomic_load(&heapwalk_blocks.leaves)) return true;
    size_t bytes = sizeof(struct leaf *) << (ADDRESS_BITS - LEAF_BITS);
    _Atomic(struct leaf *) *none = NULL, *leaves = reserve(bytes);
    if (leaves && !atomic_compare_exchange_strong(&heapwalk_blocks.leaves, &none, leaves)) munmap(leaves, bytes);
    return leaves != NULL;
}

static struct leaf *leaf_for(uintptr_t address) {
    struct leaf *known = leaf_of(address), *leaf;
    if (known || !(leaf = reserve(sizeof *leaf))) return known;
    leaf->base = address >> LEAF_BITS << LEAF_BITS;
    /* It is listed before it can be used. One that loses the race stays listed, and empty. */
    leaf->older = atomic_load(&heapwalk_blocks.newest);
    while (!atomic_compare_exchange_weak(&heapwalk_blocks.newest, &leaf->older, leaf)) {}
    return atomic_compare_exchange_strong(&heapwalk_blocks.leaves[address >> LEAF_BITS], &known, leaf) ? leaf : known;
}

static bool has_shadow(uintptr_t address) {
    return address != 0 && is_usual(address & ~(uintptr_t)8);
}

static _Atomic uint8_t *shadow_in(struct leaf *leaf, uintptr_t address) {
    return &leaf->planes[address >> 3 & 1][(address >> 4) % GRANULES];
}

/* So that an address far into a block finds its start. */
static bool cover(uintptr_t start, size_t bytes) {
    for (uintptr_t span = (start >> SPAN_BITS) + 1; span << SPAN_BITS < start + bytes; span++) {
        struct leaf *leaf = leaf_for(span << SPAN_BITS);
        if (!leaf) return false;
        atomic_store_explicit(&leaf->covers[span % (1 << (LEAF_BITS - SPAN_BITS))], start, memory_order_relaxed);
    }
    return true;
}

void heapwalk_blocks_add(const void *block, size_t bytes, bool has_stack) {
    uintptr_t address = (uintptr_t)block;
    struct leaf *leaf = has_shadow(address) ? leaf_for(address) : NULL;
    if (!leaf || (bytes >= SMALLEST_LARGE && !cover(address, bytes))) {
        if (block) atomic_fetch_add(&heapwalk_blocks.missed, 1);
        return;
    }
    if (address & 8 && !atomic_load(&leaf->has_odd_starts)) atomic_store(&leaf->has_odd_starts, 1);
    _Atomic uint8_t *shadow = shadow_in(leaf, address);
    unsigned flags = IS_START | (has_stack ? HAS_STACK : 0);
    if (bytes < SMALLEST_LARGE) {
        describe_small(shadow, bytes, flags);
        return;
    }
    for (int digit = 0; digit < 7; digit++) set_shadow(shadow + 1 + digit, bytes >> (7 * digit) & 0x7f);
    set_shadow(shadow, flags | LARGE);
}

void heapwalk_blocks_remove(const void *block) {
    uintptr_t address = (uintptr_t)block;
    struct leaf *leaf = has_shadow(address) ? leaf_of(address) : NULL;
    if (leaf) set_shadow(shadow_in(leaf, address), 0);
}

bool heapwalk_blocks_find(const void *block, size_t *bytes, bool *has_stack) {
    uintptr_t address = (uintptr_t)block;
    struct leaf *leaf = has_shadow(address) ? leaf_of(address) : NULL;
    if (!leaf) return false;
    _Atomic uint8_t *shadow = shadow_in(leaf, address);
    size_t first = shadow[0], form = first & LARGE;
    if (!(first & IS_START)) return false;
    *has_stack = first & HAS_STACK;
    *bytes = form < MEDIUM ? form : form < LARGE ? (form - MEDIUM) << 7 | shadow[1] : 0;
    for (int digit = 0; form == LARGE && digit < 7; digit++) *bytes |= (size_t)shadow[1 + digit] << (7 * digit);
    return true;
}
