#include <poll.h>
#include <stdio.h>

/* Returns whether to go on. */
static int after_request(long id) {
    struct pollfd input = {0, POLLIN, 0};
    if (id % 500 == 499) {
        puts("round");
        fflush(stdout);
    }
    return id % 10 != 0 || poll(&input, 1, 1) == 0;
}
