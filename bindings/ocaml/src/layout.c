/* Hands heapwalk the numbers in this compiler's own headers. */
#include "stubs.h"

#include <caml/bigarray.h>
#include <caml/weak.h>
#include <malloc.h>
#if OCAML_VERSION >= 50000
#include <caml/shared_heap.h>
#endif

#define ENTRY(name, number) {sizeof(heapwalk_entry), name, (uint64_t)(number), 0}
#define NUMBER(name) ENTRY(#name, name)
#define OFFSET(type, member) ENTRY(#type "." #member, offsetof(struct type, member))

#ifdef HAS_PAGE_TABLE
static heapwalk_region region_of(const void *address) {
    int class = Classify_addr(address);
    return class & (In_heap | In_young) ? HEAPWALK_REGION_HEAP
           : class & In_static_data     ? HEAPWALK_REGION_STATIC
                                        : HEAPWALK_REGION_FOREIGN;
}
#else
#define region_of NULL
#endif

/* glibc keeps a block's size in the word before it, and so rounds to 16 bytes less
 * that word. Another allocator may be linked in. */
static bool has_header(size_t bytes) {
    void *block = calloc(1, bytes);
    bool has = block && malloc_usable_size(block) % 16 == 8;
    free(block);
    return has;
}

heapwalk_status heapwalk_ml_walker_new(heapwalk_walker **out) {
    const heapwalk_entry entries[] = {
        NUMBER(OCAML_VERSION), ENTRY("value", sizeof(value)), NUMBER(Max_wosize), NUMBER(Wosize_hd(1 << 10)),
        NUMBER(Lazy_tag), NUMBER(Closure_tag), NUMBER(Object_tag), NUMBER(Infix_tag), NUMBER(Forward_tag),
        NUMBER(No_scan_tag), NUMBER(Abstract_tag), NUMBER(String_tag), NUMBER(Double_tag),
        NUMBER(Double_array_tag), NUMBER(Custom_tag),
#if OCAML_VERSION >= 50000
        NUMBER(Forcing_tag), NUMBER(Cont_tag), NUMBER(NOT_MARKABLE),
#endif
        NUMBER(CAML_EPHE_DATA_OFFSET), NUMBER(CAML_EPHE_FIRST_KEY), NUMBER(caml_ephe_none),
        OFFSET(custom_operations, identifier), OFFSET(custom_operations, finalize),
        NUMBER(caml_ba_element_size),
        OFFSET(caml_ba_array, data), OFFSET(caml_ba_array, num_dims), OFFSET(caml_ba_array, flags),
        OFFSET(caml_ba_array, proxy), OFFSET(caml_ba_array, dim),
        OFFSET(caml_ba_proxy, data), OFFSET(caml_ba_proxy, size),
        NUMBER(CAML_BA_KIND_MASK), NUMBER(CAML_BA_MANAGED_MASK),
#if OCAML_VERSION >= 50300
        NUMBER(CAML_BA_SUBARRAY),
#endif
        ENTRY("malloc has headers", has_header(100) && has_header(4990)),
    };
    return heapwalk_ocaml_walker_new(entries, sizeof entries / sizeof *entries, region_of, out);
}
