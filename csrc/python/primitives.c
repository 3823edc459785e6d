/* The one route from Python to the primitives: the methods that give a trace its sink and run it. */
#include "python/binding.h"

#include "core/primitives/block_scan.h"
#include "core/primitives/reduce.h"
#include "core/primitives/scatter.h"
#include "core/primitives/sorting.h"
#include "core/primitives/statistics.h"

static ib_expr *finish(ib_py_trace *trace) {
    trace->finished = true;
    return &trace->expr;
}

/* A run, from the moment that it may let go of the GIL. */
typedef struct {
    ib_expr *expr;
    PyObject *result; /* a new array for the primitive to fill in, or None */
    PyThreadState *thread;
    ib_error err;
} run;

/* Takes the reference to `result`, which is NULL after a failure. `work` counts elements. */
static int begin(run *r, ib_py_trace *trace, uint64_t work, PyObject *result) {
    r->expr = finish(trace);
    r->result = result;
    if (result && ib_py_begin_run(r->expr, work, &r->thread) == 0) return 0;
    Py_XDECREF(result);
    return -1;
}

static PyObject *end(run *r, ib_status status) {
    if (ib_py_end_run(r->expr, r->thread, status, &r->err) < 0) Py_CLEAR(r->result);
    return r->result;
}

/* Returns how many values the tuple has. */
static int values_of(ib_py_trace *trace, int *values, PyObject *tuple) {
    const int count = (int)ib_min(PyTuple_GET_SIZE(tuple), INT_MAX / 2);
    ib_error err;
    if (ib_py_check(ib_expr_check_limits(&trace->expr, count, &err), &err) < 0) return -1;
    for (int k = 0; k < count; k++)
        if (ib_py_trace_value(trace, &values[k], PyTuple_GET_ITEM(tuple, k), "result", NULL) < 0) return -1;
    if (count == 0) PyErr_Format(PyExc_ValueError, "%s: there is no result", trace->expr.name);
    return count ? count : -1;
}

static PyObject *evaluate(ib_py_trace *self, PyObject *const *args, Py_ssize_t count) {
    int value;
    if (!ib_py_takes("evaluate", count, 1, 2) || ib_py_trace_value(self, &value, args[0], "result", NULL) < 0)
        return NULL;
    const int dense = count > 1 ? PyObject_IsTrue(args[1]) : false;
    return dense < 0 ? NULL : ib_py_evaluate(finish(self), value, dense);
}

static PyObject *evaluate_all(ib_py_trace *self, PyObject *args) {
    int values[IB_MAX_OPERANDS];
    const int count = values_of(self, values, args);
    return count < 0 ? NULL : ib_py_evaluate_all(finish(self), count, values);
}

static PyObject *store(ib_py_trace *self, PyObject *const *args, Py_ssize_t count) {
    if (!ib_py_takes("store", count, 2, 2) || ib_py_require_array(&self->expr, args[1], "out") < 0)
        return NULL;
    PyObject *object = args[0], *out = args[1];
    int value;
    const ib_array *output = ib_py_unwrap(out);
    if (ib_py_trace_value(self, &value, object, "result", &output->type) < 0) return NULL;
    return ib_py_store(finish(self), 1, &value, &output) < 0 ? NULL : Py_NewRef(out);
}

static PyObject *store_all(ib_py_trace *self, PyObject *args) {
    PyObject *given, *outs;
    int values[IB_MAX_OPERANDS];
    const ib_array *outputs[IB_MAX_OPERANDS];
    if (!PyArg_ParseTuple(args, "O!O!", &PyTuple_Type, &given, &PyTuple_Type, &outs)) return NULL;
    const int count = values_of(self, values, given);
    for (int k = 0; k < count; k++) {
        PyObject *out = PyTuple_GetItem(outs, k);
        if (!out || ib_py_require_array(&self->expr, out, "out") < 0) return NULL;
        outputs[k] = ib_py_unwrap(out);
    }
    return count < 0 || ib_py_store(finish(self), count, values, outputs) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *verify(ib_py_trace *self, PyObject *Py_UNUSED(unused)) {
    return ib_py_trace_check_open(self) < 0 || ib_py_verify(finish(self)) < 0 ? NULL : Py_NewRef(Py_None);
}

static int optional_value(ib_py_trace *trace, int *value, PyObject *object, const ib_dtype *type) {
    *value = IB_NO_VALUE;
    return object == Py_None ? 0 : ib_py_trace_value(trace, value, object, "a", type);
}

/* From (count, errors or None, values, entries, ...), with a pair for each sum. */
static int partial_sums(ib_py_trace *trace, ib_partial_sums *partial, PyObject *tuple) {
    PyObject *errors, *pairs[2 * IB_MAX_SUMS] = {0};
    long long count;
    const ib_dtype type = IB_f64;
    if (!PyArg_ParseTuple(tuple, "LOOO|OOOO", &count, &errors, pairs, pairs + 1, pairs + 2, pairs + 3,
                          pairs + 4, pairs + 5) ||
        optional_value(trace, &partial->errors, errors, &type) < 0)
        return -1;
    partial->count = count;
    partial->sums = (int)PyTuple_GET_SIZE(tuple) / 2 - 1;
    for (int s = 0; s < partial->sums; s++)
        if (ib_py_trace_value(trace, &partial->values[s], pairs[2 * s], "a", &type) < 0 ||
            ib_py_trace_value(trace, &partial->entries[s], pairs[2 * s + 1], "a", &type) < 0)
            return -1;
    return 0;
}

/* The keywords of `reduce`. */
static int reduction_options(ib_py_trace *trace, ib_reduction *how, PyObject *const *given,
                             PyObject *keywords) {
    static const char *const names[] = {"moment",  "ddof",    "root",   "factor",
                                        "counted", "partial", "planes", NULL};
    enum { MOMENT, DDOF, ROOT, FACTOR, COUNTED, PARTIAL, PLANES };
    PyObject *options[] = {NULL, NULL, Py_False, Py_None, Py_None, NULL, NULL};
    if (ib_py_unpack_keywords(options, names, given, keywords) < 0) return -1;
    how->root = PyObject_IsTrue(options[ROOT]) > 0;
    if (options[MOMENT]) how->moment = (ib_moment)PyLong_AsLong(options[MOMENT]);
    if (options[PLANES]) how->planes = (int)PyLong_AsLong(options[PLANES]);
    if (options[DDOF]) how->ddof = PyFloat_AsDouble(options[DDOF]);
    if (PyErr_Occurred() || (options[PARTIAL] && partial_sums(trace, &how->partial, options[PARTIAL]) < 0) ||
        optional_value(trace, &how->factor, options[FACTOR], NULL) < 0)
        return -1;
    return optional_value(trace, &how->counted, options[COUNTED], &(ib_dtype){IB_b8});
}

static PyObject *reduce(ib_py_trace *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    ib_reduction how = {.moment = IB_TOTAL};
    int value, keepdims;
    if (!ib_py_takes("reduce", count, 5, 5) || !ib_py_to_op(args[1], &how.op) ||
        !ib_py_to_dtype(args[2], &how.type) || (keepdims = PyObject_IsTrue(args[4])) < 0)
        return NULL;
    how.axes = PyLong_AsUnsignedLongLongMask(args[3]);
    how.keepdims = keepdims;
    if (PyErr_Occurred() || ib_py_trace_value(self, &value, args[0], "a", NULL) < 0 ||
        reduction_options(self, &how, args + count, keywords) < 0)
        return NULL;
    if (!ib_op_can_reduce(how.op, how.type) ||
        ((how.moment != IB_TOTAL || how.root) && !ib_is_inexact(how.type)))
        return PyErr_Format(PyExc_TypeError, "%s cannot give a result of dtype %s", self->expr.name,
                            ib_dtypes[how.type].name);
    if (ib_program_has(&self->expr.program, IB_DRAW) || ib_program_has(&self->expr.program, IB_RUNNING))
        return PyErr_Format(PyExc_ValueError, "%s: a pass that draws or scans cannot reduce",
                            self->expr.name);
    if (!(fabs(how.ddof) < 0x1p60))
        return PyErr_Format(PyExc_ValueError, "%s: ddof must be a finite count", self->expr.name);
    return ib_py_reduce(finish(self), value, &how);
}

static PyObject *block_scan(ib_py_trace *self, PyObject *const *args, Py_ssize_t count) {
    int value;
    if (!ib_py_takes("block_scan", count, 2, 2) ||
        ib_py_trace_value(self, &value, args[0], "array", NULL) < 0 ||
        ib_py_require_array(&self->expr, args[1], "out") < 0)
        return NULL;
    const ib_array *output = ib_py_unwrap(args[1]);
    if (!output->ndim || output->readonly || !ib_array_has_shape(output, self->expr.ndim, self->expr.shape))
        return PyErr_Format(PyExc_ValueError, "%s: the output does not suit the scan", self->expr.name);
    run r;
    if (begin(&r, self, ib_py_elements(&self->expr), Py_NewRef(Py_None)) < 0) return NULL;
    return end(&r, ib_expr_block_scan(r.expr, value, output->ndim - 1, output, &r.err));
}

static PyObject *scatter(ib_py_trace *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"", "", "", "", "", "has_backup", NULL};
    PyObject *object, *target, *offsets;
    long long span;
    int value, has_backup = false;
    ib_op op = IB_REPLACE;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "OOOL|O&$p", names, &object, &target, &offsets, &span,
                                     ib_py_to_op, &op, &has_backup) ||
        ib_py_require_array(&self->expr, target, "a") < 0 ||
        ib_py_require_array(&self->expr, offsets, "indices") < 0 ||
        ib_py_trace_value(self, &value, object, "value",
                          op == IB_REPLACE ? &ib_py_unwrap(target)->type : NULL) < 0)
        return NULL;
    const ib_dtype type = ib_expr_type(&self->expr, value);
    if (op != IB_REPLACE && (ib_ops[op].arity > 2 || !ib_op_has_type(op, type)))
        return PyErr_Format(PyExc_TypeError, "%s is not defined for %s", self->expr.name,
                            ib_dtypes[type].name);
    const ib_scatter how = {ib_py_unwrap(target), ib_py_unwrap(offsets), op, span, has_backup};
    const uint64_t work = (uint64_t)ib_array_size(how.offsets) * (uint64_t)ib_array_size(how.target);
    run r;
    if (ib_py_check_not_pending(how.target) < 0 || begin(&r, self, work, Py_NewRef(Py_None)) < 0) return NULL;
    return end(&r, ib_expr_scatter(r.expr, value, &how, &r.err));
}

/* None gives NULL. */
static int optional_array(ib_py_trace *trace, const ib_array **array, PyObject *object,
                          const char *argument) {
    if (object != Py_None && ib_py_require_array(&trace->expr, object, argument) < 0) return -1;
    *array = object == Py_None ? NULL : ib_py_unwrap(object);
    return 0;
}

static PyObject *statistics(ib_py_trace *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"",
                            "",
                            "",
                            "ranks",
                            "weights",
                            "steps",
                            "limits",
                            "rounds",
                            "sigma_lower",
                            "sigma_upper",
                            "ddof",
                            "skips_nan",
                            "warns",
                            "about_mean",
                            "by_mad",
                            "reapplies",
                            "inverse_variance",
                            NULL};
    PyObject *object, *outputs, *ranks = Py_None, *weights = Py_None, *steps = Py_None;
    const char *limits = NULL;
    Py_ssize_t limit_bytes = 0;
    unsigned long long axes;
    long long rounds = 0;
    int value, skips_nan = true, warns = false, about_mean = false, by_mad = false, reapplies = false;
    int inverse_variance = false;
    ib_statistics how = {.weight = -1, .step = -1};
    ib_line_rule *rule = &how.rule;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "OKO!|$OOOz#Ldddpppppp", names, &object, &axes,
                                     &PyTuple_Type, &outputs, &ranks, &weights, &steps, &limits, &limit_bytes,
                                     &rounds, &rule->sigma_lower, &rule->sigma_upper, &rule->ddof, &skips_nan,
                                     &warns, &about_mean, &by_mad, &reapplies, &inverse_variance) ||
        ib_py_trace_value(self, &value, object, "a", NULL) < 0 ||
        optional_array(self, &how.ranks, ranks, "q") < 0 ||
        (steps != Py_None && ib_py_trace_value(self, &how.step, steps, "scales", NULL) < 0) ||
        (weights != Py_None &&
         ib_py_trace_value(self, &how.weight, weights, "weights", &(ib_dtype){IB_f64}) < 0))
        return NULL;
    for (int k = 0; k < IB_STATISTIC_COUNT; k++) {
        PyObject *output = PyTuple_GetItem(outputs, k);
        if (!output || optional_array(self, &how.outputs[k], output, "out") < 0) return NULL;
    }
    how.axes = axes, how.limit_bytes = limit_bytes;
    rule->rounds = rounds, rule->limits = (const ib_search_limits *)limits;
    rule->skips_nan = skips_nan, rule->warns = warns, rule->inverse_variance = inverse_variance;
    rule->about_mean = about_mean, rule->by_mad = by_mad, rule->reapplies = reapplies;
    run r;
    if (begin(&r, self, ib_py_elements(&self->expr), Py_NewRef(Py_None)) < 0) return NULL;
    return end(&r, ib_expr_statistics(r.expr, value, &how, &r.err));
}

static PyObject *sort(ib_py_trace *self, PyObject *args) {
    PyObject *object, *given = Py_None;
    const ib_array *pivots;
    int descending, gives_order, value;
    run r;
    if (!PyArg_ParseTuple(args, "Opp|O", &object, &descending, &gives_order, &given) ||
        optional_array(self, &pivots, given, "kth") < 0 ||
        ib_py_trace_value(self, &value, object, "a", NULL) < 0 ||
        begin(&r, self, ib_py_elements(&self->expr), ib_py_new_array()) < 0)
        return NULL;
    return end(&r,
               ib_expr_sort(r.expr, value, descending, gives_order, pivots, ib_py_unwrap(r.result), &r.err));
}

static PyObject *search(ib_py_trace *self, PyObject *args) {
    PyObject *object, *sorted;
    int after_ties, value;
    run r;
    if (!PyArg_ParseTuple(args, "OOp", &object, &sorted, &after_ties) ||
        ib_py_require_array(&self->expr, sorted, "a") < 0 ||
        ib_py_trace_value(self, &value, object, "a", NULL) < 0 ||
        begin(&r, self, ib_py_elements(&self->expr), ib_py_new_array()) < 0)
        return NULL;
    return end(
        &r, ib_expr_search(r.expr, value, ib_py_unwrap(sorted), after_ties, ib_py_unwrap(r.result), &r.err));
}

static PyObject *histogram(ib_py_trace *self, PyObject *args) {
    PyObject *object, *edges, *weights;
    long long bins;
    int narrow, value;
    ib_histogram how;
    run r;
    if (!PyArg_ParseTuple(args, "OLOO(HH)p", &object, &bins, &edges, &weights, &how.lowest_exponent,
                          &how.highest_exponent, &narrow) ||
        optional_array(self, &how.edges, edges, "bins") < 0 ||
        optional_array(self, &how.weights, weights, "weights") < 0 ||
        ib_py_trace_value(self, &value, object, "a", NULL) < 0 ||
        begin(&r, self, ib_py_elements(&self->expr) | (uint64_t)bins, ib_py_new_array()) < 0)
        return NULL;
    how.bins = bins;
    how.narrow = narrow;
    return end(&r, ib_expr_histogram(r.expr, value, &how, ib_py_unwrap(r.result), &r.err));
}

PyMethodDef ib_py_primitive_methods[] = {
    {"evaluate", IB_METHOD(evaluate), METH_FASTCALL, "Run, and return a value as a new array."},
    {"evaluate_all", IB_METHOD(evaluate_all), METH_VARARGS, "Run, and return each value as a new array."},
    {"store", IB_METHOD(store), METH_FASTCALL, "Run, assign a value to an array, and return that array."},
    {"store_all", IB_METHOD(store_all), METH_VARARGS,
     "Run, and assign each of a tuple of values to its array."},
    {"verify", IB_METHOD(verify), METH_NOARGS, "Run only the checks, if there are any."},
    {"reduce", IB_METHOD(reduce), METH_FASTCALL | METH_KEYWORDS,
     "Run, and reduce a value by a ufunc over the axes whose bits are set: see core/primitives/reduce.h."},
    {"block_scan", IB_METHOD(block_scan), METH_FASTCALL,
     "Run, and scan along the last axis into a new array: see core/primitives/block_scan.h."},
    {"scatter", IB_METHOD(scatter), METH_VARARGS | METH_KEYWORDS,
     "Run, and write a value at byte offsets: see core/primitives/scatter.h."},
    {"statistics", IB_METHOD(statistics), METH_VARARGS | METH_KEYWORDS,
     "Run, and fill arrays with statistics of a value's lines: see core/primitives/statistics.h."},
    {"sort", IB_METHOD(sort), METH_VARARGS,
     "Run, and sort a value along the last axis: see core/primitives/sorting.h."},
    {"search", IB_METHOD(search), METH_VARARGS, "Run, and find where a value goes in a sorted array."},
    {"histogram", IB_METHOD(histogram), METH_VARARGS,
     "Run, and total the weights of the elements in each bin."},
    {0},
};
