/* A small runtime for the tests of walks and graphs. */
#include <heapwalk.h>
#include <string.h>

#include "check.h"

#define show(text) fprintf(stderr, "%s\n", text)
#define OK(call) CHECK((call) == HEAPWALK_OK || (show(heapwalk_last_error()), false))
#define REFUSED(call, status, message) \
    CHECK((call) == (status) && (strstr(heapwalk_last_error(), message) || (show(heapwalk_last_error()), false)))
#define TEXT(found, expected) CHECK(strcmp(found, expected) == 0 || (show(found), false))

typedef struct Node {
    struct Node *left, *right, *weak;
    struct Node **items;
    size_t count;
} Node;

static const heapwalk_row node_rows[] = {
    {HEAPWALK_FIELD(Node, left)},
    {HEAPWALK_FIELD(Node, right)},
    {HEAPWALK_FIELD(Node, weak), .role = HEAPWALK_ROLE_WEAK},
    {HEAPWALK_ROW(BUFFER, "items"), .pointer = {HEAPWALK_MEMBER(Node, items)},
     .bytes = {HEAPWALK_MEMBER(Node, count), .times = sizeof(Node *)}, .count = {HEAPWALK_MEMBER(Node, count)}},
};

static inline heapwalk_walker *node_walker(void) {
    const heapwalk_type types[] = {{HEAPWALK_STRUCT(Node), HEAPWALK_ROWS(node_rows)}};
    const heapwalk_table table = {HEAPWALK_TABLE(types)};
    heapwalk_walker *walker;
    OK(heapwalk_table_walker_new(&table, &walker));
    return walker;
}

static inline Node *node(Node *left, Node *right) {
    Node *made = calloc(1, sizeof *made);
    made->left = left, made->right = right;
    return made;
}

static inline const heapwalk_size *measure(const heapwalk_walker *walker, const void *address) {
    const heapwalk_size *size;
    heapwalk_root root = HEAPWALK_ROOT(address);
    OK(heapwalk_measure(walker, &root, 1, &size));
    return size;
}
