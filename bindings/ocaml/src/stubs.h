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
#include <heapwalk_packages.h>

#include "rows.h"

#if OCAML_VERSION < 50000 && !defined(NO_NAKED_POINTERS)
#define HAS_PAGE_TABLE
#endif

#define FOR_EACH(cell, list) for (value cell = (list); cell != Val_emptylist; cell = Field(cell, 1))

static inline bool heapwalk_ml_is_block(value candidate) {
#ifdef HAS_PAGE_TABLE
    return Is_block(candidate) && Is_in_value_area(candidate);
#else
    return Is_block(candidate);
#endif
}

/* Rules and graphs know an infix pointer as the closure around it. */
static inline value heapwalk_ml_whole(value candidate) {
    bool is_infix = heapwalk_ml_is_block(candidate) && Tag_val(candidate) == Infix_tag;
    return is_infix ? candidate - (value)Infix_offset_val(candidate) : candidate;
}

/* What is asked of the runtime before a walk, and its answers. */
struct survey {
    bool wants_roots, wants_samples;
    struct caml__roots_block *callers_roots;
    /* Of heapwalk_root, and of heapwalk_ocaml_value. */
    struct rows roots, values;
};

/* Fills the survey and runs `work`, while no other domain does anything. A collection may come first. */
void heapwalk_ml_survey(struct survey *survey, void (*work)(struct survey *));

/* What the calling domain has, and what all share. */
void heapwalk_ml_add_own_roots(struct survey *survey);
void heapwalk_ml_add_own_samples(struct survey *survey);
void heapwalk_ml_add_shared_roots(struct survey *survey);
void heapwalk_ml_add_modules(struct survey *survey, value names);

bool heapwalk_ml_has_samples(value names);
heapwalk_status heapwalk_ml_set_names(heapwalk_walker *walker, value names, struct survey *survey);

bool heapwalk_ml_is_native(void);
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
