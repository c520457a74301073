/* heapwalk: how big a value is, and what keeps it alive.
 *
 * Describe your objects in a heapwalk_table, make a walker of it,
 * and ask. docs/porting.md leads through that. For C99 and C++.
 *
 * Calls     return a status, and write results through their last argument,
 *           only on success. A null argument gives HEAPWALK_BAD_ARGUMENT, but
 *           an empty array may be null, and so may the argument of a `_free`.
 * Arguments stay yours: a call copies what it keeps. Each struct begins with
 *           its `struct_size`, which the macros set. Members that you leave 0
 *           take their defaults.
 * Addresses of objects may be anything at all. A bad one is a gap in the
 *           result, not a failed call. Other pointers must be valid.
 * Results   are read-only structs that the library allocates. Each owns all
 *           that it points at, and lives until its `_free`, whatever becomes of
 *           the walker or graph. Later versions may add members at the end;
 *           `struct_size` tells which are there.
 * Text      is UTF-8 and ends in a NUL.
 * Threads   may share any handle that they pass as const. No call may be made
 *           from a signal handler. Only heapwalk_track_allocated and
 *           heapwalk_track_freed may be called with a pthread_cancel pending.
 * Memory    may run out in any call. That gives HEAPWALK_INTERNAL, a gap in the
 *           result, or for a file HEAPWALK_BAD_FILE, and never an abort.
 * Walks     are exact if nothing moves or changes the heap during the call.
 */
#ifndef HEAPWALK_H
#define HEAPWALK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

typedef int32_t heapwalk_status;
enum {
    HEAPWALK_OK = 0,
    HEAPWALK_BAD_ARGUMENT = 1,
    HEAPWALK_UNREADABLE = 2,
    /* This system, sandbox or version of a runtime. */
    HEAPWALK_UNSUPPORTED = 3,
    /* Out of memory, or a bug in heapwalk. */
    HEAPWALK_INTERNAL = 4,
    HEAPWALK_NOT_FOUND = 5,
    /* A value is over its limit, or could not be measured whole. */
    HEAPWALK_CHECK_FAILED = 6,
    /* To a callback: the walk needs no more pointers. */
    HEAPWALK_ENOUGH = 7,
    /* A file could not be written, or is not one that can be added to. */
    HEAPWALK_BAD_FILE = 8,
    /* The process for a snapshot could not be started, or was ended before it was done. */
    HEAPWALK_NO_SNAPSHOT = 9
};

/* Why this thread's last failed call failed. Valid until its next one fails. */
const char *heapwalk_last_error(void);

/* ---- The guarded read ---- */

/* Copies `length` bytes from `address`, or gives HEAPWALK_UNREADABLE and leaves
 * `out` unspecified. It makes three system calls to check the guard, except in a
 * callback: there it reads as the walk does. */
heapwalk_status heapwalk_read(const void *address, void *out, size_t length);

/* ---- Walkers: a runtime and options ---- */

typedef struct heapwalk_walker heapwalk_walker;

heapwalk_status heapwalk_walker_clone(const heapwalk_walker *walker, heapwalk_walker **out);
void heapwalk_walker_free(heapwalk_walker *walker);

typedef uint32_t heapwalk_option;
enum {
    /* One of HEAPWALK_STATICS_. */
    HEAPWALK_OPTION_STATICS = 0,
    /* 1 to follow weak pointers. */
    HEAPWALK_OPTION_FOLLOW_WEAK = 1,
    /* Budgets. UINT64_MAX, the default, is none. */
    HEAPWALK_OPTION_MAX_OBJECTS = 2,
    HEAPWALK_OPTION_MAX_NANOSECONDS = 3,
    HEAPWALK_OPTION_MAX_SCRATCH_BYTES = 4,
    /* 1 to read through process_vm_readv and install no signal handler. */
    HEAPWALK_OPTION_SYSTEM_CALLS = 5,
    /* For GHC: 1 if all its threads are stopped, so that their stacks can be read. */
    HEAPWALK_OPTION_PAUSED = 6,
    /* How many bytes, at most 1,024, a capture copies from each object of
     * HEAPWALK_KIND_BYTES. By default a graph holds none of the program's data. */
    HEAPWALK_OPTION_EXCERPT_BYTES = 7
};
enum {
    /* Count a static's own bytes and go no further, unless it is a root. The default. */
    HEAPWALK_STATICS_STOP = 0,
    HEAPWALK_STATICS_ENTER = 1,
    HEAPWALK_STATICS_ENTER_AND_FOLLOW_CODE = 2
};
heapwalk_status heapwalk_walker_set(heapwalk_walker *walker, heapwalk_option option, uint64_t value);

/* Skip rules. None applies to a root. Leading modules may be left off a type's
 * name, and a field goes by its name or its number; a table's row only by its name. */
heapwalk_status heapwalk_walker_skip_range(heapwalk_walker *walker, const void *start, size_t length);
heapwalk_status heapwalk_walker_skip_type(heapwalk_walker *walker, const char *type_name);
heapwalk_status heapwalk_walker_skip_field(heapwalk_walker *walker, const char *type_name, const char *field);

/* Labels tell the nodes of a type apart in paths, snapshots and flame graphs:
 * Connection(~ tenant=7 ~). Only a capture makes them, and cuts them to 80 characters.
 * The callback writes a C string of at most `room` bytes, or nothing for no label. It
 * keeps the rules for a table's callbacks, below. */
typedef void heapwalk_label_callback(void *context, const void *object, char *label, size_t room);
heapwalk_status heapwalk_walker_label_with(heapwalk_walker *walker, const char *type_name, heapwalk_label_callback *label,
                                           void *context);
/* For GHC and OCaml, whose values describe themselves: adds `name=` and that field's value. */
heapwalk_status heapwalk_walker_label_field(heapwalk_walker *walker, const char *type_name, const char *name,
                                            uint32_t number);

/* Static ranges, which a walker shares with its clones. Any thread may change
 * them at any time: a walk keeps those that it began with. A registered range
 * is never entered, and counts its length once as static bytes. Only what a table
 * reads for another object, such as its class, is read there. Ranges may not overlap. */
heapwalk_status heapwalk_walker_register_static(const heapwalk_walker *walker, const char *name,
                                                const void *start, size_t length);
heapwalk_status heapwalk_walker_remove_static(const heapwalk_walker *walker, const void *start);
/* The program and its shared libraries are static too. A walker learns where they
 * lie when it is made; call this after dlopen and dlclose. Both may wait for the
 * loader's lock, though never in a forked child. */
heapwalk_status heapwalk_walker_reload_images(const heapwalk_walker *walker);

/* ---- Sizes ---- */

/* An object to start from: heapwalk_root root = HEAPWALK_ROOT(document); */
typedef struct heapwalk_root {
    size_t struct_size;
    const void *address;
    /* What its paths begin with. Null for "root". */
    const char *name;
    /* Its type in a table. Null if it has a tag, or if only one type has pointers. */
    const char *type_name;
} heapwalk_root;
#define HEAPWALK_ROOT(address) {sizeof(heapwalk_root), (address), #address, NULL}
#define HEAPWALK_ROOT_OF(type, address) {sizeof(heapwalk_root), (address), #address, #type}

/* The object and field that pointed at a gap or a skip. */
typedef struct heapwalk_referrer {
    size_t struct_size;
    uint64_t address;
    const char *type_name;
    const char *field;
} heapwalk_referrer;

typedef uint32_t heapwalk_gap_reason;
enum {
    HEAPWALK_GAP_NULL = 0,
    HEAPWALK_GAP_MISALIGNED = 1,
    HEAPWALK_GAP_UNREADABLE = 2,
    HEAPWALK_GAP_UNKNOWN_HEADER = 3,
    HEAPWALK_GAP_BAD_LENGTH = 4,
    HEAPWALK_GAP_OVERLAP = 5,
    HEAPWALK_GAP_LOCKED = 6,
    HEAPWALK_GAP_UNSUPPORTED = 7,
    HEAPWALK_GAP_OBJECT_BUDGET = 8,
    HEAPWALK_GAP_TIME_BUDGET = 9,
    HEAPWALK_GAP_SCRATCH_BUDGET = 10,
    HEAPWALK_GAP_OUT_OF_MEMORY = 11,
    HEAPWALK_GAP_UNKNOWN_SIZE = 12,
    HEAPWALK_GAP_GUESS = 13, /* memory that no type explains */
    HEAPWALK_GAP_NO_DEBUG_INFORMATION = 14,
    HEAPWALK_GAP_UNTRACKED = 15 /* a block that the allocator did not record */
};

/* Something that could not be read or sized. */
typedef struct heapwalk_gap {
    size_t struct_size;
    heapwalk_gap_reason reason;
    uint64_t address;
    /* Null at a root. */
    const heapwalk_referrer *referrer;
    /* All of the above, for people. */
    const char *text;
} heapwalk_gap;

typedef uint32_t heapwalk_skip_reason;
enum {
    HEAPWALK_SKIP_STATIC = 0,
    HEAPWALK_SKIP_WEAK = 1,
    HEAPWALK_SKIP_THREAD = 2,
    HEAPWALK_SKIP_RULE = 3,
    HEAPWALK_SKIP_BORROW = 4
};

/* Something that was left out on purpose. */
typedef struct heapwalk_skip {
    size_t struct_size;
    heapwalk_skip_reason reason;
    uint64_t address;
    /* Null if its header was not read, and then `bytes` is unknown. */
    const char *type_name;
    uint64_t bytes;
    /* Null at a root. */
    const heapwalk_referrer *referrer;
    /* All of the above, for people. */
    const char *text;
} heapwalk_skip;

typedef struct heapwalk_size {
    size_t struct_size;
    /* Whether there was no gap, so that the numbers are exact. */
    bool is_complete;
    /* Heap objects, headers included, each once. */
    uint64_t bytes, objects;
    /* Unevaluated objects, static ones too. */
    uint64_t thunks;
    uint64_t static_bytes, static_objects;
    /* Memory outside the heap that objects own: its bytes where they are
     * known, and the number of blocks where they are not. */
    uint64_t external_bytes, unsized_externals;
    /* The first gaps, and the largest skips. */
    size_t gap_count;
    const heapwalk_gap *const *gaps;
    size_t skip_count;
    const heapwalk_skip *const *skips;
    /* How many there were, listed or not, indexed by reason. */
    size_t gap_reason_count;
    const uint64_t *gaps_by_reason;
    size_t skip_reason_count;
    const uint64_t *skips_by_reason;
    /* For people: a line of totals, and a line for each listed gap. */
    const char *text;
} heapwalk_size;

/* All that the roots reach. */
heapwalk_status heapwalk_measure(const heapwalk_walker *walker, const heapwalk_root *roots, size_t count,
                                 const heapwalk_size **out);
/* What would be freed if every reference to `value` vanished, and the other roots stayed. */
heapwalk_status heapwalk_retained(const heapwalk_walker *walker, const heapwalk_root *value,
                                  const heapwalk_root *other_roots, size_t count, const heapwalk_size **out);
void heapwalk_size_free(const heapwalk_size *size);

/* ---- Assertions ---- */

/* HEAPWALK_CHECK_FAILED unless the size is complete and within the limit. The last
 * error then has the size and the heaviest paths. `comparison` is "<=", "<" or "==". */
heapwalk_status heapwalk_check_size(const heapwalk_walker *walker, const heapwalk_root *value,
                                    const char *comparison, uint64_t limit);
heapwalk_status heapwalk_check_retained(const heapwalk_walker *walker, const heapwalk_root *value,
                                        const heapwalk_root *other_roots, size_t count, const char *comparison,
                                        uint64_t limit);

/* Define this before including the header, to fail in your test framework's way. */
#ifndef HEAPWALK_FAIL
#define HEAPWALK_FAIL(message) (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, message), abort())
#endif

/* HEAPWALK_ASSERT_SIZE(walker, cache, <=, 4096); or with the value's type after the
 * walker. NDEBUG does not turn them off. */
#define HEAPWALK_ASSERT_SIZE(walker, value, comparison, limit) \
    HEAPWALK_ASSERT_(walker, NULL, value, #value, #comparison, limit)
#define HEAPWALK_ASSERT_SIZE_OF(walker, type, value, comparison, limit) \
    HEAPWALK_ASSERT_(walker, #type, value, #value, #comparison, limit)
#define HEAPWALK_ASSERT_(walker, type_name, value, name, comparison, limit)                  \
    do {                                                                                     \
        heapwalk_root heapwalk_value_ = {sizeof(heapwalk_root), (value), name, type_name};   \
        if (heapwalk_check_size(walker, &heapwalk_value_, comparison, limit) != HEAPWALK_OK) \
            HEAPWALK_FAIL(heapwalk_last_error());                                            \
    } while (0)

/* ---- Graphs ---- */

typedef struct heapwalk_graph heapwalk_graph;

/* Copies the structure of all that the roots reach. Only this needs the heap
 * held still: retained sizes and paths are worked out when first asked for. */
heapwalk_status heapwalk_capture(const heapwalk_walker *walker, const heapwalk_root *roots, size_t count,
                                 heapwalk_graph **out);
void heapwalk_graph_free(heapwalk_graph *graph);
heapwalk_status heapwalk_graph_size(const heapwalk_graph *graph, const heapwalk_size **out);

typedef uint32_t heapwalk_kind;
enum {
    HEAPWALK_KIND_RECORD = 0,
    HEAPWALK_KIND_FUNCTION = 1,
    HEAPWALK_KIND_THUNK = 2,
    /* To heapwalk_retained, a reference to its one target is a reference to it. */
    HEAPWALK_KIND_INDIRECTION = 3,
    HEAPWALK_KIND_BYTES = 4,
    HEAPWALK_KIND_ARRAY = 5,
    HEAPWALK_KIND_VARIABLE = 6,
    HEAPWALK_KIND_WEAK = 7,
    HEAPWALK_KIND_THREAD = 8,
    HEAPWALK_KIND_STACK = 9,
    HEAPWALK_KIND_INTERNAL = 10
};

typedef struct heapwalk_node {
    size_t struct_size;
    uint64_t id;
    /* Where it was during the walk. */
    uint64_t address;
    const char *type_name;
    /* Where in the source it comes from. Null if that is unknown. */
    const char *file;
    uint32_t line;
    heapwalk_kind kind;
    bool is_static;
    /* Its own size, and the heap bytes that the roots reach only through it. */
    uint64_t bytes, retained_bytes;
    /* The id of the nearest node that lies on every path to it, or 0. */
    uint64_t dominator;
    /* An excerpt of its payload, if those were asked for. Otherwise null. */
    const char *text;
    /* What tells it from others of its type, if that has labels. Otherwise null. */
    const char *label;
    /* Memory outside the heap that it alone keeps alive. */
    uint64_t external_bytes;
    /* The innermost line of the stack that allocated it. Null if none was recorded. */
    const char *allocation_file;
    uint32_t allocation_line;
} heapwalk_node;

/* Ids run from 1 to this count. */
heapwalk_status heapwalk_graph_node_count(const heapwalk_graph *graph, uint64_t *out);
/* The node with an id; the one that was at an address. Or HEAPWALK_NOT_FOUND. */
heapwalk_status heapwalk_graph_node(const heapwalk_graph *graph, uint64_t id, const heapwalk_node **out);
heapwalk_status heapwalk_graph_node_at(const heapwalk_graph *graph, const void *address, const heapwalk_node **out);
/* Only for these two: a node within another result is freed with that. */
void heapwalk_node_free(const heapwalk_node *node);

typedef struct heapwalk_nodes {
    size_t struct_size;
    size_t count;
    const heapwalk_node *const *items;
} heapwalk_nodes;

/* The nodes with the most bytes of their own; those that retain the most; the
 * first that were found of one kind, or of one type. */
heapwalk_status heapwalk_graph_largest(const heapwalk_graph *graph, size_t limit, const heapwalk_nodes **out);
heapwalk_status heapwalk_graph_top_retainers(const heapwalk_graph *graph, size_t limit,
                                             const heapwalk_nodes **out);
heapwalk_status heapwalk_graph_find_kind(const heapwalk_graph *graph, heapwalk_kind kind, size_t limit,
                                         const heapwalk_nodes **out);
heapwalk_status heapwalk_graph_find_type(const heapwalk_graph *graph, const char *type_name, size_t limit,
                                         const heapwalk_nodes **out);
void heapwalk_nodes_free(const heapwalk_nodes *nodes);

typedef struct heapwalk_cycles {
    size_t struct_size;
    size_t count;
    const heapwalk_nodes *const *items;
} heapwalk_cycles;

/* Each largest group of nodes that all keep each other alive. Where references
 * are counted, such a group leaks. */
heapwalk_status heapwalk_graph_cycles(const heapwalk_graph *graph, const heapwalk_cycles **out);
void heapwalk_cycles_free(const heapwalk_cycles *cycles);

/* A pointer, or in a path a long run of `count` pointers with one label to nodes of
 * one type, of which it is the last. */
typedef struct heapwalk_edge {
    size_t struct_size;
    /* Null for the edge to a root. */
    const heapwalk_node *source;
    const char *label;
    const heapwalk_node *target;
    uint64_t count;
    bool is_weak;
} heapwalk_edge;

typedef struct heapwalk_edges {
    size_t struct_size;
    size_t count;
    const heapwalk_edge *const *items;
    /* How many more there are: past the limit, or in the middle of a path. */
    size_t omitted;
    /* For people, an edge to a line. */
    const char *text;
} heapwalk_edges;

/* A shortest path from a root to a node, with at most 1,000 edges from each end;
 * the pointers to a node; those in a node, or for the id 0 the roots. */
heapwalk_status heapwalk_graph_path(const heapwalk_graph *graph, uint64_t id, const heapwalk_edges **out);
heapwalk_status heapwalk_graph_retainers(const heapwalk_graph *graph, uint64_t id, size_t limit,
                                         const heapwalk_edges **out);
heapwalk_status heapwalk_graph_edges(const heapwalk_graph *graph, uint64_t id, size_t limit,
                                     const heapwalk_edges **out);
void heapwalk_edges_free(const heapwalk_edges *edges);

typedef struct heapwalk_census_row {
    size_t struct_size;
    const char *type_name;
    const char *file;
    uint32_t line;
    uint64_t count, bytes;
    /* What one or another of them retains, each byte once. */
    uint64_t retained_bytes;
} heapwalk_census_row;

typedef struct heapwalk_census {
    size_t struct_size;
    size_t count;
    const heapwalk_census_row *const *items;
} heapwalk_census;

/* A row for each type on the heap, the one with the most bytes first. */
heapwalk_status heapwalk_graph_census(const heapwalk_graph *graph, const heapwalk_census **out);
void heapwalk_census_free(const heapwalk_census *census);

/* The edges that lead to a node, those with a label, or with both those with that label to that node:
 *     heapwalk_exclusion cache = {HEAPWALK_EXCLUSION, .label = "cache"}; */
typedef struct heapwalk_exclusion {
    size_t struct_size;
    uint64_t node;
    const char *label;
} heapwalk_exclusion;
#define HEAPWALK_EXCLUSION .struct_size = sizeof(heapwalk_exclusion)

/* From now on, paths and retained sizes are as if these edges were gone, in place of any that were excluded
 * before. HEAPWALK_NOT_FOUND if one matches no edge. No other thread may use the graph meanwhile. */
heapwalk_status heapwalk_graph_exclude(heapwalk_graph *graph, const heapwalk_exclusion *exclusions, size_t count);

/* ---- What grew ---- */

/* A small tally of each graph of one program, taken as it ran. One thread at a time may use it. */
typedef struct heapwalk_leaks heapwalk_leaks;

typedef struct heapwalk_grown_type {
    size_t struct_size;
    const char *type_name;
    /* How many more there are, and how many more bytes of their own they have. */
    int64_t count;
    uint64_t bytes;
} heapwalk_grown_type;

/* Things that pile up under one owner, or one that swells. */
typedef struct heapwalk_suspect {
    size_t struct_size;
    /* Where they are kept, in the program's own names: "server.sessions[]". */
    const char *place;
    /* From the first graph to the last. */
    uint64_t growth_bytes;
    /* In the last graph: one of them, the node that retains them or null, and the path to that one. */
    const heapwalk_node *example, *owner;
    const heapwalk_edges *path;
    /* Its size in each graph. */
    size_t graph_count;
    const uint64_t *retained_bytes;
    /* The one that gained most bytes comes first. */
    size_t type_count;
    const heapwalk_grown_type *const *types;
} heapwalk_suspect;

typedef struct heapwalk_suspects {
    size_t struct_size;
    size_t count;
    const heapwalk_suspect *const *items;
} heapwalk_suspects;

heapwalk_status heapwalk_leaks_new(heapwalk_leaks **out);
/* The graph may be freed afterwards. A gap in one hides growth or feigns it, so check its size first. */
heapwalk_status heapwalk_leaks_add(heapwalk_leaks *leaks, const heapwalk_graph *graph);
/* What grew from the first graph that was added to `last`, the worst first. It does not add `last`. */
heapwalk_status heapwalk_leaks_suspects(heapwalk_leaks *leaks, const heapwalk_graph *last, size_t limit,
                                        const heapwalk_suspects **out);
void heapwalk_leaks_free(heapwalk_leaks *leaks);
void heapwalk_suspects_free(const heapwalk_suspects *suspects);

/* ---- Assertions on growth and baselines ---- */

/* In whose syntax a failure gives its advice. For Python, external bytes count too. */
typedef uint32_t heapwalk_language;
enum { HEAPWALK_LANGUAGE_C = 0, HEAPWALK_LANGUAGE_HASKELL = 1, HEAPWALK_LANGUAGE_OCAML = 2, HEAPWALK_LANGUAGE_PYTHON = 3 };

/* Readings of one value while a step is repeated. One thread at a time may use it. */
typedef struct heapwalk_growth heapwalk_growth;

/* There are at least 8 `steps` after the warm-up. 15 times as many as in it is a good number. */
heapwalk_status heapwalk_growth_new(heapwalk_language language, const char *name, uint64_t warm_up, uint64_t steps,
                                    heapwalk_growth **out);
/* Takes the value's graph, first before any step. `out` gets how many steps to run before the next
 * call, or 0 once the value has passed. HEAPWALK_CHECK_FAILED if it kept growing, or has a gap. */
heapwalk_status heapwalk_growth_add(heapwalk_growth *growth, const heapwalk_graph *graph, uint64_t *out);
void heapwalk_growth_free(heapwalk_growth *growth);

/* HEAPWALK_CHECK_FAILED if the graph has outgrown the size in that file by more than the tolerance, or
 * with `fails_if_loose` the other way round. HEAPWALK_UPDATE=1 writes the file instead, unless CI is set. */
heapwalk_status heapwalk_check_baseline(heapwalk_language language, const char *name, const heapwalk_graph *graph,
                                        const char *path, uint32_t tolerance_percent, bool fails_if_loose);

/* HEAPWALK_ASSERT_NO_GROWTH(walker, Cache, cache, 1000, 15000, serve(cache)); repeats its last
 * argument, and evaluates `value` anew for each reading. */
#define HEAPWALK_ASSERT_NO_GROWTH(walker, type, value, warm_up, steps, ...)                                 \
    do {                                                                                                    \
        heapwalk_growth *heapwalk_growth_ = NULL;                                                           \
        uint64_t heapwalk_steps_ = 1;                                                                       \
        heapwalk_status heapwalk_status_ =                                                                  \
            heapwalk_growth_new(HEAPWALK_LANGUAGE_C, #value, warm_up, steps, &heapwalk_growth_);            \
        while (heapwalk_status_ == HEAPWALK_OK && heapwalk_steps_ > 0) {                                    \
            HEAPWALK_WITH_GRAPH_(walker, #type, value,                                                      \
                                 heapwalk_growth_add(heapwalk_growth_, heapwalk_graph_, &heapwalk_steps_)); \
            for (uint64_t heapwalk_left_ = heapwalk_steps_; !heapwalk_status_ && heapwalk_left_--;) {       \
                __VA_ARGS__;                                                                                \
            }                                                                                               \
        }                                                                                                   \
        heapwalk_growth_free(heapwalk_growth_);                                                             \
        if (heapwalk_status_ != HEAPWALK_OK)                                                                \
            HEAPWALK_FAIL(heapwalk_last_error());                                                           \
    } while (0)
/* HEAPWALK_ASSERT_BASELINE(walker, Index, index, "baselines/index.size", 5, false); */
#define HEAPWALK_ASSERT_BASELINE(walker, type, value, path, tolerance_percent, fails_if_loose)           \
    do {                                                                                                 \
        heapwalk_status heapwalk_status_;                                                                \
        HEAPWALK_WITH_GRAPH_(walker, #type, value,                                                       \
                             heapwalk_check_baseline(HEAPWALK_LANGUAGE_C, #value, heapwalk_graph_, path, \
                                                     tolerance_percent, fails_if_loose));                \
        if (heapwalk_status_ != HEAPWALK_OK)                                                             \
            HEAPWALK_FAIL(heapwalk_last_error());                                                        \
    } while (0)
#define HEAPWALK_WITH_GRAPH_(walker, type_name, value, check)                               \
    do {                                                                                    \
        heapwalk_root heapwalk_value_ = {sizeof(heapwalk_root), (value), NULL, type_name};  \
        heapwalk_graph *heapwalk_graph_ = NULL;                                             \
        heapwalk_status_ = heapwalk_capture(walker, &heapwalk_value_, 1, &heapwalk_graph_); \
        if (heapwalk_status_ == HEAPWALK_OK)                                                \
            heapwalk_status_ = (check);                                                     \
        heapwalk_graph_free(heapwalk_graph_);                                               \
    } while (0)

/* ---- Files ---- */

/* Add a snapshot to a .heapwalk file, for the `heapwalk` command. If the disk fills
 * up or the process dies, only that snapshot is lost. The first captures too; use
 * the second to let the heap go on while the file is written. A path need not be UTF-8. */
heapwalk_status heapwalk_snapshot(const heapwalk_walker *walker, const heapwalk_root *roots, size_t count,
                                  const char *path);
heapwalk_status heapwalk_graph_append(const heapwalk_graph *graph, const char *path);

/* Write a flame graph of what retains what, as one SVG. The first captures too. */
heapwalk_status heapwalk_flame_graph(const heapwalk_walker *walker, const heapwalk_root *roots, size_t count,
                                     const char *path);
heapwalk_status heapwalk_graph_draw(const heapwalk_graph *graph, const char *path);

/* ---- The whole process ---- */

/* Every block from malloc and new, as statics, thread-locals and stacks reach it, with the
 * types and fields of the program's debug information (-g). What nothing reaches stands under
 * the root "(unreachable)". This thread reads a forked copy, so the others pause only for the fork.
 * Link with -lheapwalk-malloc, before any other allocator, or start the program with
 * `heapwalk run`. Otherwise these give HEAPWALK_UNSUPPORTED. */
heapwalk_status heapwalk_capture_process(heapwalk_graph **out);
/* Captures it, and adds it to a .heapwalk file. */
heapwalk_status heapwalk_snapshot_process(const char *path);

/* ---- Snapshots in the background, and watchers ---- */

/* Where snapshots go, and for a watcher when they are due:
 *     heapwalk_plan plan = {HEAPWALK_PLAN("app.heapwalk"), .every_milliseconds = 60000}; */
typedef struct heapwalk_plan {
    size_t struct_size;
    const char *path;
    /* At most 64 bytes, which `heapwalk summary` shows. */
    const char *name;
    /* A child that takes longer is killed. By default it has ten minutes. */
    uint64_t deadline_milliseconds;
    /* The file keeps at most so many, from 2 to 1,000: the first and the last of each run, and
     * others evenly between. By default a watcher keeps 20, and other snapshots always stay. */
    uint32_t keep;
    /* One is due on this signal. The program must have no handler for it. */
    int32_t signal;
    /* One is due at this interval, by default ten minutes. UINT64_MAX is never. */
    uint64_t every_milliseconds;
    /* One is due as the resident set passes 50, 60, 70, 80 and 90% of so many bytes.
     * That holds for the limit of the process's cgroup without being asked. */
    uint64_t memory_limit;
} heapwalk_plan;
#define HEAPWALK_PLAN(file) .struct_size = sizeof(heapwalk_plan), .path = (file)

typedef struct heapwalk_background heapwalk_background;

/* Forks, and returns as soon as the child is on its own. Hold the heap still only for this call.
 * The child walks, calls the walker's callbacks, and writes the file. It runs no handler of yours,
 * has none of your files, sends no SIGCHLD, and is not seen by your wait or waitpid. */
heapwalk_status heapwalk_snapshot_in_background(const heapwalk_walker *walker, const heapwalk_root *roots, size_t count,
                                                const heapwalk_plan *plan, heapwalk_background **out);
/* Waits until the snapshot is in the file, or tells why it is not. It may be called again. */
heapwalk_status heapwalk_background_wait(const heapwalk_background *background);
heapwalk_status heapwalk_background_is_finished(const heapwalk_background *background, bool *out);
/* It need not be finished. The snapshot then goes on. */
void heapwalk_background_free(heapwalk_background *background);

typedef struct heapwalk_watcher heapwalk_watcher;

/* Starts a thread that takes snapshots in the background: one at once, and then whenever one is
 * due. It forks whatever your threads are doing, so a change that is half made can be a gap; to
 * choose the moment, use a schedule. It writes failures to standard error. */
heapwalk_status heapwalk_watch(const heapwalk_walker *walker, const heapwalk_root *roots, size_t count,
                               const heapwalk_plan *plan, heapwalk_watcher **out);
/* The same for all that heapwalk_capture_process sees. The graph is built in this process, with no deadline. */
heapwalk_status heapwalk_watch_process(const heapwalk_plan *plan, heapwalk_watcher **out);
/* Waits for a snapshot that is being taken, frees the watcher, and gives the first failure that it met. */
heapwalk_status heapwalk_watcher_stop(heapwalk_watcher *watcher);

/* Tells a runtime when a snapshot is due, so that it can take it under its own lock or at
 * a safe point. The first is due at once. Give those snapshots a plan with `keep`. */
typedef struct heapwalk_schedule heapwalk_schedule;

heapwalk_status heapwalk_schedule_new(const heapwalk_plan *plan, heapwalk_schedule **out);
/* Whether one became due within this time, which may be 0. It counts as taken then. */
heapwalk_status heapwalk_schedule_wait(const heapwalk_schedule *schedule, uint64_t milliseconds, bool *out);
void heapwalk_schedule_free(heapwalk_schedule *schedule);

/* ---- Allocation stacks ---- */

/* Tell of each block from your allocator, and of each free before it happens. Captures
 * then give each object the stack that allocated the block it lies in, for snapshots.
 * Any thread may call these, and none calls your allocator; but they call malloc, so do
 * not call them from a malloc of your own. Frame pointers are not needed; -g gives lines. */
void heapwalk_track_allocated(const void *block, size_t bytes);
void heapwalk_track_freed(const void *block);
/* With 0 it records every block, and otherwise about one in so many bytes. */
void heapwalk_track_start(size_t sample_bytes);
/* The blocks that are known count until they are freed, or cleared. */
void heapwalk_track_stop(void);
void heapwalk_track_clear(void);
/* Writes what was allocated, what was live at the peak and what is live now, as pprof. */
heapwalk_status heapwalk_track_write(const char *path);

/* ---- The object view ---- */

typedef uint32_t heapwalk_shown;
enum {
    /* An object. The deeper branches that follow are its pointers. */
    HEAPWALK_SHOWN_CLOSURE = 0,
    HEAPWALK_SHOWN_AGAIN = 1,
    HEAPWALK_SHOWN_SKIPPED = 2,
    HEAPWALK_SHOWN_GAP = 3,
    /* Beyond the limits. With an empty label it stands for all remaining fields. */
    HEAPWALK_SHOWN_CUT = 4
};

typedef struct heapwalk_branch {
    size_t struct_size;
    size_t depth;
    const char *label;
    heapwalk_shown shown;
    /* For an object: */
    const char *type_name;
    heapwalk_kind kind;
    bool is_static;
    uint64_t bytes, payload_length;
    size_t excerpt_length;
    const uint8_t *excerpt;
    /* For the next three: the index of the branch shown again, the reason, the gap. */
    size_t again;
    heapwalk_skip_reason skip_reason;
    const heapwalk_gap *gap;
} heapwalk_branch;

typedef struct heapwalk_tree {
    size_t struct_size;
    size_t count;
    /* In depth-first order. */
    const heapwalk_branch *const *items;
    /* For people, a branch to a line. */
    const char *text;
} heapwalk_tree;

/* Copies an object and those up to `max_depth` pointers below it. */
heapwalk_status heapwalk_view(const heapwalk_walker *walker, const heapwalk_root *value, size_t max_depth,
                              size_t max_branches, const heapwalk_tree **out);
void heapwalk_tree_free(const heapwalk_tree *tree);

/* ---- Layout tables ----
 *
 * A table has types, and a type has rows. Each macro here expands to designated
 * initialisers, so put it in braces and add more after it:
 *
 *     {HEAPWALK_FIELD(Node, name), .target = "text", .unless = {HEAPWALK_MEMBER(Node, flags), .mask = 4}}
 */

/* A number that an object holds: plus + times * (bits >> shift & mask). A result
 * below 0 or beyond 64 bits is a gap. One that is all zeros is not given. */
typedef struct heapwalk_number {
    size_t struct_size;
    /* The bits are an unsigned integer of 1, 2, 4 or 8 bytes, after or before the
     * object's address. With a width of 0 there are none. */
    int64_t offset;
    uint32_t width;
    uint32_t shift;
    /* By default all bits, times 1. */
    uint64_t mask, times;
    int64_t plus;
    /* Count the offset from where the pointer at `pointer_offset` leads, such as an info table. */
    bool is_indirect;
    int64_t pointer_offset;
    /* Turn the result into 1 if it is `equals`, and otherwise 0. */
    bool is_test;
    uint64_t equals;
} heapwalk_number;
#define HEAPWALK_AT(at, bytes) .struct_size = sizeof(heapwalk_number), .offset = (int64_t)(at), .width = (bytes)
#define HEAPWALK_MEMBER(type, member) HEAPWALK_AT(offsetof(type, member), sizeof(((type *)0)->member))
#define HEAPWALK_CONSTANT(value) .struct_size = sizeof(heapwalk_number), .plus = (int64_t)(value)
#define HEAPWALK_THROUGH(at) .is_indirect = true, .pointer_offset = (int64_t)(at)
#define HEAPWALK_EQUALS(value) .is_test = true, .equals = (value)

typedef uint32_t heapwalk_form;
enum {
    /* `pointer` is one pointer, or an immediate value in its place. */
    HEAPWALK_FORM_POINTER = 0,
    /* `count` pointers within the object. Paths show them as [index]. */
    HEAPWALK_FORM_RUN = 1,
    /* `pointer` leads to a block that only this object can describe. With `bytes`
     * it counts, once however many share it. With a `count` it holds a run of
     * pointers, which paths show as the object's own. */
    HEAPWALK_FORM_BUFFER = 2,
    /* `pointer` leads outside the heap. It counts once as external, with its
     * `bytes` or as unsized. */
    HEAPWALK_FORM_EXTERNAL = 3,
    /* Memory that the table cannot describe. It is a gap. */
    HEAPWALK_FORM_HIDDEN = 4
};

typedef uint32_t heapwalk_role;
enum {
    /* The pointer keeps its target alive. */
    HEAPWALK_ROLE_STRONG = 0,
    /* A skip, unless weak pointers are followed. */
    HEAPWALK_ROLE_WEAK = 1,
    /* Somebody else's, like a parent or a class. Always a skip. */
    HEAPWALK_ROLE_BORROWED = 2
};

typedef struct heapwalk_row {
    size_t struct_size;
    heapwalk_form form;
    const char *name;
    heapwalk_number pointer;
    /* A block's capacity, not its length. */
    heapwalk_number bytes;
    /* A run: the offset of its first pointer (by default 0), their number, and the
     * bytes from one to the next (by default a pointer's). */
    heapwalk_number start, count;
    size_t stride;
    /* The type that its pointers lead to. They are then plain C pointers, with no
     * tags, of any alignment. */
    const char *target;
    heapwalk_role role;
    /* The row applies only if `when` is not 0 and `unless` is. */
    heapwalk_number when, unless;
} heapwalk_row;
/* HEAPWALK_ROW(BUFFER, "items") */
#define HEAPWALK_ROW(shape, text) .struct_size = sizeof(heapwalk_row), .form = HEAPWALK_FORM_##shape, .name = (text)
/* The pointer in a struct's member. */
#define HEAPWALK_FIELD(type, member) HEAPWALK_ROW(POINTER, #member), .pointer = {HEAPWALK_MEMBER(type, member)}

/* Callbacks run unguarded, on the thread that called heapwalk, and only during
 * that call: on several at once if threads share a walker. `object` may be a bad
 * address, so read through heapwalk_read unless you trust the heap. A callback must
 * return: no longjmp, no exception. It must not change, allocate in or collect
 * the heap, nor change or free the walker. Any other call of heapwalk is allowed.
 *
 * HEAPWALK_OK and HEAPWALK_ENOUGH are success. HEAPWALK_UNREADABLE is a gap of
 * that reason, HEAPWALK_UNSUPPORTED one of unknown size, and any other status an
 * unknown header. Pointers that were reported before a failure are followed. */

/* Comes filled in with what the table says. */
typedef struct heapwalk_description {
    size_t struct_size;
    /* Its own size, before rounding. A block that it points at is a buffer. */
    uint64_t bytes;
    heapwalk_kind kind;
    bool is_static;
    /* Null for the type's name. It must stay valid until heapwalk returns. */
    const char *name;
} heapwalk_description;
/* May be called several times for one object. */
typedef heapwalk_status heapwalk_describe_callback(void *context, const void *object,
                                                   heapwalk_description *description);

/* Valid only during the callback that is given it. */
typedef struct heapwalk_report heapwalk_report;
typedef heapwalk_status heapwalk_pointers_callback(void *context, const void *object, heapwalk_report *report);

/* These mean what rows do, and `target` may be null. Each gives HEAPWALK_ENOUGH
 * once a budget has run out. Numbers of fields stop at 2^27 - 1. */
heapwalk_status heapwalk_report_field(heapwalk_report *report, uint32_t number, uint64_t word, heapwalk_role role,
                                      const char *target);
heapwalk_status heapwalk_report_element(heapwalk_report *report, uint64_t index, uint64_t word,
                                        heapwalk_role role, const char *target);
/* A block, or several taken as one. It counts once for each `start`, and its size is believed. */
heapwalk_status heapwalk_report_buffer(heapwalk_report *report, uint32_t number, const void *start, uint64_t bytes);
/* UINT64_MAX bytes are an unknown number. */
heapwalk_status heapwalk_report_external(heapwalk_report *report, const void *start, uint64_t bytes);

/* The name of a field that was reported, or null. It is copied at once. */
typedef const char *heapwalk_field_name_callback(void *context, uint32_t number);

typedef struct heapwalk_type {
    size_t struct_size;
    const char *name;
    heapwalk_kind kind;
    /* The values of the table's tag that mean this type, if `when` is not 0 and
     * `unless` is. Otherwise later types are tried. With no tags, only a row's
     * `target` or a root's `type_name` leads to it. */
    uint64_t first_tag, tag_count;
    heapwalk_number when, unless;
    /* Its whole size, which is rounded up to a multiple of `granule`. Of that,
     * `prefix` bytes lie before the address that pointers hold. */
    heapwalk_number bytes;
    uint64_t granule;
    uint16_t prefix;
    /* Instead of `bytes`: it ends with its first NUL. One of 256 MiB or more is a gap. */
    bool is_c_string;
    /* Instead of all else: it is a place within an object that begins so many bytes earlier.
     * `base` is that one's type, if no tag tells. */
    heapwalk_number interior;
    const char *base;
    /* It lies outside the collected heap if this is not 0. */
    heapwalk_number static_when;
    /* The address of a C string to name each object by, such as its class's name. */
    heapwalk_number name_from;
    const heapwalk_row *rows;
    size_t row_count;
    /* Each is optional, and adds to the above. A whole runtime can be one type with callbacks. */
    void *context;
    heapwalk_describe_callback *describe;
    heapwalk_pointers_callback *pointers;
    heapwalk_field_name_callback *field_name;
} heapwalk_type;
#define HEAPWALK_TYPE(text) .struct_size = sizeof(heapwalk_type), .name = (text)
#define HEAPWALK_STRUCT(type) HEAPWALK_TYPE(#type), .bytes = {HEAPWALK_CONSTANT(sizeof(type))}
#define HEAPWALK_TAG(tag) .first_tag = (tag), .tag_count = 1
#define HEAPWALK_ROWS(array) .rows = (array), .row_count = sizeof(array) / sizeof *(array)

typedef struct heapwalk_table {
    size_t struct_size;
    const heapwalk_type *types;
    size_t type_count;
    /* The number that tells an object's type. One that no type has is a gap.
     * Without it, a table of several types needs a `target` in each row. */
    heapwalk_number tag;
    /* A power of two that divides the address of nearly every object. By default a
     * pointer's. One elsewhere needs a `target` to lead to it, and costs more. */
    uint64_t alignment;
    /* A word is a pointer if (word & pointer_mask) == pointer_value, unless it is
     * null, or immediate_mask is given and (word & immediate_mask) == immediate_value. */
    uint64_t pointer_mask, pointer_value, immediate_mask, immediate_value;
    /* The bits to clear in a pointer. A root must have them clear already. */
    uint64_t tag_bits;
} heapwalk_table;
#define HEAPWALK_TABLE(array) \
    .struct_size = sizeof(heapwalk_table), .types = (array), .type_count = sizeof(array) / sizeof *(array)

/* Checks and copies the table. The last error names the type and row of a mistake. */
heapwalk_status heapwalk_table_walker_new(const heapwalk_table *table, heapwalk_walker **out);

/* ---- For the Haskell and OCaml packages ---- */

/* A constant, size or address from the runtime's headers, or with a `width` a member's offset. */
typedef struct heapwalk_entry {
    size_t struct_size;
    const char *name;
    uint64_t value, width;
} heapwalk_entry;

heapwalk_status heapwalk_ghc_walker_new(const heapwalk_entry *entries, size_t count, heapwalk_walker **out);

/* Gives the source location of an info pointer, or false. It runs unguarded, on
 * any thread that first asks a graph a question, and must not unwind. */
typedef bool heapwalk_ghc_locator(const void *info, const char **file, size_t *file_length, uint32_t *line);
heapwalk_status heapwalk_ghc_set_locator(heapwalk_walker *walker, heapwalk_ghc_locator *locator);

typedef uint32_t heapwalk_region;
enum { HEAPWALK_REGION_FOREIGN = 0, HEAPWALK_REGION_HEAP = 1, HEAPWALK_REGION_STATIC = 2 };

/* OCaml 4's page table, or null. It is asked about each pointer, as a callback is. */
typedef heapwalk_region heapwalk_page_table(const void *address);
heapwalk_status heapwalk_ocaml_walker_new(const heapwalk_entry *entries, size_t count,
                                          heapwalk_page_table *page_table, heapwalk_walker **out);

#ifdef __cplusplus
}
#endif

#endif
