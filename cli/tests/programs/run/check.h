#ifndef CHECK_H
#define CHECK_H

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d, errno %d: %s\n", __LINE__, errno, #condition), _exit(99)))

/* The command closes the file after each snapshot. */
static inline int expect_snapshot(void) {
    int watch = inotify_init();
    CHECK(inotify_add_watch(watch, "out.heapwalk", IN_CLOSE_WRITE) >= 0);
    return watch;
}

static inline void wait_for_snapshot(int watch) {
    struct pollfd wanted = {watch, POLLIN, 0};
    CHECK(poll(&wanted, 1, 120000) == 1 && close(watch) == 0);
}

static inline void ask_for_snapshot(void) {
    int watch = expect_snapshot();
    CHECK(kill(getppid(), SIGURG) == 0);
    wait_for_snapshot(watch);
}

#endif
