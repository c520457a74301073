#include <stddef.h>

void *malloc(size_t bytes) {
    (void)bytes;
    return NULL;
}

int main(void) {}
