/* The assertions. A failure is an AssertionError with the library's message. */
#include "native.h"

static PyObject *check_size(PyObject *Py_UNUSED(module), PyObject *arguments) {
    heapwalk_graph *graph;
    const char *name;
    Py_ssize_t most;
    if (!PyArg_ParseTuple(arguments, "O&sn", to_graph, &graph, &name, &most)) return NULL;
    return none_if_ok(UNLOCKED(heapwalk_check_graph_size(HEAPWALK_LANGUAGE_PYTHON, name, graph, (uint64_t)most)));
}

static PyObject *check_baseline(PyObject *Py_UNUSED(module), PyObject *arguments) {
    heapwalk_graph *graph;
    const char *name, *path;
    int percent, is_tight;
    if (!PyArg_ParseTuple(arguments, "O&syip", to_graph, &graph, &name, &path, &percent, &is_tight)) return NULL;
    /* It reads the environment, which another thread could be changing if it had the lock. */
    return none_if_ok(heapwalk_check_baseline(HEAPWALK_LANGUAGE_PYTHON, name, graph, path, (uint32_t)percent, is_tight));
}

static PyObject *new_growth(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    Py_ssize_t warm_up, steps;
    heapwalk_growth *growth;
    if (!PyArg_ParseTuple(arguments, "snn", &name, &warm_up, &steps)) return NULL;
    heapwalk_status status = heapwalk_growth_new(HEAPWALK_LANGUAGE_PYTHON, name, (uint64_t)warm_up, (uint64_t)steps, &growth);
    return check(status) < 0 ? NULL : wrap_growth(growth);
}

static PyObject *add_reading(PyObject *Py_UNUSED(module), PyObject *arguments) {
    heapwalk_growth *growth;
    heapwalk_graph *graph;
    uint64_t steps;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_growth, &growth, to_graph, &graph)) return NULL;
    return check(heapwalk_growth_add(growth, graph, &steps)) < 0 ? NULL : PyLong_FromUnsignedLongLong(steps);
}

PyMethodDef check_methods[] = {
    {"check_size", check_size, METH_VARARGS, NULL},
    {"check_baseline", check_baseline, METH_VARARGS, NULL},
    {"new_growth", new_growth, METH_VARARGS, NULL},
    {"add_reading", add_reading, METH_VARARGS, NULL},
    {0},
};
