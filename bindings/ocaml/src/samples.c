/* Finds the blocks that Gc.Memprof has sampled. Its interface never shows them, but its table of
 * samples keeps each beside the value that allocations.ml gave for it, and the collector scans that. */
#include "stubs.h"

#include <caml/memprof.h>

#if OCAML_VERSION < 50000 || OCAML_VERSION >= 50300
/* As Allocations.marked makes them. The lower half is the number of a stack. */
static bool is_ours(value sample) {
    return Is_long(sample) && Long_val(sample) >> 32 == 0x6865617;
}

static void add_sample(struct survey *survey, value block, value sample) {
    ADD_ROW(&survey->values, heapwalk_ocaml_value, (void *)block, NULL, 0, (uint32_t)Long_val(sample), false);
}
#endif

#if OCAML_VERSION >= 50300

struct scan {
    struct survey *survey;
    volatile value *last;
};

/* An entry begins with the block and then has the sample. The scan gives the sample first. */
static void visit(void *data, value block, volatile value *slot) {
    struct scan *scan = data;
    if (scan->last == slot + 1 && Is_block(block) && is_ours(*scan->last))
        add_sample(scan->survey, block, *scan->last);
    scan->last = slot;
}

void heapwalk_ml_add_own_samples(struct survey *survey) {
    caml_memprof_scan_roots(visit, 0, &(struct scan){survey, NULL}, Caml_state, true);
}

#elif OCAML_VERSION >= 50000

void heapwalk_ml_add_own_samples(struct survey *survey) {
    (void)survey;
}

#else

/* OCaml 4 passes no data to an action. The runtime lock guards this. */
static struct survey *current;

/* An entry has the block, a count, the block's size and the sample. The scan gives only the last. */
static void visit(value sample, value *slot) {
    value block = slot[-3];
    if (is_ours(sample) && heapwalk_ml_is_block(block) && Wosize_val(block) == (mlsize_t)slot[-1])
        add_sample(current, block, sample);
}

void heapwalk_ml_add_own_samples(struct survey *survey) {
    current = survey;
    caml_memprof_do_roots(visit);
}

#endif
