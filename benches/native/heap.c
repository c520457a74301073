/* Builds a heap of so many blocks under `heapwalk run -o heap.heapwalk`, and asks for one snapshot. Prints the
 * seconds of a bare fork, of the pause, and until the snapshot is in the file, and the command's most kilobytes. */
#define _GNU_SOURCE
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BUCKETS = 1 << 16 };

struct entry {
    struct entry *next;
    char *text;
    double numbers[6];
} *table[BUCKETS];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double time_of_fork(void) {
    double start = now();
    if (fork() == 0) _exit(0);
    double end = now();
    wait(NULL);
    return end - start;
}

static long waits_so_far(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

/* This loop never waits, so the turn that does is the one that was stopped. */
static double time_of_pause(void) {
    long waits = waits_so_far();
    double earlier = now(), latest = earlier;
    kill(getppid(), SIGURG);
    while (waits_so_far() == waits) earlier = latest, latest = now();
    return now() - earlier;
}

static long most_kilobytes_of_command(void) {
    char line[256];
    long kilobytes = 0;
    snprintf(line, sizeof line, "/proc/%d/status", getppid());
    FILE *status = fopen(line, "r");
    while (fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %ld", &kilobytes);
    return kilobytes;
}

int main(int count, char **arguments) {
    for (long blocks = count == 2 ? atol(arguments[1]) : 0; blocks > 0; blocks -= 2) {
        struct entry *entry = calloc(1, sizeof *entry), **bucket = &table[random() % BUCKETS];
        *entry = (struct entry){.next = *bucket, .text = calloc(1, 16 + (size_t)random() % 200)};
        *bucket = entry;
    }
    /* The first fork also makes the pages read-only, which no later one has to. */
    time_of_fork();
    int watch = inotify_init();
    inotify_add_watch(watch, "heap.heapwalk", IN_CLOSE_WRITE);
    double fork_time = time_of_fork(), start = now(), pause = time_of_pause();
    if (poll(&(struct pollfd){watch, POLLIN, 0}, 1, 120000) != 1) _exit(1);
    printf("figures %g %g %g %ld\n", fork_time, pause, now() - start, most_kilobytes_of_command());
    fflush(stdout);
    _exit(0);
}
