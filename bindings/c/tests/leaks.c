/* Leak suspects and exclusions. Tests end with their process, and free little. */
#define _GNU_SOURCE
#include "nodes.h"

static heapwalk_graph *capture(Node *top) {
    heapwalk_root root = HEAPWALK_ROOT(top);
    heapwalk_graph *graph;
    OK(heapwalk_capture(node_walker(), &root, 1, &graph));
    return graph;
}

typedef struct {
    Node *queue;
} Server;

static heapwalk_graph *capture_server(Server *server) {
    const heapwalk_row rows[] = {{HEAPWALK_FIELD(Server, queue), .target = "Node"}};
    heapwalk_row items = node_rows[3];
    items.target = "Node";
    const heapwalk_type types[] = {{HEAPWALK_STRUCT(Server), HEAPWALK_ROWS(rows)},
                                   {HEAPWALK_STRUCT(Node), .rows = &items, .row_count = 1}};
    const heapwalk_table table = {HEAPWALK_TABLE(types)};
    heapwalk_walker *walker;
    OK(heapwalk_table_walker_new(&table, &walker));
    heapwalk_root root = HEAPWALK_ROOT_OF(Server, server);
    heapwalk_graph *graph;
    OK(heapwalk_capture(walker, &root, 1, &graph));
    return graph;
}

static void what_piles_up_is_named_by_its_field(void) {
    Server *server = malloc(sizeof *server);
    Node *queue = server->queue = node(NULL, NULL);
    queue->items = calloc(queue->count = 300, sizeof(Node *));
    heapwalk_leaks *leaks;
    const heapwalk_suspects *suspects;
    OK(heapwalk_leaks_new(&leaks));
    REFUSED(heapwalk_leaks_suspects(leaks, capture_server(server), 5, &suspects), HEAPWALK_BAD_ARGUMENT, "no earlier graph");
    for (size_t round = 0; round < 3; round++) {
        for (size_t index = 0; index < 100; index++)
            queue->items[100 * round + index] = node(NULL, NULL);
        heapwalk_graph *graph = capture_server(server);
        if (round > 0) {
            OK(heapwalk_leaks_suspects(leaks, graph, 5, &suspects));
            CHECK(suspects->count == 1 && suspects->items[0]->growth_bytes == round * 100 * sizeof(Node));
        }
        if (round < 2)
            OK(heapwalk_leaks_add(leaks, graph));
        heapwalk_graph_free(graph);
    }
    heapwalk_leaks_free(leaks);

    const heapwalk_suspect *suspect = suspects->items[0];
    TEXT(suspect->place, "server.queue[]");
    TEXT(suspect->example->type_name, "Node");
    CHECK(suspect->owner && suspect->path->items[suspect->path->count - 1]->target->id == suspect->example->id);
    CHECK(suspect->graph_count == 3 && suspect->retained_bytes[1] - suspect->retained_bytes[0] == 100 * sizeof(Node));
    CHECK(suspect->type_count == 1 && suspect->types[0]->count == 200);
    heapwalk_suspects_free(suspects);
}

static const heapwalk_node *at(const heapwalk_graph *graph, const Node *address) {
    const heapwalk_node *found;
    OK(heapwalk_graph_node_at(graph, address, &found));
    return found;
}

static void without_one_holder_the_other_retains(void) {
    Node *shared = node(NULL, NULL), *top = node(node(shared, NULL), node(NULL, shared));
    heapwalk_graph *graph = capture(top);
    const heapwalk_exclusion left = {HEAPWALK_EXCLUSION, .node = at(graph, top->left)->id};
    const heapwalk_exclusion field = {HEAPWALK_EXCLUSION, .node = at(graph, shared)->id, .label = "right"};
    const heapwalk_exclusion every_right = {HEAPWALK_EXCLUSION, .label = "right"};
    OK(heapwalk_graph_exclude(graph, &left, 1));
    CHECK(at(graph, top->right)->retained_bytes == 2 * sizeof(Node));
    OK(heapwalk_graph_exclude(graph, &field, 1));
    CHECK(at(graph, shared)->dominator == left.node && at(graph, top->right)->dominator == at(graph, top)->id);

    const heapwalk_edges *path;
    OK(heapwalk_graph_exclude(graph, (heapwalk_exclusion[]){left, every_right}, 2));
    OK(heapwalk_graph_path(graph, field.node, &path));
    CHECK(path->count == 0);

    const heapwalk_exclusion misspelt = {HEAPWALK_EXCLUSION, .label = "rihgt"}, empty = {HEAPWALK_EXCLUSION};
    REFUSED(heapwalk_graph_exclude(graph, &misspelt, 1), HEAPWALK_NOT_FOUND, "no edge matches `exclusions[0]`");
    REFUSED(heapwalk_graph_exclude(graph, &empty, 1), HEAPWALK_BAD_ARGUMENT, "a node or a label");
    OK(heapwalk_graph_exclude(graph, NULL, 0));
    CHECK(at(graph, shared)->dominator == at(graph, top)->id);
}

int main(void) {
    RUN(what_piles_up_is_named_by_its_field);
    RUN(without_one_holder_the_other_retains);
    return report();
}
