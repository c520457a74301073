#include <caml/alloc.h>
#include <caml/memory.h>
#include <stdlib.h>

/* Overwrites a field behind the collector's back. The test undoes it before any collection. */
value naked_store(value block, value address) {
    Field(block, 0) = (value)Long_val(address);
    return Val_unit;
}

/* What looks like a block of 100 fields, outside the heap. */
value naked_lookalike(value unit) {
    value *words = calloc(101, sizeof *words);
    (void)unit;
    words[0] = 100 << 10 | String_tag;
    return Val_long(words + 1);
}

/* As bindings to C libraries make them. */
value naked_abstract(value unit) {
    value block = caml_alloc(2, Abstract_tag);
    (void)unit;
    Field(block, 0) = (value)malloc(8), Field(block, 1) = 0x1000;
    return block;
}
