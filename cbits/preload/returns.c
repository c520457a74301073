/* Unwinds with libgcc at first, and learns from that how large the frame above each return address is.
 * After that a frame costs two loads. (The tracker's unwinder needs a Rust crate, which this library cannot have.) */
#include "returns.h"

#include <unwind.h>

/* An entry is a return address above 17 bits: the words of its frame, or one of these. */
enum { SLOTS = 1 << 14, WAYS = 4, CODE_BITS = 17, UNKNOWN = 0, OUTERMOST = (1 << CODE_BITS) - 1, VARIES = OUTERMOST - 1 };

static _Atomic uint64_t frames[SLOTS];

/* The part of this thread's stack that libgcc has shown to exist. No load leaves it. */
static THREAD_LOCAL struct { uintptr_t low, high; } proven;

/* Its entry, or else the one to put it in. */
static inline _Atomic uint64_t *slot_of(uintptr_t address, uint64_t *code) {
    size_t first = (address * 0x9e3779b97f4a7c15u >> 40) % SLOTS;
    for (size_t way = 0; way < WAYS; way++) {
        uint64_t entry = atomic_load_explicit(&frames[first ^ way], memory_order_relaxed);
        *code = entry & OUTERMOST;
        if (entry >> CODE_BITS == address || entry == 0) return &frames[first ^ way];
    }
    *code = UNKNOWN;
    return &frames[first ^ (address % WAYS)];
}

static void learn(uintptr_t address, uint64_t code) {
    uint64_t known;
    _Atomic uint64_t *slot = slot_of(address, &known);
    /* A function that uses alloca has frames of many sizes. */
    if (known != code) atomic_store(slot, address << CODE_BITS | (known == UNKNOWN ? code : VARIES));
}

struct trace {
    uintptr_t *returns;
    size_t depth;
    uintptr_t first_stack, stack, address;
    bool is_one_stack;
};

static _Unwind_Reason_Code note(struct _Unwind_Context *context, void *argument) {
    struct trace *trace = argument;
    uintptr_t address = _Unwind_GetIP(context), stack = _Unwind_GetCFA(context);
    if (stack <= trace->first_stack - 1) return _URC_NO_REASON;
    if (trace->address) {
        uintptr_t words = (stack - trace->stack) / sizeof(uintptr_t);
        trace->is_one_stack &= words - 1 < VARIES - 1;
        /* Above a signal's frame, the address is not where a call would have put it. */
        bool is_plain = address && trace->is_one_stack && ((uintptr_t *)stack)[-1] == address;
        if (trace->is_one_stack) learn(trace->address, !address ? OUTERMOST : is_plain ? words : VARIES);
    }
    if (!address || trace->depth == DEEPEST) return trace->address = 0, _URC_END_OF_STACK;
    trace->returns[trace->depth++] = trace->address = address;
    trace->stack = stack;
    return _URC_NO_REASON;
}

static size_t unwind_slowly(uintptr_t returns[DEEPEST], uintptr_t stack) {
    struct trace trace = {.returns = returns, .first_stack = stack, .is_one_stack = true};
    _Unwind_Backtrace(note, &trace);
    if (trace.is_one_stack && trace.depth > 0) {
        if (trace.address) learn(trace.address, OUTERMOST);
        bool overlaps = stack <= proven.high && trace.stack >= proven.low;
        if (!overlaps || stack < proven.low) proven.low = stack;
        if (!overlaps || trace.stack > proven.high) proven.high = trace.stack;
    }
    return trace.depth;
}

__attribute__((noinline)) size_t unwind(uintptr_t returns[DEEPEST]) {
    uintptr_t first_stack = (uintptr_t)__builtin_dwarf_cfa(), stack = first_stack;
    for (size_t depth = 0; stack >= proven.low && stack <= proven.high;) {
        uint64_t code;
        slot_of(returns[depth++] = ((uintptr_t *)stack)[-1], &code);
        if (code == UNKNOWN || code == VARIES) break;
        if (code == OUTERMOST || depth == DEEPEST) return depth;
        stack += code * sizeof(uintptr_t);
    }
    size_t depth = unwind_slowly(returns, first_stack);
    /* As a tail call, it would take over the frame that `first_stack` ends. */
    __asm__("");
    return depth;
}
