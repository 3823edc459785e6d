/* The methods of Array that give another view of the same memory. */
#include "python/arrays.h"

PyObject *ib_py_view_part(PyObject *self, PyObject *imaginary) {
    PyObject *view = ib_py_new_view(self);
    if (!view) return NULL;
    ib_array *array = ib_py_unwrap(view);
    const ib_dtype part = ib_dtypes[array->type].part;
    if (imaginary == Py_True && part != array->type) array->data += ib_size_of(part);
    array->type = part;
    return view;
}

PyObject *ib_py_view_readonly(PyObject *self, PyObject *Py_UNUSED(unused)) {
    PyObject *view = ib_py_new_view(self);
    if (view) ib_py_unwrap(view)->readonly = true;
    return view;
}

static PyObject *permuted(PyObject *self, const int *axes) {
    const ib_array *array = ib_py_unwrap(self);
    PyObject *view = ib_py_new_view(self);
    for (int a = 0; view && a < array->ndim; a++) {
        ib_py_unwrap(view)->shape[a] = array->shape[axes[a]];
        ib_py_unwrap(view)->strides[a] = array->strides[axes[a]];
    }
    return view;
}

PyObject *ib_py_view_permuted(PyObject *self, PyObject *argument) {
    int axes[IB_MAX_AXES];
    const int ndim = ib_py_unwrap(self)->ndim, valid = ib_py_to_permutation(axes, ndim, argument);
    if (valid) return valid < 0 ? NULL : permuted(self, axes);
    return PyErr_Format(PyExc_ValueError, "transpose: axes %R don't match an array with %d axes", argument,
                        ndim);
}

PyObject *ib_py_view_transposed(PyObject *self, void *Py_UNUSED(closure)) {
    int axes[IB_MAX_AXES];
    ib_py_axes_in_order(axes, ib_py_unwrap(self), 'F');
    return permuted(self, axes);
}

PyObject *ib_py_view_squeezed(PyObject *self, PyObject *Py_UNUSED(unused)) {
    PyObject *view = ib_py_new_view(self);
    if (!view) return NULL;
    ib_array *array = ib_py_unwrap(view);
    int kept = 0;
    for (int a = 0; a < array->ndim; a++) {
        if (array->shape[a] == 1) continue;
        array->shape[kept] = array->shape[a];
        array->strides[kept++] = array->strides[a];
    }
    array->ndim = kept;
    return view;
}

/* Works out the one extent that may be given as -1. */
static int complete_shape(ib_py_shape *shape, const ib_array *array, PyObject *given) {
    int unknown = 0;
    while (unknown < shape->ndim && shape->extent[unknown] != -1) unknown++;
    if (unknown < shape->ndim) shape->extent[unknown] = 1;
    ib_error err;
    if (ib_check_shape(shape->ndim, shape->extent, array->type, &err) == IB_OK) {
        const int64_t size = ib_array_size(array);
        int64_t known = 1;
        for (int a = 0; a < shape->ndim; a++) known *= shape->extent[a];
        if (unknown == shape->ndim && known == size) return 0;
        if (unknown < shape->ndim && known > 0 && size % known == 0) {
            shape->extent[unknown] = size / known;
            return 0;
        }
    }
    PyErr_Format(PyExc_ValueError, "cannot reshape an array of shape %s into shape %R",
                 ib_format_shape(array->ndim, array->shape).text, given);
    return -1;
}

PyObject *ib_py_view_reshaped(PyObject *self, PyObject *argument) {
    ib_py_shape shape;
    if (!ib_py_to_shape(argument, &shape) || complete_shape(&shape, ib_py_unwrap(self), argument) < 0)
        return NULL;
    PyObject *view = ib_py_new_view(self);
    if (!view || ib_array_reshape_in_place(ib_py_unwrap(view), shape.ndim, shape.extent)) return view;
    Py_DECREF(view);
    Py_RETURN_NONE;
}

PyObject *ib_py_reshape(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    if (!ib_py_takes("_reshape", count, 2, 2)) return NULL;
    const int copies = PyObject_IsTrue(args[1]);
    PyObject *view = copies < 0 ? NULL : ib_py_view_reshaped(self, args[0]);
    if (!view || (view != Py_None && !copies)) return view;
    Py_DECREF(view);
    if (!copies && args[1] != Py_None)
        return PyErr_Format(PyExc_ValueError,
                            "reshape: copy=False, but an array with strides %s needs a copy for that shape",
                            ib_format_shape(ib_py_unwrap(self)->ndim, ib_py_unwrap(self)->strides).text);
    PyObject *copy = ib_py_copy(self, 'C');
    view = copy ? ib_py_view_reshaped(copy, args[0]) : NULL;
    Py_XDECREF(copy);
    return view;
}

/* The bytes that a non-empty layout touches, as [low, high) from `offset`. False if they overflow. */
static bool find_span(const ib_array *array, int64_t offset, int64_t *low, int64_t *high) {
    *low = offset;
    if (__builtin_add_overflow(offset, ib_size_of(array->type), high)) return false;
    for (int a = 0; a < array->ndim; a++) {
        int64_t reach;
        if (__builtin_mul_overflow(array->shape[a] - 1, array->strides[a], &reach)) return false;
        int64_t *end = reach < 0 ? low : high;
        if (__builtin_add_overflow(*end, reach, end)) return false;
    }
    return true;
}

static bool lies_within(const ib_array *view, int64_t offset, const ib_array *array) {
    int64_t low, high, first, last;
    return ib_array_size(array) > 0 && find_span(array, 0, &first, &last) &&
           find_span(view, offset, &low, &high) && first <= low && high <= last;
}

/* A complex number is aligned as its parts are. */
static int alignment(ib_dtype type) { return (int)ib_size_of(ib_dtypes[type].part); }

static bool is_aligned(const ib_array *array) {
    uintptr_t bits = (uintptr_t)array->data;
    for (int a = 0; a < array->ndim; a++)
        if (array->shape[a] > 1) bits |= (uintptr_t)array->strides[a];
    return bits % (uintptr_t)alignment(array->type) == 0;
}

/* Moves `view`, which has its shape, strides and type, to `offset` bytes from the start of `array`. */
static int place(ib_array *view, int64_t offset, const ib_array *array) {
    ib_error err;
    if (ib_py_check(ib_check_shape(view->ndim, view->shape, view->type, &err), &err) < 0) return -1;
    if (ib_array_size(view) == 0) return 0;
    if (!lies_within(view, offset, array)) {
        PyErr_Format(PyExc_ValueError, "a view of shape %s and strides %s would reach outside the array",
                     ib_format_shape(view->ndim, view->shape).text,
                     ib_format_shape(view->ndim, view->strides).text);
        return -1;
    }
    view->data += offset;
    if (!is_aligned(view)) {
        PyErr_Format(PyExc_ValueError,
                     "a view as %s must start and step at multiples of %d bytes: copy first",
                     ib_dtypes[view->type].name, alignment(view->type));
        return -1;
    }
    view->readonly |= ib_array_may_overlap_itself(view);
    return 0;
}

PyObject *ib_py_view_strided(PyObject *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"shape", "strides", "offset", "dtype", NULL};
    ib_py_shape shape, strides;
    long long offset = 0;
    PyObject *dtype = Py_None;
    ib_dtype type = ib_py_unwrap(self)->type;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&O&|LO", names, ib_py_to_shape, &shape, ib_py_to_shape,
                                     &strides, &offset, &dtype) ||
        (dtype != Py_None && !ib_py_to_dtype(dtype, &type)))
        return NULL;
    if (strides.ndim != shape.ndim)
        return PyErr_Format(PyExc_ValueError, "got %d strides for %d axes", strides.ndim, shape.ndim);
    PyObject *view = ib_py_new_view(self);
    if (!view) return NULL;
    ib_array *array = ib_py_unwrap(view);
    array->type = type;
    array->ndim = shape.ndim;
    memcpy(array->shape, shape.extent, (size_t)shape.ndim * sizeof *shape.extent);
    memcpy(array->strides, strides.extent, (size_t)shape.ndim * sizeof *strides.extent);
    if (place(array, offset, ib_py_unwrap(self)) < 0) Py_CLEAR(view);
    return view;
}
