/* Static ranges: a huge one, those of a library loaded later, and changes under eight walks. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

#include "nodes.h"

/* Built with -mcmodel=medium. */
#define HUGE_COUNT ((4ull << 30) / sizeof(Node *))
static _Alignas(4096) Node *huge[HUGE_COUNT];

static size_t resident_pages(void) {
    size_t count = 0, pages = sizeof huge / 4096;
    unsigned char *is_resident = malloc(pages);
    CHECK(mincore(huge, sizeof huge, is_resident) == 0);
    for (size_t page = 0; page < pages; page++)
        count += is_resident[page] & 1;
    free(is_resident);
    return count;
}

static void a_huge_registered_array_is_never_touched(void) {
    Node *top = node(node(NULL, NULL), NULL);
    top->items = huge, top->count = HUGE_COUNT;
    top->left->right = (Node *)&huge[HUGE_COUNT / 2];
    heapwalk_walker *walker = node_walker();
    heapwalk_root root = HEAPWALK_ROOT(top);
    OK(heapwalk_walker_register_static(walker, "huge", huge, sizeof huge));

    for (uint64_t system_calls = 0; system_calls < 2; system_calls++) {
        heapwalk_graph *graph;
        const heapwalk_size *size;
        const heapwalk_tree *tree;
        OK(heapwalk_walker_set(walker, HEAPWALK_OPTION_SYSTEM_CALLS, system_calls));
        OK(heapwalk_walker_set(walker, HEAPWALK_OPTION_STATICS, system_calls));
        size = measure(walker, top);
        TEXT(size->text, "80 bytes in 2 objects, 4,294,967,296 static bytes");
        CHECK(size->skip_count == 1 && size->skips[0]->bytes == sizeof huge);
        TEXT(size->skips[0]->type_name, "huge");
        TEXT(size->skips[0]->referrer->field, "items");
        OK(heapwalk_retained(walker, &(heapwalk_root)HEAPWALK_ROOT(top->left), &root, 1, &size));
        OK(heapwalk_capture(walker, &root, 1, &graph));
        OK(heapwalk_view(walker, &root, 5, 100, &tree));
        CHECK(strstr(tree->text, "items: #2") && strstr(tree->text, "huge, 4,294,967,296 static bytes"));
    }
    CHECK(resident_pages() == 0);
    /* One read would have shown. */
    CHECK(!*(Node *volatile *)&huge[1000] && resident_pages() > 0);
}

static void ranges_that_are_refused(void) {
    heapwalk_walker *walker = node_walker();
    OK(heapwalk_walker_register_static(walker, "first", huge, 100));
    REFUSED(heapwalk_walker_register_static(walker, "second", huge + 1, 1), HEAPWALK_BAD_ARGUMENT, "overlaps `first`");
    OK(heapwalk_walker_remove_static(walker, huge));
    REFUSED(heapwalk_walker_remove_static(walker, huge), HEAPWALK_NOT_FOUND, "no registered range");
}

static const char *library;

static void a_library_is_static_once_images_are_reloaded(void) {
    heapwalk_walker *walker = node_walker();
    Node *top = node(dlsym(dlopen(library, RTLD_NOW), "zeros"), NULL);
    CHECK(measure(walker, top)->objects == 2);
    OK(heapwalk_walker_reload_images(walker));
    TEXT(measure(walker, top)->text, "40 bytes in 1 object, 40 static bytes");
}

enum { PAGES = 64, PER_PAGE = 4096 / sizeof(Node) };

static struct {
    heapwalk_walker *walker;
    Node *top;
    atomic_int walks, with_gaps, with_statics;
    atomic_bool is_over;
} race;

static void *walk_until_over(void *unused) {
    heapwalk_root root = HEAPWALK_ROOT(race.top);
    for (int round = 0; !race.is_over; round++) {
        const heapwalk_size *size;
        heapwalk_graph *graph = NULL;
        if (round % 4 == 0) {
            OK(heapwalk_capture(race.walker, &root, 1, &graph));
            OK(heapwalk_graph_size(graph, &size));
        } else {
            OK(heapwalk_measure(race.walker, &root, 1, &size));
        }
        CHECK(size->objects >= 2 && size->objects <= 2 + PAGES * PER_PAGE);
        race.with_gaps += !size->is_complete;
        race.with_statics += size->static_bytes > 0;
        race.walks++;
        heapwalk_size_free(size);
        heapwalk_graph_free(graph);
    }
    return unused;
}

static void fill(char *page) {
    CHECK(mmap(page, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == page);
    for (Node *each = (Node *)page; each < (Node *)page + PER_PAGE - 1; each++)
        each->left = each + 1;
}

static void eight_threads_walk_while_ranges_and_pages_change(void) {
    /* Far from where the kernel puts other mappings, which could otherwise take a hole. */
    char *pages = (char *)0x200000000000;
    race.walker = node_walker(), race.top = node(NULL, NULL);
    race.top->items = calloc(race.top->count = PAGES, sizeof(Node *));
    for (int index = 0; index < PAGES; index++)
        fill((char *)(race.top->items[index] = (Node *)(pages + 4096 * index)));

    pthread_t threads[8];
    for (int index = 0; index < 8; index++)
        CHECK(pthread_create(&threads[index], NULL, walk_until_over, NULL) == 0);
    for (unsigned round = 0; round < 2000 || race.walks < 2000 || !race.with_gaps || !race.with_statics; round++) {
        char *registered = pages + 4096 * (round % PAGES), *unmapped = pages + 4096 * (round * 7 % PAGES);
        OK(heapwalk_walker_register_static(race.walker, "page", registered, 4096));
        CHECK(munmap(unmapped, 4096) == 0);
        if (round % 16 == 0)
            OK(heapwalk_walker_reload_images(race.walker));
        fill(unmapped);
        OK(heapwalk_walker_remove_static(race.walker, registered));
    }
    race.is_over = true;
    for (int index = 0; index < 8; index++)
        pthread_join(threads[index], NULL);
    const heapwalk_size *size = measure(race.walker, race.top);
    CHECK(size->is_complete && size->objects == 2 + PAGES * PER_PAGE);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    library = arguments[1];
    RUN(a_huge_registered_array_is_never_touched);
    RUN(ranges_that_are_refused);
    RUN(a_library_is_static_once_images_are_reloaded);
    RUN(eight_threads_walk_while_ranges_and_pages_change);
    return report();
}
