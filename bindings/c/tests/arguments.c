/* Bad arguments give a status and a message. Walks are tested from Haskell. */
#define _GNU_SOURCE
#include <heapwalk.h>
#include <string.h>

#include "check.h"

#define REFUSED(call, status, message) CHECK((call) == (status) && strstr(heapwalk_last_error(), message))

static void null_arguments(void) {
    const heapwalk_size *size = NULL;
    const heapwalk_census *census = NULL;
    heapwalk_walker *walker = NULL;
    REFUSED(heapwalk_read("text", NULL, 4), HEAPWALK_BAD_ARGUMENT, "`out` is null");
    REFUSED(heapwalk_measure(NULL, NULL, 0, &size), HEAPWALK_BAD_ARGUMENT, "`walker` is null");
    REFUSED(heapwalk_measure(NULL, NULL, 0, NULL), HEAPWALK_BAD_ARGUMENT, "`out` is null");
    REFUSED(heapwalk_graph_census(NULL, &census), HEAPWALK_BAD_ARGUMENT, "`graph` is null");
    REFUSED(heapwalk_ghc_walker_new(NULL, 1, &walker), HEAPWALK_BAD_ARGUMENT, "`entries` is null");
    CHECK(!size && !census && !walker);
    CHECK(heapwalk_read(NULL, NULL, 0) == HEAPWALK_OK);
    heapwalk_size_free(NULL);
    heapwalk_walker_free(NULL);
    heapwalk_graph_free(NULL);
}

static void layouts_that_are_refused(void) {
    heapwalk_walker *walker;
    heapwalk_ghc_entry version = {sizeof version, "__GLASGOW_HASKELL__", 708, 0};
    REFUSED(heapwalk_ghc_walker_new(&version, 1, &walker), HEAPWALK_UNSUPPORTED, "GHC 7.8 is not supported");
    version.name = "\xff";
    REFUSED(heapwalk_ghc_walker_new(&version, 1, &walker), HEAPWALK_BAD_ARGUMENT, "not UTF-8");
    version.struct_size = 0;
    REFUSED(heapwalk_ghc_walker_new(&version, 1, &walker), HEAPWALK_BAD_ARGUMENT, "`entries[0].struct_size` is 0");
}

static void a_long_read_is_whole(void) {
    static unsigned char from[10001], to[10002];
    for (size_t index = 0; index < sizeof from; index++)
        from[index] = (unsigned char)(1 + index % 251);
    CHECK(heapwalk_read(from, to, sizeof from) == HEAPWALK_OK);
    CHECK(memcmp(from, to, sizeof from) == 0 && to[sizeof from] == 0);
}

int main(void) {
    RUN(null_arguments);
    RUN(layouts_that_are_refused);
    RUN(a_long_read_is_whole);
    return report();
}
