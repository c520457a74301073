/* Tests know the numbers of these lines. */
#include <stdlib.h>

void *volatile sink;

static void *xmalloc(size_t bytes) {
    return malloc(bytes);
}

static void keep(int count) {
    while (count--)
        sink = xmalloc(4000);
}

static void churn(int depth) {
    if (depth)
        churn(depth - 1);
    free(sink = xmalloc(64));
}

int main(int count, char **arguments) {
    keep(count > 1 ? atoi(arguments[1]) : 10);
    for (int round = 0; round < 100; round++)
        churn(2);
    return 0;
}
