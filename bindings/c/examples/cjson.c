/* Measures cJSON documents, and compares with what cJSON's hooks allocated. */
#include <string.h>

#include "cjson_table.h"

/* An item's `next` leads to its siblings, which are no part of it. */
static uint64_t bytes_of(const heapwalk_walker *shared, const cJSON *item, uint64_t *blocks) {
    heapwalk_walker *walker;
    const heapwalk_size *size;
    heapwalk_root root = HEAPWALK_ROOT(item);
    must(heapwalk_walker_clone(shared, &walker));
    must(heapwalk_walker_skip_range(walker, item->next, item->next ? 1 : 0));
    must(heapwalk_measure(walker, &root, 1, &size));
    expect("the number of gaps", size->gap_count, 0);
    uint64_t bytes = size->bytes;
    if (blocks)
        *blocks = size->objects;
    heapwalk_size_free(size);
    heapwalk_walker_free(walker);
    return bytes;
}

static void expect_all_that_is_allocated(const char *what, const heapwalk_walker *walker, const cJSON *document) {
    uint64_t blocks;
    expect(what, bytes_of(walker, document, &blocks), live_bytes);
    expect(what, blocks, live_blocks);
}

static void expect_path(const heapwalk_walker *walker, const cJSON *document, const void *target, const char *text) {
    heapwalk_graph *graph;
    const heapwalk_node *node;
    const heapwalk_edges *path;
    heapwalk_root root = HEAPWALK_ROOT(document);
    must(heapwalk_capture(walker, &root, 1, &graph));
    must(heapwalk_graph_node_at(graph, target, &node));
    must(heapwalk_graph_path(graph, node->id, &path));
    expect(path->text, strcmp(path->text, text) == 0, true);
    heapwalk_edges_free(path);
    heapwalk_node_free(node);
    heapwalk_graph_free(graph);
}

int main(void) {
    cJSON_InitHooks(&(cJSON_Hooks){counted_malloc, counted_free});
    heapwalk_walker *by_length = cjson_walker(false), *by_allocator = cjson_walker(true);

    cJSON *built = cjson_records(1000);
    expect_all_that_is_allocated("a built document, by length", by_length, built);
    expect_all_that_is_allocated("a built document", by_allocator, built);

    cJSON *record = cJSON_GetArrayItem(built, 500);
    expect_path(by_length, built, cJSON_GetObjectItem(record, "id")->string,
                "document -> cJSON\nchild -> cJSON\nnext -> cJSON (500 times)\nchild -> cJSON\nstring -> string");
    uint64_t own = bytes_of(by_length, record, NULL), before = live_bytes;
    cJSON_DeleteItemFromArray(built, 500);
    expect("one record", own, before - live_bytes);

    char *text = cJSON_Print(built);
    cJSON_Delete(built);
    cJSON *parsed = cJSON_Parse(text);
    cJSON_free(text);
    expect_all_that_is_allocated("a parsed document", by_allocator, parsed);
    HEAPWALK_ASSERT_SIZE(by_allocator, parsed, ==, live_bytes);
    cJSON_Delete(parsed);

    cJSON *small = cJSON_Parse("{\"a\":[1,\"xy\"]}");
    expect("a small document, by length", bytes_of(by_length, small, NULL), 261);
    expect("a small document", bytes_of(by_allocator, small, NULL), 263);
    cJSON_Delete(small);

    heapwalk_walker_free(by_length);
    heapwalk_walker_free(by_allocator);
    return report();
}
