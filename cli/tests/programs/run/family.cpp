// Allocates in every way. It keeps one block of each kind and prints its size, and frees another that is a byte larger.
#include <malloc.h>

#include <cstdint>
#include <cstring>
#include <new>

#include "check.h"

extern "C" {
[[gnu::weak]] void *mallocx(size_t, int);
[[gnu::weak]] void *rallocx(void *, size_t, int);
[[gnu::weak]] size_t sallocx(void *, int);
[[gnu::weak]] void dallocx(void *, int);
[[gnu::weak]] void sdallocx(void *, size_t, int);
}

void *kept[64];
static size_t count;
static int calls_of_handler;

template <class Make, class Release> static void both(size_t alignment, Make make, Release release) {
    size_t bytes = 10001 + 2 * count;
    void *block = kept[count++] = make(bytes);
    CHECK(block && (uintptr_t)block % alignment == 0);
    memset(block, 0xff, malloc_usable_size(block));
    printf("%zu\n", bytes);
    release(make(bytes + 1), bytes + 1);
}

#define BOTH(alignment, make, release) \
    both(alignment, [](size_t n) -> void * { return make; }, [](void *p, [[maybe_unused]] size_t n) { release; })

static void *by_posix_memalign(size_t bytes) {
    void *block;
    return posix_memalign(&block, 256, bytes) ? nullptr : block;
}

static void *grown_with_zeroes(size_t bytes) {
    char *block = (char *)rallocx(memset(mallocx(5000, 0), 1, 5000), bytes, 0x40);
    for (size_t byte = 0; byte < bytes; byte++) CHECK(block[byte] == (byte < 5000));
    CHECK(sallocx(block, 0) == bytes);
    return block;
}

static void fail() {
    volatile size_t too_much = SIZE_MAX / 2 - 4096;
    CHECK(!malloc(too_much) && !calloc(too_much, 4) && !realloc(kept[0], too_much) && errno == ENOMEM);
    auto handler = [] { calls_of_handler++, std::set_new_handler(nullptr); };
    std::set_new_handler(handler);
    CHECK(!operator new(too_much, std::nothrow) && calls_of_handler == 1);
    std::set_new_handler(handler);
    try {
        CHECK(!operator new[](too_much));
    } catch (const std::bad_alloc &) {
    }
    CHECK(calls_of_handler == 2);
}

int main() {
    constexpr std::align_val_t wide{128};
    BOTH(16, malloc(n), free(p));
    BOTH(16, calloc(n, 1), free(p));
    BOTH(16, realloc(malloc(3), n), free(p));
    BOTH(16, realloc(malloc(1 << 20), n), CHECK(!realloc(p, 0)));
    BOTH(16, reallocarray(nullptr, 1, n), free(p));
    BOTH(256, by_posix_memalign(n), free(p));
    BOTH(64, memalign(64, n), free(p));
    BOTH(32, aligned_alloc(32, n), free(p));
    BOTH(4096, valloc(n), free(p));
    BOTH(16, operator new(n), operator delete(p));
    BOTH(16, operator new(n), operator delete(p, n));
    BOTH(16, operator new[](n), operator delete[](p));
    BOTH(16, operator new[](n), operator delete[](p, n));
    BOTH(16, operator new(n, std::nothrow), operator delete(p, std::nothrow));
    BOTH(16, operator new[](n, std::nothrow), operator delete[](p, std::nothrow));
    BOTH(128, operator new(n, wide), operator delete(p, wide));
    BOTH(128, operator new(n, wide), operator delete(p, n, wide));
    BOTH(128, operator new[](n, wide), operator delete[](p, wide));
    BOTH(128, operator new[](n, wide), operator delete[](p, n, wide));
    BOTH(128, operator new(n, wide, std::nothrow), operator delete(p, wide, std::nothrow));
    BOTH(128, operator new[](n, wide, std::nothrow), operator delete[](p, wide, std::nothrow));
    BOTH(512, mallocx(n, 9), dallocx(p, 9));
    BOTH(16, grown_with_zeroes(n), sdallocx(p, n, 0));
    kept[count++] = pvalloc(9000);
    puts("12288");
    fail();
}
