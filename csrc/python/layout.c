/* NumPy's memory orders (C, F, A and K), and new arrays in them. */
#include "python/arrays.h"

static char refuse_order(PyObject *order, const char *function, const char *allowed) {
    char listed[sizeof "'C', 'F', 'A', 'K'"];
    for (size_t k = 0, used = 0; allowed[k] && used < sizeof listed; k++)
        used += (size_t)snprintf(listed + used, sizeof listed - used, k ? ", '%c'" : "'%c'", allowed[k]);
    PyErr_Format(PyExc_ValueError, "%s: order must be one of %s, not %R", function, listed, order);
    return 0;
}

char ib_py_to_order(PyObject *order, const char *function, const char *allowed) {
    if (order == Py_None) return 'C';
    if (!PyUnicode_Check(order)) {
        PyObject *kind = PyType_GetName(Py_TYPE(order));
        if (kind) PyErr_Format(PyExc_TypeError, "%s: order must be a str, not %U", function, kind);
        Py_XDECREF(kind);
        return 0;
    }
    const Py_UCS4 letter = PyUnicode_GET_LENGTH(order) == 1 ? PyUnicode_READ_CHAR(order, 0) : 0;
    for (const char *each = allowed; *each; each++)
        if (letter == (Py_UCS4)*each || letter == (Py_UCS4)Py_TOLOWER(*each)) return *each;
    return refuse_order(order, function, allowed);
}

bool ib_py_is_f_contiguous(const ib_array *array) {
    int64_t expected = ib_size_of(array->type);
    for (int a = 0; a < array->ndim; a++) {
        if (array->shape[a] != 1 && array->strides[a] != expected) return ib_array_size(array) == 0;
        expected *= array->shape[a];
    }
    return true;
}

static void list_axes(int *axes, int ndim, bool reversed) {
    for (int a = 0; a < ndim; a++) axes[a] = reversed ? ndim - 1 - a : a;
}

void ib_py_axes_in_order(int *axes, const ib_array *model, char order) {
    if (order == 'C' || (order != 'F' && ib_array_is_dense(model)))
        list_axes(axes, model->ndim, false);
    else if (order == 'F' || ib_py_is_f_contiguous(model))
        list_axes(axes, model->ndim, true);
    else if (order == 'A')
        list_axes(axes, model->ndim, false);
    else
        ib_array_axis_order(model, axes);
}

int ib_py_to_permutation(int *axes, int ndim, PyObject *sequence) {
    ib_py_shape given;
    if (!ib_py_to_shape(sequence, &given)) return -1;
    if (given.ndim != ndim) return 0;
    uint64_t seen = 0;
    for (int a = 0; a < ndim; a++) {
        if (given.extent[a] < 0 || given.extent[a] >= ndim || seen >> given.extent[a] & 1) return 0;
        seen |= (uint64_t)1 << given.extent[a];
        axes[a] = (int)given.extent[a];
    }
    return 1;
}

PyObject *ib_py_allocate(ib_device *device, ib_dtype type, int ndim, const int64_t *shape, const int *axes) {
    PyObject *result = ib_py_new_array();
    if (!result) return NULL;
    ib_error err;
    PyThreadState *thread = ib_py_release_for(device, ndim, shape);
    const ib_status status = ib_array_create(ib_py_unwrap(result), device, type, ndim, shape, axes, &err);
    if (thread) PyEval_RestoreThread(thread);
    if (ib_py_check(status, &err) < 0) Py_CLEAR(result);
    return result;
}

static bool is_only_f_contiguous(const ib_array *array) {
    for (int a = 0; a < array->ndim; a++)
        if (array->shape[a] < 2) return false;
    return array->ndim > 1 && ib_py_is_f_contiguous(array);
}

PyObject *ib_py_allocate_for(PyObject *parts, const ib_py_shape *shape, ib_dtype type) {
    bool reversed = true;
    for (Py_ssize_t k = 0; reversed && k < PyTuple_GET_SIZE(parts); k++)
        reversed = is_only_f_contiguous(ib_py_unwrap(PyTuple_GET_ITEM(parts, k)));
    int axes[IB_MAX_AXES];
    list_axes(axes, shape->ndim, reversed);
    ib_device *device = ib_py_unwrap(PyTuple_GET_ITEM(parts, 0))->device;
    return ib_py_allocate(device, type, shape->ndim, shape->extent, axes);
}

static PyObject *allocate(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    ib_py_shape shape;
    ib_dtype type;
    ib_device *device;
    if (!ib_py_takes("allocate", count, 3, 3) || !ib_py_to_shape(args[0], &shape) ||
        !ib_py_to_dtype(args[1], &type) || !ib_py_to_device(args[2], &device))
        return NULL;
    return ib_py_allocate(device, type, shape.ndim, shape.extent, NULL);
}

static PyObject *allocate_for(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    ib_py_shape shape;
    ib_dtype type;
    if (!ib_py_takes("allocate_for", count, 3, 3) || !ib_py_to_shape(args[1], &shape) ||
        !ib_py_to_dtype(args[2], &type))
        return NULL;
    PyObject *parts = ib_py_to_parts(args[0], "allocate_for");
    PyObject *result = parts ? ib_py_allocate_for(parts, &shape, type) : NULL;
    Py_XDECREF(parts);
    return result;
}

static PyObject *parse_order(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    const char *function, *allowed = "CFAK";
    if (!ib_py_takes("parse_order", count, 2, 3) || !(function = PyUnicode_AsUTF8(args[1])) ||
        (count > 2 && !(allowed = PyUnicode_AsUTF8(args[2]))))
        return NULL;
    const char letter = ib_py_to_order(args[0], function, allowed);
    return letter ? PyUnicode_FromOrdinal(letter) : NULL;
}

static PyObject *axes_in_order(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *object;
    int order, axes[IB_MAX_AXES];
    if (!PyArg_ParseTuple(args, "O!C", ib_py_array_type, &object, &order)) return NULL;
    const ib_array *model = ib_py_unwrap(object);
    ib_py_axes_in_order(axes, model, (char)order);
    int64_t numbers[IB_MAX_AXES];
    for (int a = 0; a < model->ndim; a++) numbers[a] = axes[a];
    return ib_py_tuple(model->ndim, numbers);
}

static PyObject *spans_overlap(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *a, *b;
    if (!PyArg_ParseTuple(args, "O!O!", ib_py_array_type, &a, ib_py_array_type, &b)) return NULL;
    return PyBool_FromLong(ib_arrays_may_overlap(ib_py_unwrap(a), ib_py_unwrap(b)));
}

static PyObject *is_dense_array(PyObject *Py_UNUSED(module), PyObject *object) {
    return PyBool_FromLong(ib_py_is_array(object) && ib_py_unwrap(object)->ndim &&
                           ib_array_is_dense(ib_py_unwrap(object)));
}

PyMethodDef ib_py_layout_functions[] = {
    {"is_dense_array", is_dense_array, METH_O, "Whether it is an array in C order, with at least one axis."},
    {"allocate", IB_METHOD(allocate), METH_FASTCALL,
     "An uncleared array in C order. Write every element before a user sees it."},
    {"allocate_for", IB_METHOD(allocate_for), METH_FASTCALL,
     "The same, to hold some arrays. As in NumPy it is in F order if they all are, which spares a "
     "transpose."},
    {"parse_order", IB_METHOD(parse_order), METH_FASTCALL,
     "An `order` argument as one of the allowed capital letters. None means C."},
    {"axes_in_order", axes_in_order, METH_VARARGS,
     "An array's axes from the slowest to the fastest, for a letter that `parse_order` gave."},
    {"spans_overlap", spans_overlap, METH_VARARGS,
     "Whether two arrays of one device, not empty, span a common byte."},
    {0},
};
