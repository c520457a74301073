/* The assertions on graphs: limits, growth and baselines. */
#include "stubs.h"

/* The message of a failed check, or "". */
static value verdict(heapwalk_status status) {
    if (status != HEAPWALK_CHECK_FAILED)
        heapwalk_ml_must(status);
    return caml_copy_string(status == HEAPWALK_OK ? "" : heapwalk_last_error());
}

value heapwalk_ml_check_size(value captured, value name, value limit) {
    CAMLparam2(captured, name);
    char *own_name = caml_stat_strdup(String_val(name));
    const heapwalk_graph *graph = heapwalk_ml_graph_of(captured);
    caml_enter_blocking_section();
    heapwalk_status status = heapwalk_check_graph_size(HEAPWALK_LANGUAGE_OCAML, own_name, graph, Long_val(limit));
    caml_leave_blocking_section();
    caml_stat_free(own_name);
    CAMLreturn(verdict(status));
}

#define Growth_val(block) (*(heapwalk_growth **)Data_custom_val(block))

static void free_growth(value block) {
    heapwalk_growth_free(Growth_val(block));
}

static struct custom_operations growth_operations = {.identifier = "heapwalk.growth", .finalize = free_growth};

value heapwalk_ml_growth(value name, value warm_up, value steps) {
    CAMLparam1(name);
    CAMLlocal1(block);
    block = caml_alloc_custom(&growth_operations, sizeof(heapwalk_growth *), 0, 1);
    Growth_val(block) = NULL;
    heapwalk_status status =
        heapwalk_growth_new(HEAPWALK_LANGUAGE_OCAML, String_val(name), Long_val(warm_up), Long_val(steps), &Growth_val(block));
    if (status == HEAPWALK_BAD_ARGUMENT)
        caml_invalid_argument_value(caml_alloc_sprintf("Heapwalk: %s", heapwalk_last_error()));
    heapwalk_ml_must(status);
    CAMLreturn(block);
}

/* Sets `steps`, an `int ref`. */
value heapwalk_ml_growth_add(value growth, value captured, value steps) {
    CAMLparam3(growth, captured, steps);
    heapwalk_growth *readings = Growth_val(growth);
    const heapwalk_graph *graph = heapwalk_ml_graph_of(captured);
    uint64_t more = 0;
    caml_enter_blocking_section();
    heapwalk_status status = heapwalk_growth_add(readings, graph, &more);
    caml_leave_blocking_section();
    Store_field(steps, 0, Val_long(more));
    CAMLreturn(verdict(status));
}

value heapwalk_ml_check_baseline(value captured, value name, value file, value percent, value is_tight) {
    CAMLparam3(captured, name, file);
    if (!caml_string_is_c_safe(file))
        caml_invalid_argument("Heapwalk: a path holds a NUL");
    char *own_name = caml_stat_strdup(String_val(name)), *path = caml_stat_strdup(String_val(file));
    const heapwalk_graph *graph = heapwalk_ml_graph_of(captured);
    caml_enter_blocking_section();
    heapwalk_status status =
        heapwalk_check_baseline(HEAPWALK_LANGUAGE_OCAML, own_name, graph, path, Long_val(percent), Bool_val(is_tight));
    caml_leave_blocking_section();
    caml_stat_free(own_name);
    caml_stat_free(path);
    CAMLreturn(verdict(status));
}
