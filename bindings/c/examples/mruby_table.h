/* mruby 3.1 with word boxing: rows for what its headers show, callbacks for its
 * hashes and instance variables, and a gap for the rest. */
#include <mruby.h>
#include <mruby/array.h>
#include <mruby/hash.h>
#include <mruby/string.h>
#include <mruby/variable.h>

#include "counted.h"

/* Every object fills one slot of a heap page. */
#define SLOT (6 * sizeof(void *))

/* offsetof cannot take bit fields: 8 bits of type, 3 of colour, and the flags. */
#define BITS (2 * sizeof(void *))
#define TT HEAPWALK_AT(BITS, 1)
#define FLAGS(bits) HEAPWALK_AT(BITS, 4), .shift = 11, .mask = (bits)
#define OBJECT(name, tag) HEAPWALK_TYPE(name), HEAPWALK_TAG(tag), .bytes = {HEAPWALK_CONSTANT(SLOT)}

/* A class belongs to the interpreter, unless it is this one object's own. */
#define SINGLETON_CLASS \
    {HEAPWALK_ROW(HIDDEN, "singleton class"), .when = {TT, HEAPWALK_THROUGH(0), HEAPWALK_EQUALS(MRB_TT_SCLASS)}}

#define STRING(member) HEAPWALK_MEMBER(struct RString, as.heap.member)
static const heapwalk_row string_rows[] = {
    {HEAPWALK_ROW(BUFFER, "ptr"), .pointer = {STRING(ptr)}, .bytes = {STRING(aux.capa), .plus = 1},
     .unless = {FLAGS(MRB_STR_TYPE_MASK)}},
    {HEAPWALK_ROW(POINTER, "fshared"), .pointer = {STRING(aux.fshared)}, .when = {FLAGS(MRB_STR_FSHARED)}},
    /* mrb_shared_string is private. */
    {HEAPWALK_ROW(HIDDEN, "shared"), .when = {FLAGS(MRB_STR_SHARED)}},
    SINGLETON_CLASS,
};

#define ARRAY(member) HEAPWALK_MEMBER(struct RArray, as.heap.member)
static const heapwalk_row array_rows[] = {
    {HEAPWALK_ROW(RUN, "ary"), .start = {HEAPWALK_CONSTANT(offsetof(struct RArray, as.ary))},
     .count = {FLAGS(MRB_ARY_EMBED_MASK), .plus = -1}, .when = {FLAGS(MRB_ARY_EMBED_MASK)}},
    {HEAPWALK_ROW(BUFFER, "ptr"), .pointer = {ARRAY(ptr)}, .bytes = {ARRAY(aux.capa), .times = sizeof(mrb_value)},
     .count = {ARRAY(len)}, .unless = {FLAGS(MRB_ARY_EMBED_MASK | MRB_ARY_SHARED)}},
    /* A slice keeps its own elements alive, and the whole buffer. */
    {HEAPWALK_ROW(BUFFER, "slice"), .pointer = {ARRAY(ptr)}, .count = {ARRAY(len)}, .when = {FLAGS(MRB_ARY_SHARED)}},
    {HEAPWALK_ROW(POINTER, "shared"), .pointer = {ARRAY(aux.shared)}, .target = "mrb_shared_array",
     .when = {FLAGS(MRB_ARY_SHARED)}},
    SINGLETON_CLASS,
};

/* Its buffer may be a byte longer than its length says, which only the allocator knows. */
static const heapwalk_row shared_array_rows[] = {
    {HEAPWALK_ROW(BUFFER, "ptr"), .pointer = {HEAPWALK_MEMBER(mrb_shared_array, ptr)},
     .bytes = {HEAPWALK_AT(-SIZE_HEADER, sizeof(size_t)), HEAPWALK_THROUGH(offsetof(mrb_shared_array, ptr))}},
};

static const heapwalk_row object_rows[] = {SINGLETON_CLASS};
static const heapwalk_row hidden_rows[] = {{HEAPWALK_ROW(HIDDEN, "contents")}};

/* The numbers of fields are symbols, and no symbol is 0. */
enum { TABLE_FIELD = 0 };

static const char *field_name(void *mrb, uint32_t number) {
    return number == TABLE_FIELD ? "table" : mrb_sym_name(mrb, number);
}

static int report_variable(mrb_state *mrb, mrb_sym name, mrb_value value, void *report) {
    (void)mrb;
    return heapwalk_report_field(report, name, value.w, HEAPWALK_ROLE_STRONG, NULL);
}

/* These two trust the heap, as mruby's own functions do. A table and its parts count as one block. */
static heapwalk_status object_pointers(void *mrb, const void *address, heapwalk_report *report) {
    mrb_value object = mrb_obj_value((void *)address);
    mrb_iv_foreach(mrb, object, report_variable, report);
    return heapwalk_report_buffer(report, TABLE_FIELD, mrb_obj_ptr(object)->iv, mrb_obj_iv_tbl_memsize(object));
}

struct entries {
    heapwalk_report *report;
    uint64_t index;
};

static int report_entry(mrb_state *mrb, mrb_value key, mrb_value value, void *argument) {
    struct entries *entries = argument;
    (void)mrb;
    heapwalk_report_element(entries->report, entries->index, key.w, HEAPWALK_ROLE_STRONG, NULL);
    return heapwalk_report_element(entries->report, entries->index++, value.w, HEAPWALK_ROLE_STRONG, NULL);
}

static heapwalk_status hash_pointers(void *mrb, const void *address, heapwalk_report *report) {
    struct RHash *hash = (struct RHash *)address;
    mrb_value value = mrb_obj_value(hash);
    mrb_iv_foreach(mrb, value, report_variable, report);
    mrb_hash_foreach(mrb, hash, report_entry, &(struct entries){report, 0});
    const void *table = hash->hsh.ea ? (void *)hash->hsh.ea : (void *)hash->iv;
    return heapwalk_report_buffer(report, TABLE_FIELD, table, mrb_hash_memsize(value));
}

/* The interpreter must allocate through counted.h. */
static heapwalk_walker *mruby_walker(mrb_state *mrb) {
    const heapwalk_type types[] = {
        {OBJECT("String", MRB_TT_STRING), .kind = HEAPWALK_KIND_BYTES, HEAPWALK_ROWS(string_rows)},
        {OBJECT("Array", MRB_TT_ARRAY), .kind = HEAPWALK_KIND_ARRAY, HEAPWALK_ROWS(array_rows)},
        {OBJECT("Struct", MRB_TT_STRUCT), HEAPWALK_ROWS(array_rows)},
        {OBJECT("Integer", MRB_TT_INTEGER)},
        {OBJECT("Float", MRB_TT_FLOAT)},
        {OBJECT("Hash", MRB_TT_HASH), HEAPWALK_ROWS(object_rows), .context = mrb, .pointers = hash_pointers,
         .field_name = field_name},
        {OBJECT("Object", MRB_TT_OBJECT), HEAPWALK_ROWS(object_rows), .context = mrb, .pointers = object_pointers,
         .field_name = field_name},
        {HEAPWALK_TYPE("other"), .first_tag = MRB_TT_FLOAT, .tag_count = MRB_TT_MAXDEFINE - MRB_TT_FLOAT,
         .bytes = {HEAPWALK_CONSTANT(SLOT)}, HEAPWALK_ROWS(hidden_rows)},
        {HEAPWALK_STRUCT(mrb_shared_array), HEAPWALK_ROWS(shared_array_rows)},
    };
    const heapwalk_table table = {HEAPWALK_TABLE(types), .tag = {TT}, .pointer_mask = WORDBOX_IMMEDIATE_MASK};
    heapwalk_walker *walker;
    must(heapwalk_table_walker_new(&table, &walker));
    return walker;
}
