/* Hands heapwalk the numbers in this compiler's own headers. */
#include "stubs.h"

#include <caml/bigarray.h>
#include <caml/weak.h>
#include <malloc.h>
#if OCAML_VERSION >= 50000
#include <caml/shared_heap.h>
#endif

/* Before 5.2, the headers do not say where a stack's frames begin and end. */
#if OCAML_VERSION >= 50200 && (defined(__x86_64__) || defined(__aarch64__))
#define KNOWS_STACKS
#ifdef __x86_64__
#define TARGET_amd64
#else
#define TARGET_arm64
#endif
#include <caml/codefrag.h>
#include <caml/fiber.h>
#include <caml/frame_descriptors.h>
#include <caml/stack.h>

/* Bytecode's runtime lacks them. */
#pragma weak caml_find_frame_descr
#pragma weak caml_get_frame_descrs

static const void *find_code(const void *address) {
    if (heapwalk_ml_is_native())
        return caml_find_frame_descr(caml_get_frame_descrs(), (uintnat)address);
    return caml_find_code_fragment_by_pc((char *)address);
}
#endif

#define ENTRY(name, number) {sizeof(heapwalk_entry), name, (uint64_t)(number), 0}
#define NUMBER(name) ENTRY(#name, name)
#define OFFSET(type, member) ENTRY(#type "." #member, offsetof(struct type, member))
#define MEMBER(type, member) ENTRY(#type "." #member, offsetof(type, member))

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
#ifdef KNOWS_STACKS
        ENTRY("is native", heapwalk_ml_is_native()), NUMBER(First_frame(0)), NUMBER(Stack_header_size),
        OFFSET(stack_info, sp), OFFSET(stack_info, handler), ENTRY("stack_handler", sizeof(struct stack_handler)),
        OFFSET(stack_handler, handle_value), OFFSET(stack_handler, parent),
        MEMBER(frame_descr, frame_data), MEMBER(frame_descr, num_live), MEMBER(frame_descr, live_ofs),
#endif
        ENTRY("malloc has headers", has_header(100) && has_header(4990)),
    };
    heapwalk_status status = heapwalk_ocaml_walker_new(entries, sizeof entries / sizeof *entries, region_of, out);
#ifdef KNOWS_STACKS
    if (status == HEAPWALK_OK)
        status = heapwalk_ocaml_set_code_table(*out, find_code);
#endif
    return status;
}
