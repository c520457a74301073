/* The least that a snapshot in the background can cost. */
#include <unistd.h>

int bench_fork(void) {
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    return child;
}
