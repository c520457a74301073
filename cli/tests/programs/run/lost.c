/* Keeps some blocks and loses others. The argument chooses their shapes. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct node {
    struct node *left, *right;
    char *label;
};

struct node *tree;
struct node **table;
char *inside;
uintptr_t as_number;
_Thread_local struct node *of_thread;

static struct node *grow(int depth) {
    if (depth == 0) return NULL;
    struct node *node = malloc(sizeof *node);
    *node = (struct node){grow(depth - 1), grow(depth - 1), strdup("a label")};
    return node;
}

static void trees(void) {
    tree = grow(10);
    tree->left->right = NULL;
    free(tree->right);
    tree->right = NULL;
}

static void cycles(void) {
    for (int ring = 0; ring < 30; ring++) {
        struct node *first = grow(1), *second = grow(2);
        first->left = second;
        second->left->left = first;
        if (ring % 10 == 0) second->right->right = tree, tree = first;
    }
}

/* Its blocks are recycled, and what they held before keeps nothing alive. */
static void tables(void) {
    for (size_t count = 1; count <= 40; count++) {
        table = realloc(table, count * sizeof *table);
        table[count - 1] = grow(2);
    }
    free(table);
    table = malloc(40 * sizeof *table);
    table[0] = grow(3);
}

static void disguises(void) {
    inside = (char *)malloc(300) + 100;
    as_number = (uintptr_t)grow(3);
    of_thread = grow(4);
    grow(2);
}

/* Both tools would find its pointers on the stack. */
static void wipe_stack(void) {
    volatile char area[1 << 16];
    for (size_t byte = 0; byte < sizeof area; byte++) area[byte] = 0;
}

int main(int count, char **arguments) {
    if (count != 2) return 2;
    if (strcmp(arguments[1], "trees") == 0) trees();
    if (strcmp(arguments[1], "cycles") == 0) cycles();
    if (strcmp(arguments[1], "tables") == 0) tables();
    if (strcmp(arguments[1], "disguises") == 0) disguises();
    wipe_stack();
}
