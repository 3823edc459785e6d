/* The commonest keys that select: integer arrays for neighbouring axes, and a mask of the array's shape.
 * Parsing them in Python would take far longer than the work on a small array. Every other use is declined,
 * as is every bad one, and goes to isobit/_indexing/advanced_indexing.py, which has the general rules and
 * names the fault. */
#include "python/arrays.h"

#include "core/gather.h"
#include "core/primitives/scatter.h"
#include "cpu/simd/simd.h"

#define FEW_ROWS 256

static bool holds_indices(const ib_array *key, const ib_array *array) {
    return ib_is_integer(key->type) && key->device == array->device && key->ndim > 0 &&
           ib_array_size(key) > 0;
}

static bool indexes_rows(const ib_array *array, const ib_array *key) {
    return holds_indices(key, array) && key->ndim == 1 && array->ndim > 0 && ib_array_size(array) > 0;
}

/* The array without its first axis. */
static void describe_first_row(ib_array *row, const ib_array *array) {
    ib_array_alias(row, array);
    row->ndim--;
    for (int a = 0; a < row->ndim; a++)
        row->shape[a] = array->shape[a + 1], row->strides[a] = array->strides[a + 1];
}

static void append_axis(ib_array *array, int64_t extent, int64_t stride) {
    array->shape[array->ndim] = extent;
    array->strides[array->ndim++] = stride;
}

static ib_py_outcome outcome_of(const PyObject *result) {
    if (result) return IB_PY_DONE;
    if (!PyErr_ExceptionMatches(PyExc_IndexError)) return IB_PY_FAILED;
    PyErr_Clear();
    return IB_PY_DECLINED;
}

/* A GPU would check an index again for each element that it selects. */
static bool repeats_offsets(const ib_array *origins, const ib_array *key) {
    const int64_t length = ib_array_size(origins);
    return origins->device != &ib_host && length > IB_SHORT_ROW &&
           ib_array_size(key) > IB_SMALL_GATHER / length;
}

/* The array with `added` axes of length 1 in place of the `count` axes from `first` on. */
static void describe_origins(ib_array *origins, const ib_array *array, int first, int count, int added) {
    ib_array_alias(origins, array);
    origins->ndim = first;
    while (added-- > 0) append_axis(origins, 1, 0);
    for (int a = first + count; a < array->ndim; a++)
        append_axis(origins, array->shape[a], array->strides[a]);
}

static ib_py_outcome gather(PyObject **result, const ib_array *array, int first, PyObject *const *keys,
                            int count) {
    int key_axes = 0;
    for (int k = 0; k < count; k++) {
        if (!holds_indices(ib_py_unwrap(keys[k]), array)) return IB_PY_DECLINED;
        key_axes = (int)ib_max(key_axes, ib_py_unwrap(keys[k])->ndim);
    }
    if (array->ndim - count + key_axes > IB_MAX_AXES || ib_array_size(array) == 0) return IB_PY_DECLINED;
    ib_array origins, indices[IB_MAX_KEYS];
    describe_origins(&origins, array, first, count, key_axes);
    ib_expr expr;
    ib_expr_init(&expr, "indexing");
    int loaded[IB_MAX_KEYS], value;
    ib_error err;
    for (int k = 0; k < count; k++) {
        ib_array_alias(&indices[k], ib_py_unwrap(keys[k]));
        for (int a = first + count; a < array->ndim; a++) append_axis(&indices[k], 1, 0);
        if (repeats_offsets(&origins, &indices[k]) ||
            ib_expr_load(&expr, &loaded[k], &indices[k], &err) != IB_OK)
            return IB_PY_DECLINED;
    }
    if (count == array->ndim) {
        value = ib_expr_lookup(&expr, array, loaded, true);
    } else {
        int sum = IB_NO_VALUE;
        for (int k = 0, a = first; k < count; k++, a++) {
            const int offset = ib_expr_offset(&expr, loaded[k], a,
                                              (ib_table_axis){array->shape[a], array->strides[a]}, true);
            sum = k ? ib_expr_binary(&expr, IB_OP_add, sum, offset) : offset;
        }
        if (ib_py_check(ib_expr_gather(&expr, &value, &origins, sum, &err), &err) < 0) return IB_PY_FAILED;
    }
    return outcome_of(*result = ib_py_evaluate(&expr, value, true));
}

ib_py_outcome ib_py_get_selection(PyObject **result, const ib_array *array, int first, PyObject *const *keys,
                                  int count) {
    if (first == 0 && count == 1 && ib_py_is_mask_for(ib_py_unwrap(keys[0]), array))
        return outcome_of(*result = ib_py_compact("indexing", array, ib_py_unwrap(keys[0])));
    if (count > IB_MAX_KEYS || first + count > array->ndim) return IB_PY_DECLINED;
    return gather(result, array, first, keys, count);
}

static ib_py_outcome fill_masked(PyObject *self, PyObject *mask, PyObject *source) {
    const ib_array *array = ib_py_unwrap(self);
    ib_expr expr;
    ib_expr_init(&expr, "assignment");
    expr.device = array->device;
    ib_term terms[3];
    int value;
    ib_error err;
    if (ib_py_value(&expr, &value, source, "value", &array->type) < 0) return IB_PY_FAILED;
    terms[1] = ib_term_of(&expr, value);
    const bool failed = ib_py_term(&expr, &terms[0], mask, "mask") < 0 ||
                        ib_py_term(&expr, &terms[2], self, "a") < 0 ||
                        ib_py_check(ib_expr_apply(&expr, &value, IB_OP_where, terms, &err), &err) < 0 ||
                        ib_py_store(&expr, 1, &value, &array) < 0;
    return failed ? IB_PY_FAILED : IB_PY_DONE;
}

/* Describes an array of values for `count` rows with its axis of rows last, where a scatter keeps the order.
 * Returns false unless it broadcasts to those rows, and lies elsewhere in the same device. */
static bool line_up(ib_array *lined, const ib_array *values, const ib_array *array, int64_t count) {
    const int lacking = array->ndim - values->ndim;
    if (lacking < 0 || values->device != array->device) return false;
    for (int a = 0; a < values->ndim; a++)
        if (values->shape[a] != 1 && values->shape[a] != (a + lacking ? array->shape[a + lacking] : count))
            return false;
    if (lacking) {
        ib_array_alias(lined, values);
        append_axis(lined, 1, 0);
    } else {
        describe_first_row(lined, values);
        append_axis(lined, values->shape[0], values->strides[0]);
    }
    return !ib_arrays_may_overlap(values, array);
}

static ib_py_outcome scatter(ib_expr *expr, int value, const ib_scatter *how, int64_t writes) {
    PyThreadState *thread;
    ib_error err;
    const bool failed = ib_py_check_not_pending(how->target) < 0 ||
                        ib_py_begin_run(expr, (uint64_t)writes, &thread) < 0 ||
                        ib_py_end_run(expr, thread, ib_expr_scatter(expr, value, how, &err), &err) < 0;
    return failed ? IB_PY_FAILED : IB_PY_DONE;
}

/* For one value for each element that the mask selects. */
static ib_py_outcome set_masked(const ib_array *array, const ib_array *mask, PyObject *source) {
    const ib_array *values = ib_py_unwrap(source);
    if (!array->ndim || values->ndim != 1 || !values->shape[0] || !ib_array_size(array) ||
        values->device != array->device || ib_arrays_may_overlap(values, array))
        return IB_PY_DECLINED;
    ib_expr expr;
    ib_expr_init(&expr, "assignment");
    int value;
    if (ib_py_value(&expr, &value, source, "value", &array->type) < 0) return IB_PY_FAILED;
    PyObject *offsets = ib_py_masked_offsets("assignment", array, mask);
    if (!offsets) return IB_PY_FAILED;
    ib_array origin;
    describe_origins(&origin, array, 0, array->ndim, 0);
    const ib_scatter how = {.target = &origin, .offsets = ib_py_unwrap(offsets), .op = IB_REPLACE};
    const ib_py_outcome outcome = how.offsets->shape[0] == values->shape[0]
                                      ? scatter(&expr, value, &how, values->shape[0])
                                      : IB_PY_DECLINED;
    Py_DECREF(offsets);
    return outcome;
}

/* The checked byte offsets of the rows that `key` names. Those of a few on the CPU need no pass. */
static PyObject *row_offsets(const char *name, const ib_array *array, const ib_array *key) {
    const ib_table_axis rows = {array->shape[0], array->strides[0]};
    if (key->device == &ib_host && key->shape[0] <= FEW_ROWS && ib_array_is_dense(key) &&
        (uintptr_t)key->data % sizeof(int64_t) == 0) {
        PyObject *offsets = ib_py_allocate(&ib_host, IB_i64, 1, key->shape, NULL);
        if (!offsets || !ib_simd.moves->offsets[key->type]((int64_t *)ib_py_unwrap(offsets)->data, key->data,
                                                           rows, key->shape[0]))
            return offsets;
        Py_DECREF(offsets);
    }
    ib_expr expr;
    ib_expr_init(&expr, name);
    int index;
    ib_error err;
    if (ib_py_check(ib_expr_load(&expr, &index, key, &err), &err) < 0) return NULL;
    return ib_py_evaluate(&expr, ib_expr_offset(&expr, index, 0, rows, true), true);
}

/* Combines the rows with the source by `op`, which cannot fail, or replaces them. */
static ib_py_outcome update_rows(const char *name, ib_op op, const ib_array *array, const ib_array *key,
                                 PyObject *source) {
    ib_array row, values;
    describe_first_row(&row, array);
    append_axis(&row, 1, 0);
    const int64_t count = key->shape[0];
    const bool has_axes = ib_py_is_array(source) && ib_py_unwrap(source)->ndim > 0;
    if (count > IB_MANY_WRITES / ib_array_size(&row) ||
        (ib_py_is_array(source) && !line_up(&values, ib_py_unwrap(source), array, count)))
        return IB_PY_DECLINED;

    ib_expr expr;
    ib_expr_init(&expr, name);
    expr.device = array->device;
    int value;
    ib_error err;
    if (has_axes ? ib_py_read_checks(&expr.checks) < 0 ||
                       ib_py_check(ib_expr_load(&expr, &value, &values, &err), &err) < 0
                 : ib_py_value(&expr, &value, source, "value", &array->type) < 0)
        return IB_PY_FAILED;
    value = ib_expr_cast(&expr, value, array->type);
    PyObject *offsets = row_offsets(name, array, key);
    if (!offsets) return outcome_of(NULL);

    const bool order_matters = op != IB_REPLACE || (has_axes && ib_array_size(&values) > 1 && count > 1);
    const ib_scatter how = {.target = &row,
                            .offsets = ib_py_unwrap(offsets),
                            .op = op,
                            .span =
                                order_matters ? 1 + ib_abs(array->strides[0]) * (array->shape[0] - 1) : 0};
    const ib_py_outcome outcome = scatter(&expr, value, &how, count * ib_array_size(&row));
    Py_DECREF(offsets);
    return outcome;
}

ib_py_outcome ib_py_set_selection(PyObject *self, PyObject *key, PyObject *source) {
    const ib_array *array = ib_py_unwrap(self), *selector = ib_py_unwrap(key);
    if (array->readonly || !ib_py_is_operand(source) || ib_py_is_traced(source)) return IB_PY_DECLINED;
    if (indexes_rows(array, selector)) return update_rows("assignment", IB_REPLACE, array, selector, source);
    if (!ib_py_is_mask_for(selector, array)) return IB_PY_DECLINED;
    const bool is_one_value = !ib_py_is_array(source) || ib_py_unwrap(source)->ndim == 0;
    return is_one_value ? fill_masked(self, key, source) : set_masked(array, selector, source);
}

static PyObject *plain_update(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    const char *name;
    ib_op op;
    unsigned checks;
    if (!ib_py_takes("plain_update", count, 5, 5) || !(name = PyUnicode_AsUTF8(args[0])) ||
        !ib_py_to_op(args[1], &op) || ib_py_read_checks(&checks) < 0)
        return NULL;
    if (!ib_py_is_array(args[2]) || !ib_py_is_array(args[3]) || !ib_py_is_array(args[4])) Py_RETURN_FALSE;
    const ib_array *array = ib_py_unwrap(args[2]), *key = ib_py_unwrap(args[3]);
    if ((array->type != IB_f32 && array->type != IB_f64) || checks & IB_FLOAT_FAULTS ||
        ib_ops[op].arity > 2 || !ib_op_has_type(op, array->type) || array->readonly ||
        !indexes_rows(array, key))
        Py_RETURN_FALSE;
    const ib_py_outcome outcome = update_rows(name, op, array, key, args[4]);
    return outcome == IB_PY_FAILED ? NULL : PyBool_FromLong(outcome == IB_PY_DONE);
}

PyMethodDef ib_py_advanced_indexing_functions[] = {
    {"plain_update", IB_METHOD(plain_update), METH_FASTCALL,
     "`ufunc.at` on the rows of a float array, in its own dtype. False if the call takes the general rules."},
    {0},
};
