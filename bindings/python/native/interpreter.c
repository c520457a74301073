/* What a walk asks of the running interpreter. None of it runs Python code. */
#include "native.h"

/* Every version exports this, and some declare it only for themselves. */
PyAPI_FUNC(PyObject *) _PyTraceMalloc_GetTraceback(unsigned int domain, uintptr_t block);

enum { DOMAIN_OF_PYTHON = 0, NOT_TRACING = -2 };

static void traverse(const void *object, const void *type, heapwalk_visit_callback *visit, void *context) {
    if (PyObject_IS_GC((PyObject *)object))
        ((const PyTypeObject *)type)->tp_traverse((PyObject *)object, (visitproc)visit, context);
}

/* No block lies at 0, so this changes nothing. */
static bool is_tracing(void) {
    return PyTraceMalloc_Untrack(DOMAIN_OF_PYTHON, 0) != NOT_TRACING;
}

static void allocation_stack(const void *block, heapwalk_line_callback *line, void *context) {
    /* The answer is made of new tuples, which could start a collection, and so finalizers. */
    int was_collecting = PyGC_Disable();
    PyObject *calls = _PyTraceMalloc_GetTraceback(DOMAIN_OF_PYTHON, (uintptr_t)block);
    if (was_collecting) PyGC_Enable();
    if (!calls) {
        PyErr_Clear();
        return;
    }
    for (Py_ssize_t index = PyTuple_Check(calls) ? PyTuple_GET_SIZE(calls) : 0; index--;) {
        PyObject *call = PyTuple_GET_ITEM(calls, index);
        line(PyTuple_GET_ITEM(call, 0), (uint32_t)PyLong_AsUnsignedLongMask(PyTuple_GET_ITEM(call, 1)), context);
    }
    Py_DECREF(calls);
}

const heapwalk_interpreter this_interpreter = {sizeof this_interpreter, traverse, is_tracing, allocation_stack};
