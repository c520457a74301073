/* Tables and callbacks as C declares them. tests/engine has what they mean. */
#define _GNU_SOURCE
#include "nodes.h"

static heapwalk_status make(heapwalk_type type, heapwalk_walker **out) {
    heapwalk_type types[] = {type};
    heapwalk_table table = {HEAPWALK_TABLE(types)};
    return heapwalk_table_walker_new(&table, out);
}

static heapwalk_status make_with(heapwalk_row row) {
    heapwalk_row rows[] = {{HEAPWALK_FIELD(Node, left)}, row};
    heapwalk_walker *walker;
    return make((heapwalk_type){HEAPWALK_STRUCT(Node), HEAPWALK_ROWS(rows)}, &walker);
}

static void mistakes_name_the_type_and_the_row(void) {
#define BAD_ROW(message, ...) REFUSED(make_with((heapwalk_row){__VA_ARGS__}), HEAPWALK_BAD_ARGUMENT, message)
    BAD_ROW("type `Node`, row 1 (`right`): its target `Leaf` is no type", HEAPWALK_FIELD(Node, right), .target = "Leaf");
    BAD_ROW("type `Node`, row 1 (`x`): it needs a `pointer`", HEAPWALK_ROW(POINTER, "x"));
    BAD_ROW("row 1 (`right`): 9 is no role", HEAPWALK_FIELD(Node, right), .role = 9);
    BAD_ROW("row 1 (`right`): `when.struct_size` is 0", HEAPWALK_FIELD(Node, right), .when = {.width = 4});
    BAD_ROW("`when` is 0 bytes wide", HEAPWALK_FIELD(Node, right), .when = {HEAPWALK_AT(8, 0)});
    BAD_ROW("type `Node`: `rows[1].struct_size` is 0", .name = "x");

    heapwalk_walker *walker;
    REFUSED(make((heapwalk_type){HEAPWALK_TYPE("T")}, &walker), HEAPWALK_BAD_ARGUMENT, "type `T`: it has no size");
    REFUSED(make((heapwalk_type){HEAPWALK_TYPE(NULL)}, &walker), HEAPWALK_BAD_ARGUMENT, "`types[0].name` is null");
    REFUSED(make((heapwalk_type){HEAPWALK_STRUCT(Node), .row_count = 1}, &walker), HEAPWALK_BAD_ARGUMENT, "`rows` is null");
    REFUSED(heapwalk_table_walker_new(&(heapwalk_table){.struct_size = 8}, &walker), HEAPWALK_BAD_ARGUMENT, "struct_size` is 8");
}

typedef struct Class {
    const char *name;
    uint32_t family, fields;
} Class;

/* A word of colour lies before it. */
typedef struct Instance {
    const Class *class;
    uintptr_t fields[];
} Instance;

static Instance *instance(const Class *class, uintptr_t colour) {
    uintptr_t *block = calloc(2 + class->fields, sizeof *block);
    block[0] = colour, block[1] = (uintptr_t)class;
    return (Instance *)(block + 1);
}

static void every_member_of_a_table_arrives(void) {
#define OF_CLASS(member) HEAPWALK_MEMBER(Class, member), HEAPWALK_THROUGH(0)
    const heapwalk_row rows[] = {
        {HEAPWALK_ROW(RUN, "fields"), .start = {HEAPWALK_CONSTANT(8)}, .count = {OF_CLASS(fields)}},
        {HEAPWALK_ROW(EXTERNAL, "class"), .pointer = {HEAPWALK_AT(0, 8)}, .bytes = {HEAPWALK_CONSTANT(1000)}},
        {HEAPWALK_FIELD(Instance, class), .role = HEAPWALK_ROLE_BORROWED, .target = "Instance"},
    };
    const heapwalk_type types[] = {
        {HEAPWALK_TYPE("Instance"), .first_tag = 1, .tag_count = 2, .prefix = 8, .granule = 16,
         .bytes = {OF_CLASS(fields), .times = 8, .plus = 16}, .name_from = {OF_CLASS(name)},
         .static_when = {HEAPWALK_AT(-8, 8), .shift = 1, .mask = 3, HEAPWALK_EQUALS(3)}, HEAPWALK_ROWS(rows)},
        {HEAPWALK_TYPE("Inner"), HEAPWALK_TAG(3), .interior = {OF_CLASS(fields), .times = 8}},
    };
    const heapwalk_table table = {HEAPWALK_TABLE(types), .tag = {OF_CLASS(family)}, .pointer_mask = 1,
                                  .pointer_value = 1, .immediate_mask = 7, .immediate_value = 7, .tag_bits = 7};
    heapwalk_walker *walker;
    OK(heapwalk_table_walker_new(&table, &walker));

    static const Class five = {"Five", 1, 5}, one = {"One", 2, 1};
    static const _Alignas(8) Class inner = {NULL, 3, 1};
    Instance *top = instance(&five, 0), *outer = instance(&one, 0);
    outer->fields[0] = (uintptr_t)&inner;
    top->fields[0] = (uintptr_t)outer->fields | 1;
    top->fields[1] = (uintptr_t)instance(&one, 6) | 3;
    top->fields[2] = 0x1000, top->fields[3] = 0x1007;
    const heapwalk_size *size = measure(walker, top);
    TEXT(size->text, "96 bytes in 2 objects, 32 static bytes, 2,000 external bytes");
    CHECK(size->skips_by_reason[HEAPWALK_SKIP_BORROW] == 2 && size->skip_count == 3);
    TEXT(size->skips[2]->type_name, "One");
}

static heapwalk_status describe(void *calls, const void *object, heapwalk_description *description) {
    Node copy;
    ++*(int *)calls;
    description->bytes = sizeof copy;
    heapwalk_status status = heapwalk_read(object, &copy, sizeof copy);
    if (status == HEAPWALK_OK && !copy.left)
        description->name = "Leaf", description->kind = HEAPWALK_KIND_BYTES;
    return status;
}

static heapwalk_status pointers(void *calls, const void *object, heapwalk_report *report) {
    const Node *self = object;
    (void)calls;
    heapwalk_report_field(report, 0, (uintptr_t)self->left, HEAPWALK_ROLE_STRONG, NULL);
    heapwalk_report_field(report, 1, (uintptr_t)self->right, HEAPWALK_ROLE_STRONG, "Any");
    heapwalk_report_external(report, self, self->left ? 10 : UINT64_MAX);
    if (self->weak)
        heapwalk_report_field(report, 2, (uintptr_t)self->weak, 99, NULL);
    heapwalk_status status = heapwalk_report_buffer(report, 3, self->items, 64);
    for (uint64_t index = 0; index < self->count && status == HEAPWALK_OK; index++)
        status = heapwalk_report_element(report, index, (uintptr_t)self, HEAPWALK_ROLE_STRONG, NULL);
    return status;
}

static const char *field_name(void *calls, uint32_t number) {
    (void)calls;
    return number == 0 ? "left" : NULL;
}

static void a_whole_runtime_of_callbacks(void) {
    int calls = 0;
    heapwalk_walker *walker;
    OK(make((heapwalk_type){HEAPWALK_TYPE("Any"), .context = &calls, .describe = describe, .pointers = pointers,
                            .field_name = field_name}, &walker));
    Node *top = node(node(NULL, NULL), node(NULL, NULL));
    top->items = malloc(64);
    TEXT(measure(walker, top)->text, "184 bytes in 4 objects, 10 external bytes, 2 unsized external blocks");

    heapwalk_root root = HEAPWALK_ROOT(top);
    heapwalk_graph *graph;
    const heapwalk_edges *edges;
    OK(heapwalk_capture(walker, &root, 1, &graph));
    int calls_so_far = calls;
    OK(heapwalk_graph_edges(graph, 1, 10, &edges));
    TEXT(edges->text, "left -> Leaf\n1 -> Leaf\n3 -> Any buffer");
    CHECK(calls == calls_so_far && calls >= 6 && edges->items[0]->target->kind == HEAPWALK_KIND_BYTES);

    /* A report that is refused cannot go unnoticed. */
    top->weak = top;
    CHECK(measure(walker, top)->gaps[0]->reason == HEAPWALK_GAP_UNKNOWN_SIZE);
    top->weak = NULL;

    /* The first page is readable, and the object runs into the second. */
    char *pages = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(munmap(pages + 4096, 4096) == 0);
    CHECK(measure(walker, pages + 4088)->gaps[0]->reason == HEAPWALK_GAP_UNREADABLE);

    top->count = SIZE_MAX;
    OK(heapwalk_walker_set(walker, HEAPWALK_OPTION_MAX_NANOSECONDS, 20 * 1000 * 1000));
    const heapwalk_size *size = measure(walker, top);
    CHECK(size->gap_count == 1 && size->gaps[0]->reason == HEAPWALK_GAP_TIME_BUDGET);
}

int main(void) {
    RUN(mistakes_name_the_type_and_the_row);
    RUN(every_member_of_a_table_arrives);
    RUN(a_whole_runtime_of_callbacks);
    return report();
}
