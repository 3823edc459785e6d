/* The primitives that take arrays, and need no trace. On a small array each is one call from Python. */
#include "python/arrays.h"

#include "core/primitives/block_scan.h"
#include "core/primitives/compact.h"
#include "core/primitives/locate.h"
#include "core/primitives/reduce.h"
#include "core/primitives/sorting.h"

/* Starts an expression on the device of `x`. Returns the array, or NULL. */
static const ib_array *start(ib_expr *expr, PyObject *name, PyObject *x) {
    const char *text = PyUnicode_AsUTF8(name);
    if (!text) return NULL;
    ib_expr_init(expr, text);
    return ib_py_require_array(expr, x, "a") < 0 ? NULL : ib_py_unwrap(x);
}

/* A run over the elements of an array, from the moment that it may let go of the GIL. */
typedef struct {
    PyObject *result;
    PyThreadState *thread;
    ib_error err;
} run;

/* Takes the reference to `result`, which is NULL after a failure. */
static int begin(run *r, ib_expr *expr, const ib_array *x, PyObject *result) {
    r->result = result;
    expr->device = x->device;
    if (result && ib_py_begin_run(expr, (uint64_t)ib_array_size(x), &r->thread) == 0) return 0;
    Py_XDECREF(result);
    return -1;
}

static PyObject *end(run *r, const ib_expr *expr, ib_status status) {
    if (ib_py_end_run(expr, r->thread, status, &r->err) < 0) Py_CLEAR(r->result);
    return r->result;
}

/* From None, or an axis that has been counted from the first. */
static int to_axis(int *axis, PyObject *object, const ib_array *x) {
    const long given = object == Py_None ? IB_ALL_AXES : PyLong_AsLong(object);
    *axis = (int)given;
    if (object == Py_None || (given >= 0 && given < x->ndim)) return 0;
    if (!PyErr_Occurred()) PyErr_Format(PyExc_ValueError, "the array has no axis %ld", given);
    return -1;
}

static PyObject *locate_extreme(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    ib_expr expr;
    ib_op op;
    int axis, keepdims;
    const ib_array *x = ib_py_takes("locate_extreme", count, 5, 5) ? start(&expr, args[0], args[2]) : NULL;
    if (!x || !ib_py_to_op(args[1], &op) || to_axis(&axis, args[3], x) < 0 ||
        (keepdims = PyObject_IsTrue(args[4])) < 0)
        return NULL;
    run r;
    if (begin(&r, &expr, x, ib_py_new_array()) < 0) return NULL;
    return end(&r, &expr,
               ib_expr_locate_extreme(&expr, op, x, axis, keepdims, ib_py_unwrap(r.result), &r.err));
}

/* Gives `x` the axis that a call works along. Returns false if that takes more than a look. */
static bool find_plain_axis(ib_array *x, int *axis, PyObject *given) {
    *axis = 0;
    if (given == Py_None)
        return x->ndim == 1 || ib_array_reshape_in_place(x, 1, &(int64_t){ib_array_size(x)});
    int overflow = 1;
    const long number = PyLong_CheckExact(given) ? PyLong_AsLongAndOverflow(given, &overflow) : 0;
    if (overflow || number < -x->ndim || number >= x->ndim) return false;
    *axis = (int)(number < 0 ? number + x->ndim : number);
    return true;
}

static PyObject *plain_cumsum(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (!ib_py_takes("plain_cumsum", count, 2, 2)) return NULL;
    if (!ib_py_is_array(args[0])) Py_RETURN_NONE;
    ib_array x;
    ib_array_alias(&x, ib_py_unwrap(args[0]));
    ib_expr expr;
    ib_expr_init(&expr, "cumsum");
    int axis;
    if (ib_py_read_checks(&expr.checks) < 0) return NULL;
    if (ib_kind_of(x.type) == IB_KIND_COMPLEX || expr.checks & IB_FLOAT_FAULTS ||
        !find_plain_axis(&x, &axis, args[1]))
        Py_RETURN_NONE;
    run r;
    if (begin(&r, &expr, &x, ib_py_new_array()) < 0) return NULL;
    return end(&r, &expr, ib_expr_cumsum(&expr, &x, axis, ib_py_unwrap(r.result), &r.err));
}

/* The other axes keep their order. */
static void move_axis(ib_array *x, int from, int to) {
    const int64_t extent = x->shape[from], stride = x->strides[from];
    const int step = from < to ? 1 : -1;
    for (int a = from; a != to; a += step)
        x->shape[a] = x->shape[a + step], x->strides[a] = x->strides[a + step];
    x->shape[to] = extent, x->strides[to] = stride;
}

static PyObject *plain_sort(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (!ib_py_takes("plain_sort", count, 5, 5)) return NULL;
    if (!ib_py_is_array(args[1])) Py_RETURN_NONE;
    ib_expr expr;
    int axis, value, descending;
    if (!start(&expr, args[0], args[1]) || (descending = PyObject_IsTrue(args[3])) < 0) return NULL;
    ib_array x;
    ib_array_alias(&x, ib_py_unwrap(args[1]));
    if (ib_kind_of(x.type) == IB_KIND_COMPLEX || !find_plain_axis(&x, &axis, args[2])) Py_RETURN_NONE;
    move_axis(&x, axis, x.ndim - 1);
    run r;
    if (ib_py_check(ib_expr_load(&expr, &value, &x, &r.err), &r.err) < 0 ||
        begin(&r, &expr, &x, ib_py_new_array()) < 0)
        return NULL;
    ib_array *sorted = ib_py_unwrap(r.result);
    if (!end(&r, &expr, ib_expr_sort(&expr, value, descending, args[4] == Py_True, NULL, sorted, &r.err)))
        return NULL;
    move_axis(sorted, x.ndim - 1, axis);
    if (!ib_array_is_dense(sorted)) Py_SETREF(r.result, ib_py_copy(r.result, 'C'));
    return r.result;
}

static ib_axis_set every_axis(const ib_array *x) { return ((ib_axis_set)1 << x->ndim) - 1; }

/* Makes views that broadcast to the terms of a @ b, with the summed axis last. Returns false if the shapes
 * are not those of vectors and matrices, or a copy or BLAS might pay. */
static bool line_up_product(ib_array *a, ib_array *b) {
    if (!a->ndim || !b->ndim || b->ndim > 2 || a->shape[a->ndim - 1] != b->shape[0]) return false;
    const bool is_short = b->shape[0] < IB_LONG_SUM;
    if (b->ndim == 1) return is_short || a->ndim == 1 || b->strides[0] == ib_size_of(b->type);
    const bool is_large = a->ndim == 2 && (double)ib_array_size(a) * (double)b->shape[1] >= 0x1p21;
    if (!is_short || is_large || a->ndim > 2) return false;
    move_axis(b, 0, 1);
    if (a->ndim == 1) return true;
    a->ndim = 3, a->shape[2] = 1, a->strides[2] = 0;
    move_axis(a, 2, 1);
    return true;
}

static PyObject *plain_dot(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (!ib_py_takes("plain_dot", count, 4, 4)) return NULL;
    if (!ib_py_is_array(args[1]) || !ib_py_is_array(args[2])) Py_RETURN_NONE;
    ib_expr expr;
    if (!start(&expr, args[0], args[1]) || ib_py_read_checks(&expr.checks) < 0) return NULL;
    ib_array a, b;
    ib_array_alias(&a, ib_py_unwrap(args[1]));
    ib_array_alias(&b, ib_py_unwrap(args[2]));
    const bool is_flat = args[3] == Py_True;
    if (!(is_flat ? ib_array_has_shape(&a, b.ndim, b.shape) : line_up_product(&a, &b)) || a.type != b.type ||
        ib_kind_of(a.type) != IB_KIND_FLOAT || a.device != b.device || expr.checks & IB_FLOAT_FAULTS ||
        a.ndim >= 64)
        Py_RETURN_NONE;
    ib_reduction how = {.op = IB_OP_add, .type = a.type, .moment = IB_TOTAL, .counted = IB_NO_VALUE};
    int value;
    ib_error err;
    if (ib_py_check(ib_expr_load(&expr, &value, &a, &err), &err) < 0 ||
        ib_py_check(ib_expr_load(&expr, &how.factor, &b, &err), &err) < 0)
        return NULL;
    how.axes = is_flat ? every_axis(&a) : ib_last_axis(&expr);
    return ib_py_reduce(&expr, value, &how);
}

/* Over all axes of an array that has under 64. */
static PyObject *reduce_whole(ib_expr *expr, const ib_array *x, ib_op op, ib_dtype type) {
    const ib_reduction how = {
        .op = op, .type = type, .axes = every_axis(x), .factor = IB_NO_VALUE, .counted = IB_NO_VALUE};
    int value;
    ib_error err;
    return ib_py_check(ib_expr_load(expr, &value, x, &err), &err) < 0 ? NULL
                                                                      : ib_py_reduce(expr, value, &how);
}

static PyObject *plain_count(PyObject *Py_UNUSED(module), PyObject *object) {
    if (!ib_py_is_array(object)) Py_RETURN_NONE;
    const ib_array *mask = ib_py_unwrap(object);
    if (mask->type != IB_b8 || mask->ndim >= 64) Py_RETURN_NONE;
    ib_expr expr;
    ib_expr_init(&expr, "count_nonzero");
    expr.device = mask->device;
    return reduce_whole(&expr, mask, IB_OP_add, IB_i64);
}

static PyObject *plain_bincount(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (!ib_py_takes("plain_bincount", count, 2, 2)) return NULL;
    int overflow = 1;
    const long long least = PyLong_CheckExact(args[1]) ? PyLong_AsLongLongAndOverflow(args[1], &overflow) : 0;
    if (!ib_py_is_array(args[0]) || overflow || least < 0) Py_RETURN_NONE;
    ib_array x;
    ib_array_alias(&x, ib_py_unwrap(args[0]));
    if (x.type != IB_i64 || x.ndim != 1 || !x.shape[0]) Py_RETURN_NONE;
    x.type = IB_u64; /* so that a negative element is the largest */
    ib_expr expr;
    ib_expr_init(&expr, "bincount");
    expr.device = x.device;
    PyObject *largest = reduce_whole(&expr, &x, IB_OP_maximum, IB_u64);
    if (largest) Py_SETREF(largest, ib_py_item(largest, NULL));
    if (!largest) return NULL;
    const uint64_t last_bin = PyLong_AsUnsignedLongLong(largest);
    Py_DECREF(largest);
    if ((last_bin | (uint64_t)least) >> 59) Py_RETURN_NONE;

    ib_expr_init(&expr, "bincount");
    const ib_histogram how = {.bins = ib_max((int64_t)last_bin + 1, least)};
    int value;
    run r;
    if (ib_py_check(ib_expr_load(&expr, &value, &x, &r.err), &r.err) < 0 ||
        begin(&r, &expr, &x, ib_py_new_array()) < 0)
        return NULL;
    return end(&r, &expr, ib_expr_histogram(&expr, value, &how, ib_py_unwrap(r.result), &r.err));
}

static PyObject *plain_repeat(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (!ib_py_takes("plain_repeat", count, 3, 3)) return NULL;
    int overflow = 1, axis;
    const long times = PyLong_CheckExact(args[1]) ? PyLong_AsLongAndOverflow(args[1], &overflow) : 0;
    if (!ib_py_is_array(args[0]) || overflow || times < 1) Py_RETURN_NONE;
    ib_array x, place;
    ib_array_alias(&x, ib_py_unwrap(args[0]));
    if (x.ndim == IB_MAX_AXES || !ib_array_size(&x) || !find_plain_axis(&x, &axis, args[2])) Py_RETURN_NONE;
    int64_t shape[IB_MAX_AXES];
    memcpy(shape, x.shape, (size_t)x.ndim * sizeof *shape);
    if (__builtin_mul_overflow(x.shape[axis], times, &shape[axis])) Py_RETURN_NONE;
    PyObject *result = ib_py_allocate(x.device, x.type, x.ndim, shape, NULL);
    if (!result) return NULL;
    /* Both get an axis for the copies, along which the source stands still. */
    for (int a = x.ndim++; a > axis + 1; a--) x.shape[a] = x.shape[a - 1], x.strides[a] = x.strides[a - 1];
    x.shape[axis + 1] = times, x.strides[axis + 1] = 0;
    ib_array_wrap(&place, x.device, ib_py_unwrap(result)->data, x.type, x.ndim, x.shape);
    place.buffer = ib_py_unwrap(result)->buffer;
    place.readonly = false;
    ib_expr expr;
    ib_expr_init(&expr, "repeat");
    int value;
    ib_error err;
    if (ib_py_check(ib_expr_load(&expr, &value, &x, &err), &err) < 0 ||
        ib_py_fill_new(&expr, value, &place) < 0)
        Py_CLEAR(result);
    return result;
}

bool ib_py_is_mask_for(const ib_array *mask, const ib_array *x) {
    return mask->type == IB_b8 && mask->device == x->device && ib_array_has_shape(mask, x->ndim, x->shape);
}

PyObject *ib_py_compact(const char *name, const ib_array *x, const ib_array *mask) {
    ib_expr expr;
    ib_expr_init(&expr, name);
    run r;
    if (begin(&r, &expr, x, ib_py_new_array()) < 0) return NULL;
    return end(&r, &expr, ib_expr_compact(&expr, x, mask, ib_py_unwrap(r.result), &r.err));
}

PyObject *ib_py_masked_offsets(const char *name, const ib_array *x, const ib_array *mask) {
    ib_expr expr;
    ib_expr_init(&expr, name);
    run r;
    if (begin(&r, &expr, x, ib_py_new_array()) < 0) return NULL;
    ib_array *offsets = ib_py_unwrap(r.result);
    return end(&r, &expr, ib_expr_where_true(&expr, mask, 1, x->strides, &offsets, &r.err));
}

static PyObject *compact(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    ib_expr expr;
    const ib_array *x = ib_py_takes("compact", count, 3, 3) ? start(&expr, args[0], args[1]) : NULL;
    if (!x) return NULL;
    if (ib_py_is_array(args[2]) && ib_py_is_mask_for(ib_py_unwrap(args[2]), x))
        return ib_py_compact(expr.name, x, ib_py_unwrap(args[2]));
    return PyErr_Format(PyExc_ValueError, "%s: the mask must be bools of the array's shape", expr.name);
}

static PyObject *where_true(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t given) {
    ib_expr expr;
    ib_expr_init(&expr, "nonzero");
    if (!ib_py_takes("where_true", given, 2, 1 + IB_MAX_AXES) || ib_py_require_array(&expr, args[0], "a") < 0)
        return NULL;
    const ib_array *mask = ib_py_unwrap(args[0]);
    const int count = (int)given - 1;
    int64_t strides[IB_MAX_AXES * IB_MAX_AXES];
    for (int k = 0; k < count; k++) {
        ib_py_shape own;
        if (!ib_py_to_shape(args[1 + k], &own)) return NULL;
        if (own.ndim != mask->ndim)
            return PyErr_Format(PyExc_ValueError, "nonzero: each axis needs a stride");
        memcpy(strides + k * own.ndim, own.extent, (size_t)own.ndim * sizeof *strides);
    }
    ib_array *results[IB_MAX_AXES];
    run r;
    if (begin(&r, &expr, mask, ib_py_new_arrays(results, count)) < 0) return NULL;
    return end(&r, &expr, ib_expr_where_true(&expr, mask, count, strides, results, &r.err));
}

PyMethodDef ib_py_array_primitive_functions[] = {
    {"locate_extreme", IB_METHOD(locate_extreme), METH_FASTCALL,
     "The first index of the extreme along an axis, or in the flat array: see core/primitives/locate.h."},
    {"plain_cumsum", IB_METHOD(plain_cumsum), METH_FASTCALL,
     "The `cumsum` of a real array along an axis. None for a call that needs a copy, a conversion or a "
     "message."},
    {"plain_sort", IB_METHOD(plain_sort), METH_FASTCALL,
     "The sorted elements of a real array along an axis, or their order. None as for `plain_cumsum`."},
    {"plain_dot", IB_METHOD(plain_dot), METH_FASTCALL,
     "The sum of products of float arrays of one shape, or their matrix product. None as for "
     "`plain_cumsum`."},
    {"plain_count", plain_count, METH_O,
     "The number of true elements of a bool array. None for anything else."},
    {"plain_bincount", IB_METHOD(plain_bincount), METH_FASTCALL,
     "`bincount` of int64 values, with no weights. None as for `plain_cumsum`."},
    {"plain_repeat", IB_METHOD(plain_repeat), METH_FASTCALL,
     "`repeat` by one positive count. None as for `plain_cumsum`."},
    {"compact", IB_METHOD(compact), METH_FASTCALL, "The elements where a mask of the same shape is true."},
    {"where_true", IB_METHOD(where_true), METH_FASTCALL,
     "For each tuple of strides, the sums of coordinates times strides, where the mask is not zero."},
    {0},
};
