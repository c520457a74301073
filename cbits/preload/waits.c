/* The kernel restarts most calls after a stop, but ends these with EINTR, since it has not kept their deadlines.
 *
 * We keep them. If the command stops a thread in here, it makes the call return 0, and we wait
 * for the rest. A signal whose handler runs meanwhile still gives EINTR. */
#define _GNU_SOURCE
#include <signal.h>
#include <sys/epoll.h>
#include <time.h>

#include "preload.h"

static const int64_t SECOND = 1000000000, MILLISECOND = 1000000;

static THREAD_LOCAL volatile uint8_t has_deadline;

__attribute__((constructor)) static void publish_flag(void) {
    uintptr_t thread_pointer;
    __asm__("mov %%fs:0, %0" : "=r"(thread_pointer));
    heapwalk_blocks.deadline_flag = (uintptr_t)&has_deadline - thread_pointer;
}

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

/* 0 for one that never ends, or that the kernel will refuse. */
static int64_t nanoseconds_of(const struct timespec *time) {
    if (!time || time->tv_sec < 0 || time->tv_nsec < 0 || time->tv_nsec >= SECOND) return 0;
    return (time->tv_sec < INT32_MAX ? time->tv_sec : INT32_MAX) * SECOND + time->tv_nsec;
}

/* These two are the time that is left, within the `call` below. */
#define LEFT_AS_MILLISECONDS ((int)((left + MILLISECOND - 1) / MILLISECOND))
#define LEFT_AS_TIMESPEC (&(struct timespec){left / SECOND, left % SECOND})

#define UNTIL_DEADLINE(nanoseconds, call)                          \
    ({                                                             \
        int64_t left = (nanoseconds), deadline = now() + left;     \
        int result;                                                \
        do {                                                       \
            has_deadline = 1;                                      \
            result = (call);                                       \
            has_deadline = 0;                                      \
        } while (result == 0 && (left = deadline - now()) > 0);    \
        result;                                                    \
    })

EXPORTED int epoll_wait(int set, struct epoll_event *events, int most, int milliseconds) {
    if (milliseconds <= 0) return NEXT(epoll_wait)(set, events, most, milliseconds);
    return UNTIL_DEADLINE(milliseconds * MILLISECOND, NEXT(epoll_wait)(set, events, most, LEFT_AS_MILLISECONDS));
}

EXPORTED int epoll_pwait(int set, struct epoll_event *events, int most, int milliseconds, const sigset_t *mask) {
    if (milliseconds <= 0) return NEXT(epoll_pwait)(set, events, most, milliseconds, mask);
    return UNTIL_DEADLINE(milliseconds * MILLISECOND, NEXT(epoll_pwait)(set, events, most, LEFT_AS_MILLISECONDS, mask));
}

#if __GLIBC_PREREQ(2, 35)
EXPORTED int epoll_pwait2(int set, struct epoll_event *events, int most, const struct timespec *timeout, const sigset_t *mask) {
    if (!nanoseconds_of(timeout)) return NEXT(epoll_pwait2)(set, events, most, timeout, mask);
    return UNTIL_DEADLINE(nanoseconds_of(timeout), NEXT(epoll_pwait2)(set, events, most, LEFT_AS_TIMESPEC, mask));
}
#endif

EXPORTED int sigtimedwait(const sigset_t *signals, siginfo_t *info, const struct timespec *timeout) {
    if (!nanoseconds_of(timeout)) return NEXT(sigtimedwait)(signals, info, timeout);
    int signal = UNTIL_DEADLINE(nanoseconds_of(timeout), NEXT(sigtimedwait)(signals, info, LEFT_AS_TIMESPEC));
    /* The deadline passed during a stop. One more look gives a signal, or the usual error. */
    return signal ? signal : NEXT(sigtimedwait)(signals, info, &(struct timespec){0, 0});
}
