/* Runs expressions for Python. */
#include "python/binding.h"

#include "core/primitives/map.h"
#include "core/primitives/reduce.h"
#include "core/verify.h"

/* Fewer elements take less time than handing the GIL over and getting it back. */
#define LONG_WORK 16384

PyThreadState *ib_py_release_for(const ib_device *device, int ndim, const int64_t *shape) {
    uint64_t elements = 1;
    for (int a = 0; a < ndim; a++) elements *= (uint64_t)shape[a];
    return device != &ib_host || elements >= LONG_WORK ? PyEval_SaveThread() : NULL;
}

int ib_py_begin_run(ib_expr *expr, uint64_t elements, PyThreadState **thread) {
    if (!expr->device && !ib_py_to_device(Py_None, &expr->device)) return -1;
    if (expr->drops_imaginary && ib_py_refuse_dropped_imaginary(expr->name) < 0) return -1;
    *thread = ib_py_release_for(expr->device, 1, (const int64_t[]){(int64_t)elements});
    return 0;
}

int ib_py_end_run(const ib_expr *expr, PyThreadState *thread, ib_status status, const ib_error *err) {
    if (thread) PyEval_RestoreThread(thread);
    return ib_py_check(status, err) < 0 ? -1 : ib_py_report_faults(expr);
}

int ib_py_store(ib_expr *expr, int count, const int *values, const ib_array *const *outputs) {
    for (int k = 0; k < count; k++) {
        if (ib_py_check_not_pending(outputs[k]) < 0) return -1;
        expr->drops_imaginary |= ib_drops_imaginary(ib_expr_type(expr, values[k]), outputs[k]->type);
    }
    const uint64_t elements = (uint64_t)ib_array_size(outputs[0]) | ib_py_elements(expr);
    PyThreadState *thread;
    if (ib_py_begin_run(expr, elements, &thread) < 0) return -1;
    ib_error err;
    return ib_py_end_run(expr, thread, ib_expr_assign(expr, count, values, outputs, &err), &err);
}

int ib_py_verify(ib_expr *expr) {
    PyThreadState *thread;
    if (ib_py_begin_run(expr, ib_py_elements(expr), &thread) < 0) return -1;
    ib_error err;
    return ib_py_end_run(expr, thread, ib_expr_verify(expr, &err), &err);
}

static int evaluate(ib_expr *expr, int count, const int *values, bool dense, ib_array *const *results) {
    PyThreadState *thread;
    if (ib_py_begin_run(expr, ib_py_elements(expr), &thread) < 0) return -1;
    ib_error err;
    return ib_py_end_run(expr, thread, ib_expr_evaluate(expr, count, values, dense, results, &err), &err);
}

PyObject *ib_py_evaluate(ib_expr *expr, int value, bool dense) {
    PyObject *result = ib_py_new_array();
    if (result && evaluate(expr, 1, &value, dense, (ib_array *[]){ib_py_unwrap(result)}) < 0)
        Py_CLEAR(result);
    return result;
}

PyObject *ib_py_new_arrays(ib_array **arrays, int count) {
    PyObject *results = PyTuple_New(count);
    for (int k = 0; results && k < count; k++) {
        PyObject *result = ib_py_new_array();
        PyTuple_SET_ITEM(results, k, result);
        if (result)
            arrays[k] = ib_py_unwrap(result);
        else
            Py_CLEAR(results);
    }
    return results;
}

PyObject *ib_py_evaluate_all(ib_expr *expr, int count, const int *values) {
    ib_array *arrays[IB_MAX_OPERANDS];
    PyObject *results = ib_py_new_arrays(arrays, count);
    if (results && evaluate(expr, count, values, false, arrays) < 0) Py_CLEAR(results);
    return results;
}

PyObject *ib_py_reduce(ib_expr *expr, int value, const ib_reduction *how) {
    if (how->moment != IB_VARIANCE && how->factor == IB_NO_VALUE)
        expr->drops_imaginary |= ib_drops_imaginary(ib_expr_type(expr, value), how->type);
    PyObject *result = ib_py_new_array();
    PyThreadState *thread;
    ib_error err;
    if (!result || ib_py_begin_run(expr, ib_py_elements(expr), &thread) < 0 ||
        ib_py_end_run(expr, thread, ib_expr_reduce(expr, value, how, ib_py_unwrap(result), &err), &err) < 0)
        Py_CLEAR(result);
    return result;
}
