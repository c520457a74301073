/* Two threads that keep a processor busy, for perf. */
#include <pthread.h>
#include <sys/prctl.h>

static volatile unsigned long sum;

void add(void) {
    for (long step = 0; step < 30000000; step++)
        sum += step;
}

void *work(void *name) {
    prctl(PR_SET_NAME, name);
    add();
    return name;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, 0, work, "pool 2 io");
    add();
    return pthread_join(thread, 0);
}
