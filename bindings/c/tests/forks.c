/* Forks from several threads, beside threads that hold the loader's locks. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include "nodes.h"

enum { FORKING_THREADS = 3, FORKS = 60 };

static const char *library_path;
static Node in_program;

static int linger(struct dl_phdr_info *image, size_t size, void *data) {
    (void)image, (void)size, (void)data;
    return usleep(100);
}

static void *list_libraries(void *nothing) {
    for (;;) {
        dl_iterate_phdr(linger, NULL);
        usleep(200);
    }
    return nothing;
}

static void *load_libraries(void *nothing) {
    for (;;) {
        void *library = dlopen(library_path, RTLD_NOW);
        CHECK(library && dlclose(library) == 0);
    }
    return nothing;
}

/* The parent has not called heapwalk, so all its first uses happen here. */
static void use_heapwalk(void) {
    heapwalk_walker *walker = node_walker();
    OK(heapwalk_walker_reload_images(walker));
    Node *top = node(&in_program, (Node *)stdin);
    const heapwalk_size *size = measure(walker, top);
    CHECK(size->is_complete && size->objects == 1 && size->static_objects == 2);
    heapwalk_graph *graph;
    const heapwalk_nodes *nodes;
    OK(heapwalk_capture(walker, &(heapwalk_root)HEAPWALK_ROOT(top), 1, &graph));
    OK(heapwalk_graph_top_retainers(graph, 1, &nodes));
    REFUSED(heapwalk_read((void *)8, &(char){0}, 1), HEAPWALK_UNREADABLE, "cannot read");
}

static void *fork_children(void *nothing) {
    for (int round = 0; round < FORKS; round++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            alarm(30);
            use_heapwalk();
            _exit(0);
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    return nothing;
}

static void no_child_waits_for_the_loader(void) {
    pthread_t busy, forking[FORKING_THREADS];
    CHECK(pthread_create(&busy, NULL, list_libraries, NULL) == 0);
    CHECK(pthread_create(&busy, NULL, load_libraries, NULL) == 0);
    for (int index = 0; index < FORKING_THREADS; index++)
        CHECK(pthread_create(&forking[index], NULL, fork_children, NULL) == 0);
    for (int index = 0; index < FORKING_THREADS; index++)
        CHECK(pthread_join(forking[index], NULL) == 0);
    _exit(0);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    library_path = arguments[1];
    RUN(no_child_waits_for_the_loader);
    return report();
}
