/* Copies results into the records of stubs.ml, whose fields are in this order. */
#include "stubs.h"

/* Makes a record of fields that are all roots or immediate. */
static value record(size_t count, value *const *fields) {
    value made = caml_alloc_small(count, 0);
    for (size_t index = 0; index < count; index++)
        Field(made, index) = *fields[index];
    return made;
}
#define RECORD(...) record(sizeof((value *[]){__VA_ARGS__}) / sizeof(value *), (value *[]){__VA_ARGS__})
#define INT(number) &(value){Val_long(number)}

typedef value converter(const void *item);

static value list_of(const void *items, size_t count, converter *convert) {
    CAMLparam0();
    CAMLlocal2(head, tail);
    tail = Val_emptylist;
    while (count > 0) {
        head = convert(((const void *const *)items)[--count]);
        tail = RECORD(&head, &tail);
    }
    CAMLreturn(tail);
}

static value gap_text(const void *gap) {
    return caml_copy_string(((const heapwalk_gap *)gap)->text);
}

static value skip_text(const void *skip) {
    return caml_copy_string(((const heapwalk_skip *)skip)->text);
}

value heapwalk_ml_size(const heapwalk_size *size) {
    CAMLparam0();
    CAMLlocal4(gaps, skips, text, made);
    gaps = list_of(size->gaps, size->gap_count, gap_text);
    skips = list_of(size->skips, size->skip_count, skip_text);
    text = caml_copy_string(size->text);
    made = RECORD(INT(size->bytes), INT(size->objects), INT(size->thunks), INT(size->static_bytes),
                  INT(size->external_bytes), INT(size->unsized_externals),
                  INT(size->skips_by_reason[HEAPWALK_SKIP_STATIC]), INT(size->skips_by_reason[HEAPWALK_SKIP_WEAK]),
                  &gaps, &skips, &text);
    heapwalk_size_free(size);
    CAMLreturn(made);
}

struct captured {
    heapwalk_graph *graph;
    uint64_t wanted;
};
#define Captured_val(block) ((struct captured *)Data_custom_val(block))

const heapwalk_graph *heapwalk_ml_graph_of(value block) {
    return Captured_val(block)->graph;
}

static void free_graph(value block) {
    heapwalk_graph_free(Captured_val(block)->graph);
}

static struct custom_operations graph_operations = {.identifier = "heapwalk.graph", .finalize = free_graph};

/* Runs an analysis while other threads and the collector go on. `block` must be a root. */
#define ANALYSE(block, call)                                    \
    do {                                                        \
        const heapwalk_graph *graph = Captured_val(block)->graph; \
        caml_enter_blocking_section();                          \
        status = (call);                                        \
        caml_leave_blocking_section();                          \
    } while (0)

value heapwalk_ml_graph(heapwalk_graph *captured, uint64_t wanted) {
    const uint64_t bytes_per_node = 64;
    uint64_t nodes = 0;
    caml_enter_blocking_section();
    heapwalk_graph_node_count(captured, &nodes);
    caml_leave_blocking_section();
    /* The size makes the collector hurry to free dead graphs. */
    value block = caml_alloc_custom_mem(&graph_operations, sizeof(struct captured), nodes * bytes_per_node);
    *Captured_val(block) = (struct captured){captured, wanted};
    return block;
}

value heapwalk_ml_graph_size(value block) {
    const heapwalk_size *size;
    heapwalk_ml_must(heapwalk_graph_size(Captured_val(block)->graph, &size));
    return heapwalk_ml_size(size);
}

/* A `(string * int) option`. */
static value location_of(const char *file, uint32_t line) {
    CAMLparam0();
    CAMLlocal1(name);
    if (!file)
        CAMLreturn(Val_none);
    name = caml_copy_string(file);
    CAMLreturn(caml_alloc_some(RECORD(&name, INT(line))));
}

static value node_of(const void *item) {
    CAMLparam0();
    CAMLlocal4(name, label, location, allocation);
    const heapwalk_node *node = item;
    name = caml_copy_string(node->type_name);
    label = caml_copy_string(node->label ? node->label : "");
    location = location_of(node->file, node->line);
    allocation = location_of(node->allocation_file, node->allocation_line);
    CAMLreturn(RECORD(INT(node->id), &name, INT(node->bytes), INT(node->retained_bytes), INT(node->is_static), &label,
                      INT(node->external_bytes), &location, &allocation));
}

static value step_of(const void *item) {
    CAMLparam0();
    CAMLlocal2(label, node);
    const heapwalk_edge *edge = item;
    label = caml_copy_string(edge->label);
    node = node_of(edge->target);
    CAMLreturn(RECORD(&label, &node, INT(edge->count), INT(edge->is_weak)));
}

static value row_of(const void *item) {
    CAMLparam0();
    CAMLlocal2(name, location);
    const heapwalk_census_row *row = item;
    name = caml_copy_string(row->type_name);
    location = location_of(row->file, row->line);
    CAMLreturn(RECORD(&name, INT(row->count), INT(row->bytes), INT(row->retained_bytes), &location));
}

value heapwalk_ml_census(value block) {
    CAMLparam1(block);
    const heapwalk_census *census;
    heapwalk_status status;
    ANALYSE(block, heapwalk_graph_census(graph, &census));
    heapwalk_ml_must(status);
    value rows = list_of(census->items, census->count, row_of);
    heapwalk_census_free(census);
    CAMLreturn(rows);
}

value heapwalk_ml_top(value block, value by_retained, value limit) {
    CAMLparam1(block);
    const heapwalk_nodes *nodes;
    heapwalk_status status;
    ANALYSE(block, (Bool_val(by_retained) ? heapwalk_graph_top_retainers : heapwalk_graph_largest)(graph, Long_val(limit), &nodes));
    heapwalk_ml_must(status);
    value list = list_of(nodes->items, nodes->count, node_of);
    heapwalk_nodes_free(nodes);
    CAMLreturn(list);
}

/* The id of the value that was wanted, or 0. */
value heapwalk_ml_wanted(value block) {
    CAMLparam1(block);
    const void *address = (void *)Captured_val(block)->wanted;
    const heapwalk_node *node;
    heapwalk_status status;
    ANALYSE(block, heapwalk_graph_node_at(graph, address, &node));
    if (status == HEAPWALK_NOT_FOUND)
        CAMLreturn(Val_long(0));
    heapwalk_ml_must(status);
    value id = Val_long(node->id);
    heapwalk_node_free(node);
    CAMLreturn(id);
}

value heapwalk_ml_path(value block, value id) {
    CAMLparam1(block);
    CAMLlocal3(steps, text, made);
    const heapwalk_edges *path;
    heapwalk_status status;
    ANALYSE(block, heapwalk_graph_path(graph, Long_val(id), &path));
    heapwalk_ml_must(status);
    steps = list_of(path->items, path->count, step_of);
    text = caml_copy_string(path->text);
    made = RECORD(&steps, INT(path->omitted), &text);
    heapwalk_edges_free(path);
    CAMLreturn(made);
}

value heapwalk_ml_write(value block, value as_picture, value name) {
    CAMLparam2(block, name);
    if (!caml_string_is_c_safe(name))
        caml_invalid_argument("Heapwalk: a path holds a NUL");
    char *path = caml_stat_strdup(String_val(name));
    heapwalk_status status;
    ANALYSE(block, (Bool_val(as_picture) ? heapwalk_graph_draw : heapwalk_graph_append)(graph, path));
    caml_stat_free(path);
    if (status == HEAPWALK_BAD_FILE)
        caml_raise_sys_error(caml_copy_string(heapwalk_last_error()));
    heapwalk_ml_must(status);
    CAMLreturn(Val_unit);
}
