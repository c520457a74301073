/* An allocator that counts, which is the examples' oracle, and a way to compare with it. */
#include <heapwalk.h>
#include <inttypes.h>

/* Each block's size stands so far before it. */
#define SIZE_HEADER 16

static uint64_t live_bytes, live_blocks;

static inline size_t counted_size(const void *block) {
    return *(const size_t *)((const char *)block - SIZE_HEADER);
}

static inline void *counted_realloc(void *block, size_t bytes) {
    char *start = block ? (char *)block - SIZE_HEADER : NULL;
    live_bytes += bytes - (block ? counted_size(block) : 0);
    live_blocks += (bytes != 0) - (block != NULL);
    if (bytes == 0) {
        free(start);
        return NULL;
    }
    start = realloc(start, SIZE_HEADER + bytes);
    if (!start)
        abort();
    *(size_t *)start = bytes;
    return start + SIZE_HEADER;
}

static inline void *counted_malloc(size_t bytes) {
    return counted_realloc(NULL, bytes);
}

static inline void counted_free(void *block) {
    counted_realloc(block, 0);
}

static int passed, failed;

static inline void expect(const char *what, uint64_t found, uint64_t expected) {
    ++*(found == expected ? &passed : &failed);
    if (found != expected)
        printf("FAILED: %s is %" PRIu64 ", not %" PRIu64 "\n", what, found, expected);
}

static inline void must(heapwalk_status status) {
    if (status != HEAPWALK_OK)
        HEAPWALK_FAIL(heapwalk_last_error());
}

static inline int report(void) {
    printf("%d passed, %d failed\n", passed, failed);
    return failed != 0;
}
