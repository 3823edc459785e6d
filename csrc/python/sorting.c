/* The methods that run a trace and sort, search for or histogram one of its values. */
#include "python/binding.h"

#include "core/primitives/sorting.h"

/* Closes the trace, and gives an array to hold its result. */
static PyObject *begin(ib_py_trace *trace, int *value, PyObject *object) {
    if (ib_py_trace_value(trace, value, object, "a", NULL) < 0) return NULL;
    trace->finished = true;
    if (!trace->expr.device && !ib_py_to_device(Py_None, &trace->expr.device)) return NULL;
    return ib_py_new_array();
}

static PyObject *end(const ib_py_trace *trace, PyObject *result, PyThreadState *thread, ib_status status,
                     const ib_error *err) {
    PyEval_RestoreThread(thread);
    if (ib_py_check(status, err) < 0 || ib_py_report_faults(&trace->expr) < 0) Py_CLEAR(result);
    return result;
}

static int optional_array(ib_expr *expr, const ib_array **array, PyObject *object, const char *argument) {
    if (object != Py_None && ib_py_require_array(expr, object, argument) < 0) return -1;
    *array = object == Py_None ? NULL : ib_py_unwrap(object);
    return 0;
}

static PyObject *sort(ib_py_trace *self, PyObject *args) {
    PyObject *object, *given = Py_None, *result;
    const ib_array *pivots;
    int descending, gives_order, value;
    if (!PyArg_ParseTuple(args, "Opp|O", &object, &descending, &gives_order, &given) ||
        optional_array(&self->expr, &pivots, given, "kth") < 0 || !(result = begin(self, &value, object)))
        return NULL;
    ib_error err;
    PyThreadState *thread = PyEval_SaveThread();
    return end(self, result, thread,
               ib_expr_sort(&self->expr, value, descending, gives_order, pivots, ib_py_unwrap(result), &err),
               &err);
}

static PyObject *search(ib_py_trace *self, PyObject *args) {
    PyObject *object, *sorted, *result;
    int after_ties, value;
    if (!PyArg_ParseTuple(args, "OOp", &object, &sorted, &after_ties) ||
        ib_py_require_array(&self->expr, sorted, "a") < 0 || !(result = begin(self, &value, object)))
        return NULL;
    ib_error err;
    PyThreadState *thread = PyEval_SaveThread();
    return end(
        self, result, thread,
        ib_expr_search(&self->expr, value, ib_py_unwrap(sorted), after_ties, ib_py_unwrap(result), &err),
        &err);
}

static PyObject *histogram(ib_py_trace *self, PyObject *args) {
    PyObject *object, *edges, *weights, *result;
    long long bins;
    int narrow, value;
    ib_histogram how;
    if (!PyArg_ParseTuple(args, "OLOO(HH)p", &object, &bins, &edges, &weights, &how.lowest_exponent,
                          &how.highest_exponent, &narrow) ||
        optional_array(&self->expr, &how.edges, edges, "bins") < 0 ||
        optional_array(&self->expr, &how.weights, weights, "weights") < 0 ||
        !(result = begin(self, &value, object)))
        return NULL;
    how.bins = bins;
    how.narrow = narrow;
    ib_error err;
    PyThreadState *thread = PyEval_SaveThread();
    return end(self, result, thread, ib_expr_histogram(&self->expr, value, &how, ib_py_unwrap(result), &err),
               &err);
}

PyMethodDef ib_py_sorting_methods[] = {
    {"sort", IB_METHOD(sort), METH_VARARGS,
     "Run, and sort a value along the last axis: see core/primitives/sorting.h."},
    {"search", IB_METHOD(search), METH_VARARGS, "Run, and find where a value goes in a sorted array."},
    {"histogram", IB_METHOD(histogram), METH_VARARGS,
     "Run, and total the weights of the elements in each bin."},
    {0},
};
