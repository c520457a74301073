/* The module heapwalk._native, its state, and its errors. */
#include "native.h"

#include <link.h>

static PyObject *exception_for(heapwalk_status status, const char *message) {
    switch (status) {
    case HEAPWALK_BAD_ARGUMENT: return PyExc_ValueError;
    case HEAPWALK_NOT_FOUND: return PyExc_LookupError;
    case HEAPWALK_CHECK_FAILED: return PyExc_AssertionError;
    case HEAPWALK_BAD_FILE:
    case HEAPWALK_NO_SNAPSHOT: return PyExc_OSError;
    default: return strstr(message, "out of memory") ? PyExc_MemoryError : PyExc_RuntimeError;
    }
}

int check(heapwalk_status status) {
    if (status == HEAPWALK_OK) return 0;
    const char *message = heapwalk_last_error();
    PyErr_SetString(exception_for(status, message), message);
    return -1;
}

PyObject *none_if_ok(heapwalk_status status) {
    return check(status) < 0 ? NULL : Py_NewRef(Py_None);
}

static int count_changes(struct dl_phdr_info *first_library, size_t size, void *changes) {
    (void)size;
    *(unsigned long long *)changes = first_library->dlpi_adds + first_library->dlpi_subs;
    return 1;
}

/* An extension that was imported since the last walk has static objects too. */
State *state_for_a_walk(PyObject *module) {
    State *state = PyModule_GetState(module);
    unsigned long long changes = 0;
    dl_iterate_phdr(count_changes, &changes);
    if (changes != state->library_changes && (check(heapwalk_walker_reload_images(state->of_values)) < 0 ||
                                              check(heapwalk_walker_reload_images(state->of_heap)) < 0))
        return NULL;
    state->library_changes = changes;
    return state;
}

static int start(PyObject *module) {
    PyMethodDef *groups[] = {walk_methods, graph_methods, check_methods, snapshot_methods};
    for (size_t index = 0; index < sizeof groups / sizeof *groups; index++)
        if (PyModule_AddFunctions(module, groups[index]) < 0) return -1;
    return make_walkers(PyModule_GetState(module));
}

static void end(void *module) {
    State *state = PyModule_GetState(module);
    heapwalk_walker_free(state->of_values);
    heapwalk_walker_free(state->of_heap);
    Py_XDECREF(state->modules);
    Py_XDECREF(state->name_key);
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)start}, {0, NULL}};
static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, .m_name = "heapwalk._native", .m_size = sizeof(State), .m_slots = slots, .m_free = end,
};

PyMODINIT_FUNC PyInit__native(void) {
    return PyModuleDef_Init(&definition);
}
