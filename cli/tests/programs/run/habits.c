/* Things that programs do. The argument chooses one. Each keeps 100 notes, for its snapshots to show. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "check.h"

struct note {
    struct note *older;
    char text[40];
} *notes;
void *volatile ballast;
static atomic_bool is_over;

static void keep_notes(int count) {
    for (int note = 0; note < count; note++) {
        struct note *added = calloc(1, sizeof *added); /* allocates a note */
        if (getenv("SECRET")) strncpy(added->text, getenv("SECRET"), sizeof added->text - 1);
        added->older = notes;
        notes = added;
    }
}

static void have_children(void) {
    for (int round = 0; round < 4; round++) {
        pid_t child = fork();
        if (child == 0) {
            keep_notes(7);
            if (round % 2) execl("/proc/self/exe", "habits", "child", NULL);
            exit(0);
        }
        ask_for_snapshot();
        int status;
        CHECK(waitpid(-1, &status, __WALL) == child && status == 0);
        CHECK(waitpid(-1, &status, __WALL | WNOHANG) < 0 && errno == ECHILD);
    }
}

static void have_no_children(void) {
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    ask_for_snapshot();
    ask_for_snapshot();
    CHECK(sigpending(&signals) == 0 && sigisemptyset(&signals));
}

static void *allocate_a_little(void *unused) {
    for (size_t bytes = 1; bytes < 100000; bytes *= 3) {
        char *volatile block = malloc(bytes);
        block[bytes - 1] = 7;
        block = realloc(block, 2 * bytes);
        CHECK(block[bytes - 1] == 7);
        free(block);
    }
    return unused;
}

static void *stay_busy(void *starts_threads) {
    while (!is_over) {
        pthread_t thread;
        allocate_a_little(NULL);
        if (starts_threads) CHECK(!pthread_create(&thread, NULL, allocate_a_little, NULL) && !pthread_join(thread, NULL));
    }
    return NULL;
}

static void have_threads(void) {
    pthread_t threads[3];
    for (size_t thread = 0; thread < 3; thread++) pthread_create(&threads[thread], NULL, stay_busy, (void *)thread);
    for (int round = 0; round < 8; round++) ask_for_snapshot();
    is_over = 1;
    for (int thread = 0; thread < 3; thread++) pthread_join(threads[thread], NULL);
}

/* By 64 MiB, and then it waits for the snapshot that this causes. */
static void grow(void) {
    int watch = expect_snapshot();
    ballast = memset(malloc(64 << 20), 1, 64 << 20);
    wait_for_snapshot(watch);
}

static void *outlive(void *main_thread) {
    pthread_join((pthread_t)main_thread, NULL);
    grow();
    return NULL;
}

static void use_all_memory(void) {
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){200 << 20, 200 << 20}) == 0);
    for (size_t bytes = 1 << 20; bytes >= 4096; bytes /= 4) {
        for (void **block; (block = malloc(bytes)); ballast = block) *block = ballast;
        CHECK(errno == ENOMEM);
    }
    ask_for_snapshot();
}

static void exit_with(int signal) {
    _exit(signal);
}

static void wait_for_signal(void) {
    signal(SIGUSR1, exit_with);
    signal(SIGRTMIN + 1, exit_with);
    puts("waiting");
    fflush(stdout);
    sleep(300);
}

int main(int count, char **arguments) {
#define IS(habit) (count > 1 && strcmp(arguments[1], habit) == 0)
    keep_notes(IS("child") ? 7 : 100);
    if (IS("child")) CHECK(!getenv("LD_PRELOAD") && !getenv("HEAPWALK_RUN"));
    if (IS("children")) have_children();
    if (IS("childless")) have_no_children();
    if (IS("threads")) have_threads();
    if (IS("grow")) grow();
    if (IS("full")) use_all_memory();
    if (IS("signal")) wait_for_signal();
    if (IS("ask")) ask_for_snapshot(), keep_notes(50);
    if (IS("idle")) wait_for_snapshot(expect_snapshot());
    if (IS("private")) prctl(PR_SET_DUMPABLE, 0);
    if (IS("leave")) {
        pthread_t thread;
        pthread_create(&thread, NULL, outlive, (void *)pthread_self());
        pthread_exit(NULL);
    }
}
