/* A value of a trace. It stands in for an array, and isobit/_members/traced_members.py gives it an array's
 * methods. */
#include "python/binding.h"

#include "core/extract.h"

PyTypeObject *ib_py_traced_type;

PyObject *ib_py_new_traced(ib_py_trace *trace, int value) {
    ib_py_traced *traced = PyObject_New(ib_py_traced, ib_py_traced_type);
    if (!traced) return NULL;
    traced->trace = (ib_py_trace *)Py_NewRef(trace);
    traced->value = value;
    traced->frozen = false;
    return (PyObject *)traced;
}

static void dealloc(ib_py_traced *self) {
    Py_DECREF(self->trace);
    PyObject_Free(self);
    Py_DECREF(ib_py_traced_type);
}

/* The shape that the value would have as an array. */
static PyObject *shape_of(const ib_py_trace *trace, int value) {
    if (ib_py_trace_check_open(trace) < 0) return NULL;
    ib_expr part;
    ib_error err;
    if (ib_py_check(ib_expr_extract(&part, &trace->expr, 1, &value, &err), &err) < 0) return NULL;
    return ib_py_tuple(part.ndim, part.shape);
}

PyObject *ib_py_replace_traced(PyObject *object, int value) {
    if (!ib_py_is_traced(object))
        return PyErr_Format(PyExc_TypeError, "a fused function cannot write to an array: return the value");
    ib_py_traced *out = (ib_py_traced *)object;
    const char *name = out->trace->expr.name;
    if (out->frozen)
        return PyErr_Format(
            PyExc_TypeError,
            "%s: a fused function cannot change its argument, or a value that shares .real or .imag: "
            "write x = x + y, not x += y",
            name);
    PyObject *before = shape_of(out->trace, out->value), *after = before ? shape_of(out->trace, value) : NULL;
    const int same = after ? PyObject_RichCompareBool(before, after, Py_EQ) : -1;
    if (same == 0)
        PyErr_Format(PyExc_ValueError, "%s: the result has shape %R, but the output has %R", name, after,
                     before);
    Py_XDECREF(before);
    Py_XDECREF(after);
    if (same != 1) return NULL;
    out->value = value;
    return Py_NewRef(out);
}

static PyObject *get_dtype(ib_py_traced *self, void *Py_UNUSED(closure)) {
    return Py_NewRef(ib_py_descr(ib_expr_type(&self->trace->expr, self->value)));
}

static PyObject *get_shape(ib_py_traced *self, void *Py_UNUSED(closure)) {
    return shape_of(self->trace, self->value);
}
static PyObject *get_trace(ib_py_traced *self, void *Py_UNUSED(closure)) { return Py_NewRef(self->trace); }

/* isinstance(x, isobit.Array) holds in users' code, which must take the same branch fused as unfused.
 * Under `vectorize`, isinstance(x, float) and the like hold for the same reason. */
static PyObject *get_class(ib_py_traced *self, void *Py_UNUSED(closure)) {
    PyFrameObject *frame = PyEval_GetFrame();
    if (frame && ib_py_is_our_frame(frame)) return Py_NewRef(Py_TYPE(self));
    if (!self->trace->of_scalars) return Py_NewRef(ib_py_array_type);
    const ib_kind kind = ib_kind_of(ib_expr_type(&self->trace->expr, self->value));
    return Py_NewRef(kind == IB_KIND_BOOL      ? &PyBool_Type
                     : kind == IB_KIND_FLOAT   ? &PyFloat_Type
                     : kind == IB_KIND_COMPLEX ? &PyComplex_Type
                                               : &PyLong_Type);
}

static PyObject *freeze(ib_py_traced *self, PyObject *Py_UNUSED(unused)) {
    self->frozen = true;
    return Py_NewRef(self);
}

static PyObject *source(ib_py_traced *self, PyObject *Py_UNUSED(unused)) {
    const ib_py_trace *trace = self->trace;
    ib_error err;
    if (ib_py_trace_check_open(trace) < 0 ||
        ib_py_check(ib_expr_check_limits(&trace->expr, 0, &err), &err) < 0)
        return NULL;
    const ib_instruction *step = &trace->expr.program.code[self->value];
    for (Py_ssize_t k = 0; step->kind == IB_LOAD && k < PyList_GET_SIZE(trace->arrays); k++) {
        PyObject *array = PyList_GET_ITEM(trace->arrays, k);
        if (ib_py_is_array(array) && ib_py_unwrap(array) == trace->expr.inputs[step->slot])
            return Py_NewRef(array);
    }
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"_source", IB_METHOD(source), METH_NOARGS, "The array that it stands for, or None if it is computed."},
    {"_frozen", IB_METHOD(freeze), METH_NOARGS, "Itself, never to be written to."},
    {0},
};

static PyGetSetDef attributes[] = {
    {"__class__", (getter)get_class, NULL, NULL, NULL},
    {"dtype", (getter)get_dtype, NULL, NULL, NULL},
    {"shape", (getter)get_shape, NULL, NULL, NULL},
    {"trace", (getter)get_trace, NULL, NULL, NULL},
    {0},
};

int ib_py_traced_init(PyObject *module) {
    PyType_Slot slots[] = {
        {Py_tp_dealloc, dealloc}, {Py_tp_getset, attributes}, {Py_tp_methods, methods}, {0, NULL}};
    ib_py_traced_type = ib_py_type_with_operators(&(PyType_Spec){
        "isobit._core.Traced", sizeof(ib_py_traced), 0, Py_TPFLAGS_DISALLOW_INSTANTIATION, slots});
    return PyModule_AddObjectRef(module, "Traced", (PyObject *)ib_py_traced_type);
}
