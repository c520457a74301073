/* cJSON, by a table alone. */
#include <cjson/cJSON.h>

#include "counted.h"

#define UNLESS(flag) .unless = {HEAPWALK_MEMBER(cJSON, type), .mask = flag}

/* `prev` needs no row: what it leads to, `child` and `next` do too. */
static const heapwalk_row cjson_rows[] = {
    {HEAPWALK_FIELD(cJSON, next), .target = "cJSON"},
    {HEAPWALK_FIELD(cJSON, child), .target = "cJSON", UNLESS(cJSON_IsReference)},
    {HEAPWALK_FIELD(cJSON, valuestring), .target = "string", UNLESS(cJSON_IsReference)},
    {HEAPWALK_FIELD(cJSON, string), .target = "string", UNLESS(cJSON_StringIsConst)},
};

/* The parser allocates more for a string than it needs, so only the allocator can
 * size one exactly. Without its help, a document that was built is exact. */
static inline heapwalk_walker *cjson_walker(bool asks_allocator) {
    const heapwalk_type by_length = {HEAPWALK_TYPE("string"), .is_c_string = true};
    const heapwalk_type by_allocator = {HEAPWALK_TYPE("string"), .kind = HEAPWALK_KIND_BYTES,
                                        .bytes = {HEAPWALK_AT(-SIZE_HEADER, sizeof(size_t))}};
    const heapwalk_type types[] = {
        {HEAPWALK_STRUCT(cJSON), HEAPWALK_ROWS(cjson_rows)},
        asks_allocator ? by_allocator : by_length,
    };
    const heapwalk_table table = {HEAPWALK_TABLE(types)};
    heapwalk_walker *walker;
    must(heapwalk_table_walker_new(&table, &walker));
    return walker;
}

/* Each record is seven blocks. Its second key is a constant, which it does not own. */
static inline cJSON *cjson_records(int count) {
    cJSON *records = cJSON_CreateArray();
    for (int index = 0; index < count; index++) {
        char name[32];
        snprintf(name, sizeof name, "user \"%d\"", index);
        cJSON *record = cJSON_CreateObject();
        cJSON_AddNumberToObject(record, "id", index);
        cJSON_AddItemToObjectCS(record, "name", cJSON_CreateString(name));
        cJSON_AddItemToObject(record, "role", cJSON_CreateStringReference("guest"));
        cJSON_AddItemToArray(records, record);
    }
    return records;
}
