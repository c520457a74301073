/* Bad arguments give a status and a message. */
#define _GNU_SOURCE
#include "nodes.h"

static void null_arguments(void) {
    const heapwalk_size *size = NULL;
    const heapwalk_census *census = NULL;
    heapwalk_walker *walker = NULL;
    REFUSED(heapwalk_read("text", NULL, 4), HEAPWALK_BAD_ARGUMENT, "`out` is null");
    REFUSED(heapwalk_measure(NULL, NULL, 0, &size), HEAPWALK_BAD_ARGUMENT, "`walker` is null");
    REFUSED(heapwalk_measure(NULL, NULL, 0, NULL), HEAPWALK_BAD_ARGUMENT, "`out` is null");
    REFUSED(heapwalk_graph_census(NULL, &census), HEAPWALK_BAD_ARGUMENT, "`graph` is null");
    REFUSED(heapwalk_ghc_walker_new(NULL, 1, &walker), HEAPWALK_BAD_ARGUMENT, "`entries` is null");
    CHECK(!size && !census && !walker);
    CHECK(heapwalk_read(NULL, NULL, 0) == HEAPWALK_OK);
    heapwalk_size_free(NULL);
    heapwalk_walker_free(NULL);
    heapwalk_graph_free(NULL);
}

static void every_call_refuses_null(void) {
#define NULL_IN(call) REFUSED(call, HEAPWALK_BAD_ARGUMENT, "is null")
    heapwalk_walker *walker = node_walker(), *other;
    heapwalk_root root = HEAPWALK_ROOT(NULL);
    heapwalk_graph *graph;
    const heapwalk_size *size;
    const heapwalk_node *found;
    const heapwalk_nodes *nodes;
    const heapwalk_edges *edges;
    const heapwalk_cycles *cycles;
    const heapwalk_tree *tree;
    uint64_t count;
    NULL_IN(heapwalk_table_walker_new(NULL, &other));
    NULL_IN(heapwalk_ocaml_walker_new(NULL, 1, NULL, &other));
    NULL_IN(heapwalk_ghc_set_locator(walker, NULL));
    NULL_IN(heapwalk_walker_clone(NULL, &other));
    NULL_IN(heapwalk_walker_set(NULL, 0, 0));
    NULL_IN(heapwalk_walker_skip_range(NULL, NULL, 0));
    NULL_IN(heapwalk_walker_skip_type(walker, NULL));
    NULL_IN(heapwalk_walker_skip_field(walker, "Node", NULL));
    NULL_IN(heapwalk_walker_register_static(walker, NULL, &root, 1));
    NULL_IN(heapwalk_walker_remove_static(NULL, &root));
    NULL_IN(heapwalk_walker_reload_images(NULL));
    NULL_IN(heapwalk_measure(walker, NULL, 1, &size));
    NULL_IN(heapwalk_retained(walker, NULL, NULL, 0, &size));
    NULL_IN(heapwalk_check_size(walker, &root, NULL, 0));
    NULL_IN(heapwalk_check_retained(walker, &root, NULL, 1, "<", 0));
    NULL_IN(heapwalk_capture(NULL, &root, 1, &graph));
    NULL_IN(heapwalk_view(walker, NULL, 1, 1, &tree));
    NULL_IN(heapwalk_graph_size(NULL, &size));
    NULL_IN(heapwalk_graph_node_count(NULL, &count));
    NULL_IN(heapwalk_graph_node(NULL, 1, &found));
    NULL_IN(heapwalk_graph_node_at(NULL, &root, &found));
    NULL_IN(heapwalk_graph_largest(NULL, 1, &nodes));
    NULL_IN(heapwalk_graph_top_retainers(NULL, 1, &nodes));
    NULL_IN(heapwalk_graph_find_kind(NULL, 0, 1, &nodes));
    NULL_IN(heapwalk_graph_find_type(NULL, "Node", 1, &nodes));
    NULL_IN(heapwalk_graph_cycles(NULL, &cycles));
    NULL_IN(heapwalk_graph_path(NULL, 1, &edges));
    NULL_IN(heapwalk_graph_retainers(NULL, 1, 1, &edges));
    NULL_IN(heapwalk_graph_edges(NULL, 0, 1, &edges));
    NULL_IN(heapwalk_report_field(NULL, 0, 0, 0, NULL));
    NULL_IN(heapwalk_report_element(NULL, 0, 0, 0, NULL));
    NULL_IN(heapwalk_report_buffer(NULL, 0, NULL, 0));
    NULL_IN(heapwalk_report_external(NULL, NULL, 0));
    root.struct_size--;
    REFUSED(heapwalk_view(walker, &root, 1, 1, &tree), HEAPWALK_BAD_ARGUMENT, "struct_size` is 31, not 32");
}

static void layouts_that_are_refused(void) {
    heapwalk_walker *walker;
    heapwalk_entry version = {sizeof version, "__GLASGOW_HASKELL__", 708, 0};
    REFUSED(heapwalk_ghc_walker_new(&version, 1, &walker), HEAPWALK_UNSUPPORTED, "GHC 7.8 is not supported");
    version.name = "OCAML_VERSION", version.value = 40800;
    REFUSED(heapwalk_ocaml_walker_new(&version, 1, NULL, &walker), HEAPWALK_UNSUPPORTED, "OCaml 4.8 is not supported");
    version.name = "\xff";
    REFUSED(heapwalk_ghc_walker_new(&version, 1, &walker), HEAPWALK_BAD_ARGUMENT, "not UTF-8");
    version.struct_size = 0;
    REFUSED(heapwalk_ghc_walker_new(&version, 1, &walker), HEAPWALK_BAD_ARGUMENT, "`entries[0].struct_size` is 0");
}

static void a_long_read_is_whole(void) {
    static unsigned char from[10001], to[10002];
    for (size_t index = 0; index < sizeof from; index++)
        from[index] = (unsigned char)(1 + index % 251);
    CHECK(heapwalk_read(from, to, sizeof from) == HEAPWALK_OK);
    CHECK(memcmp(from, to, sizeof from) == 0 && to[sizeof from] == 0);
}

int main(void) {
    RUN(null_arguments);
    RUN(every_call_refuses_null);
    RUN(layouts_that_are_refused);
    RUN(a_long_read_is_whole);
    return report();
}
