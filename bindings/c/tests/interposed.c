/* Hosts whose sigaction reports success and installs nothing. Built with
 * AddressSanitizer this is one, under handle_segv=2. Built with -DLIE it acts
 * like the JVM's libjsig, which also reports the handler as installed. */
#define _GNU_SOURCE
#include <heapwalk.h>
#include <signal.h>

#include "check.h"

#if defined(LIE)
int sigaction(int signal, const struct sigaction *action, struct sigaction *previous) {
    static struct sigaction remembered[NSIG];
    if (previous)
        *previous = remembered[signal];
    if (action)
        remembered[signal] = *action;
    return 0;
}
#endif

static void reads_work(void) {
    long word = 7, copy = 0;
    CHECK(heapwalk_read(&word, &copy, sizeof copy) == HEAPWALK_OK && copy == 7);
    CHECK(heapwalk_read((void *)0x1000, &copy, sizeof copy) == HEAPWALK_UNREADABLE);
}

int main(void) {
    RUN(reads_work);
    return report();
}
