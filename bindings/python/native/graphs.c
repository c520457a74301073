/* The questions to a graph. It is a copy, so other threads go on while they are answered. */
#include "native.h"

static PyObject *size(PyObject *Py_UNUSED(module), PyObject *capsule) {
    heapwalk_graph *graph;
    const heapwalk_size *found;
    return !to_graph(capsule, &graph) || check(UNLOCKED(heapwalk_graph_size(graph, &found))) < 0 ? NULL : take_size(found);
}

static PyObject *census(PyObject *Py_UNUSED(module), PyObject *capsule) {
    heapwalk_graph *graph;
    const heapwalk_census *rows;
    return !to_graph(capsule, &graph) || check(UNLOCKED(heapwalk_graph_census(graph, &rows))) < 0 ? NULL : take_census(rows);
}

static PyObject *node_at(PyObject *Py_UNUSED(module), PyObject *arguments) {
    heapwalk_graph *graph;
    PyObject *object;
    const heapwalk_node *node;
    if (!PyArg_ParseTuple(arguments, "O&O", to_graph, &graph, &object)) return NULL;
    heapwalk_status status = UNLOCKED(heapwalk_graph_node_at(graph, object, &node));
    if (status == HEAPWALK_NOT_FOUND) Py_RETURN_NONE;
    return check(status) < 0 ? NULL : take_node(node);
}

static PyObject *top_retainers(PyObject *Py_UNUSED(module), PyObject *arguments) {
    heapwalk_graph *graph;
    Py_ssize_t limit;
    const heapwalk_nodes *nodes;
    if (!PyArg_ParseTuple(arguments, "O&n", to_graph, &graph, &limit)) return NULL;
    return check(UNLOCKED(heapwalk_graph_top_retainers(graph, (size_t)limit, &nodes))) < 0 ? NULL : take_nodes(nodes);
}

static PyObject *find(PyObject *Py_UNUSED(module), PyObject *arguments) {
    heapwalk_graph *graph;
    const char *type_name;
    Py_ssize_t limit;
    const heapwalk_nodes *nodes;
    if (!PyArg_ParseTuple(arguments, "O&sn", to_graph, &graph, &type_name, &limit)) return NULL;
    return check(UNLOCKED(heapwalk_graph_find_type(graph, type_name, (size_t)limit, &nodes))) < 0 ? NULL : take_nodes(nodes);
}

static PyObject *path(PyObject *Py_UNUSED(module), PyObject *arguments) {
    heapwalk_graph *graph;
    unsigned long long id;
    const heapwalk_edges *steps;
    if (!PyArg_ParseTuple(arguments, "O&K", to_graph, &graph, &id)) return NULL;
    return check(UNLOCKED(heapwalk_graph_path(graph, id, &steps))) < 0 ? NULL : take_edges(steps);
}

typedef heapwalk_status Neighbours(const heapwalk_graph *, uint64_t, size_t, const heapwalk_edges **);

static PyObject *neighbours(PyObject *arguments, Neighbours *ask) {
    heapwalk_graph *graph;
    unsigned long long id;
    Py_ssize_t limit;
    const heapwalk_edges *found;
    if (!PyArg_ParseTuple(arguments, "O&Kn", to_graph, &graph, &id, &limit)) return NULL;
    return check(UNLOCKED(ask(graph, id, (size_t)limit, &found))) < 0 ? NULL : take_edges(found);
}

static PyObject *edges(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return neighbours(arguments, heapwalk_graph_edges);
}

static PyObject *retainers(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return neighbours(arguments, heapwalk_graph_retainers);
}

static PyObject *write_file(PyObject *arguments, heapwalk_status (*write)(const heapwalk_graph *, const char *)) {
    heapwalk_graph *graph;
    const char *file;
    if (!PyArg_ParseTuple(arguments, "O&y", to_graph, &graph, &file)) return NULL;
    return none_if_ok(UNLOCKED(write(graph, file)));
}

static PyObject *append(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return write_file(arguments, heapwalk_graph_append);
}

static PyObject *draw(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return write_file(arguments, heapwalk_graph_draw);
}

PyMethodDef graph_methods[] = {
    {"size", size, METH_O, NULL},
    {"census", census, METH_O, NULL},
    {"node_at", node_at, METH_VARARGS, NULL},
    {"top_retainers", top_retainers, METH_VARARGS, NULL},
    {"find", find, METH_VARARGS, NULL},
    {"path", path, METH_VARARGS, NULL},
    {"edges", edges, METH_VARARGS, NULL},
    {"retainers", retainers, METH_VARARGS, NULL},
    {"append", append, METH_VARARGS, NULL},
    {"draw", draw, METH_VARARGS, NULL},
    {0},
};
