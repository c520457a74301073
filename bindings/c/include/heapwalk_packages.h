/* What only heapwalk's own packages for Haskell, OCaml and Python call.
 *
 * It is no part of the API: any release may remove a function. A package checks by
 * name that an installed library has what it needs, so one that changes gets a new name.
 */
#ifndef HEAPWALK_PACKAGES_H
#define HEAPWALK_PACKAGES_H

#include "heapwalk.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Assertions ---- */

/* HEAPWALK_CHECK_FAILED unless the size is complete and nothing that the value reaches is of
 * HEAPWALK_KIND_THUNK. The last error then has the size, their number, and paths to three places that have some.
 * A lazy language calls this before heapwalk_check_size, so that no limit is met by accident.
 * Each check walks the heap, so hold it still for the whole call. */
heapwalk_status heapwalk_check_no_thunks(const heapwalk_walker *walker, const heapwalk_root *value);

/* As heapwalk_check_size with "<=", for a value that has been captured. */
heapwalk_status heapwalk_check_graph_size(heapwalk_language language, const char *name, const heapwalk_graph *graph,
                                          uint64_t most_bytes);

/* ---- GHC ---- */

/* Graphs then name thunks, functions and top-level constants by the program's symbols, as in
 * "THUNK of Main.render". Where the locator gives no location, debug information may. */
heapwalk_status heapwalk_ghc_name_code(heapwalk_walker *walker);

typedef struct heapwalk_ghc_field {
    size_t struct_size;
    const char *name;
    /* How many of the closure's pointers are its own, or -1 if that is not known. */
    int32_t pointers;
} heapwalk_ghc_field;

/* Tells all fields of "unit:Module.Constructor", in order. A pointer gets the name of the field that it must belong to. */
heapwalk_status heapwalk_ghc_name_fields(heapwalk_walker *walker, const char *constructor,
                                         const heapwalk_ghc_field *fields, size_t count);

/* ---- OCaml ---- */

/* For a return address of native OCaml, its frame's descriptor; in bytecode, anything but null. Null
 * for any other address. It is asked about the stacks of continuations, as a callback is. */
typedef const void *heapwalk_code_table_callback(const void *address);
heapwalk_status heapwalk_ocaml_set_code_table(heapwalk_walker *walker, heapwalk_code_table_callback *code_table);

/* The next field of a constructor, and the shape of what it holds. Shapes come in order. 0 names nothing,
 * and 1 to 6 are a list, Hashtbl, Queue, Map, Set and Buffer of anything. The tag 256 is an array. */
typedef struct heapwalk_ocaml_field {
    size_t struct_size;
    const char *type_name, *name;
    uint32_t shape, tag, target;
} heapwalk_ocaml_field;

/* A block, with its name, its shape and the stack that allocated it. Each may be null or 0. */
typedef struct heapwalk_ocaml_value {
    size_t struct_size;
    const void *address;
    const char *name;
    uint32_t shape, stack;
    bool is_module;
} heapwalk_ocaml_value;

/* The next call of a stack, from the outermost. Stacks come in order. */
typedef struct heapwalk_ocaml_call {
    size_t struct_size;
    const char *function, *file;
    uint32_t stack, line;
} heapwalk_ocaml_call;

typedef struct heapwalk_ocaml_names {
    size_t struct_size;
    const heapwalk_ocaml_field *fields;
    size_t field_count;
    const heapwalk_ocaml_value *values;
    size_t value_count;
    const heapwalk_ocaml_call *calls;
    size_t call_count;
    /* The roots whose names are in angle brackets then explain only what no other reaches. */
    bool is_of_whole_heap;
} heapwalk_ocaml_names;

/* Makes the walker's graphs name closures, containers and these values. It holds until a block moves. */
heapwalk_status heapwalk_ocaml_set_names(heapwalk_walker *walker, const heapwalk_ocaml_names *names);

/* ---- CPython ---- */

/* What only a running CPython can tell. `visit` is a visitproc, and `file` a string object. */
typedef int32_t heapwalk_visit_callback(const void *target, void *context);
typedef void heapwalk_line_callback(const void *file, uint32_t line, void *context);
/* Calls the tp_traverse of `type`, which is the object's or a base of that. */
typedef void heapwalk_traverse_callback(const void *object, const void *type, heapwalk_visit_callback *visit,
                                        void *context);
/* Whether tracemalloc is on; and the calls that allocated a block, the outermost first. */
typedef bool heapwalk_is_tracing_callback(void);
typedef void heapwalk_allocation_stack_callback(const void *block, heapwalk_line_callback *line, void *context);

typedef struct heapwalk_interpreter {
    size_t struct_size;
    heapwalk_traverse_callback *traverse;
    heapwalk_is_tracing_callback *is_tracing;
    heapwalk_allocation_stack_callback *allocation_stack;
} heapwalk_interpreter;

/* Use it only under the interpreter's lock, and with live objects for roots: `traverse` runs unguarded.
 * In the whole heap, modules, classes, code and immortal objects are not static. */
heapwalk_status heapwalk_cpython_walker_new(const heapwalk_entry *entries, size_t count,
                                            const heapwalk_interpreter *interpreter, bool is_whole_heap,
                                            heapwalk_walker **out);

/* For a walker of CPython, whose counts of references tell what has other owners: as
 * heapwalk_retained, heapwalk_capture and heapwalk_snapshot_in_background, with no list of roots. */
heapwalk_status heapwalk_retained_by_counts(const heapwalk_walker *walker, const heapwalk_root *value,
                                            const heapwalk_size **out);
heapwalk_status heapwalk_capture_heap(const heapwalk_walker *walker, heapwalk_graph **out);
heapwalk_status heapwalk_snapshot_heap_in_background(const heapwalk_walker *walker, const heapwalk_plan *plan,
                                                     bool is_at_exit, heapwalk_background **out);

#ifdef __cplusplus
}
#endif

#endif
