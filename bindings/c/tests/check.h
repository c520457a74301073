/* A test runner: each test gets a process of its own. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                                     \
    do {                                                                     \
        if (!(condition)) {                                                  \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            _exit(1);                                                        \
        }                                                                    \
    } while (0)

static int passed, failed;

/* Shared with the child, so that dying too early is a failure. */
static volatile bool *may_die;
#define FATAL(statement) (*may_die = true, statement)

/* The test must end by `signal` in its FATAL statement, or by returning if that is 0. */
static void run(const char *name, void (*test)(void), int signal) {
    may_die = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(may_die != MAP_FAILED);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        alarm(60);
        test();
        exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    bool is_right = signal ? *may_die && WIFSIGNALED(status) && WTERMSIG(status) == signal : status == 0;
    if (!is_right)
        printf("FAILED: %s (wait status %#x)\n", name, status);
    ++*(is_right ? &passed : &failed);
}

#define RUN(test) run(#test, test, 0)
#define RUN_UNTIL(signal, test) run(#test, test, signal)

static int report(void) {
    printf("%d passed, %d failed\n", passed, failed);
    return failed != 0;
}
