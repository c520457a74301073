/* A malloc of the program's own tells the tracker of each block, also within the C library's locks. */
#define _GNU_SOURCE
#include <heapwalk.h>
#include <pthread.h>

#include "check.h"

void *__libc_malloc(size_t bytes), *__libc_calloc(size_t count, size_t each), *__libc_realloc(void *block, size_t bytes);
void __libc_free(void *block);

/* The tracker allocates too. The compiler must not assume that a call of malloc leaves these alone. */
static _Thread_local volatile bool is_in_tracker;
static _Thread_local volatile size_t blocks_told;

static void *told(void *block, size_t bytes) {
    if (is_in_tracker) return block;
    is_in_tracker = true;
    heapwalk_track_allocated(block, bytes);
    blocks_told++;
    is_in_tracker = false;
    return block;
}

static void *forgotten(void *block) {
    if (is_in_tracker) return block;
    is_in_tracker = true;
    heapwalk_track_freed(block);
    is_in_tracker = false;
    return block;
}

void *malloc(size_t bytes) { return told(__libc_malloc(bytes), bytes); }
void *calloc(size_t count, size_t each) { return told(__libc_calloc(count, each), count * each); }
void *realloc(void *block, size_t bytes) { return told(__libc_realloc(forgotten(block), bytes), bytes); }
void free(void *block) { __libc_free(forgotten(block)); }

/* A runtime's thread often begins so. Its first block is then allocated under the thread's lock. */
static void *ask_for_the_stack(void *unused) {
    pthread_attr_t attributes;
    CHECK(blocks_told == 0);
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(blocks_told > 0);
    pthread_attr_destroy(&attributes);
    return unused;
}

static void a_thread_begins_by_asking_for_its_stack(void) {
    pthread_t thread;
    heapwalk_track_start(0);
    CHECK(pthread_create(&thread, NULL, ask_for_the_stack, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

int main(void) {
    RUN(a_thread_begins_by_asking_for_its_stack);
    return report();
}
