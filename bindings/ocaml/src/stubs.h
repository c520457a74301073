#define CAML_NAME_SPACE
#define CAML_INTERNALS
#include <caml/address_class.h>
#include <caml/alloc.h>
#include <caml/custom.h>
#include <caml/fail.h>
#include <caml/memory.h>
#include <caml/mlvalues.h>
#include <caml/signals.h>
#include <caml/version.h>
#include <heapwalk.h>

#if OCAML_VERSION < 50000 && !defined(NO_NAKED_POINTERS)
#define HAS_PAGE_TABLE
#endif

heapwalk_status heapwalk_ml_walker_new(heapwalk_walker **out);

/* Raises Failure with the last error, unless all went well. */
void heapwalk_ml_must(heapwalk_status status);

const heapwalk_graph *heapwalk_ml_graph_of(value block);

/* Likewise, with Sys_error for a bad file and Invalid_argument for a bad plan. */
void heapwalk_ml_must_snapshot(heapwalk_status status);

heapwalk_plan heapwalk_ml_plan(value plan);

/* These take over what they are given. */
value heapwalk_ml_size(const heapwalk_size *size);
value heapwalk_ml_background(heapwalk_background *background);
value heapwalk_ml_graph(heapwalk_graph *graph, uint64_t wanted);
