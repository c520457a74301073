/* The time that adding a snapshot takes, as the file gets longer. */
#define _GNU_SOURCE
#include <heapwalk.h>
#include <math.h>
#include <unistd.h>

#include "../examples/counted.h"
#include "clock.h"

enum { TIMED = 50 };

int main(void) {
    static const heapwalk_type types[] = {{HEAPWALK_STRUCT(long)}};
    static const heapwalk_table table = {HEAPWALK_TABLE(types)};
    /* In memory, or waiting for the disk would hide the rest. */
    char path[] = "/dev/shm/append-XXXXXX";
    long *number = calloc(1, sizeof *number), count = 0;
    heapwalk_root root = HEAPWALK_ROOT_OF(long, number);
    heapwalk_walker *walker;

    close(mkstemp(path));
    must(heapwalk_table_walker_new(&table, &walker));
    for (long length = 100; length <= 100000; length *= 10) {
        double best = INFINITY;
        for (; count < length + TIMED; count++) {
            double start = now();
            must(heapwalk_snapshot(walker, &root, 1, path));
            if (count >= length) best = fmin(best, now() - start);
        }
        printf("Adding to %ld snapshots: %.0f microseconds\n", length, 1e6 * best);
    }
    return unlink(path);
}
