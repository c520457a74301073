/* A callback's reads use the guard that its walk has checked already. */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>

#include "nodes.h"

static int checks_of_the_guard;

/* Each check of the guard ends with this call. */
int pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
    checks_of_the_guard++;
    return sigprocmask(how, set, old) == 0 ? 0 : errno;
}

static heapwalk_status next_node(void *context, const void *object, heapwalk_report *report) {
    Node copy;
    long *counter = context, seen = 0;
    /* What changes during a walk is read as it is now. */
    ++*counter;
    OK(heapwalk_read(counter, &seen, sizeof seen));
    CHECK(seen == *counter && heapwalk_read((void *)8, &seen, sizeof seen) == HEAPWALK_UNREADABLE);
    OK(heapwalk_read(object, &copy, sizeof copy));
    return heapwalk_report_field(report, 0, (uintptr_t)copy.left, HEAPWALK_ROLE_STRONG, NULL);
}

static void a_walk_checks_the_guard_once(void) {
    long counter = 0;
    const heapwalk_type types[] = {{HEAPWALK_STRUCT(Node), .context = &counter, .pointers = next_node}};
    heapwalk_walker *walker;
    OK(heapwalk_table_walker_new(&(heapwalk_table){HEAPWALK_TABLE(types)}, &walker));
    Node *list = NULL;
    for (int index = 0; index < 1000; index++)
        list = node(list, NULL);
    CHECK(measure(walker, list)->objects == 1000 && checks_of_the_guard == 1);
    OK(heapwalk_walker_set(walker, HEAPWALK_OPTION_SYSTEM_CALLS, 1));
    CHECK(measure(walker, list)->objects == 1000 && checks_of_the_guard == 1);
    /* Outside a walk, the host may have changed its handlers. */
    OK(heapwalk_read(list, &counter, sizeof counter));
    CHECK(checks_of_the_guard == 2);
}

int main(void) {
    RUN(a_walk_checks_the_guard_once);
    return report();
}
