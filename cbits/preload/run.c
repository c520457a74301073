/* What the program does for `heapwalk run`: it waits for a last snapshot, and hides the others. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#include "preload.h"

/* The command points a thread here to make it fork, and takes it away again before the second instruction. */
__asm__(".pushsection .text; heapwalk_system_call: syscall; ud2; .popsection");

static pid_t command;

static bool is_watched(void) {
    return command != 0 && getppid() == command;
}

/* The command put us first. The variable stays in the program itself, which may be a script that calls exec. */
static void leave_environment(void) {
    char *libraries = getenv("LD_PRELOAD"), *rest = libraries ? strchr(libraries, ':') : NULL;
    if (rest) {
        memmove(libraries, rest + 1, strlen(rest));
    } else {
        unsetenv("LD_PRELOAD");
    }
    unsetenv("HEAPWALK_RUN");
}

__attribute__((constructor)) static void begin(void) {
    const char *id = getenv("HEAPWALK_RUN");
    command = id ? atoi(id) : 0;
    /* Even a program that never allocates has a registry then. */
    void *volatile first = malloc(1);
    free(first);
    /* An older libgcc unwinds under the loader's lock, which a child may have inherited. */
    pthread_atfork(NULL, NULL, stop_sampling);
    if (id && !is_watched()) {
        stop_sampling();
        leave_environment();
    }
}

__attribute__((destructor)) static void end(void) {
    if (!is_watched()) return;
    heapwalk_blocks.is_exiting = 1;
    /* The command waits for this signal anyway. */
    if (kill(command, SIGCHLD) != 0) return;
    while (heapwalk_blocks.is_exiting && is_watched()) nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
}

/* The kernel restarts most calls after a stop, but ends these with EINTR, since it has not kept their deadlines. */
struct wait {
    int64_t deadline;
    uint64_t stops;
};

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static struct wait wait_for(int64_t nanoseconds) {
    return (struct wait){now() + nanoseconds, heapwalk_blocks.stops};
}

static int64_t time_left(struct wait wait) {
    int64_t left = wait.deadline - now();
    return left > 0 ? left : 0;
}

static bool was_only_stopped(int result, struct wait *wait) {
    uint64_t before = wait->stops;
    wait->stops = heapwalk_blocks.stops;
    return result < 0 && errno == EINTR && wait->stops != before;
}

EXPORTED int epoll_pwait(int set, struct epoll_event *events, int most, int milliseconds, const sigset_t *mask) {
    if (milliseconds <= 0) return NEXT(epoll_pwait)(set, events, most, milliseconds, mask);
    for (struct wait wait = wait_for(milliseconds * (int64_t)1000000);; milliseconds = (int)((time_left(wait) + 999999) / 1000000)) {
        int result = NEXT(epoll_pwait)(set, events, most, milliseconds, mask);
        if (!was_only_stopped(result, &wait)) return result;
    }
}

EXPORTED int epoll_wait(int set, struct epoll_event *events, int most, int milliseconds) {
    return epoll_pwait(set, events, most, milliseconds, NULL);
}

EXPORTED int sigtimedwait(const sigset_t *signals, siginfo_t *info, const struct timespec *timeout) {
    if (!timeout || timeout->tv_sec < 0 || timeout->tv_sec > INT32_MAX) return NEXT(sigtimedwait)(signals, info, timeout);
    struct timespec left = *timeout;
    for (struct wait wait = wait_for(left.tv_sec * 1000000000 + left.tv_nsec % 1000000000);;) {
        int result = NEXT(sigtimedwait)(signals, info, &left);
        if (!was_only_stopped(result, &wait)) return result;
        int64_t nanoseconds = time_left(wait);
        left = (struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000};
    }
}
