/* The calls that read objects. Each keeps the interpreter's lock, so no other thread changes any. */
#include "native.h"

/* Parses (value, name, names of types to skip). The walker is the caller's to free. */
static heapwalk_walker *begin(PyObject *module, PyObject *arguments, heapwalk_root *root) {
    PyObject *skipped;
    *root = (heapwalk_root){.struct_size = sizeof *root};
    if (!PyArg_ParseTuple(arguments, "OsO!", &root->address, &root->name, &PyTuple_Type, &skipped)) return NULL;
    State *state = state_for_a_walk(module);
    heapwalk_walker *walker;
    if (!state || check(heapwalk_walker_clone(state->of_values, &walker)) < 0) return NULL;
    for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(skipped); index++) {
        const char *type_name = PyUnicode_AsUTF8(PyTuple_GET_ITEM(skipped, index));
        if (!type_name || check(heapwalk_walker_skip_type(walker, type_name)) < 0) {
            heapwalk_walker_free(walker);
            return NULL;
        }
    }
    return walker;
}

static int finish(heapwalk_walker *walker, heapwalk_status status) {
    heapwalk_walker_free(walker);
    return check(status);
}

static PyObject *measure(PyObject *module, PyObject *arguments) {
    heapwalk_root root;
    const heapwalk_size *size;
    heapwalk_walker *walker = begin(module, arguments, &root);
    return !walker || finish(walker, heapwalk_measure(walker, &root, 1, &size)) < 0 ? NULL : take_size(size);
}

static PyObject *retained(PyObject *module, PyObject *arguments) {
    heapwalk_root root;
    const heapwalk_size *size;
    heapwalk_walker *walker = begin(module, arguments, &root);
    return !walker || finish(walker, heapwalk_retained_by_counts(walker, &root, &size)) < 0 ? NULL : take_size(size);
}

static PyObject *capture(PyObject *module, PyObject *arguments) {
    heapwalk_root root;
    heapwalk_graph *graph;
    heapwalk_walker *walker = begin(module, arguments, &root);
    return !walker || finish(walker, heapwalk_capture(walker, &root, 1, &graph)) < 0 ? NULL : wrap_graph(graph);
}

static PyObject *capture_heap(PyObject *module, PyObject *Py_UNUSED(nothing)) {
    heapwalk_graph *graph;
    State *state = state_for_a_walk(module);
    return !state || check(heapwalk_capture_heap(state->of_heap, &graph)) < 0 ? NULL : wrap_graph(graph);
}

PyMethodDef walk_methods[] = {
    {"measure", measure, METH_VARARGS, NULL},
    {"retained", retained, METH_VARARGS, NULL},
    {"capture", capture, METH_VARARGS, NULL},
    {"capture_heap", capture_heap, METH_NOARGS, NULL},
    {0},
};
