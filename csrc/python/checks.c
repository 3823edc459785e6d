/* Which faults a call is checked for: what isobit.unchecked_integers and np.errstate say. */
#include "python/binding.h"

/* np.geterr would take longer than a small call, so it is asked only when the state is another object. */
static int read_errstate(unsigned *faults) {
    static PyObject *last_state;
    static unsigned last_faults;
    PyObject *state;
    if (PyContextVar_Get(ib_py_hooks.errstate, Py_None, &state) < 0) return -1;
    if (state == last_state) {
        *faults = last_faults;
        Py_DECREF(state);
        return 0;
    }
    PyObject *answer = PyObject_CallNoArgs(ib_py_hooks.raised_by_errstate);
    int divide, over, invalid, under;
    const bool parsed = answer && PyArg_ParseTuple(answer, "pppp", &divide, &over, &invalid, &under);
    Py_XDECREF(answer);
    if (!parsed) {
        Py_DECREF(state);
        return -1;
    }
    *faults = last_faults = (divide ? IB_FAULT_POLE : 0) | (over ? IB_FAULT_HUGE : 0) |
                            (invalid ? IB_FAULT_INVALID : 0) | (under ? IB_FAULT_TINY : 0);
    Py_XSETREF(last_state, state);
    return 0;
}

/* Whether the caller asked for this very op: see FOLLOWS_ERRSTATE in isobit/_runtime/error_modes.py. */
static bool follows_errstate(void) {
    bool follows = true;
    PyFrameObject *frame = (PyFrameObject *)Py_XNewRef(PyEval_GetFrame());
    while (follows && frame && ib_py_is_our_frame(frame)) {
        PyObject *globals = PyFrame_GetGlobals(frame);
        follows = PyDict_GetItemString(globals, "FOLLOWS_ERRSTATE") == Py_True;
        Py_DECREF(globals);
        Py_SETREF(frame, PyFrame_GetBack(frame));
    }
    Py_XDECREF(frame);
    return follows;
}

int ib_py_read_checks(unsigned *checks) {
    PyObject *unchecked;
    unsigned floats;
    if (read_errstate(&floats) < 0 ||
        PyContextVar_Get(ib_py_hooks.unchecked_integers, Py_False, &unchecked) < 0)
        return -1;
    *checks = unchecked == Py_True ? IB_FAULT_POWER : IB_INTEGER_FAULTS;
    Py_DECREF(unchecked);
    if (floats && follows_errstate()) *checks |= floats;
    return 0;
}

static PyObject *checks_floats(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    unsigned checks;
    return ib_py_read_checks(&checks) < 0 ? NULL : PyBool_FromLong(checks & IB_FLOAT_FAULTS);
}

PyMethodDef ib_py_check_functions[] = {
    {"checks_floats", checks_floats, METH_NOARGS,
     "Whether np.errstate makes any float error of this call raise."},
    {0},
};
