/* Hands heapwalk what a graph's names come from. Nothing may allocate until the walk is over. */
#include "stubs.h"

/* The fields of Stubs.names. */
enum { FIELDS, VALUES, CALLS };

#define TEXT(index) String_val(Field(Field(cell, 0), index))
#define NUMBER(index) (uint32_t) Long_val(Field(Field(cell, 0), index))

bool heapwalk_ml_has_samples(value names) {
    return Field(names, CALLS) != Val_emptylist;
}

heapwalk_status heapwalk_ml_set_names(heapwalk_walker *walker, value names, struct survey *survey) {
    struct rows fields = {0}, calls = {0}, *values = &survey->values;
    FOR_EACH(cell, Field(names, FIELDS))
        ADD_ROW(&fields, heapwalk_ocaml_field, TEXT(0), TEXT(1), NUMBER(2), NUMBER(3), NUMBER(4));
    FOR_EACH(cell, Field(names, VALUES))
        ADD_ROW(values, heapwalk_ocaml_value, (void *)heapwalk_ml_whole(Field(Field(cell, 0), 1)), TEXT(0), NUMBER(2), 0, false);
    FOR_EACH(cell, Field(names, CALLS))
        ADD_ROW(&calls, heapwalk_ocaml_call, TEXT(0), TEXT(1), NUMBER(2), NUMBER(3));
    values->has_failed |= fields.has_failed || calls.has_failed;
    heapwalk_status status = heapwalk_ocaml_set_names(
        walker, &(heapwalk_ocaml_names){sizeof(heapwalk_ocaml_names), fields.items, fields.count, values->items,
                                        values->count, calls.items, calls.count, survey->wants_roots});
    free(fields.items);
    free(calls.items);
    return status;
}
