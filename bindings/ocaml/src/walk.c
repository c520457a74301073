/* Turns values into addresses, and uses them before anything can move. Between the
 * two nothing allocates or polls, so no domain can collect. */
#include "stubs.h"

/* Made while the module is initialised, and then only read. */
static heapwalk_walker *plain;

void heapwalk_ml_must(heapwalk_status status) {
    if (status != HEAPWALK_OK)
        caml_failwith_value(caml_alloc_sprintf("Heapwalk: %s", heapwalk_last_error()));
}

value heapwalk_ml_start(value unit) {
    heapwalk_ml_must(heapwalk_ml_walker_new(&plain));
    return unit;
}

static bool is_block(value candidate) {
#ifdef HAS_PAGE_TABLE
    return Is_block(candidate) && Is_in_value_area(candidate);
#else
    return Is_block(candidate);
#endif
}

/* Rules and graphs know an infix pointer as the closure around it. */
static value whole(value candidate) {
    return is_block(candidate) && Tag_val(candidate) == Infix_tag ? candidate - (value)Infix_offset_val(candidate) : candidate;
}

#define FOR_EACH(cell, list) for (value cell = (list); cell != Val_emptylist; cell = Field(cell, 1))

/* The fields of Stubs.options. */
enum { ENTER_STATICS, FOLLOW_WEAK, SYSTEM_CALLS, MAX_OBJECTS, MAX_NANOSECONDS, MAX_SCRATCH_BYTES, EXCERPT_BYTES,
       SKIP_VALUES, SKIP_TYPES, SKIP_FIELDS, LABELS };

static heapwalk_status configure(heapwalk_walker *walker, value options) {
    static const heapwalk_option numbers[] = {
        [ENTER_STATICS] = HEAPWALK_OPTION_STATICS,           [FOLLOW_WEAK] = HEAPWALK_OPTION_FOLLOW_WEAK,
        [SYSTEM_CALLS] = HEAPWALK_OPTION_SYSTEM_CALLS,       [MAX_OBJECTS] = HEAPWALK_OPTION_MAX_OBJECTS,
        [MAX_NANOSECONDS] = HEAPWALK_OPTION_MAX_NANOSECONDS, [MAX_SCRATCH_BYTES] = HEAPWALK_OPTION_MAX_SCRATCH_BYTES,
        [EXCERPT_BYTES] = HEAPWALK_OPTION_EXCERPT_BYTES,
    };
    heapwalk_status status = HEAPWALK_OK;
#define TRY(call) status = status == HEAPWALK_OK ? (call) : status
    for (size_t index = 0; index < sizeof numbers / sizeof *numbers; index++)
        TRY(heapwalk_walker_set(walker, numbers[index], (uint64_t)Long_val(Field(options, index))));
    FOR_EACH(cell, Field(options, SKIP_VALUES)) {
        value skipped = whole(Field(Field(cell, 0), 1));
        TRY(heapwalk_walker_skip_range(walker, (void *)skipped, is_block(skipped)));
    }
    FOR_EACH(cell, Field(options, SKIP_TYPES))
        TRY(heapwalk_walker_skip_type(walker, String_val(Field(cell, 0))));
    FOR_EACH(cell, Field(options, SKIP_FIELDS))
        TRY(heapwalk_walker_skip_field(walker, String_val(Field(Field(cell, 0), 0)), String_val(Field(Field(cell, 0), 1))));
    FOR_EACH(cell, Field(options, LABELS)) {
        value part = Field(cell, 0);
        TRY(heapwalk_walker_label_field(walker, String_val(Field(part, 0)), String_val(Field(part, 1)), Int_val(Field(part, 2))));
    }
    return status;
}

struct walk {
    heapwalk_walker *walker;
    /* An immediate value is no root. */
    heapwalk_root *roots;
    size_t count;
};

/* Raises only once it has freed the walk. */
static void finish(struct walk walk, heapwalk_status status) {
    if (walk.walker != plain)
        heapwalk_walker_free(walk.walker);
    free(walk.roots);
    heapwalk_ml_must(status);
}

static heapwalk_root root_of(value pair) {
    return (heapwalk_root){sizeof(heapwalk_root), (void *)Field(pair, 1), String_val(Field(pair, 0)), NULL};
}

static struct walk begin(value options, value roots) {
    size_t most = 1;
    FOR_EACH(cell, roots)
        most++;
    struct walk walk = {plain, malloc(most * sizeof(heapwalk_root)), 0};
    if (!walk.roots)
        caml_raise_out_of_memory();
    FOR_EACH(cell, roots)
        if (is_block(Field(Field(cell, 0), 1)))
            walk.roots[walk.count++] = root_of(Field(cell, 0));
    if (Is_block(options)) {
        heapwalk_status status = heapwalk_walker_clone(plain, &walk.walker);
        TRY(configure(walk.walker, Field(options, 0)));
        if (status != HEAPWALK_OK)
            finish(walk, status);
    }
    return walk;
}

value heapwalk_ml_measure(value options, value roots) {
    const heapwalk_size *size;
    struct walk walk = begin(options, roots);
    finish(walk, heapwalk_measure(walk.walker, walk.roots, walk.count, &size));
    return heapwalk_ml_size(size);
}

value heapwalk_ml_retained(value options, value subject, value others) {
    if (!is_block(Field(subject, 1)))
        return heapwalk_ml_measure(options, Val_emptylist);
    const heapwalk_size *size;
    heapwalk_root root = root_of(subject);
    struct walk walk = begin(options, others);
    finish(walk, heapwalk_retained(walk.walker, &root, walk.roots, walk.count, &size));
    return heapwalk_ml_size(size);
}

/* The graph remembers where `wanted` was, so that its node can be found later. */
value heapwalk_ml_capture(value options, value roots, value wanted) {
    heapwalk_graph *graph;
    struct walk walk = begin(options, roots);
    finish(walk, heapwalk_capture(walk.walker, walk.roots, walk.count, &graph));
    return heapwalk_ml_graph(graph, (uint64_t)whole(wanted));
}

value heapwalk_ml_snapshot_in_background(value options, value roots, value given) {
    heapwalk_background *background;
    struct walk walk = begin(options, roots);
    heapwalk_plan plan = heapwalk_ml_plan(given);
    heapwalk_status status = heapwalk_snapshot_in_background(walk.walker, walk.roots, walk.count, &plan, &background);
    finish(walk, HEAPWALK_OK);
    heapwalk_ml_must_snapshot(status);
    return heapwalk_ml_background(background);
}

/* The message of a failed check, or "". */
value heapwalk_ml_check(value options, value subject, value limit) {
    if (!is_block(Field(subject, 1)))
        return caml_copy_string("");
    heapwalk_root root = root_of(subject);
    struct walk walk = begin(options, Val_emptylist);
    heapwalk_status status = heapwalk_check_size(walk.walker, &root, "<=", (uint64_t)Long_val(limit));
    finish(walk, status == HEAPWALK_CHECK_FAILED ? HEAPWALK_OK : status);
    return caml_copy_string(status == HEAPWALK_OK ? "" : heapwalk_last_error());
}
