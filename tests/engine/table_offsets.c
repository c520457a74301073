/* Writes where C puts an Entry's members, and then three entries as they lie at 0x10000. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef struct Entry {
    uint8_t flags;
    struct Entry *parent;
    uint16_t used;
    struct Entry *left, *right;
    uint32_t age;
    struct Entry *slots[3];
    uint8_t last;
} Entry;

#define AT(index) ((Entry *)(0x10000 + (index) * sizeof(Entry)))

int main(void) {
    static const size_t offsets[] = {
        offsetof(Entry, flags), offsetof(Entry, parent), offsetof(Entry, used),
        offsetof(Entry, left),  offsetof(Entry, slots),  sizeof(Entry),
    };
    static const Entry entries[] = {
        {.used = 2, .right = AT(1), .age = ~0u, .slots = {NULL, AT(2), AT(99)}, .last = 1},
        {.parent = AT(0)},
        {.flags = 4, .parent = AT(99), .left = AT(1)},
    };
    fwrite(offsets, sizeof offsets, 1, stdout);
    fwrite(entries, sizeof entries, 1, stdout);
    return 0;
}
