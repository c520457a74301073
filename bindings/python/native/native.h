/* What the files of the extension share. */
#ifndef HEAPWALK_NATIVE_H
#define HEAPWALK_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <heapwalk_packages.h>

/* Each interpreter has its own. */
typedef struct {
    heapwalk_walker *of_values, *of_heap;
    /* The walkers know these by their addresses. */
    PyObject *modules, *name_key;
    /* How many modules there were when the walkers last learnt where libraries lie. */
    Py_ssize_t module_count;
} State;

/* layout.c: makes the walkers. Returns -1 with an exception. */
int make_walkers(State *state);

/* interpreter.c */
extern const heapwalk_interpreter this_interpreter;

/* module.c: each of these returns null, or -1, with an exception. */
int check(heapwalk_status status);
PyObject *none_if_ok(heapwalk_status status);
State *state_for_a_walk(PyObject *module);

/* Defines wrap_NAME, whose capsule owns the handle even if it cannot be made, and to_NAME for the `O&` of
 * PyArg_ParseTuple. The capsule holds the handle's address with the bits of `mask` flipped. */
#define HANDLE(name, mask)                                                                          \
    static inline int to_##name(PyObject *capsule, heapwalk_##name **out) {                         \
        void *held = PyCapsule_GetPointer(capsule, "heapwalk." #name);                              \
        *out = (heapwalk_##name *)((uintptr_t)held ^ (mask));                                       \
        return held != NULL;                                                                        \
    }                                                                                               \
    static inline void destroy_##name(PyObject *capsule) {                                          \
        heapwalk_##name *handle;                                                                    \
        if (to_##name(capsule, &handle)) heapwalk_##name##_free(handle);                            \
    }                                                                                               \
    static inline PyObject *wrap_##name(heapwalk_##name *handle) {                                  \
        void *held = (void *)((uintptr_t)handle ^ (mask));                                          \
        PyObject *capsule = PyCapsule_New(held, "heapwalk." #name, destroy_##name);                 \
        if (!capsule) heapwalk_##name##_free(handle);                                               \
        return capsule;                                                                             \
    }
HANDLE(graph, 0)
HANDLE(growth, 0)
/* What takes the snapshots is no part of the program, and a plain pointer to it would be a gap in each. */
HANDLE(background, UINTPTR_MAX)
HANDLE(schedule, UINTPTR_MAX)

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
