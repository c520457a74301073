/* The longest stall of a thread that takes a document's lock every millisecond, beside a snapshot of 1 GB. */
#define _GNU_SOURCE
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../examples/cjson_table.h"
#include "clock.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_done;
static heapwalk_walker *walker;
static heapwalk_root root;
static char path[] = "/tmp/pause-XXXXXX";

static void *tick(void *longest) {
    for (double last = now(); !is_done; last = now()) {
        usleep(1000);
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
        *(double *)longest = fmax(*(double *)longest, now() - last);
    }
    return NULL;
}

/* Each way is called with the lock, and releases it as soon as it can. */
static double stall(void (*way)(void)) {
    double longest = 0;
    pthread_t ticker;
    is_done = false;
    pthread_create(&ticker, NULL, tick, &longest);
    usleep(20000);
    pthread_mutex_lock(&lock);
    way();
    is_done = true;
    pthread_join(ticker, NULL);
    return longest * 1e3;
}

static void bare_fork(void) {
    if (fork() == 0)
        _exit(0);
    pthread_mutex_unlock(&lock);
    wait(NULL);
}

static void blocking(void) {
    heapwalk_graph *graph;
    must(heapwalk_capture(walker, &root, 1, &graph));
    pthread_mutex_unlock(&lock);
    must(heapwalk_graph_append(graph, path));
    heapwalk_graph_free(graph);
}

static void in_background(void) {
    heapwalk_background *background;
    must(heapwalk_snapshot_in_background(walker, &root, 1, &(heapwalk_plan){HEAPWALK_PLAN(path)}, &background));
    pthread_mutex_unlock(&lock);
    must(heapwalk_background_wait(background));
    heapwalk_background_free(background);
}

int main(void) {
    close(mkstemp(path));
    walker = cjson_walker(false);
    root = (heapwalk_root)HEAPWALK_ROOT(cjson_records(2400000));
    void (*const ways[])(void) = {bare_fork, blocking, in_background};
    double least[] = {INFINITY, INFINITY, INFINITY};
    for (int turn = 0; turn < 15; turn++)
        least[turn % 3] = fmin(least[turn % 3], stall(ways[turn % 3]));
    printf("C: fork %.0f ms, blocking %.0f ms, background %.0f ms\n", least[0], least[1], least[2]);
    return remove(path);
}
