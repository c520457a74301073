/* Which allocations get a stack, and the table of those stacks.
 *
 * A thread may spend a fiftieth of its time here. While it has time left it samples densely,
 * so a slow leak has a stack for nearly every block. Otherwise it samples about once in 256 KiB. */
#define _GNU_SOURCE
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <x86intrin.h>

#include "preload.h"
#include "returns.h"

enum {
    TIME_SHARE = 50,
    MOST_SAVED_TICKS = 10 << 20,
    PLAUSIBLE_TICKS = 128 << 10,
    SPARSE_GAP = 256 << 10,
    /* The time of a process's first samples is not counted. They meet cold pages, and a small program would get no more. */
    FREE_SAMPLES = 1024,
    /* A stack's number may push a block into the next size class, so all blocks get one only at first. */
    FIRST_SAMPLES = 16 << 10,
    DENSE_GAP = 512,
    TICKS_PER_BYTE_OF_BARE_LOOP = 2,
    BUCKETS = 4096,
    WORDS = 4 << 20,
    /* Once the table is this large, all samples are sparse. */
    WORDS_FOR_DENSE_SAMPLES = 128 << 10,
};

/* A stack's number is the index of its first word in the table. */
struct stack {
    stack_id next_in_bucket;
    uint32_t depth;
    uintptr_t returns[];
};

static _Atomic stack_id buckets[BUCKETS];
static _Atomic size_t words_used = 1;
static _Atomic size_t free_samples_used;
static _Atomic bool is_stopped;

THREAD_LOCAL intptr_t bytes_until_sample;
THREAD_LOCAL bool is_only_allocating;
static THREAD_LOCAL struct {
    uint64_t last_tick, last_gap, random, samples;
    int64_t saved_ticks, usual_ticks;
    bool is_sampling;
} thread;

void stop_sampling(void) {
    is_stopped = true;
}

/* The first allocation makes it, before any second thread. */
static bool has_table(void) {
    if (!heapwalk_blocks.stacks) {
        void *words = mmap(NULL, WORDS * sizeof(uintptr_t), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (words == MAP_FAILED) return stop_sampling(), false;
        madvise(words, WORDS * sizeof(uintptr_t), MADV_NOHUGEPAGE);
        heapwalk_blocks.stacks = words;
    }
    return true;
}

static struct stack *stack_at(size_t id) {
    return (struct stack *)&heapwalk_blocks.stacks[id];
}

/* Two threads may add the same stack, which does no harm. */
static stack_id id_of(const uintptr_t *returns, size_t depth) {
    uint64_t hash = 0;
    for (size_t frame = 0; frame < depth; frame++) hash = (hash << 7 | hash >> 57) + returns[frame];
    _Atomic stack_id *bucket = &buckets[(hash * 0x9e3779b97f4a7c15u >> 40) % BUCKETS];
    size_t bytes = depth * sizeof *returns;
    for (stack_id id = *bucket; id; id = stack_at(id)->next_in_bucket) {
        if (stack_at(id)->depth == depth && memcmp(stack_at(id)->returns, returns, bytes) == 0) return id;
    }
    if (words_used >= WORDS) return 0;
    size_t id = atomic_fetch_add(&words_used, 1 + depth);
    if (id + 1 + depth > WORDS) return 0;
    struct stack *stack = stack_at(id);
    *stack = (struct stack){.next_in_bucket = *bucket, .depth = (uint32_t)depth};
    memcpy(stack->returns, returns, bytes);
    while (!atomic_compare_exchange_weak(bucket, &stack->next_in_bucket, (stack_id)id)) {}
    return (stack_id)id;
}

/* At random, so that no rhythm in the program can hide a block. */
static intptr_t gap_of_about(uint64_t mean) {
    thread.random = thread.random * 6364136223846793005u + 1442695040888963407u + thread.last_tick;
    return (intptr_t)((thread.random >> 33) % (2 * mean));
}

/* The clock also runs while the thread is preempted. Charged in full, one such sample would be the last for megabytes. */
static void charge(int64_t ticks) {
    int64_t most = PLAUSIBLE_TICKS + 8 * thread.usual_ticks;
    if (ticks > most) ticks = most;
    thread.usual_ticks += (ticks - thread.usual_ticks) / 8;
    thread.saved_ticks -= ticks;
}

stack_id sample_stack(void) {
    /* A signal handler may allocate in the middle of this. */
    if (thread.is_sampling) return 0;
    int saved = errno;
    if (is_stopped || !has_table()) {
        bytes_until_sample = INTPTR_MAX;
        errno = saved;
        return 0;
    }
    thread.is_sampling = true;
    uint64_t start = __rdtsc();
    is_only_allocating = thread.last_gap > 2 * DENSE_GAP && start - thread.last_tick < thread.last_gap * TICKS_PER_BYTE_OF_BARE_LOOP;
    uint64_t earned = thread.last_tick ? (start - thread.last_tick) / TIME_SHARE : MOST_SAVED_TICKS / 32;
    thread.saved_ticks += (int64_t)earned;
    if (thread.saved_ticks > MOST_SAVED_TICKS) thread.saved_ticks = MOST_SAVED_TICKS;

    uintptr_t returns[DEEPEST];
    stack_id id = id_of(returns, unwind(returns));

    thread.last_tick = __rdtsc();
    if (free_samples_used < FREE_SAMPLES) free_samples_used++;
    else charge((int64_t)(thread.last_tick - start));
    if (thread.saved_ticks < -MOST_SAVED_TICKS) {
        thread.saved_ticks = -MOST_SAVED_TICKS;
        bytes_until_sample = gap_of_about(16 * SPARSE_GAP);
    } else if (thread.saved_ticks < 0 || words_used >= WORDS_FOR_DENSE_SAMPLES) {
        bytes_until_sample = gap_of_about(SPARSE_GAP);
    } else {
        bytes_until_sample = ++thread.samples < FIRST_SAMPLES ? 0 : gap_of_about(DENSE_GAP);
    }
    thread.last_gap = (uint64_t)bytes_until_sample;
    thread.is_sampling = false;
    errno = saved;
    return id;
}
