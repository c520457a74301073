/* What the program does for `heapwalk run`: it waits for a last snapshot, and keeps its children out. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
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
    enum { NAP_NANOSECONDS = 500000, MOST_NAPS = 60000 };
    /* The command may not read a program that forbids core dumps, and so could not tell it to go on. */
    if (!is_watched() || prctl(PR_GET_DUMPABLE) != 1) return;
    heapwalk_blocks.is_exiting = 1;
    /* The command waits for this signal anyway. */
    if (kill(command, SIGCHLD) != 0) return;
    for (int naps = 0; naps < MOST_NAPS && heapwalk_blocks.is_exiting && is_watched(); naps++) {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    }
}
