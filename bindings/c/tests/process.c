/* The whole process. Takes a file to write. With -DUNLINKED it lacks our malloc. */
#define _GNU_SOURCE
#include <errno.h>
#include <heapwalk.h>
#include <string.h>
#include <sys/stat.h>

#include "check.h"

struct receipt {
    struct receipt *older;
    double amounts[4];
} *receipts;
static const char *path;

#ifdef UNLINKED
static void the_error_says_what_to_link(void) {
    heapwalk_graph *graph;
    CHECK(heapwalk_capture_process(&graph) == HEAPWALK_UNSUPPORTED);
    CHECK(heapwalk_snapshot_process(path) == HEAPWALK_UNSUPPORTED);
    CHECK(strstr(heapwalk_last_error(), "-lheapwalk-malloc"));
    heapwalk_watcher *watcher;
    CHECK(heapwalk_watch_process(&(heapwalk_plan){HEAPWALK_PLAN(path)}, &watcher) == HEAPWALK_BAD_ARGUMENT);
    CHECK(strstr(heapwalk_last_error(), "-lheapwalk-malloc"));
}
#else
static void keep_receipts(int count) {
    while (count--) {
        struct receipt *added = malloc(sizeof *added);
        *added = (struct receipt){.older = receipts};
        receipts = added;
    }
}

static void check_receipts(uint64_t count) {
    heapwalk_graph *graph;
    const heapwalk_census *census;
    CHECK(heapwalk_capture_process(&graph) == HEAPWALK_OK && heapwalk_graph_census(graph, &census) == HEAPWALK_OK);
    const heapwalk_census_row *first = census->items[0];
    CHECK(strcmp(first->type_name, "receipt") == 0 && first->count == count && first->bytes == count * 40);
    heapwalk_census_free(census);
    heapwalk_graph_free(graph);
}

static void blocks_have_their_types_and_ours_are_left_out(void) {
    keep_receipts(1000);
    check_receipts(1000);
    keep_receipts(500);
    check_receipts(1500);
    CHECK(waitpid(-1, NULL, __WALL | WNOHANG) < 0 && errno == ECHILD);
}

static void snapshots_are_added_to_a_file(void) {
    struct stat first, second;
    keep_receipts(10);
    CHECK(heapwalk_snapshot_process(path) == HEAPWALK_OK && stat(path, &first) == 0);
    CHECK(heapwalk_snapshot_process(path) == HEAPWALK_OK && stat(path, &second) == 0);
    CHECK(first.st_size > 0 && second.st_size > first.st_size);
    heapwalk_watcher *watcher;
    CHECK(heapwalk_watch_process(&(heapwalk_plan){HEAPWALK_PLAN(path)}, &watcher) == HEAPWALK_OK);
    CHECK(heapwalk_watcher_stop(watcher) == HEAPWALK_OK && stat(path, &first) == 0 && first.st_size > second.st_size);
    CHECK(heapwalk_snapshot_process("/") == HEAPWALK_BAD_FILE);
    CHECK(heapwalk_snapshot_process(NULL) == HEAPWALK_BAD_ARGUMENT);
    CHECK(heapwalk_capture_process(NULL) == HEAPWALK_BAD_ARGUMENT);
}
#endif

int main(int count, char **arguments) {
    CHECK(count == 2);
    path = arguments[1];
    remove(path);
#ifdef UNLINKED
    RUN(the_error_says_what_to_link);
#else
    RUN(blocks_have_their_types_and_ours_are_left_out);
    RUN(snapshots_are_added_to_a_file);
#endif
    return report();
}
