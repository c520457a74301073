/* Hands the library the numbers of this interpreter, from its own headers. */
#include <patchlevel.h>
#if PY_VERSION_HEX < 0x030a0000 || PY_VERSION_HEX >= 0x030f0000 || defined(PYPY_VERSION) || defined(GRAALVM_PYTHON)
#pragma message "This is Python " PY_VERSION
#error "heapwalk knows only CPython 3.10 to 3.14"
#endif

#define Py_BUILD_CORE_MODULE
#include "native.h"

#ifdef Py_GIL_DISABLED
#error "heapwalk does not know the free-threaded build of CPython"
#endif

#define SINCE(minor) (PY_MINOR_VERSION >= (minor))

/* The interpreter builds its private headers without this warning. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_moduleobject.h>
#include <structmember.h>
#if SINCE(11)
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#endif
#if SINCE(13)
#include <internal/pycore_setobject.h>
#endif
#if SINCE(14)
#include <internal/pycore_interpframe.h>
#endif

#define NUMBER(name, value) {sizeof(heapwalk_entry), (name), (uint64_t)(value), 0}
#define ABSENT(name) NUMBER(name, 0)
#define CONSTANT(name) NUMBER(#name, name)
#define SIZE(type) NUMBER(#type, sizeof(type))
#define ADDRESS(symbol) NUMBER(#symbol, (uintptr_t)&symbol)
#define MEMBER(type, member) NUMBER(#type "." #member, offsetof(type, member))
#define MEMBER_AS(name, type, member) NUMBER(name, offsetof(type, member))
/* A pointer that each object of a type owns, as "type:attribute". */
#define OWNS MEMBER_AS
#define GENERATOR_OWNS(attribute, member)                 \
    OWNS("generator:" attribute, PyGenObject, member),    \
    OWNS("coroutine:" attribute, PyGenObject, member),    \
    OWNS("async_generator:" attribute, PyGenObject, member)

#if !SINCE(11)
/* No installed header of 3.10 declares this, and that version no longer changes. */
typedef struct {
    Py_ssize_t references, size;
    void *lookup;
    Py_ssize_t usable, count;
    char indices[];
} Keys;
#endif

/* The bits that a bit field takes in a string's state. */
#define STATE_BITS(field, all_ones)                   \
    __extension__({                                   \
        PyASCIIObject text_;                          \
        uint32_t bits_;                               \
        memset(&text_, 0, sizeof text_);              \
        text_.state.field = (all_ones);               \
        memcpy(&bits_, &text_.state, sizeof bits_);   \
        bits_;                                        \
    })

/* All classes written in Python share one, which no header names. */
static traverseproc traverse_of_classes(void) {
    PyObject *class = PyObject_CallFunction((PyObject *)&PyType_Type, "s(){}", "probe");
    traverseproc traverse = class ? ((PyTypeObject *)class)->tp_traverse : NULL;
    Py_XDECREF(class);
    return traverse;
}

static int make_walker(const heapwalk_entry *entries, size_t count, bool is_whole_heap, heapwalk_walker **out) {
    heapwalk_status status = heapwalk_cpython_walker_new(entries, count, &this_interpreter, is_whole_heap, out);
    if (status != HEAPWALK_UNSUPPORTED) return check(status);
    PyErr_SetString(PyExc_ImportError, heapwalk_last_error());
    return -1;
}

/* Private structs can change within a minor version, and the interpreter's own is the likeliest. */
static int check_headers(PyInterpreterState *interpreter, PyThreadState *first_thread, PyObject *modules) {
    if (first_thread == PyInterpreterState_ThreadHead(interpreter) && modules == PyImport_GetModuleDict() &&
        interpreter->gc.callbacks && PyList_CheckExact(interpreter->gc.callbacks))
        return 0;
    PyErr_Format(PyExc_ImportError, "heapwalk was built for CPython %s, whose layout differs from that of %s: "
                 "build it again", PY_VERSION, Py_GetVersion());
    return -1;
}

int make_walkers(State *state) {
    PyInterpreterState *interpreter = PyInterpreterState_Get();
#if SINCE(11)
    PyThreadState **first_thread = &interpreter->threads.head;
#else
    PyThreadState **first_thread = &interpreter->tstate_head;
#endif
#if SINCE(12)
    PyObject *modules = interpreter->imports.modules;
#else
    PyObject *modules = interpreter->modules;
#endif
    if (check_headers(interpreter, *first_thread, modules) < 0) return -1;
    state->modules = Py_NewRef(modules);
    state->name_key = PyUnicode_InternFromString("__name__");
    traverseproc subtype_traverse = state->name_key ? traverse_of_classes() : NULL;
    if (!subtype_traverse) return -1;

    const heapwalk_entry entries[] = {
        CONSTANT(PY_VERSION_HEX), SIZE(void *), ABSENT("Py_GIL_DISABLED"),
#include "objects.h"
#include "frames.h"
        NUMBER("subtype_traverse", (uintptr_t)subtype_traverse),
        NUMBER("__name__", (uintptr_t)state->name_key),
        NUMBER("sys.modules", (uintptr_t)state->modules),
        NUMBER("threads.head", (uintptr_t)first_thread),
        NUMBER("generation", (uintptr_t)&interpreter->gc.permanent_generation.head),
/* The first releases of 3.14 had an incremental collector. */
#if PY_VERSION_HEX >= 0x030e0000 && PY_VERSION_HEX < 0x030e0500
        NUMBER("generation", (uintptr_t)&interpreter->gc.young.head),
        NUMBER("generation", (uintptr_t)&interpreter->gc.old[0].head),
        NUMBER("generation", (uintptr_t)&interpreter->gc.old[1].head),
#else
        NUMBER("generation", (uintptr_t)&interpreter->gc.generations[0].head),
        NUMBER("generation", (uintptr_t)&interpreter->gc.generations[1].head),
        NUMBER("generation", (uintptr_t)&interpreter->gc.generations[2].head),
#endif
    };
    size_t count = sizeof entries / sizeof *entries;
    if (make_walker(entries, count, false, &state->of_values) < 0) return -1;
    return make_walker(entries, count, true, &state->of_heap);
}
