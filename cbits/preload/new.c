/* C++'s `new` and `delete`. Those of libstdc++ call malloc, but those of jemalloc and others do not.
 *
 * A program may replace some of them and rely on the rest to call its own. So each form
 * passes on to the plainest, as the standard says, through a symbol that can be replaced. */
#define _GNU_SOURCE
#include <malloc.h>
#include <stdlib.h>

#include "preload.h"

/* The allocator's own `new` calls the program's handler, and throws. */
static void *after_failure(void *block, size_t bytes) {
    size_t known;
    bool has_stack;
    return heapwalk_blocks_find(block, &known, &has_stack) ? block : granted(block, (struct request){bytes, 0}, 0);
}

/* A program that loads C++ code with dlopen has no `new` after ours. */
static void *of_cxx_library(const char *name) {
    void *found = dlsym(RTLD_NEXT, name);
    void *library = found ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    if (library) found = dlsym(library, name);
    if (!found) abort();
    return found;
}

#define ORIGINAL(name) ((__typeof__(name) *)of_cxx_library(#name))

EXPORTED void *_Znwm(size_t bytes);
EXPORTED void *_ZnwmSt11align_val_t(size_t bytes, size_t alignment);

static void *plain_new(size_t bytes) {
    void *block = malloc_for(bytes, CALLER);
    return block ? block : after_failure(ORIGINAL(_Znwm)(bytes), bytes);
}

static void *aligned_new(size_t bytes, size_t alignment) {
    void *block = memalign(alignment, bytes);
    return block ? block : after_failure(ORIGINAL(_ZnwmSt11align_val_t)(bytes, alignment), bytes);
}

void *_Znwm(size_t bytes) __attribute__((alias("plain_new")));
void *_ZnwmSt11align_val_t(size_t bytes, size_t alignment) __attribute__((alias("aligned_new")));

/* Only the C++ library can catch what a replaced `new` throws. The compiler must not compare these itself. */
static void *(*volatile const chosen_new)(size_t) = _Znwm;
static void *(*volatile const chosen_aligned_new)(size_t, size_t) = _ZnwmSt11align_val_t;

EXPORTED void *_ZnwmRKSt9nothrow_t(size_t bytes, const void *tag) {
    if (chosen_new != plain_new) return ORIGINAL(_ZnwmRKSt9nothrow_t)(bytes, tag);
    void *block = malloc_for(bytes, CALLER);
    return block ? block : after_failure(ORIGINAL(_ZnwmRKSt9nothrow_t)(bytes, tag), bytes);
}

EXPORTED void *_ZnwmSt11align_val_tRKSt9nothrow_t(size_t bytes, size_t alignment, const void *tag) {
    if (chosen_aligned_new != aligned_new) return ORIGINAL(_ZnwmSt11align_val_tRKSt9nothrow_t)(bytes, alignment, tag);
    void *block = memalign(alignment, bytes);
    return block ? block : after_failure(ORIGINAL(_ZnwmSt11align_val_tRKSt9nothrow_t)(bytes, alignment, tag), bytes);
}

EXPORTED void *_Znam(size_t bytes) {
    return _Znwm(bytes);
}

EXPORTED void *_ZnamSt11align_val_t(size_t bytes, size_t alignment) {
    return _ZnwmSt11align_val_t(bytes, alignment);
}

EXPORTED void *_ZnamRKSt9nothrow_t(size_t bytes, const void *tag) {
    return _ZnwmRKSt9nothrow_t(bytes, tag);
}

EXPORTED void *_ZnamSt11align_val_tRKSt9nothrow_t(size_t bytes, size_t alignment, const void *tag) {
    return _ZnwmSt11align_val_tRKSt9nothrow_t(bytes, alignment, tag);
}

/* The forms of `delete` differ only in arguments that come last, and that none of these needs. */
#define DELETE(name, plainer) \
    EXPORTED void name(void *block) { plainer(block); }
#define ALIGNED_DELETE(name, plainer) \
    EXPORTED void name(void *block, size_t alignment) { plainer(block, alignment); }
#define SIZED_ALIGNED_DELETE(name, plainer) \
    EXPORTED void name(void *block, size_t bytes, size_t alignment) { (void)bytes, plainer(block, alignment); }

EXPORTED void _ZdlPvSt11align_val_t(void *block, size_t alignment) {
    (void)alignment;
    free(block);
}

DELETE(_ZdlPv, free)
DELETE(_ZdlPvm, _ZdlPv)
DELETE(_ZdlPvRKSt9nothrow_t, _ZdlPv)
DELETE(_ZdaPv, _ZdlPv)
DELETE(_ZdaPvm, _ZdaPv)
DELETE(_ZdaPvRKSt9nothrow_t, _ZdaPv)
ALIGNED_DELETE(_ZdlPvSt11align_val_tRKSt9nothrow_t, _ZdlPvSt11align_val_t)
ALIGNED_DELETE(_ZdaPvSt11align_val_t, _ZdlPvSt11align_val_t)
ALIGNED_DELETE(_ZdaPvSt11align_val_tRKSt9nothrow_t, _ZdaPvSt11align_val_t)
SIZED_ALIGNED_DELETE(_ZdlPvmSt11align_val_t, _ZdlPvSt11align_val_t)
SIZED_ALIGNED_DELETE(_ZdaPvmSt11align_val_t, _ZdaPvSt11align_val_t)
