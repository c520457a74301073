/* Each allocation of each call fails in turn: that one alone, and all from there on. */
#define _GNU_SOURCE
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "nodes.h"

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);

static long asked, first_failing, end_of_failing;

static bool fails(void) {
    long number = asked++;
    return number >= first_failing && number < end_of_failing;
}

void *malloc(size_t bytes) { return fails() ? NULL : __libc_malloc(bytes); }
void *calloc(size_t count, size_t bytes) { return fails() ? NULL : __libc_calloc(count, bytes); }
void *realloc(void *block, size_t bytes) { return fails() ? NULL : __libc_realloc(block, bytes); }
int posix_memalign(void **out, size_t alignment, size_t bytes) {
    return fails() || !(*out = __libc_memalign(alignment, bytes)) ? ENOMEM : 0;
}

static const char *path;
static heapwalk_walker *walker;
static heapwalk_root root, other;
/* Each attempt runs in a child, and so finds nothing worked out already. */
static heapwalk_graph *graph;
static heapwalk_leaks *leaks;
/* What an attempt found, and how many allocations its call asked for. */
static char found[1 << 14];
static long used;

/* An attempt gives HEAPWALK_ENOUGH for a result whose gap says that memory ran out. */
#define TRY(call)                            \
    do {                                     \
        heapwalk_status status = (call);     \
        end_of_failing = 0, used = asked;    \
        if (status != HEAPWALK_OK)           \
            return status;                   \
    } while (0)
#define NOTE(...) (snprintf(found + strlen(found), sizeof found - strlen(found), __VA_ARGS__), HEAPWALK_OK)

static heapwalk_status note_size(const heapwalk_size *size) {
    if (size->gaps_by_reason[HEAPWALK_GAP_OUT_OF_MEMORY] > 0) {
        CHECK(!size->is_complete && size->gap_count > 0);
        return HEAPWALK_ENOUGH;
    }
    return NOTE("%s, %zu skips", size->text, size->skip_count);
}

static heapwalk_status note_nodes(const heapwalk_nodes *nodes) {
    for (size_t index = 0; index < nodes->count; index++) {
        const heapwalk_node *each = nodes->items[index];
        (void)NOTE("%s %s %" PRIu64 ";", each->type_name, each->label ? each->label : "", each->retained_bytes);
    }
    return HEAPWALK_OK;
}

static heapwalk_status note_graph(const heapwalk_graph *made) {
    const heapwalk_size *size;
    const heapwalk_nodes *nodes;
    OK(heapwalk_graph_size(made, &size));
    OK(heapwalk_graph_largest(made, SIZE_MAX, &nodes));
    return note_nodes(nodes), note_size(size);
}

static heapwalk_status note_file(void) {
    struct stat file;
    CHECK(stat(path, &file) == 0);
    return NOTE("%s", file.st_size > 100 ? "written" : "short");
}

/* A failed check is the right answer. */
static heapwalk_status failing(heapwalk_status status) {
    CHECK(status != HEAPWALK_OK);
    bool is_explained = status == HEAPWALK_CHECK_FAILED && !strstr(heapwalk_last_error(), "out of memory");
    return is_explained ? HEAPWALK_OK : HEAPWALK_INTERNAL;
}

#define ATTEMPT(name, type, call, note) \
    static heapwalk_status name(void) { \
        type out;                       \
        (void)out;                      \
        TRY(call);                      \
        return note;                    \
    }
#define NODES(name, call) ATTEMPT(name, const heapwalk_nodes *, call, note_nodes(out))
#define EDGES(name, call) ATTEMPT(name, const heapwalk_edges *, call, NOTE("%zu %s", out->count, out->text))
#define CHECKED(name, call) ATTEMPT(name, int, failing(call), NOTE("%s", heapwalk_last_error()))
#define CHANGE(name, call) ATTEMPT(name, int, call, note_size(measure(walker, root.address)))

ATTEMPT(measuring, const heapwalk_size *, heapwalk_measure(walker, &root, 1, &out), note_size(out))
ATTEMPT(retaining, const heapwalk_size *, heapwalk_retained(walker, &root, &other, 1, &out), note_size(out))
ATTEMPT(capturing, heapwalk_graph *, heapwalk_capture(walker, &root, 1, &out), note_graph(out))
ATTEMPT(viewing, const heapwalk_tree *, heapwalk_view(walker, &root, 3, 20, &out),
        strstr(out->text, "out of memory") ? HEAPWALK_ENOUGH : NOTE("%s", out->text))
ATTEMPT(finishing, const heapwalk_size *, heapwalk_graph_size(graph, &out), note_size(out))
ATTEMPT(census, const heapwalk_census *, heapwalk_graph_census(graph, &out),
        NOTE("%zu %" PRIu64, out->count, out->items[0]->retained_bytes))
ATTEMPT(cycles, const heapwalk_cycles *, heapwalk_graph_cycles(graph, &out), note_nodes(out->items[0]))
ATTEMPT(one_node, const heapwalk_node *, heapwalk_graph_node(graph, 2, &out), NOTE("%" PRIu64, out->retained_bytes))
ATTEMPT(node_at, const heapwalk_node *, heapwalk_graph_node_at(graph, other.address, &out), NOTE("%" PRIu64, out->id))
NODES(largest, heapwalk_graph_largest(graph, 5, &out))
NODES(top_retainers, heapwalk_graph_top_retainers(graph, 5, &out))
NODES(find_type, heapwalk_graph_find_type(graph, "Node", SIZE_MAX, &out))
NODES(find_kind, heapwalk_graph_find_kind(graph, HEAPWALK_KIND_ARRAY, SIZE_MAX, &out))
EDGES(a_path, heapwalk_graph_path(graph, 20, &out))
EDGES(retainers, heapwalk_graph_retainers(graph, 1, 5, &out))
EDGES(edges, heapwalk_graph_edges(graph, 1, 5, &out))
ATTEMPT(excluding, int, heapwalk_graph_exclude(graph, &(heapwalk_exclusion){HEAPWALK_EXCLUSION, .label = "[1]"}, 1),
        note_graph(graph))
ATTEMPT(making_leaks, heapwalk_leaks *, heapwalk_leaks_new(&out), NOTE("made"))
ATTEMPT(adding_graph, int, heapwalk_leaks_add(leaks, graph), NOTE("added"))
ATTEMPT(suspecting, const heapwalk_suspects *, heapwalk_leaks_suspects(leaks, graph, 5, &out),
        NOTE("%s %s", out->items[0]->place, out->items[0]->path->text))
ATTEMPT(appending, int, heapwalk_graph_append(graph, path), note_file())
ATTEMPT(snapshot, int, heapwalk_snapshot(walker, &root, 1, path), note_file())
ATTEMPT(drawing, int, heapwalk_graph_draw(graph, path), note_file())
CHECKED(checking_size, heapwalk_check_size(walker, &root, "<=", 1))
CHECKED(checking_retained, heapwalk_check_retained(walker, &root, &other, 1, "<=", 1))
ATTEMPT(cloning, heapwalk_walker *, heapwalk_walker_clone(walker, &out), note_size(measure(out, root.address)))
CHANGE(setting, heapwalk_walker_set(walker, HEAPWALK_OPTION_MAX_OBJECTS, 3))
CHANGE(skipping_range, heapwalk_walker_skip_range(walker, other.address, 1))
CHANGE(skipping_field, heapwalk_walker_skip_field(walker, "Node", "left"))
CHANGE(registering, heapwalk_walker_register_static(walker, "other", other.address, sizeof(Node)))
CHANGE(reloading, heapwalk_walker_reload_images(walker))

static const heapwalk_type types[] = {{HEAPWALK_STRUCT(Node), HEAPWALK_ROWS(node_rows)}};
static const heapwalk_table table = {HEAPWALK_TABLE(types)};
ATTEMPT(making, heapwalk_walker *, heapwalk_table_walker_new(&table, &out), note_size(measure(out, root.address)))

static void label(void *context, const void *object, char *text, size_t room) {
    (void)context;
    snprintf(text, room, "%zu", ((const Node *)object)->count);
}

/* In the child: 0 if the answer is `right` or says that memory ran out, and 2 if nothing failed. */
static int try_once(heapwalk_status (*attempt)(void), long first, long end, char *right) {
    asked = 0, first_failing = first, end_of_failing = end;
    heapwalk_status status = attempt();
    if (end == 0)
        strcpy(right, found);
    if (status == HEAPWALK_OK)
        TEXT(found, right);
    else if (status != HEAPWALK_ENOUGH)
        CHECK(end > 0 && (strstr(heapwalk_last_error(), "out of memory") || (show(heapwalk_last_error()), false)));
    return used <= first ? 2 : 0;
}

static heapwalk_status (*tested)(void);

static void each_allocation_may_fail(void) {
    Node *last = node(NULL, NULL), *top = last;
    for (int index = 0; index < 30; index++)
        top = node(top, index == 3 ? node(NULL, NULL) : NULL);
    last->left = last->weak = top;
    top->items = calloc(top->count = 2, sizeof(Node *));
    top->items[1] = top->left->left;
    root = (heapwalk_root)HEAPWALK_ROOT(top), other = (heapwalk_root)HEAPWALK_ROOT(top->items[1]);
    walker = node_walker();
    OK(heapwalk_walker_label_with(walker, "Node", label, NULL));
    OK(heapwalk_capture(walker, &(heapwalk_root)HEAPWALK_ROOT(node(NULL, NULL)), 1, &graph));
    OK(heapwalk_leaks_new(&leaks));
    OK(heapwalk_leaks_add(leaks, graph));
    OK(heapwalk_capture(walker, &root, 1, &graph));
    if (tested != finishing)
        OK(heapwalk_graph_node_count(graph, &(uint64_t){0}));

    char *right = mmap(NULL, sizeof found, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    /* The first round fails nothing, and gives the right answer. */
    for (long round = -1;; round++) {
        long first = round / 2, end = round < 0 ? 0 : round % 2 ? first + 1 : INT32_MAX;
        int status;
        unlink(path);
        pid_t child = fork();
        if (child == 0)
            _exit(try_once(tested, first, end, right));
        CHECK(waitpid(child, &status, 0) == child);
        if (WIFEXITED(status) && WEXITSTATUS(status) == 2 && round > 0)
            return;
        CHECK(status == 0 || (fprintf(stderr, "failing from %ld to %ld\n", first, end), false));
    }
}

static void a_result_too_large_for_the_address_space(void) {
    Node *list = NULL;
    for (int index = 0; index < 1000000; index++)
        list = node(list, NULL);
    const heapwalk_nodes *nodes;
    OK(heapwalk_capture(node_walker(), &(heapwalk_root)HEAPWALK_ROOT(list), 1, &graph));
    OK(heapwalk_graph_top_retainers(graph, 1, &nodes));
    unsigned long pages;
    FILE *sizes = fopen("/proc/self/statm", "r");
    CHECK(sizes && fscanf(sizes, "%lu", &pages) == 1);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){pages * 4096 + (32 << 20), RLIM_INFINITY}) == 0);
    REFUSED(heapwalk_graph_find_type(graph, "Node", SIZE_MAX, &nodes), HEAPWALK_INTERNAL, "out of memory");
    REFUSED(heapwalk_graph_largest(graph, SIZE_MAX, &nodes), HEAPWALK_INTERNAL, "out of memory");
    OK(heapwalk_graph_largest(graph, 10, &nodes));
}

#define EACH(attempt) (tested = attempt, run(#attempt, each_allocation_may_fail, 0))

int main(int count, char **arguments) {
    CHECK(count == 2);
    path = arguments[1];
    EACH(measuring), EACH(retaining), EACH(capturing), EACH(viewing), EACH(finishing);
    EACH(census), EACH(cycles), EACH(one_node), EACH(node_at), EACH(largest), EACH(top_retainers);
    EACH(find_type), EACH(find_kind), EACH(a_path), EACH(retainers), EACH(edges);
    EACH(appending), EACH(snapshot), EACH(drawing), EACH(checking_size), EACH(checking_retained);
    EACH(making), EACH(cloning), EACH(setting), EACH(skipping_range), EACH(skipping_field);
    EACH(registering), EACH(reloading), EACH(excluding), EACH(making_leaks), EACH(adding_graph), EACH(suspecting);
    RUN(a_result_too_large_for_the_address_space);
    return report();
}
