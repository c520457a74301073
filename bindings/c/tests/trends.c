/* The assertions of growth and of baselines. */
#define _DEFAULT_SOURCE
static char failure[4096];
#define HEAPWALK_FAIL(message) snprintf(failure, sizeof failure, "%s", message)
#include "nodes.h"

#define FAILED_WITH(text) CHECK(strstr(failure, text) || (show(failure), false))

static const char *baseline;

static Node *chain(unsigned length) {
    Node *first = NULL;
    while (length--)
        first = node(first, NULL);
    return first;
}

/* Its left side has a new length after each step. Nothing is freed, and what is cut off does not count. */
static void churn(Node *top, bool is_leaky) {
    top->left = chain(1 + (unsigned)rand() % 8);
    if (is_leaky)
        top->right = node(NULL, top->right);
}

static void noise_passes_and_a_leak_fails_by_its_field(void) {
    heapwalk_walker *walker = node_walker();
    Node *top = node(NULL, NULL);
    for (int round = 0; round < 100; round++)
        HEAPWALK_ASSERT_NO_GROWTH(walker, Node, top, 10, 150, churn(top, false));
    TEXT(failure, "");
    HEAPWALK_ASSERT_NO_GROWTH(walker, Node, top, 10, 150, churn(top, true));
    FAILED_WITH("`top` keeps growing");
    FAILED_WITH("what kept growing:\n        +6,000  .right: Node (40.0 for each step)\nto accept");
    FAILED_WITH("160 as the `warm_up` of `HEAPWALK_ASSERT_NO_GROWTH`");
}

static void a_value_that_moves_and_one_with_a_gap(void) {
    heapwalk_walker *walker = node_walker();
    Node *top = node(NULL, NULL);
    HEAPWALK_ASSERT_NO_GROWTH(walker, Node, top, 0, 50, top = node(top, NULL));
    FAILED_WITH("keeps growing");
    HEAPWALK_ASSERT_NO_GROWTH(walker, Node, top, 0, 50, top->right = (Node *)0x10000);
    FAILED_WITH("could not be measured whole");
    FAILED_WITH("`heapwalk_walker_skip_field`");
}

static void baselines(void) {
    heapwalk_walker *walker = node_walker();
    unlink(baseline);
    CHECK(unsetenv("CI") == 0 && setenv("HEAPWALK_UPDATE", "1", 1) == 0);
    HEAPWALK_ASSERT_BASELINE(walker, Node, chain(100), baseline, 0, false);
    CHECK(unsetenv("HEAPWALK_UPDATE") == 0);
    HEAPWALK_ASSERT_BASELINE(walker, Node, chain(1), baseline, 0, false);
    HEAPWALK_ASSERT_BASELINE(walker, Node, chain(110), baseline, 10, true);
    TEXT(failure, "");
    HEAPWALK_ASSERT_BASELINE(walker, Node, chain(111), baseline, 10, false);
    FAILED_WITH("what grew:\n          +440  .left: Node");
    FAILED_WITH("`HEAPWALK_ASSERT_BASELINE(..., 11, false)`");
    HEAPWALK_ASSERT_BASELINE(walker, Node, chain(90), baseline, 10, true);
    FAILED_WITH("too loose");
}

static void bad_arguments(void) {
    heapwalk_growth *growth;
    uint64_t steps;
    REFUSED(heapwalk_growth_new(99, "value", 0, 100, &growth), HEAPWALK_BAD_ARGUMENT, "99 is not a language");
    REFUSED(heapwalk_growth_new(0, NULL, 0, 100, &growth), HEAPWALK_BAD_ARGUMENT, "`name` is null");
    REFUSED(heapwalk_growth_new(0, "value", UINT64_MAX, 100, &growth), HEAPWALK_BAD_ARGUMENT, "growth needs");
    REFUSED(heapwalk_growth_add(NULL, NULL, &steps), HEAPWALK_BAD_ARGUMENT, "`growth` is null");
    REFUSED(heapwalk_check_baseline(0, "value", NULL, baseline, 0, false), HEAPWALK_BAD_ARGUMENT, "`graph` is null");
    heapwalk_growth_free(NULL);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    baseline = arguments[1];
    RUN(noise_passes_and_a_leak_fails_by_its_field);
    RUN(a_value_that_moves_and_one_with_a_gap);
    RUN(baselines);
    RUN(bad_arguments);
    return report();
}
