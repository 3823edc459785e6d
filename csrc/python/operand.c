/* What may take part in a computation: arrays of one device, and scalars. */
#include "python/binding.h"

static bool is_numpy_scalar(PyObject *object) {
    if (PyArray_CheckExact(object))
        return PyArray_NDIM((PyArrayObject *)object) == 0 && PyArray_ISNUMBER((PyArrayObject *)object);
    return PyArray_IsScalar(object, Number) || PyArray_IsScalar(object, Bool);
}

bool ib_py_is_operand(PyObject *object) {
    return ib_py_is_array(object) || PyFloat_Check(object) || PyLong_Check(object) ||
           ib_py_is_traced(object) || PyComplex_Check(object) || is_numpy_scalar(object);
}

int ib_py_is_foreign_data(PyObject *object, bool in_place) {
    PyObject *answer =
        PyObject_CallOneArg(in_place ? ib_py_hooks.explain_operand : ib_py_hooks.is_ours_to_refuse, object);
    if (!answer) return -1;
    const int foreign = PyObject_IsTrue(answer);
    Py_DECREF(answer);
    return foreign;
}

PyObject *ib_py_admit(PyObject *object, const char *function, const char *argument, ib_device *device,
                      const ib_dtype *type) {
    if (ib_py_is_operand(object)) return Py_NewRef(object);
    return PyObject_CallFunction(ib_py_hooks.upload_operand, "OssOO", object, function, argument,
                                 device ? ib_py_device_name(device) : Py_None,
                                 type ? (PyObject *)ib_py_descr(*type) : Py_None);
}

static int refuse(const ib_expr *expr, PyObject *object, const char *argument, const char *wanted) {
    PyObject *explanation = PyObject_CallOneArg(ib_py_hooks.explain_operand, object);
    if (!explanation) return -1;
    if (explanation == Py_None)
        PyErr_Format(PyExc_TypeError, "%s: argument '%s' must be %s, not %s", expr->name, argument, wanted,
                     Py_TYPE(object)->tp_name);
    else
        PyErr_Format(PyExc_TypeError, "%s: argument '%s' is %S", expr->name, argument, explanation);
    Py_DECREF(explanation);
    return -1;
}

int ib_py_require_array(ib_expr *expr, PyObject *object, const char *argument) {
    if (!ib_py_is_array(object)) return refuse(expr, object, argument, "an isobit array");
    ib_device *device = ib_py_unwrap(object)->device;
    if (!expr->device) expr->device = device;
    if (expr->device == device) return 0;
    PyErr_Format(PyExc_TypeError,
                 "%s: argument '%s' is on %s, but the work is on %s. Move it with .to_device('%s')",
                 expr->name, argument, device->name, expr->device->name, expr->device->name);
    return -1;
}

static int weak_integer(ib_term *term, PyObject *object) {
    int overflow;
    const long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
    *term = (ib_term){.value = IB_WEAK, .type = IB_i64, .negative = overflow ? overflow < 0 : value < 0};
    term->bits = overflow ? PyLong_AsUnsignedLongLongMask(object) : (uint64_t)value;
    term->huge = overflow && PyLong_AsUnsignedLongLong(object) == UINT64_MAX && PyErr_Occurred();
    PyErr_Clear();
    /* A cast would follow the thread's rounding mode, and Python's own conversion can. */
    if (overflow)
        term->number.re = PyLong_AsDouble(object);
    else
        memcpy(&term->number.re, ib_scalar_from_integer(IB_f64, value).words, sizeof(double));
    if (PyErr_Occurred()) term->number.re = term->negative ? -INFINITY : INFINITY;
    PyErr_Clear();
    return 0;
}

/* From a NumPy scalar, or a 0-d array in either byte order. */
static int numpy_scalar(ib_expr *expr, ib_term *term, PyObject *object) {
    PyObject *number = PyArray_Return((PyArrayObject *)Py_NewRef(object));
    PyArray_Descr *descr = number ? PyArray_DescrFromScalar(number) : NULL;
    ib_dtype type;
    const int result = descr ? ib_py_type_of_descr(&type, descr) : -1;
    if (result == 0) {
        ib_scalar scalar = {{0, 0}};
        PyArray_ScalarAsCtype(number, &scalar);
        *term = ib_term_of(expr, ib_expr_scalar(expr, type, scalar));
    }
    Py_XDECREF(descr);
    Py_XDECREF(number);
    return result;
}

int ib_py_term(ib_expr *expr, ib_term *term, PyObject *object, const char *argument) {
    if (ib_py_is_array(object)) {
        ib_error err;
        term->type = ib_py_unwrap(object)->type;
        if (ib_py_require_array(expr, object, argument) < 0) return -1;
        return ib_py_check(ib_expr_load(expr, &term->value, ib_py_unwrap(object), &err), &err);
    }
    if (ib_py_is_traced(object) && &((ib_py_traced *)object)->trace->expr == expr) {
        *term = ib_term_of(expr, ((ib_py_traced *)object)->value);
    } else if (PyBool_Check(object)) {
        *term = ib_term_of(expr, ib_expr_integer(expr, IB_b8, object == Py_True));
    } else if (PyLong_Check(object)) {
        return weak_integer(term, object);
    } else if (!PyFloat_CheckExact(object) && is_numpy_scalar(object)) {
        return numpy_scalar(expr, term, object); /* np.float64 is a float too, but has a type of its own */
    } else if (PyFloat_Check(object)) {
        *term = (ib_term){.value = IB_WEAK, .type = IB_f64, .number = {PyFloat_AS_DOUBLE(object), 0}};
    } else if (PyComplex_Check(object)) {
        const Py_complex z = PyComplex_AsCComplex(object);
        *term = (ib_term){.value = IB_WEAK, .type = IB_c128, .number = {z.real, z.imag}};
    } else {
        return refuse(expr, object, argument, "an isobit array or a scalar");
    }
    return 0;
}

int ib_py_value(ib_expr *expr, int *value, PyObject *object, const char *argument, const ib_dtype *type) {
    ib_term term;
    ib_error err;
    if (ib_py_read_checks(&expr->checks) < 0 || ib_py_term(expr, &term, object, argument) < 0) return -1;
    return ib_py_check(ib_expr_coerce(expr, value, &term, type ? *type : term.type, &err), &err);
}

static bool are_on_one_device(PyObject *list_or_tuple) {
    PyObject *const *items = PySequence_Fast_ITEMS(list_or_tuple);
    for (Py_ssize_t k = 0; k < PySequence_Fast_GET_SIZE(list_or_tuple); k++)
        if (!ib_py_is_array(items[k]) || ib_py_unwrap(items[k])->device != ib_py_unwrap(items[0])->device)
            return false;
    return true;
}

PyObject *ib_py_to_parts(PyObject *sequence, const char *function) {
    PyObject *parts = PySequence_Tuple(sequence);
    if (!parts || (PyTuple_GET_SIZE(parts) > 0 && are_on_one_device(parts))) return parts;
    Py_DECREF(parts);
    return PyErr_Format(PyExc_TypeError, "%s: the parts must be one or more arrays on one device", function);
}

static PyObject *on_one_device(PyObject *Py_UNUSED(module), PyObject *values) {
    return PyBool_FromLong((PyList_CheckExact(values) || PyTuple_CheckExact(values)) &&
                           are_on_one_device(values));
}

static PyObject *admit(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (!ib_py_takes("admit", count, 3, 4)) return NULL;
    if (ib_py_is_operand(args[0])) return Py_NewRef(args[0]);
    return PyObject_CallFunctionObjArgs(ib_py_hooks.upload_operand, args[0], args[1], args[2],
                                        count > 3 ? args[3] : Py_None, Py_None, NULL);
}

PyMethodDef ib_py_operand_functions[] = {
    {"admit", IB_METHOD(admit), METH_FASTCALL,
     "The value itself or, for host data inside allow_host_operands, a read-only copy on a device."},
    {"on_one_device", on_one_device, METH_O,
     "Whether the object is a list or tuple of arrays on one device."},
    {0},
};
