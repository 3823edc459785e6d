/* The one element of an array as a Python number: `item`, and the conversions that Python asks for. */
#include "python/arrays.h"

#include "core/fp_mode.h"
#include "core/transfer.h"

static PyObject *to_number(PyObject *numpy_scalar, ib_kind kind) {
    if (kind == IB_KIND_BOOL) return PyBool_FromLong(PyObject_IsTrue(numpy_scalar));
    if (kind == IB_KIND_COMPLEX) return PyComplex_FromCComplex(PyComplex_AsCComplex(numpy_scalar));
    return kind == IB_KIND_FLOAT ? PyNumber_Float(numpy_scalar) : PyNumber_Long(numpy_scalar);
}

/* Of an array of size 1. */
static PyObject *read_item(PyObject *self) {
    const ib_array *array = ib_py_unwrap(self);
    ib_scalar element;
    ib_error err;
    PyThreadState *thread = ib_py_release_for(array->device, 0, NULL);
    const ib_status status = ib_download(&element, array, &err);
    if (thread) PyEval_RestoreThread(thread);
    if (ib_py_check(status, &err) < 0) return NULL;
    if (array->type == IB_f64) {
        double number;
        memcpy(&number, &element, sizeof number);
        return PyFloat_FromDouble(number);
    }
    PyObject *scalar = PyArray_Scalar(&element, ib_py_descr(array->type), NULL);
    if (!scalar) return NULL;
    const ib_fp_mode mode = ib_fp_mode_enter(); /* widening a subnormal must not flush it */
    PyObject *number = to_number(scalar, ib_kind_of(array->type));
    ib_fp_mode_leave(mode);
    Py_DECREF(scalar);
    return number;
}

static ib_shape_text shape_of(PyObject *self) {
    return ib_format_shape(ib_py_unwrap(self)->ndim, ib_py_unwrap(self)->shape);
}

PyObject *ib_py_item(PyObject *self, PyObject *Py_UNUSED(unused)) {
    if (ib_array_size(ib_py_unwrap(self)) == 1) return read_item(self);
    return PyErr_Format(PyExc_ValueError,
                        "item: only an array of size 1 is a Python scalar, but this has shape %s",
                        shape_of(self).text);
}

/* The same, unless isobit.strict_transfers forbids it. */
static PyObject *read_implicitly(PyObject *self, const char *conversion) {
    PyObject *strict;
    if (PyContextVar_Get(ib_py_hooks.strict_transfers, Py_False, &strict) < 0) return NULL;
    PyObject *allowed = strict == Py_False ? Py_NewRef(Py_None)
                                           : PyObject_CallFunction(ib_py_hooks.check_implicit, "Oss", self,
                                                                   conversion, "item");
    Py_DECREF(strict);
    Py_XDECREF(allowed);
    return allowed ? read_item(self) : NULL;
}

static PyObject *converted(PyObject *self, const char *conversion, PyObject *(*convert)(PyObject *)) {
    if (ib_py_unwrap(self)->ndim)
        return PyErr_Format(PyExc_TypeError, "only a 0-d array converts to %s, but this has shape %s",
                            conversion, shape_of(self).text);
    PyObject *item = read_implicitly(self, conversion), *result = item ? convert(item) : NULL;
    Py_XDECREF(item);
    return result;
}

static PyObject *make_complex(PyObject *number) {
    return PyObject_CallOneArg((PyObject *)&PyComplex_Type, number);
}

PyObject *ib_py_to_int(PyObject *self) { return converted(self, "int", PyNumber_Long); }

PyObject *ib_py_to_float(PyObject *self) { return converted(self, "float", PyNumber_Float); }

PyObject *ib_py_to_complex(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return converted(self, "complex", make_complex);
}

PyObject *ib_py_truncate(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return converted(self, "trunc", PyNumber_Long);
}

PyObject *ib_py_to_index(PyObject *self) {
    const ib_array *array = ib_py_unwrap(self);
    if (array->ndim == 0 && ib_is_integer(array->type)) return read_implicitly(self, "an index");
    return PyErr_Format(PyExc_TypeError, "only a 0-d integer array is an index, but this is %s with shape %s",
                        ib_dtypes[array->type].name, shape_of(self).text);
}

int ib_py_to_bool(PyObject *self) {
    if (ib_array_size(ib_py_unwrap(self)) != 1) {
        PyErr_Format(PyExc_ValueError,
                     "the truth value of an array of shape %s is ambiguous: use .any() or .all()",
                     shape_of(self).text);
        return -1;
    }
    PyObject *item = read_implicitly(self, "bool");
    if (!item) return -1;
    const ib_fp_mode mode = ib_fp_mode_enter();
    const int truth = PyObject_IsTrue(item);
    ib_fp_mode_leave(mode);
    Py_DECREF(item);
    return truth;
}
