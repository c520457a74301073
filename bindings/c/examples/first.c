/* The first step of docs/porting.md: from two structs to a retaining path.
 *
 *     cc first.c $(pkg-config --cflags --libs heapwalk) && ./a.out
 */
#include <heapwalk.h>

typedef struct Session {
    struct Session *next;
    char *history;
    size_t capacity;
} Session;

typedef struct Server {
    Session *sessions;
} Server;

static const heapwalk_row server_rows[] = {
    {HEAPWALK_FIELD(Server, sessions), .target = "Session"},
};
static const heapwalk_row session_rows[] = {
    {HEAPWALK_FIELD(Session, next), .target = "Session"},
    {HEAPWALK_ROW(BUFFER, "history"), .pointer = {HEAPWALK_MEMBER(Session, history)},
     .bytes = {HEAPWALK_MEMBER(Session, capacity)}},
};
static const heapwalk_type types[] = {
    {HEAPWALK_STRUCT(Server), HEAPWALK_ROWS(server_rows)},
    {HEAPWALK_STRUCT(Session), HEAPWALK_ROWS(session_rows)},
};
static const heapwalk_table table = {HEAPWALK_TABLE(types)};

static void must(heapwalk_status status) {
    if (status != HEAPWALK_OK) {
        fprintf(stderr, "heapwalk: %s\n", heapwalk_last_error());
        exit(1);
    }
}

static void explain(const Server *server) {
    heapwalk_walker *walker;
    heapwalk_graph *graph;
    const heapwalk_size *size;
    const heapwalk_nodes *largest;
    const heapwalk_edges *path;
    heapwalk_root root = HEAPWALK_ROOT_OF(Server, server);

    must(heapwalk_table_walker_new(&table, &walker));
    must(heapwalk_capture(walker, &root, 1, &graph));
    must(heapwalk_graph_size(graph, &size));
    must(heapwalk_graph_largest(graph, 1, &largest));
    must(heapwalk_graph_path(graph, largest->items[0]->id, &path));
    printf("%s\n%s\n", size->text, path->text);
    HEAPWALK_ASSERT_SIZE_OF(walker, Server, server, <=, 2 << 20);

    heapwalk_edges_free(path);
    heapwalk_nodes_free(largest);
    heapwalk_size_free(size);
    heapwalk_graph_free(graph);
    heapwalk_walker_free(walker);
}

int main(void) {
    Server *server = calloc(1, sizeof *server);
    for (int count = 0; count < 100; count++) {
        size_t capacity = count == 60 ? 1000000 : 100;
        Session *session = malloc(sizeof *session);
        *session = (Session){server->sessions, malloc(capacity), capacity};
        server->sessions = session;
    }
    explain(server);

    for (Session *session = server->sessions, *next; session; session = next) {
        next = session->next;
        free(session->history);
        free(session);
    }
    free(server);
    return 0;
}
