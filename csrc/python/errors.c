/* Statuses, signals and faults become exceptions and warnings, here and nowhere else. */
#include "python/binding.h"

#include <pthread.h>
#include <unistd.h>

#include "core/faults.h"
#include "core/interrupt.h"

PyObject *ib_py_device_error;
static PyObject *overflow_error, *division_error;

static unsigned long main_thread;

static void adopt_forking_thread(void) { main_thread = PyThread_get_thread_ident(); }

/* Only the main thread runs handlers. Another that took the GIL during shutdown would end on the spot, while
 * the pool's workers still used its stack. */
static bool signal_handler_raises(void) {
    if (PyThread_get_thread_ident() != main_thread) return false;
    const PyGILState_STATE gil = PyGILState_Ensure();
    const pid_t process = getpid();
    if (PyErr_CheckSignals() == 0 && getpid() != process)
        PyErr_SetString(PyExc_RuntimeError, "a signal handler forked during this call, and the child "
                                            "lacks the threads that were sharing its work");
    const bool raises = PyErr_Occurred() != NULL;
    PyGILState_Release(gil);
    return raises;
}

static int watch_for_signals(void) {
    PyObject *threading = PyImport_ImportModule("threading");
    PyObject *thread = threading ? PyObject_CallMethod(threading, "main_thread", NULL) : NULL;
    PyObject *ident = thread ? PyObject_GetAttrString(thread, "ident") : NULL;
    if (ident) main_thread = PyLong_AsUnsignedLong(ident);
    Py_XDECREF(ident);
    Py_XDECREF(thread);
    Py_XDECREF(threading);
    pthread_atfork(NULL, NULL, adopt_forking_thread);
    ib_interrupt_hook = signal_handler_raises;
    return PyErr_Occurred() ? -1 : 0;
}

/* Each is also a FloatingPointError, as NumPy's is where np.errstate says "raise". */
static int add_integer_error(PyObject *module, PyObject **error, const char *name, PyObject *kind,
                             const char *doc) {
    PyObject *bases = PyTuple_Pack(2, kind, PyExc_FloatingPointError);
    *error = bases ? PyErr_NewExceptionWithDoc(name, doc, bases, NULL) : NULL;
    Py_XDECREF(bases);
    return PyModule_AddObjectRef(module, name + strlen("isobit."), *error);
}

int ib_py_errors_init(PyObject *module) {
    if (watch_for_signals() < 0) return -1;
    if (add_integer_error(module, &overflow_error, "isobit.IntegerOverflowError", PyExc_OverflowError,
                          "An integer dtype cannot hold the result of an operation or a cast.") < 0 ||
        add_integer_error(module, &division_error, "isobit.IntegerDivisionError", PyExc_ZeroDivisionError,
                          "An integer was divided by zero.") < 0)
        return -1;
    ib_py_device_error = PyErr_NewExceptionWithDoc(
        "isobit.DeviceError", "A device, or a library that it needs, is missing or has failed.",
        PyExc_RuntimeError, NULL);
    return PyModule_AddObjectRef(module, "DeviceError", ib_py_device_error);
}

int ib_py_check(ib_status status, const ib_error *err) {
    PyObject *type = NULL;
    switch (status) {
    case IB_OK: return 0;
    case IB_EHOOK: return -1;
    case IB_EVALUE: type = PyExc_ValueError; break;
    case IB_ETYPE: type = PyExc_TypeError; break;
    case IB_EINDEX: type = PyExc_IndexError; break;
    case IB_EOVERFLOW: type = overflow_error; break;
    case IB_EDIVISION: type = division_error; break;
    case IB_EFLOAT: type = PyExc_FloatingPointError; break;
    case IB_EMEMORY: type = PyExc_MemoryError; break;
    case IB_EDEVICE: type = ib_py_device_error; break;
    }
    PyErr_Format(type, "%s", err->message); /* unlike PyErr_SetString, it survives a cut-off UTF-8 sequence */
    return -1;
}

bool ib_py_is_our_frame(PyFrameObject *frame) {
    PyObject *globals = PyFrame_GetGlobals(frame), *package = PyDict_GetItemString(globals, "__package__");
    const char *name = package && PyUnicode_Check(package) ? PyUnicode_AsUTF8(package) : NULL;
    const bool ours = name && (strcmp(name, "isobit") == 0 || strncmp(name, "isobit.", 7) == 0);
    Py_DECREF(globals);
    return ours;
}

int ib_py_callers_level(void) {
    int level = 1;
    PyFrameObject *frame = (PyFrameObject *)Py_XNewRef(PyEval_GetFrame());
    for (; frame && ib_py_is_our_frame(frame); level++) Py_SETREF(frame, PyFrame_GetBack(frame));
    Py_XDECREF(frame);
    return level;
}

int ib_py_report_faults(const ib_expr *expr) {
    const char *name = expr->name;
    const unsigned faults = expr->faults;
    if (!faults) return 0;
    if (faults & IB_FAULT_REQUIREMENT) {
        PyErr_Format(PyExc_ArithmeticError, "%s: an element does not meet a requirement", name);
        return -1;
    }
    ib_error err;
    if (ib_py_check(ib_expr_explain_faults(expr, &err), &err) < 0) return -1;
    if (faults & IB_FAULT_TOO_FEW &&
        PyErr_WarnFormat(PyExc_RuntimeWarning, ib_py_callers_level(),
                         "%s: Mean of empty slice, or Degrees of freedom <= 0 for slice", name) < 0)
        return -1;
    if (faults & IB_FAULT_ALL_NAN && PyErr_WarnFormat(PyExc_RuntimeWarning, ib_py_callers_level(),
                                                      "All-NaN slice encountered in %s", name) < 0)
        return -1;
    return 0;
}

int ib_py_refuse_dropped_imaginary(const char *name) {
    PyErr_Format(PyExc_TypeError,
                 "%s: a cast of complex values to a real dtype would drop their imaginary parts. "
                 "Take .real or abs() first",
                 name);
    return -1;
}
