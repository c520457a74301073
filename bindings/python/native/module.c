/* The module heapwalk._native, its state, and its errors. */
#include "native.h"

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

/* An extension that was imported since the last walk has static objects too. */
State *state_for_a_walk(PyObject *module) {
    State *state = PyModule_GetState(module);
    Py_ssize_t module_count = PyDict_Size(state->modules);
    if (module_count < 0) return NULL;
    if (module_count == state->module_count) return state;
    heapwalk_status status;
    /* A thread that has the loader's lock may be waiting for the interpreter's, in a callback from ctypes. */
    Py_BEGIN_ALLOW_THREADS
    status = heapwalk_walker_reload_images(state->of_values);
    if (status == HEAPWALK_OK) status = heapwalk_walker_reload_images(state->of_heap);
    Py_END_ALLOW_THREADS
    if (check(status) < 0) return NULL;
    state->module_count = module_count;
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
