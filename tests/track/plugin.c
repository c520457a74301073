/* Code that a test loads late. */
#include <alloca.h>

typedef void *make(void);

void *with_a_buffer(make *inner, unsigned long bytes) {
    char *volatile buffer = alloca(bytes);
    (void)buffer;
    return inner();
}

void *by_a_detour(make *inner, unsigned long bytes) {
    return with_a_buffer(inner, bytes);
}
