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
        value skipped = heapwalk_ml_whole(Field(Field(cell, 0), 1));
        TRY(heapwalk_walker_skip_range(walker, (void *)skipped, heapwalk_ml_is_block(skipped)));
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

/* The fields of Stubs.request. */
enum { OPTIONS, ROOTS, UNITS, NAMES };

struct walk {
    struct survey survey;
    /* Roots of the stub, since a collection may come before a pause. */
    value *request, *argument;
    heapwalk_status (*run)(struct walk *walk, const heapwalk_walker *walker, const heapwalk_root *roots, size_t count);
    heapwalk_status status;
    union {
        const heapwalk_size *size;
        heapwalk_graph *graph;
        heapwalk_background *background;
    };
    /* Where the argument was. */
    value address;
};

static heapwalk_root root_of(value pair) {
    return (heapwalk_root){sizeof(heapwalk_root), (void *)Field(pair, 1), String_val(Field(pair, 0)), NULL};
}

static void walk_now(struct survey *survey) {
    struct walk *walk = (struct walk *)survey;
    value options = Field(*walk->request, OPTIONS), names = Field(*walk->request, NAMES);
    FOR_EACH(cell, Field(*walk->request, ROOTS)) {
        heapwalk_root root = root_of(Field(cell, 0));
        /* An immediate value is no root. */
        if (heapwalk_ml_is_block((value)root.address))
            add_row(&survey->roots, &root, sizeof root);
    }
    heapwalk_walker *walker = plain;
    heapwalk_status status = HEAPWALK_OK;
    if (Is_some(options) || Is_some(names))
        TRY(heapwalk_walker_clone(plain, &walker));
    if (Is_some(options))
        TRY(configure(walker, Some_val(options)));
    if (survey->wants_roots)
        heapwalk_ml_add_modules(survey, Some_val(Field(*walk->request, UNITS)));
    if (Is_some(names))
        TRY(heapwalk_ml_set_names(walker, Some_val(names), survey));
    if (!survey->roots.has_failed && !survey->values.has_failed)
        TRY(walk->run(walk, walker, survey->roots.items, survey->roots.count));
    if (walker != plain)
        heapwalk_walker_free(walker);
    walk->status = status;
}

/* Raises only once it has freed all that it took. */
static heapwalk_status perform(struct walk *walk) {
    struct survey *survey = &walk->survey;
    value names = Field(*walk->request, NAMES);
    survey->wants_roots = Is_some(Field(*walk->request, UNITS));
    survey->wants_samples = Is_some(names) && heapwalk_ml_has_samples(Some_val(names));
    if (survey->wants_roots || survey->wants_samples)
        heapwalk_ml_survey(survey, walk_now);
    else
        walk_now(survey);
    free(survey->roots.items);
    free(survey->values.items);
    if (survey->roots.has_failed || survey->values.has_failed)
        caml_raise_out_of_memory();
    return walk->status;
}

/* In a stub whose CAMLparam has `request` and `given`. */
#define WALK(given, function) {{.callers_roots = caml__frame}, &request, &given, .run = function}

static heapwalk_status measure(struct walk *walk, const heapwalk_walker *walker, const heapwalk_root *roots, size_t count) {
    return heapwalk_measure(walker, roots, count, &walk->size);
}

value heapwalk_ml_measure(value request) {
    CAMLparam1(request);
    struct walk walk = WALK(request, measure);
    heapwalk_ml_must(perform(&walk));
    CAMLreturn(heapwalk_ml_size(walk.size));
}

static heapwalk_status retained(struct walk *walk, const heapwalk_walker *walker, const heapwalk_root *roots, size_t count) {
    heapwalk_root subject = root_of(*walk->argument);
    if (!heapwalk_ml_is_block((value)subject.address))
        return heapwalk_measure(walker, NULL, 0, &walk->size);
    return heapwalk_retained(walker, &subject, roots, count, &walk->size);
}

value heapwalk_ml_retained(value request, value subject) {
    CAMLparam2(request, subject);
    struct walk walk = WALK(subject, retained);
    heapwalk_ml_must(perform(&walk));
    CAMLreturn(heapwalk_ml_size(walk.size));
}

static heapwalk_status capture(struct walk *walk, const heapwalk_walker *walker, const heapwalk_root *roots, size_t count) {
    walk->address = heapwalk_ml_whole(*walk->argument);
    return heapwalk_capture(walker, roots, count, &walk->graph);
}

/* The graph remembers where `wanted` was, so that its node can be found later. */
value heapwalk_ml_capture(value request, value wanted) {
    CAMLparam2(request, wanted);
    struct walk walk = WALK(wanted, capture);
    heapwalk_ml_must(perform(&walk));
    CAMLreturn(heapwalk_ml_graph(walk.graph, (uint64_t)walk.address));
}

static heapwalk_status start_child(struct walk *walk, const heapwalk_walker *walker, const heapwalk_root *roots, size_t count) {
    heapwalk_plan plan = heapwalk_ml_plan(*walk->argument);
    return heapwalk_snapshot_in_background(walker, roots, count, &plan, &walk->background);
}

value heapwalk_ml_snapshot_in_background(value request, value plan) {
    CAMLparam2(request, plan);
    struct walk walk = WALK(plan, start_child);
    heapwalk_ml_must_snapshot(perform(&walk));
    CAMLreturn(heapwalk_ml_background(walk.background));
}
