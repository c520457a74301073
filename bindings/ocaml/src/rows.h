/* An array that grows, and remembers if it once could not. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct rows {
    void *items;
    size_t count, room;
    bool has_failed;
};

static inline void add_row(struct rows *rows, const void *row, size_t bytes) {
    if (rows->count == rows->room) {
        size_t room = 2 * rows->room + 4;
        void *items = rows->has_failed ? NULL : realloc(rows->items, room * bytes);
        if (!items) {
            rows->has_failed = true;
            return;
        }
        rows->items = items;
        rows->room = room;
    }
    memcpy((char *)rows->items + rows->count++ * bytes, row, bytes);
}

/* For a struct of heapwalk.h, whose first member is its size. */
#define ADD_ROW(rows, type, ...) add_row(rows, &(type){sizeof(type), __VA_ARGS__}, sizeof(type))
