/* The commonest keys that select: integers along the first axis, and a mask of the array's shape. Parsing
 * them in Python would take far longer than the work on a small array. Every other use is declined, as is
 * every bad one, and goes to isobit/_indexing/advanced_indexing.py, which has the general rules and names the
 * fault. */
#include "python/arrays.h"

#include "core/gather.h"
#include "core/primitives/scatter.h"

static bool indexes_rows(const ib_array *array, const ib_array *key) {
    return ib_is_integer(key->type) && key->device == array->device && array->ndim > 0 && key->ndim > 0 &&
           array->ndim - 1 + key->ndim <= IB_MAX_AXES && ib_array_size(array) > 0 && ib_array_size(key) > 0;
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

/* Starts an expression with the checked byte offsets of the rows that `key` names. */
static int row_offsets(ib_expr *expr, int *offset, const ib_array *array, const ib_array *key) {
    ib_error err;
    if (ib_py_check(ib_expr_load(expr, offset, key, &err), &err) < 0) return -1;
    *offset = ib_expr_offset(expr, *offset, 0, (ib_table_axis){array->shape[0], array->strides[0]}, true);
    return 0;
}

static ib_py_outcome outcome_of(const PyObject *result) {
    if (result) return IB_PY_DONE;
    if (!PyErr_ExceptionMatches(PyExc_IndexError)) return IB_PY_FAILED;
    PyErr_Clear();
    return IB_PY_DECLINED;
}

/* A GPU would check an index again for each element of its row. */
static bool repeats_offsets(const ib_array *row, const ib_array *key) {
    const int64_t length = ib_array_size(row);
    return row->device != &ib_host && length > IB_SHORT_ROW && ib_array_size(key) > IB_SMALL_GATHER / length;
}

ib_py_outcome ib_py_get_selection(PyObject **result, const ib_array *array, const ib_array *key) {
    if (ib_py_is_mask_for(key, array)) return outcome_of(*result = ib_py_compact("indexing", array, key));
    if (!indexes_rows(array, key)) return IB_PY_DECLINED;
    ib_array row, indices;
    describe_first_row(&row, array);
    if (repeats_offsets(&row, key)) return IB_PY_DECLINED;
    ib_array_alias(&indices, key);
    for (int a = 0; a < row.ndim; a++) append_axis(&indices, 1, 0);
    ib_expr expr;
    ib_expr_init(&expr, "indexing");
    int offset, value;
    ib_error err;
    if (row_offsets(&expr, &offset, array, &indices) < 0 ||
        ib_py_check(ib_expr_gather(&expr, &value, &row, offset, &err), &err) < 0)
        return IB_PY_FAILED;
    return outcome_of(*result = ib_py_evaluate(&expr, value, true));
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

static ib_py_outcome set_rows(const ib_array *array, const ib_array *key, PyObject *source) {
    ib_array row, values;
    describe_first_row(&row, array);
    append_axis(&row, 1, 0);
    const int64_t count = key->shape[0];
    const bool has_axes = ib_py_is_array(source) && ib_py_unwrap(source)->ndim > 0;
    if (count > IB_MANY_WRITES / ib_array_size(&row) ||
        (ib_py_is_array(source) && !line_up(&values, ib_py_unwrap(source), array, count)))
        return IB_PY_DECLINED;

    ib_expr expr, checking;
    ib_expr_init(&expr, "assignment");
    ib_expr_init(&checking, "assignment");
    expr.device = array->device;
    int value, offset;
    ib_error err;
    if (has_axes ? ib_py_read_checks(&expr.checks) < 0 ||
                       ib_py_check(ib_expr_load(&expr, &value, &values, &err), &err) < 0
                 : ib_py_value(&expr, &value, source, "value", &array->type) < 0)
        return IB_PY_FAILED;
    value = ib_expr_cast(&expr, value, array->type);
    if (row_offsets(&checking, &offset, array, key) < 0) return IB_PY_FAILED;
    PyObject *offsets = ib_py_evaluate(&checking, offset, true);
    if (!offsets) return outcome_of(NULL);

    const bool order_matters = has_axes && ib_array_size(&values) > 1 && count > 1;
    const ib_scatter how = {.target = &row,
                            .offsets = ib_py_unwrap(offsets),
                            .op = IB_REPLACE,
                            .span =
                                order_matters ? 1 + ib_abs(array->strides[0]) * (array->shape[0] - 1) : 0};
    const ib_py_outcome outcome = scatter(&expr, value, &how, count * ib_array_size(&row));
    Py_DECREF(offsets);
    return outcome;
}

ib_py_outcome ib_py_set_selection(PyObject *self, PyObject *key, PyObject *source) {
    const ib_array *array = ib_py_unwrap(self), *selector = ib_py_unwrap(key);
    if (array->readonly || !ib_py_is_operand(source) || ib_py_is_traced(source)) return IB_PY_DECLINED;
    if (indexes_rows(array, selector) && selector->ndim == 1) return set_rows(array, selector, source);
    const bool masks_all = selector->type == IB_b8 && selector->device == array->device &&
                           ib_array_has_shape(selector, array->ndim, array->shape);
    const bool is_one_value = !ib_py_is_array(source) || ib_py_unwrap(source)->ndim == 0;
    return masks_all && is_one_value ? fill_masked(self, key, source) : IB_PY_DECLINED;
}
