#ifndef HEAPWALK_RETURNS_H
#define HEAPWALK_RETURNS_H

#include "preload.h"

enum { DEEPEST = 48 };

/* The return addresses on this thread's stack, the innermost first. It gives their number. */
HIDDEN size_t unwind(uintptr_t returns[DEEPEST]);

#endif
