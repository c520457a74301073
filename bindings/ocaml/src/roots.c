/* Asks the runtime for the roots of its collector. Nothing may allocate or poll meanwhile. */
#include "stubs.h"

#include <caml/finalise.h>
#include <caml/globroots.h>
#include <caml/memprof.h>
#include <caml/roots.h>

/* The stubs are built once, and only native code has the first two, and only bytecode the last. */
extern value *caml_globals[] __attribute__((weak));
extern char caml_globals_map[] __attribute__((weak));
extern value caml_global_data __attribute__((weak));

bool heapwalk_ml_is_native(void) {
    return caml_globals != NULL;
}

value heapwalk_ml_linked_units(value unit) {
    (void)unit;
    return caml_globals_map ? caml_alloc_some((value)caml_globals_map) : Val_none;
}

/* Some of the runtime's scans repeat others. They keep the order, so a cursor finds the repeats. */
struct scan {
    struct survey *survey;
    const char *name;
    struct rows seen;
    size_t repeated;
    bool skips_repeats;
};

static void add_root(void *data, value root, volatile value *slot) {
    struct scan *scan = data;
    if (!scan->skips_repeats) {
        add_row(&scan->seen, &slot, sizeof slot);
    } else if (scan->repeated < scan->seen.count && ((volatile value **)scan->seen.items)[scan->repeated] == slot) {
        scan->repeated++;
        return;
    }
    if (root != 0 && heapwalk_ml_is_block(root))
        ADD_ROW(&scan->survey->roots, heapwalk_root, (void *)root, slot == &caml_global_data ? "globals" : scan->name, NULL);
}

static void finish(struct scan *scan) {
    scan->survey->roots.has_failed |= scan->seen.has_failed;
    free(scan->seen.items);
}

#define FOR_EACH_MODULE(unit, block)                                 \
    for (size_t unit = 0; caml_globals && caml_globals[unit]; unit++) \
        for (value *block = caml_globals[unit]; *block; block++)

void heapwalk_ml_add_modules(struct survey *survey, value names) {
    FOR_EACH_MODULE(unit, block) {
        const char *name = unit < Wosize_val(names) ? String_val(Field(names, unit)) : "module";
        ADD_ROW(&survey->roots, heapwalk_root, (void *)*block, name, NULL);
        ADD_ROW(&survey->values, heapwalk_ocaml_value, (void *)*block, name, 0, 0, true);
    }
}

#if OCAML_VERSION >= 50000

void heapwalk_ml_add_shared_roots(struct survey *survey) {
    struct scan scan = {survey, "<C root>", .skips_repeats = true};
    FOR_EACH_MODULE(unit, block)
        for (size_t index = 0; index < Wosize_val(*block); index++)
            add_row(&scan.seen, &(volatile value *){&Field(*block, index)}, sizeof(value *));
    caml_scan_global_roots(add_root, &scan);
    finish(&scan);
}

void heapwalk_ml_add_own_roots(struct survey *survey) {
    struct scan scan = {survey, "<finaliser>", .skips_repeats = false};
    caml_final_do_roots(add_root, 0, &scan, Caml_state, 0);
    scan.name = "<stack>";
    scan.skips_repeats = true;
    caml_do_roots(add_root, 0, &scan, Caml_state, 0);
#if OCAML_VERSION >= 50300
    scan.name = "<profiler>";
    caml_memprof_scan_roots(add_root, 0, &scan, Caml_state, false);
#endif
    finish(&scan);
}

#else

/* OCaml 4 passes no data to an action. The runtime lock guards this. */
static struct scan *current;

static void add_to_current(value root, value *slot) {
    add_root(current, root, slot);
}

/* With one domain, all are its own. */
void heapwalk_ml_add_shared_roots(struct survey *survey) {
    (void)survey;
}

void heapwalk_ml_add_own_roots(struct survey *survey) {
    struct scan scan = {survey, "<C root>", .skips_repeats = false};
    current = &scan;
    caml_scan_global_roots(add_to_current);
    scan.name = "<finaliser>";
    caml_final_do_roots(add_to_current);
    scan.name = "<profiler>";
    caml_memprof_do_roots(add_to_current);
    scan.name = "<stack>";
    scan.skips_repeats = true;
    caml_do_roots(add_to_current, 0);
    current = NULL;
    finish(&scan);
}

#endif
