/* New arrays of one operand: filled with it, copied from it, or cast from it. */
#include "python/arrays.h"

#include "core/primitives/map.h"

int ib_py_fill_new(ib_expr *expr, int value, const ib_array *part) {
    PyThreadState *thread;
    ib_error err;
    if (ib_py_begin_run(expr, (uint64_t)ib_array_size(part), &thread) < 0) return -1;
    return ib_py_end_run(expr, thread, ib_expr_store(expr, 1, &value, &part, &err), &err);
}

static PyObject *evaluate_in_order(ib_expr *expr, int value, const int *axes) {
    PyObject *result = ib_py_allocate(expr->device, ib_expr_type(expr, value), expr->ndim, expr->shape, axes);
    if (result && ib_py_fill_new(expr, value, ib_py_unwrap(result)) < 0) Py_CLEAR(result);
    return result;
}

PyObject *ib_py_copy(PyObject *array, char order) {
    ib_expr expr;
    ib_expr_init(&expr, "copy");
    int value, axes[IB_MAX_AXES];
    ib_error err;
    if (ib_py_check(ib_expr_load(&expr, &value, ib_py_unwrap(array), &err), &err) < 0) return NULL;
    ib_py_axes_in_order(axes, ib_py_unwrap(array), order);
    return ib_py_with_role(evaluate_in_order(&expr, value, axes),
                           ib_py_is_scalar_result(array) ? IB_PY_SCALAR : IB_PY_STORAGE);
}

static PyObject *copy(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    ib_expr expr;
    ib_expr_init(&expr, "copy");
    if (!ib_py_takes("copy", count, 2, 2) || ib_py_require_array(&expr, args[0], "a") < 0) return NULL;
    const char order = ib_py_to_order(args[1], "copy", "CFAK");
    return order ? ib_py_copy(args[0], order) : NULL;
}

/* Adds an operand as a value of the dtype, or of its own if that is None. */
static int add_value(ib_expr *expr, int *value, PyObject *operand, const char *argument, PyObject *dtype) {
    ib_dtype type;
    if (dtype != Py_None && !ib_py_to_dtype(dtype, &type)) return -1;
    return ib_py_value(expr, value, operand, argument, dtype == Py_None ? NULL : &type);
}

/* From C, F, or a tuple of the axes from the slowest to the fastest. */
static int to_axes(int *axes, const ib_expr *expr, PyObject *order) {
    if (PyTuple_Check(order)) {
        const int valid = ib_py_to_permutation(axes, expr->ndim, order);
        if (valid) return valid < 0 ? -1 : 0;
    }
    const char letter = ib_py_to_order(order, expr->name, "CF");
    for (int a = 0; a < expr->ndim; a++) axes[a] = letter == 'F' ? expr->ndim - 1 - a : a;
    return letter ? 0 : -1;
}

static PyObject *fill(const char *function, PyObject *extents, PyObject *operand, PyObject *dtype,
                      PyObject *order, PyObject *device) {
    ib_expr expr;
    ib_expr_init(&expr, function);
    ib_py_shape shape;
    int value, axes[IB_MAX_AXES];
    ib_error err;
    const bool follows_operand = device == Py_None && ib_py_is_array(operand);
    if (!ib_py_to_shape(extents, &shape) ||
        ib_py_check(ib_check_shape(shape.ndim, shape.extent, IB_b8, &err), &err) < 0 ||
        (!follows_operand && !ib_py_to_device(device, &expr.device)) ||
        ib_py_check(ib_expr_broadcast(&expr, shape.ndim, shape.extent, &err), &err) < 0 ||
        add_value(&expr, &value, operand, "fill_value", dtype) < 0)
        return NULL;
    if (expr.ndim != shape.ndim || memcmp(expr.shape, shape.extent, (size_t)shape.ndim * sizeof(int64_t)))
        return PyErr_Format(PyExc_ValueError, "%s: could not broadcast the fill value into shape %s",
                            function, ib_format_shape(shape.ndim, shape.extent).text);
    if (to_axes(axes, &expr, order) < 0) return NULL;
    return ib_py_with_role(evaluate_in_order(&expr, value, axes), IB_PY_STORAGE);
}

static PyObject *full(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    const char *function;
    if (!ib_py_takes("full", count, 6, 6) || !(function = PyUnicode_AsUTF8(args[0]))) return NULL;
    PyObject *value = args[2], *dtype = args[3], *order = args[4], *device = args[5];
    if (ib_py_is_operand(value)) return fill(function, args[1], value, dtype, order, device);
    ib_device *target;
    ib_dtype type;
    if (!ib_py_to_device(device, &target) || (dtype != Py_None && !ib_py_to_dtype(dtype, &type))) return NULL;
    PyObject *operand = ib_py_admit(value, function, "fill_value", target, dtype == Py_None ? NULL : &type);
    PyObject *result = operand ? fill(function, args[1], operand, dtype, order, device) : NULL;
    Py_XDECREF(operand);
    return result;
}

static PyObject *cast(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    const char *function, *argument;
    if (!ib_py_takes("cast", count, 4, 4) || !(function = PyUnicode_AsUTF8(args[0])) ||
        !(argument = PyUnicode_AsUTF8(args[2])))
        return NULL;
    ib_expr expr;
    ib_expr_init(&expr, function);
    int value;
    return add_value(&expr, &value, args[1], argument, args[3]) < 0 ? NULL
                                                                    : ib_py_evaluate(&expr, value, false);
}

/* Reading os.environ would take longer than making a small array. */
static PyObject *poisons(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    const char *setting = getenv("ISOBIT_POISON");
    return PyBool_FromLong(setting && *setting && strcmp(setting, "0") != 0);
}

PyMethodDef ib_py_creation_functions[] = {
    {"full", IB_METHOD(full), METH_FASTCALL,
     "An array filled with an operand. Its order is C, F, or a tuple of its axes by falling stride."},
    {"copy", IB_METHOD(copy), METH_FASTCALL, "A copy of an array in the order C, F, A or K."},
    {"cast", IB_METHOD(cast), METH_FASTCALL, "An operand as a new array of a dtype, or else of its own."},
    {"poisons", poisons, METH_NOARGS, "Whether ISOBIT_POISON is set now."},
    {0},
};
