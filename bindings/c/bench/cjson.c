/* Times the table runtime beside a plain recursive function, on 700,001 blocks. */
#define _POSIX_C_SOURCE 199309L
#include <string.h>
#include <time.h>

#include "../examples/cjson_table.h"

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

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int ascending(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static double median(double *values) {
    qsort(values, ROUNDS, sizeof *values, ascending);
    return values[ROUNDS / 2];
}

static void race(const char *name, const cJSON *document, bool asks_allocator) {
    heapwalk_walker *walker = cjson_walker(asks_allocator);
    heapwalk_root root = HEAPWALK_ROOT(document);
    double ours[ROUNDS], theirs[ROUNDS], ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        const heapwalk_size *size;
        double start = now();
        size_t bytes = by_hand(document, asks_allocator);
        double middle = now();
        must(heapwalk_measure(walker, &root, 1, &size));
        ours[round] = (now() - middle) * 1e9 / (double)size->objects;
        theirs[round] = (middle - start) * 1e9 / (double)size->objects;
        ratios[round] = ours[round] / theirs[round];
        expect(name, size->bytes, bytes);
        heapwalk_size_free(size);
    }
    printf("%-28s%10.1f%10.1f%10.2f\n", name, median(ours), median(theirs), median(ratios));
    heapwalk_walker_free(walker);
}

int main(void) {
    cJSON_InitHooks(&(cJSON_Hooks){counted_malloc, counted_free});
    cJSON *document = cjson_records(100000);
    printf("cJSON, ns per block           heapwalk   by hand     ratio\n");
    race("strings by length", document, false);
    race("strings by allocator", document, true);
    cJSON_Delete(document);
    return failed != 0;
}
