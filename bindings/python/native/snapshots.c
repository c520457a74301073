/* Snapshots in a forked child, and the schedule that tells a watcher when one is due. */
#include "native.h"

static int to_plan(PyObject *numbers, heapwalk_plan *plan) {
    Py_ssize_t deadline, every, memory_limit;
    int keep;
    *plan = (heapwalk_plan){.struct_size = sizeof *plan};
    if (!PyArg_ParseTuple(numbers, "ysniinn", &plan->path, &plan->name, &deadline, &keep, &plan->signal, &every,
                          &memory_limit))
        return 0;
    plan->deadline_milliseconds = (uint64_t)deadline;
    plan->keep = (uint32_t)keep;
    plan->every_milliseconds = (uint64_t)every;
    plan->memory_limit = (uint64_t)memory_limit;
    return 1;
}

/* This thread has the interpreter's lock at the fork, so no object is half changed in the child. */
static PyObject *start_snapshot(PyObject *module, PyObject *arguments) {
    heapwalk_plan plan;
    heapwalk_background *background;
    int is_at_exit;
    if (!PyArg_ParseTuple(arguments, "O&p", to_plan, &plan, &is_at_exit)) return NULL;
    State *state = state_for_a_walk(module);
    if (!state || check(heapwalk_snapshot_heap_in_background(state->of_heap, &plan, is_at_exit, &background)) < 0)
        return NULL;
    return wrap_background(background);
}

static PyObject *is_finished(PyObject *Py_UNUSED(module), PyObject *capsule) {
    heapwalk_background *background;
    bool is_so;
    if (!to_background(capsule, &background) || check(heapwalk_background_is_finished(background, &is_so)) < 0) return NULL;
    return PyBool_FromLong(is_so);
}

static PyObject *wait_for(PyObject *Py_UNUSED(module), PyObject *capsule) {
    heapwalk_background *background;
    return to_background(capsule, &background) ? none_if_ok(UNLOCKED(heapwalk_background_wait(background))) : NULL;
}

static PyObject *new_schedule(PyObject *Py_UNUSED(module), PyObject *numbers) {
    heapwalk_plan plan;
    heapwalk_schedule *schedule;
    if (!to_plan(numbers, &plan) || check(heapwalk_schedule_new(&plan, &schedule)) < 0) return NULL;
    return wrap_schedule(schedule);
}

static PyObject *becomes_due(PyObject *Py_UNUSED(module), PyObject *arguments) {
    heapwalk_schedule *schedule;
    unsigned int milliseconds;
    bool is_due;
    if (!PyArg_ParseTuple(arguments, "O&I", to_schedule, &schedule, &milliseconds)) return NULL;
    return check(UNLOCKED(heapwalk_schedule_wait(schedule, milliseconds, &is_due))) < 0 ? NULL : PyBool_FromLong(is_due);
}

PyMethodDef snapshot_methods[] = {
    {"start_snapshot", start_snapshot, METH_VARARGS, NULL},
    {"is_finished", is_finished, METH_O, NULL},
    {"wait_for", wait_for, METH_O, NULL},
    {"new_schedule", new_schedule, METH_O, NULL},
    {"becomes_due", becomes_due, METH_VARARGS, NULL},
    {0},
};
