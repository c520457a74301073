/* Times the table runtime beside a plain recursive function, on 700,001 blocks. */
#define _POSIX_C_SOURCE 199309L
#include <math.h>
#include <string.h>

#include "../examples/cjson_table.h"
#include "clock.h"

enum { ROUNDS = 21 };

static size_t string_bytes(const char *text, bool asks_allocator) {
    return !text ? 0 : asks_allocator ? counted_size(text) : strlen(text) + 1;
}

/* No guard and no visited set. */
static size_t by_hand(const cJSON *item, bool asks_allocator) {
    size_t bytes = 0;
    for (; item; item = item->next) {
        bytes += sizeof *item;
        if (!(item->type & cJSON_IsReference))
            bytes += by_hand(item->child, asks_allocator) + string_bytes(item->valuestring, asks_allocator);
        if (!(item->type & cJSON_StringIsConst))
            bytes += string_bytes(item->string, asks_allocator);
    }
    return bytes;
}

static void race(const char *name, const cJSON *document, bool asks_allocator) {
    heapwalk_walker *walker = cjson_walker(asks_allocator);
    heapwalk_root root = HEAPWALK_ROOT(document);
    double ours = INFINITY, theirs = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        const heapwalk_size *size;
        double start = now();
        size_t bytes = by_hand(document, asks_allocator);
        double middle = now();
        must(heapwalk_measure(walker, &root, 1, &size));
        ours = fmin(ours, (now() - middle) * 1e9 / (double)size->objects);
        theirs = fmin(theirs, (middle - start) * 1e9 / (double)size->objects);
        expect(name, size->bytes, bytes);
        heapwalk_size_free(size);
    }
    printf("%-36s%10.1f%10.1f%10.2f\n", name, ours, theirs, ours / theirs);
    heapwalk_walker_free(walker);
}

/* Frees blocks of the document's sizes in a random order, so that malloc gives them out that way. */
static void scatter_the_heap(void) {
    enum { COUNT = 800000 };
    static void *blocks[COUNT];
    for (size_t index = 0; index < COUNT; index++) {
        size_t other = (size_t)rand() % (index + 1);
        blocks[index] = blocks[other];
        blocks[other] = counted_malloc(index % 8 < 4 ? sizeof(cJSON) : index % 8 < 7 ? 4 : 16);
    }
    for (size_t index = 0; index < COUNT; index++)
        counted_free(blocks[index]);
}

int main(void) {
    cJSON_InitHooks(&(cJSON_Hooks){counted_malloc, counted_free});
    const cJSON *built = cjson_records(100000);
    scatter_the_heap();
    const cJSON *scattered = cjson_records(100000);
    printf("%-36s  heapwalk   by hand     ratio\n", "cJSON, ns per block");
    race("strings by length", built, false);
    race("strings by allocator", built, true);
    race("strings by length, scattered", scattered, false);
    race("strings by allocator, scattered", scattered, true);
    return failed != 0;
}
