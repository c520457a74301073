/* heapwalk: how big a value is, and what keeps it alive.
 *
 * Calls     return a status, and write results through their last argument,
 *           only on success. A null argument gives HEAPWALK_BAD_ARGUMENT, but
 *           an empty array may be null, and so may the argument of a `_free`.
 * Addresses of closures may be anything at all. A bad one is a gap in the
 *           result, not a failed call. Other pointers must be valid.
 * Results   are read-only structs that the library allocates. Each owns all
 *           that it points at, and lives until its `_free`. Later versions may
 *           add members at the end; `struct_size` tells which are there.
 * Text      is UTF-8 and ends in a NUL.
 * Threads   may share any handle that they pass as const.
 * Walks     are exact if nothing moves or changes the heap during the call.
 */
#ifndef HEAPWALK_H
#define HEAPWALK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
    /* No memory for an analysis, or a bug in heapwalk. */
    HEAPWALK_INTERNAL = 4
};

/* Why this thread's last failed call failed. Valid until its next one fails. */
const char *heapwalk_last_error(void);

/* ---- The guarded read ---- */

/* Copies `length` bytes from `address`, or gives HEAPWALK_UNREADABLE and leaves
 * `out` unspecified. */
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
    /* 1 if all the runtime's threads are stopped, so that their stacks can be read. */
    HEAPWALK_OPTION_PAUSED = 6
};
enum {
    /* Count a static's own bytes and go no further, unless it is a root. The default. */
    HEAPWALK_STATICS_STOP = 0,
    HEAPWALK_STATICS_ENTER = 1,
    HEAPWALK_STATICS_ENTER_AND_FOLLOW_CODE = 2
};
heapwalk_status heapwalk_walker_set(heapwalk_walker *walker, heapwalk_option option, uint64_t value);

/* Skip rules. None applies to a root. Leading modules may be left off a type's
 * name, and a field goes by its name or its number. */
heapwalk_status heapwalk_walker_skip_range(heapwalk_walker *walker, const void *start, size_t length);
heapwalk_status heapwalk_walker_skip_type(heapwalk_walker *walker, const char *type_name);
heapwalk_status heapwalk_walker_skip_field(heapwalk_walker *walker, const char *type_name, const char *field);

/* ---- Sizes ---- */

/* A closure to start from. Set `struct_size` to sizeof(heapwalk_root). */
typedef struct heapwalk_root {
    size_t struct_size;
    const void *address;
    /* What its paths begin with. Null for "root". */
    const char *name;
} heapwalk_root;

/* The closure and field that pointed at a gap or a skip. */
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
    HEAPWALK_GAP_UNKNOWN_SIZE = 12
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
    HEAPWALK_SKIP_RULE = 3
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
} heapwalk_skip;

typedef struct heapwalk_size {
    size_t struct_size;
    /* Whether there was no gap, so that the numbers are exact. */
    bool is_complete;
    /* Heap closures, headers included, each once. */
    uint64_t bytes, objects;
    /* Unevaluated closures, static ones too. */
    uint64_t thunks;
    uint64_t static_bytes, static_objects;
    /* Memory outside the heap that closures own: its bytes where they are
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
} heapwalk_size;

/* All that the roots reach. */
heapwalk_status heapwalk_measure(const heapwalk_walker *walker, const heapwalk_root *roots, size_t count,
                                 const heapwalk_size **out);
/* What would be freed if every reference to `value` vanished, and the other roots stayed. */
heapwalk_status heapwalk_retained(const heapwalk_walker *walker, const void *value,
                                  const heapwalk_root *other_roots, size_t count, const heapwalk_size **out);
void heapwalk_size_free(const heapwalk_size *size);

/* ---- Graphs ---- */

typedef struct heapwalk_graph heapwalk_graph;

/* Copies the structure of all that the roots reach. Only this needs the heap
 * held still: names, retained sizes and paths are worked out when first asked for. */
heapwalk_status heapwalk_capture(const heapwalk_walker *walker, const heapwalk_root *roots, size_t count,
                                 heapwalk_graph **out);
void heapwalk_graph_free(heapwalk_graph *graph);
heapwalk_status heapwalk_graph_size(const heapwalk_graph *graph, const heapwalk_size **out);

typedef uint32_t heapwalk_kind;
enum {
    HEAPWALK_KIND_RECORD = 0,
    HEAPWALK_KIND_FUNCTION = 1,
    HEAPWALK_KIND_THUNK = 2,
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
} heapwalk_node;

typedef struct heapwalk_nodes {
    size_t struct_size;
    size_t count;
    const heapwalk_node *const *items;
} heapwalk_nodes;

/* The nodes with the most bytes of their own; those that retain the most; the
 * first that were found of one kind. */
heapwalk_status heapwalk_graph_largest(const heapwalk_graph *graph, size_t limit, const heapwalk_nodes **out);
heapwalk_status heapwalk_graph_top_retainers(const heapwalk_graph *graph, size_t limit,
                                             const heapwalk_nodes **out);
heapwalk_status heapwalk_graph_find_kind(const heapwalk_graph *graph, heapwalk_kind kind, size_t limit,
                                         const heapwalk_nodes **out);
void heapwalk_nodes_free(const heapwalk_nodes *nodes);

/* A pointer, or in a path a run of `count` pointers with one label to nodes of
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
 * the pointers to a node. */
heapwalk_status heapwalk_graph_path(const heapwalk_graph *graph, uint64_t id, const heapwalk_edges **out);
heapwalk_status heapwalk_graph_retainers(const heapwalk_graph *graph, uint64_t id, size_t limit,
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

/* ---- The closure view ---- */

typedef uint32_t heapwalk_shown;
enum {
    /* A closure. The deeper branches that follow are its pointers. */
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
    /* For a closure: */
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
} heapwalk_tree;

/* Copies a closure and those up to `max_depth` pointers below it. */
heapwalk_status heapwalk_view(const heapwalk_walker *walker, const void *address, size_t max_depth,
                              size_t max_branches, const heapwalk_tree **out);
void heapwalk_tree_free(const heapwalk_tree *tree);

/* ---- GHC: for the Haskell package ---- */

/* A constant, size or address from Rts.h, or with a `width` a member's offset.
 * Set `struct_size` to sizeof(heapwalk_ghc_entry). */
typedef struct heapwalk_ghc_entry {
    size_t struct_size;
    const char *name;
    uint64_t value, width;
} heapwalk_ghc_entry;

heapwalk_status heapwalk_ghc_walker_new(const heapwalk_ghc_entry *entries, size_t count, heapwalk_walker **out);

/* Gives the source location of an info pointer, or false. It runs unguarded, on
 * any thread that first asks a graph a question, and must not unwind. */
typedef bool heapwalk_ghc_locator(const void *info, const char **file, size_t *file_length, uint32_t *line);
heapwalk_status heapwalk_ghc_set_locator(heapwalk_walker *walker, heapwalk_ghc_locator *locator);

#ifdef __cplusplus
}
#endif

#endif
