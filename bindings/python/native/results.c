/* Turns the library's results into tuples. */
#include "native.h"

typedef unsigned long long Count;
typedef PyObject *Convert(const void *item);

static PyObject *tuple_of(const void *items, size_t count, Convert *convert) {
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t index = 0; tuple && index < count; index++) {
        PyObject *item = convert(((const void *const *)items)[index]);
        if (item) PyTuple_SET_ITEM(tuple, index, item);
        else Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *of_gap(const void *item) {
    return PyUnicode_FromString(((const heapwalk_gap *)item)->text);
}

static PyObject *of_skip(const void *item) {
    return PyUnicode_FromString(((const heapwalk_skip *)item)->text);
}

static PyObject *of_node(const void *item) {
    const heapwalk_node *node = item;
    if (!node) Py_RETURN_NONE;
    return Py_BuildValue("KsKKKOzI", (Count)node->id, node->type_name, (Count)node->bytes, (Count)node->external_bytes,
                         (Count)node->retained_bytes, node->is_static ? Py_True : Py_False, node->allocation_file,
                         (unsigned)node->allocation_line);
}

static PyObject *of_edge(const void *item) {
    const heapwalk_edge *edge = item;
    return Py_BuildValue("O&sO&", of_node, edge->source, edge->label, of_node, edge->target);
}

static PyObject *of_row(const void *item) {
    const heapwalk_census_row *row = item;
    return Py_BuildValue("sKKK", row->type_name, (Count)row->count, (Count)row->bytes, (Count)row->retained_bytes);
}

PyObject *take_size(const heapwalk_size *size) {
    PyObject *gaps = tuple_of(size->gaps, size->gap_count, of_gap);
    PyObject *skips = gaps ? tuple_of(size->skips, size->skip_count, of_skip) : NULL;
    PyObject *result = Py_BuildValue("KKKKONNs", (Count)size->bytes, (Count)size->external_bytes, (Count)size->objects,
                                     (Count)size->static_bytes, size->is_complete ? Py_True : Py_False, gaps, skips,
                                     size->text);
    heapwalk_size_free(size);
    return result;
}

PyObject *take_node(const heapwalk_node *node) {
    PyObject *result = of_node(node);
    heapwalk_node_free(node);
    return result;
}

PyObject *take_nodes(const heapwalk_nodes *nodes) {
    PyObject *result = tuple_of(nodes->items, nodes->count, of_node);
    heapwalk_nodes_free(nodes);
    return result;
}

PyObject *take_edges(const heapwalk_edges *edges) {
    PyObject *result = Py_BuildValue("Ns", tuple_of(edges->items, edges->count, of_edge), edges->text);
    heapwalk_edges_free(edges);
    return result;
}

PyObject *take_census(const heapwalk_census *census) {
    PyObject *result = tuple_of(census->items, census->count, of_row);
    heapwalk_census_free(census);
    return result;
}
