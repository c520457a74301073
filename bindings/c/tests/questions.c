/* Each question and option of the header. Tests end with their process, and free nothing. */
#define _GNU_SOURCE
#include <heapwalk_packages.h>
#include <signal.h>

#include "nodes.h"

static const char *series;

static void options_and_rules(void) {
    Node *top = node(node(node(NULL, NULL), NULL), node(NULL, NULL));
    top->weak = node(NULL, NULL);
    heapwalk_walker *walker = node_walker(), *changed;
    const heapwalk_size *size = measure(walker, top);
    TEXT(size->text, "160 bytes in 4 objects");
    CHECK(size->skips_by_reason[HEAPWALK_SKIP_WEAK] == 1 && strstr(size->skips[0]->text, "from field weak of Node"));

#define WITH(change) (changed = NULL, heapwalk_walker_clone(walker, &changed), change, measure(changed, top))
    CHECK(WITH(heapwalk_walker_set(changed, HEAPWALK_OPTION_FOLLOW_WEAK, 1))->objects == 5);
    CHECK(WITH(heapwalk_walker_set(changed, HEAPWALK_OPTION_SYSTEM_CALLS, 1))->objects == 4);
    CHECK(WITH(heapwalk_walker_skip_field(changed, "Node", "left"))->objects == 2);
    CHECK(WITH(heapwalk_walker_skip_type(changed, "Node"))->objects == 1);
    CHECK(WITH(heapwalk_walker_skip_range(changed, top->right, 1))->objects == 3);
    CHECK(WITH(heapwalk_walker_set(changed, HEAPWALK_OPTION_MAX_OBJECTS, 2))->gaps[0]->reason == HEAPWALK_GAP_OBJECT_BUDGET);
    CHECK(WITH(heapwalk_walker_set(changed, HEAPWALK_OPTION_MAX_NANOSECONDS, 0))->gaps[0]->reason == HEAPWALK_GAP_TIME_BUDGET);
    CHECK(WITH(heapwalk_walker_set(changed, HEAPWALK_OPTION_MAX_SCRATCH_BYTES, 1))->gaps[0]->reason == HEAPWALK_GAP_SCRATCH_BUDGET);

    static Node constant;
    constant.left = node(NULL, NULL), top->right->left = &constant;
    CHECK(measure(walker, top)->objects == 4 && measure(walker, top)->static_bytes == sizeof constant);
    CHECK(WITH(heapwalk_walker_set(changed, HEAPWALK_OPTION_STATICS, HEAPWALK_STATICS_ENTER))->objects == 5);

    REFUSED(heapwalk_walker_set(walker, HEAPWALK_OPTION_PAUSED, 1), HEAPWALK_BAD_ARGUMENT, "only for a walker of GHC");
    REFUSED(heapwalk_walker_set(walker, 99, 1), HEAPWALK_BAD_ARGUMENT, "99 is no option");
}

static void retained_size_and_view(void) {
    Node *shared = node(NULL, NULL), *top = node(node(shared, NULL), shared), *other = node(shared, NULL);
    heapwalk_walker *walker = node_walker();
    heapwalk_root value = HEAPWALK_ROOT(top), others = HEAPWALK_ROOT(other);
    const heapwalk_size *size;
    const heapwalk_tree *tree;
    OK(heapwalk_retained(walker, &value, &others, 1, &size));
    CHECK(size->bytes == 2 * sizeof(Node));
    OK(heapwalk_view(walker, &value, 5, 10, &tree));
    TEXT(tree->text, "Node, 40 bytes\n  left: Node, 40 bytes\n    left: #2 = Node, 40 bytes\n  right: #2");
    CHECK(tree->count == 4 && tree->items[3]->shown == HEAPWALK_SHOWN_AGAIN && tree->items[3]->again == 2);
}

static void graphs(void) {
    Node *ring = node(NULL, NULL), *top = node(node(ring, NULL), NULL);
    ring->left = node(ring, NULL);
    top->items = calloc(top->count = 100, sizeof(Node *));
    top->items[7] = node(NULL, NULL);
    heapwalk_walker *walker = node_walker();
    heapwalk_root root = HEAPWALK_ROOT(top);
    heapwalk_graph *graph;
    OK(heapwalk_capture(walker, &root, 1, &graph));
    heapwalk_walker_free(walker);

    uint64_t count;
    const heapwalk_node *found, *above;
    OK(heapwalk_graph_node_count(graph, &count));
    OK(heapwalk_graph_node_at(graph, ring, &found));
    OK(heapwalk_graph_node(graph, found->dominator, &above));
    CHECK(count == 6 && found->retained_bytes == 80 && above->address == (uintptr_t)top->left);
    REFUSED(heapwalk_graph_node(graph, 7, &above), HEAPWALK_NOT_FOUND, "no node 7");
    REFUSED(heapwalk_graph_node_at(graph, &count, &above), HEAPWALK_NOT_FOUND, "no node at 0x");

    const heapwalk_edges *edges;
    OK(heapwalk_graph_path(graph, found->id, &edges));
    TEXT(edges->text, "top -> Node\nleft -> Node\nleft -> Node");
    OK(heapwalk_graph_retainers(graph, found->id, 1, &edges));
    CHECK(edges->count == 1 && edges->omitted == 1);
    OK(heapwalk_graph_edges(graph, 0, 10, &edges));
    CHECK(edges->count == 1 && !edges->items[0]->source);
    OK(heapwalk_graph_edges(graph, edges->items[0]->target->id, 10, &edges));
    TEXT(edges->text, "left -> Node\nitems -> Node buffer\n[7] -> Node");

    const heapwalk_nodes *nodes;
    OK(heapwalk_graph_largest(graph, 1, &nodes));
    CHECK(nodes->items[0]->bytes == 800 && nodes->items[0]->address == (uintptr_t)top->items);
    OK(heapwalk_graph_top_retainers(graph, 1, &nodes));
    CHECK(nodes->items[0]->retained_bytes == 1000);
    OK(heapwalk_graph_find_type(graph, "Node", 100, &nodes));
    CHECK(nodes->count == 5);
    OK(heapwalk_graph_find_kind(graph, HEAPWALK_KIND_ARRAY, 100, &nodes));
    CHECK(nodes->count == 1);

    const heapwalk_census *census;
    const heapwalk_cycles *cycles;
    OK(heapwalk_graph_census(graph, &census));
    OK(heapwalk_graph_cycles(graph, &cycles));
    heapwalk_graph_free(graph);
    CHECK(census->count == 2 && census->items[1]->bytes == 200 && census->items[1]->retained_bytes == 1000);
    CHECK(cycles->count == 1 && cycles->items[0]->count == 2);
    heapwalk_cycles_free(cycles);
}

static void checks(void) {
    Node *top = node(node(NULL, NULL), NULL);
    heapwalk_walker *walker = node_walker();
    heapwalk_root value = HEAPWALK_ROOT(top), other = HEAPWALK_ROOT(top->left);
    HEAPWALK_ASSERT_SIZE(walker, top, ==, 80);
    OK(heapwalk_check_retained(walker, &value, &other, 1, "<=", 40));
    REFUSED(heapwalk_check_retained(walker, &value, &other, 1, "<", 40), HEAPWALK_CHECK_FAILED, "`top` retains 40 bytes");
    REFUSED(heapwalk_check_size(walker, &value, "<=", 79), HEAPWALK_CHECK_FAILED, "40  .left: Node");
    REFUSED(heapwalk_check_size(walker, &value, ">", 79), HEAPWALK_BAD_ARGUMENT, "`>` is not");
    top->right = (Node *)0x1000;
    REFUSED(heapwalk_check_size(walker, &value, "<=", 999), HEAPWALK_CHECK_FAILED, "0x1000, from field right of Node");
}

static void the_check_for_thunks(void) {
    const heapwalk_type types[] = {
        {HEAPWALK_STRUCT(Node), HEAPWALK_TAG(0), HEAPWALK_ROWS(node_rows)},
        {HEAPWALK_TYPE("Later"), HEAPWALK_TAG(1), .kind = HEAPWALK_KIND_THUNK, .bytes = {HEAPWALK_CONSTANT(sizeof(Node))},
         HEAPWALK_ROWS(node_rows)},
    };
    heapwalk_walker *walker;
    OK(heapwalk_table_walker_new(&(heapwalk_table){HEAPWALK_TABLE(types), .tag = {HEAPWALK_MEMBER(Node, count)}}, &walker));
    Node *top = node(node(NULL, NULL), NULL);
    heapwalk_root value = HEAPWALK_ROOT(top);
    OK(heapwalk_check_no_thunks(walker, &value));
    top->left->count = 1;
    REFUSED(heapwalk_check_no_thunks(walker, &value), HEAPWALK_CHECK_FAILED,
            "`top` has 1 unevaluated thunk, and takes 80 bytes\npath to a thunk:\n  top -> Node\n  left -> Later\n");
    for (int count = 1; count < 1000; count++) {
        top->left = node(top->left, NULL);
        top->left->count = 1;
    }
    value.name = "top\x1b[2J";
    REFUSED(heapwalk_check_no_thunks(walker, &value), HEAPWALK_CHECK_FAILED, "`top\\u{1b}[2J` has 1,000 unevaluated thunks");
    top->left = (Node *)0x1000;
    REFUSED(heapwalk_check_no_thunks(walker, &value), HEAPWALK_CHECK_FAILED, "`top\\u{1b}[2J` could not be measured whole");
}

static void snapshots_and_excerpts(void) {
    const heapwalk_type types[] = {{HEAPWALK_TYPE("text"), .is_c_string = true}};
    heapwalk_walker *walker;
    heapwalk_graph *graph;
    const heapwalk_node *found;
    heapwalk_root root = HEAPWALK_ROOT(strdup("heapwalk"));
    OK(heapwalk_table_walker_new(&(heapwalk_table){HEAPWALK_TABLE(types)}, &walker));
    OK(heapwalk_walker_set(walker, HEAPWALK_OPTION_EXCERPT_BYTES, 4));
    OK(heapwalk_capture(walker, &root, 1, &graph));
    OK(heapwalk_graph_node(graph, 1, &found));
    TEXT(found->text, "heap");

    /* The analyzer's suite reads it. */
    OK(heapwalk_snapshot(node_walker(), &(heapwalk_root)HEAPWALK_ROOT(node(NULL, NULL)), 1, series));
    OK(heapwalk_graph_append(graph, series));
    REFUSED(heapwalk_graph_append(graph, "/dev/null/\xff"), HEAPWALK_BAD_FILE, "Not a directory");
    REFUSED(heapwalk_graph_append(graph, NULL), HEAPWALK_BAD_ARGUMENT, "`path` is null");
}

static void label_by_count(void *calls, const void *object, char *label, size_t room) {
    ++*(int *)calls;
    if (!((const Node *)object)->left)
        snprintf(label, room, "leaf=%d", 7);
}

static void labels_and_flame_graphs(void) {
    heapwalk_walker *walker = node_walker();
    heapwalk_graph *graph;
    const heapwalk_node *found;
    const heapwalk_edges *path;
    Node *top = node(node(NULL, NULL), NULL);
    heapwalk_root root = HEAPWALK_ROOT(top);
    int calls = 0;
    OK(heapwalk_walker_label_with(walker, "Node", label_by_count, &calls));
    REFUSED(heapwalk_walker_label_field(walker, "Node", "count", 0), HEAPWALK_BAD_ARGUMENT, "need a callback");
    CHECK(measure(walker, top)->bytes == 80 && calls == 0);
    OK(heapwalk_capture(walker, &root, 1, &graph));
    OK(heapwalk_graph_node_at(graph, top, &found));
    CHECK(calls == 2 && !found->label);
    OK(heapwalk_graph_node_at(graph, top->left, &found));
    TEXT(found->label, "leaf=7");
    OK(heapwalk_graph_path(graph, found->id, &path));
    TEXT(path->text, "top -> Node\nleft -> Node(~ leaf=7 ~)");

    char name[4096], picture[16384] = "";
    snprintf(name, sizeof name, "%s.svg", series);
    OK(heapwalk_flame_graph(walker, &root, 1, name));
    CHECK(fread(picture, 1, sizeof picture - 1, fopen(name, "r")) && strstr(picture, "Node(~ leaf=7 ~)\n40 bytes"));
    REFUSED(heapwalk_graph_draw(graph, "/dev/null/x"), HEAPWALK_BAD_FILE, "Not a directory");
}

static __attribute__((noinline)) Node *tracked(Node *left) {
    Node *made = node(left, NULL);
    heapwalk_track_allocated(made, sizeof *made);
    return made;
}

/* The analyzer's suite reads both files. */
static void allocation_stacks(void) {
    char name[4096];
    heapwalk_track_start(0);
    Node *top = tracked(tracked(NULL));
    heapwalk_track_freed(tracked(NULL));
    heapwalk_track_stop();
    top->right = tracked(NULL);
    snprintf(name, sizeof name, "%s.pb.gz", series);
    OK(heapwalk_track_write(name));
    REFUSED(heapwalk_track_write("/dev/null/x"), HEAPWALK_BAD_FILE, "Not a directory");
    snprintf(name, sizeof name, "%s.tracked", series);
    remove(name);
    OK(heapwalk_snapshot(node_walker(), &(heapwalk_root)HEAPWALK_ROOT(top), 1, name));
}

static void a_failed_assertion_aborts(void) {
    Node *top = node(NULL, NULL);
    heapwalk_walker *walker = node_walker();
    CHECK(freopen("/dev/null", "w", stderr));
    FATAL((void)0);
    HEAPWALK_ASSERT_SIZE(walker, top, <, 40);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    series = arguments[1];
    RUN(snapshots_and_excerpts);
    RUN(options_and_rules);
    RUN(retained_size_and_view);
    RUN(graphs);
    RUN(checks);
    RUN(the_check_for_thunks);
    RUN(allocation_stacks);
    RUN(labels_and_flame_graphs);
    RUN_UNTIL(SIGABRT, a_failed_assertion_aborts);
    return report();
}
