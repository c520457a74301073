/* Snapshots in the background, watchers and schedules. Takes a file to write. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>

#include "nodes.h"

static const char *path;

/* What docs/format.md puts at the start of a snapshot. */
struct header {
    char marker[4];
    uint32_t checksum_of_body;
    uint64_t length, time, bytes, objects, references, gaps, flags;
};
static struct header headers[256];

static size_t read_headers(void) {
    FILE *file = fopen(path, "rb");
    size_t count = 0;
    for (long skip = 16; file && count < 256 && fseek(file, skip, SEEK_CUR) == 0; skip = (long)headers[count++].length + 116)
        if (fread(&headers[count], sizeof *headers, 1, file) != 1 || memcmp(headers[count].marker, "SNAP", 4) != 0)
            break;
    if (file)
        fclose(file);
    return count;
}

static void wait_for_count(size_t count) {
    while (read_headers() < count)
        usleep(2000);
}

static Node *chain(int length) {
    /* Its last pointer is wild, so the child needs the guard. */
    Node *first = (Node *)0x1000;
    while (length--)
        first = node(first, NULL);
    return first;
}

static void the_graph_is_the_blocking_one(void) {
    heapwalk_walker *walker = node_walker();
    Node *first = chain(10000);
    heapwalk_root root = HEAPWALK_ROOT(first);
    heapwalk_background *background;
    bool is_finished;
    OK(heapwalk_snapshot(walker, &root, 1, path));
    OK(heapwalk_snapshot_in_background(walker, &root, 1, &(heapwalk_plan){HEAPWALK_PLAN(path), .name = "one"}, &background));
    first->left = NULL;
    heapwalk_walker_free(walker);
    CHECK(wait(NULL) < 0 && errno == ECHILD);
    OK(heapwalk_background_wait(background));
    OK(heapwalk_background_wait(background));
    OK(heapwalk_background_is_finished(background, &is_finished));
    heapwalk_background_free(background);
    CHECK(is_finished && read_headers() == 2 && headers[1].objects == 10000 && headers[1].gaps == 1);
    CHECK(headers[0].checksum_of_body == headers[1].checksum_of_body && headers[0].length == headers[1].length);
}

static void failures_name_their_causes(void) {
    heapwalk_walker *walker = node_walker();
    heapwalk_root root = HEAPWALK_ROOT(chain(2000000));
    heapwalk_background *background;
    heapwalk_watcher *watcher;
    OK(heapwalk_snapshot_in_background(walker, NULL, 0, &(heapwalk_plan){HEAPWALK_PLAN("/")}, &background));
    REFUSED(heapwalk_background_wait(background), HEAPWALK_BAD_FILE, "/: Is a directory");
    heapwalk_plan hasty = {HEAPWALK_PLAN(path), .deadline_milliseconds = 1};
    heapwalk_status status = heapwalk_snapshot_in_background(walker, &root, 1, &hasty, &background);
    REFUSED(status == HEAPWALK_OK ? heapwalk_background_wait(background) : status, HEAPWALK_NO_SNAPSHOT, "deadline");
    REFUSED(heapwalk_watch(walker, &root, 1, &(heapwalk_plan){HEAPWALK_PLAN("/")}, &watcher), HEAPWALK_BAD_FILE, "directory");
    REFUSED(heapwalk_watch(walker, &root, 1, &(heapwalk_plan){HEAPWALK_PLAN(path), .keep = 1}, &watcher),
            HEAPWALK_BAD_ARGUMENT, "from 2 to 1,000");
    REFUSED(heapwalk_watch(walker, &root, 1, &(heapwalk_plan){HEAPWALK_PLAN(NULL)}, &watcher), HEAPWALK_BAD_ARGUMENT, "path");
    REFUSED(heapwalk_watch(walker, &root, 1, &(heapwalk_plan){0}, &watcher), HEAPWALK_BAD_ARGUMENT, "struct_size");
    REFUSED(heapwalk_watcher_stop(NULL), HEAPWALK_BAD_ARGUMENT, "watcher");
    CHECK(read_headers() == 0);
}

static void a_watcher_answers_a_signal_and_keeps_the_first(void) {
    heapwalk_walker *walker = node_walker();
    Node *first = node(NULL, NULL);
    heapwalk_root root = HEAPWALK_ROOT(first);
    heapwalk_plan plan = {HEAPWALK_PLAN(path), .keep = 2, .signal = SIGUSR2, .every_milliseconds = UINT64_MAX};
    heapwalk_watcher *watcher;
    OK(heapwalk_watch(walker, &root, 1, &plan, &watcher));
    heapwalk_walker_free(walker);
    wait_for_count(1);
    for (uint64_t objects = 2; objects <= 4; objects++) {
        first->left = node(first->left, NULL);
        raise(SIGUSR2);
        while (read_headers() < 2 || headers[1].objects != objects)
            usleep(2000);
    }
    OK(heapwalk_watcher_stop(watcher));
    CHECK(read_headers() == 2 && headers[0].objects == 1);
}

static void a_schedule_tells_when_one_is_due(void) {
    heapwalk_schedule *schedule;
    bool due[3];
    OK(heapwalk_schedule_new(&(heapwalk_plan){HEAPWALK_PLAN(path), .signal = SIGUSR1}, &schedule));
    OK(heapwalk_schedule_wait(schedule, 0, &due[0]));
    OK(heapwalk_schedule_wait(schedule, 10, &due[1]));
    raise(SIGUSR1);
    OK(heapwalk_schedule_wait(schedule, UINT64_MAX, &due[2]));
    heapwalk_schedule_free(schedule);
    CHECK(due[0] && !due[1] && due[2]);
}

static void *churn(void *unused) {
    for (size_t round = 0;; round++) {
        void *volatile block = malloc(2000 + round % 5000);
        free(block);
    }
    return unused;
}

static void the_program_may_end_while_its_watcher_works(void) {
    heapwalk_root root = HEAPWALK_ROOT(chain(1000));
    heapwalk_watcher *watcher;
    pthread_t thread;
    pthread_create(&thread, NULL, churn, NULL);
    OK(heapwalk_watch(node_walker(), &root, 1, &(heapwalk_plan){HEAPWALK_PLAN(path), .every_milliseconds = 1}, &watcher));
    wait_for_count(10);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    path = arguments[1];
#define RUN_WITH_NO_FILE(test) remove(path), RUN(test)
    RUN_WITH_NO_FILE(the_graph_is_the_blocking_one);
    RUN_WITH_NO_FILE(failures_name_their_causes);
    RUN_WITH_NO_FILE(a_watcher_answers_a_signal_and_keeps_the_first);
    RUN_WITH_NO_FILE(a_schedule_tells_when_one_is_due);
    RUN_WITH_NO_FILE(the_program_may_end_while_its_watcher_works);
    return report();
}
