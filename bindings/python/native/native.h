/* What the files of the extension share. */
#ifndef HEAPWALK_NATIVE_H
#define HEAPWALK_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <heapwalk.h>

/* Each interpreter has its own. */
typedef struct {
    heapwalk_walker *of_values, *of_heap;
    /* The walkers know these by their addresses. */
    PyObject *modules, *name_key;
    /* How many libraries had been loaded and unloaded when the walkers last learnt where they lie. */
    unsigned long long library_changes;
} State;

/* layout.c: makes the walkers. Returns -1 with an exception. */
int make_walkers(State *state);

/* interpreter.c */
extern const heapwalk_interpreter this_interpreter;

/* module.c: each of these returns null, or -1, with an exception. */
int check(heapwalk_status status);
PyObject *none_if_ok(heapwalk_status status);
State *state_for_a_walk(PyObject *module);
/* A capsule that owns `handle`, even if it cannot be made. */
PyObject *wrap(void *handle, const char *name, PyCapsule_Destructor destroy, void (*release)(void *));

/* Defines wrap_NAME, and to_NAME for the `O&` of PyArg_ParseTuple. */
#define HANDLE(name)                                                                            \
    static inline void release_##name(void *handle) { heapwalk_##name##_free(handle); }         \
    static inline void destroy_##name(PyObject *capsule) {                                      \
        release_##name(PyCapsule_GetPointer(capsule, "heapwalk." #name));                       \
    }                                                                                           \
    static inline PyObject *wrap_##name(heapwalk_##name *handle) {                              \
        return wrap(handle, "heapwalk." #name, destroy_##name, release_##name);                 \
    }                                                                                           \
    static inline int to_##name(PyObject *capsule, heapwalk_##name **out) {                     \
        return (*out = PyCapsule_GetPointer(capsule, "heapwalk." #name)) != NULL;               \
    }
HANDLE(graph)
HANDLE(growth)
HANDLE(background)
HANDLE(schedule)

/* For a call that reads no object, so that other threads go on. */
#define UNLOCKED(call)                                 \
    __extension__({                                    \
        PyThreadState *thread_ = PyEval_SaveThread();  \
        heapwalk_status status_ = (call);              \
        PyEval_RestoreThread(thread_);                 \
        status_;                                       \
    })

/* results.c: each frees its argument, and gives the tuples that _native.pyi describes. */
PyObject *take_size(const heapwalk_size *size);
PyObject *take_node(const heapwalk_node *node);
PyObject *take_nodes(const heapwalk_nodes *nodes);
PyObject *take_edges(const heapwalk_edges *edges);
PyObject *take_census(const heapwalk_census *census);

extern PyMethodDef walk_methods[], graph_methods[], check_methods[], snapshot_methods[];

#endif
