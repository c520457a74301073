/* The library that `heapwalk run` preloads. It only keeps the registry: it has no thread,
 * no signal handler and no file. The command stops the program, and reads a copy of it. */
#ifndef HEAPWALK_PRELOAD_H
#define HEAPWALK_PRELOAD_H

#include <dlfcn.h>

#include "../registry.h"

#define EXPORTED __attribute__((visibility("default")))
/* The other models may call malloc. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* The function that the program would have called. */
#define NEXT(name)                                                   \
    ({                                                               \
        static __typeof__(name) *_Atomic next;                       \
        if (!next) next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name); \
        next;                                                        \
    })

/* It follows a sampled block, at any alignment. 0 is none. */
typedef uint32_t stack_id;

/* How many more bytes this thread allocates before its next sample. */
extern HIDDEN THREAD_LOCAL intptr_t bytes_until_sample;
/* Whether it has lately done so little else that clearing whole blocks would double its time. */
extern HIDDEN THREAD_LOCAL bool is_only_allocating;
/* The stack of this call, if it is to have one. It also draws the next sample. */
HIDDEN stack_id sample_stack(void);
HIDDEN void stop_sampling(void);

/* A block on its way from the allocator to the registry. */
struct request {
    size_t bytes;
    stack_id stack;
};

/* What it replaces, if it comes from `realloc`. */
struct old_block {
    void *address;
    size_t bytes;
    stack_id stack;
    bool is_known;
};

#define CALLER __builtin_return_address(0)

HIDDEN void *malloc_for(size_t bytes, const void *caller);
HIDDEN struct request request_for(size_t bytes, const void *caller);
HIDDEN size_t bytes_to_allocate(struct request request);
/* Registers it, unless it is null. From `cleared` on, it may hold another block's leftovers. */
HIDDEN void *granted(void *block, struct request request, size_t cleared);
HIDDEN struct old_block begin_move(void *block);
/* A null `block` means that the old one stays. */
HIDDEN void *end_move(struct old_block old, void *block, struct request request);

#endif
