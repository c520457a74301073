/* The handler must outlive a dlclose of the library that holds it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <heapwalk.h>
#include <signal.h>

#include "check.h"

static const char *library_path;
static volatile int host_calls;

static void counting_handler(int signal) {
    (void)signal;
    host_calls++;
}

static void signals_still_reach_the_host(void) {
    signal(SIGSEGV, counting_handler);
    void *library = dlopen(library_path, RTLD_NOW);
    CHECK(library);
    heapwalk_status (*guarded_read)(const void *, void *, size_t);
    *(void **)&guarded_read = dlsym(library, "heapwalk_read");
    /* A read that succeeds, because an error would leave thread-local state,
     * which by itself keeps a library loaded. */
    long word = 7, copy = 0;
    CHECK(guarded_read(&word, &copy, sizeof copy) == HEAPWALK_OK);
    CHECK(dlclose(library) == 0);
    raise(SIGSEGV);
    CHECK(host_calls == 1);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    library_path = arguments[1];
    RUN(signals_still_reach_the_host);
    return report();
}
