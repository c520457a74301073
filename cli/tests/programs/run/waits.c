/* Threads wait in many ways while snapshots are taken. None may come back early, or miss a signal. */
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>

#include "check.h"

enum { TIMED_WAYS = 6, WAYS = 11, MILLISECONDS = 300, AN_HOUR = 3600000 };

static int ends[2], with_pipe, empty;
static sigset_t awaited;
static atomic_bool is_over;

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void wait_a_while(size_t way) {
    struct timespec time = {0, MILLISECONDS * 1000000};
    struct epoll_event event;
    long long start = now();
    if (way == 0) CHECK(nanosleep(&time, NULL) == 0);
    if (way == 1) CHECK(poll(NULL, 0, MILLISECONDS) == 0);
    if (way == 2) CHECK(pselect(0, NULL, NULL, NULL, &time, NULL) == 0);
    if (way == 3) CHECK(epoll_wait(empty, &event, 1, MILLISECONDS) == 0);
    if (way == 4) CHECK(epoll_pwait(empty, &event, 1, MILLISECONDS, &awaited) == 0);
    if (way == 5) CHECK(sigtimedwait(&awaited, NULL, &time) < 0 && errno == EAGAIN);
    CHECK(now() - start >= time.tv_nsec);
}

static void *wait_in(void *argument) {
    size_t way = (size_t)argument;
    struct epoll_event event;
    char byte;
    while (way < TIMED_WAYS && !is_over) wait_a_while(way);
    if (way == 6) CHECK(read(ends[0], &byte, 1) == 0);
    if (way == 7) CHECK(epoll_wait(with_pipe, &event, 1, -1) == 1);
    if (way == 8) CHECK(epoll_wait(with_pipe, &event, 1, AN_HOUR) == 1);
    if (way == 9) CHECK(sigwaitinfo(&awaited, NULL) == SIGUSR2);
    if (way == 10) CHECK(epoll_wait(empty, &event, 1, AN_HOUR) < 0 && errno == EINTR);
    CHECK(is_over);
    return NULL;
}

static void do_nothing(int signal) {
    (void)signal;
}

int main(void) {
    signal(SIGUSR1, do_nothing);
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR2);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    CHECK(pipe(ends) == 0 && (empty = epoll_create1(0)) >= 0 && (with_pipe = epoll_create1(0)) >= 0);
    CHECK(epoll_ctl(with_pipe, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){.events = EPOLLIN}) == 0);

    pthread_t threads[WAYS];
    for (size_t way = 0; way < WAYS; way++) pthread_create(&threads[way], NULL, wait_in, (void *)way);
    for (int round = 0; round < 6; round++) ask_for_snapshot();
    is_over = 1;
    close(ends[1]);
    pthread_kill(threads[9], SIGUSR2);
    while (pthread_kill(threads[10], SIGUSR1), pthread_tryjoin_np(threads[10], NULL)) usleep(10000);
    for (size_t way = 0; way < WAYS - 1; way++) pthread_join(threads[way], NULL);
}
