/* Programs written in Python. A Trace is an expression under construction; ufuncs and operators on its
 * Traced values add instructions to it instead of computing. It runs once, in one pass. */
#include "python/binding.h"

#include "core/reduce.h"

PyTypeObject *ib_py_traced_type;

PyObject *ib_py_new_traced(ib_py_trace *trace, int value) {
    ib_py_traced *traced = PyObject_New(ib_py_traced, ib_py_traced_type);
    if (!traced) return NULL;
    traced->trace = (ib_py_trace *)Py_NewRef(trace);
    traced->value = value;
    return (PyObject *)traced;
}

static void traced_dealloc(ib_py_traced *self) {
    Py_DECREF(self->trace);
    PyObject_Free(self);
    Py_DECREF(ib_py_traced_type);
}

static PyObject *traced_dtype(ib_py_traced *self, void *Py_UNUSED(closure)) {
    return Py_NewRef(ib_py_descr(ib_expr_type(&self->trace->expr, self->value)));
}

static int traced_truth(PyObject *Py_UNUSED(self)) {
    PyErr_SetString(PyExc_TypeError, "a traced value has no truth value: use isobit.where");
    return -1;
}

int ib_py_trace_term(ib_py_trace *trace, ib_term *term, PyObject *object, const char *argument) {
    if (trace->finished) {
        PyErr_Format(PyExc_ValueError, "%s: this trace has already run", trace->expr.name);
        return -1;
    }
    if (ib_py_is_array(object) && PyList_Append(trace->arrays, object) < 0) return -1;
    return ib_py_term(&trace->expr, term, object, argument);
}

/* The object as a value of `type`, or of its own type if that is NULL. */
static int value_of(ib_py_trace *trace, int *value, PyObject *object, const char *argument,
                    const ib_dtype *type) {
    ib_term term;
    ib_error err;
    if (ib_py_trace_term(trace, &term, object, argument) < 0) return -1;
    return ib_py_check(ib_expr_coerce(&trace->expr, value, &term, type ? *type : term.type, &err), &err);
}

static PyObject *trace_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    PyObject *name, *where = NULL;
    ib_py_shape shape;
    shape.ndim = 0;
    ib_device *device = NULL;
    if (!PyArg_ParseTuple(args, "U|O&O", &name, ib_py_to_shape, &shape, &where)) return NULL;
    const char *text = PyUnicode_AsUTF8(name);
    ib_error err;
    if (!text || ib_py_check(ib_check_shape(shape.ndim, shape.extent, IB_b8, &err), &err) < 0 ||
        (where && !ib_py_to_device(where, &device)))
        return NULL;
    ib_py_trace *self = PyObject_New(ib_py_trace, type);
    if (!self) return NULL;
    self->name = Py_NewRef(name);
    self->arrays = PyList_New(0);
    self->finished = false;
    ib_expr_init(&self->expr, text);
    self->expr.device = device;
    if (!self->arrays ||
        ib_py_check(ib_expr_broadcast(&self->expr, shape.ndim, shape.extent, &err), &err) < 0)
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void trace_dealloc(ib_py_trace *self) {
    PyTypeObject *type = Py_TYPE(self);
    Py_DECREF(self->name);
    Py_XDECREF(self->arrays);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *trace_shape(ib_py_trace *self, void *Py_UNUSED(closure)) {
    return ib_py_tuple(self->expr.ndim, self->expr.shape);
}

static PyObject *trace_value(ib_py_trace *self, PyObject *args) {
    PyObject *object, *dtype = Py_None;
    const char *argument;
    ib_dtype type;
    int value;
    if (!PyArg_ParseTuple(args, "Os|O", &object, &argument, &dtype) ||
        (dtype != Py_None && !ib_py_to_dtype(dtype, &type)) ||
        value_of(self, &value, object, argument, dtype == Py_None ? NULL : &type) < 0)
        return NULL;
    return ib_py_new_traced(self, value);
}

static PyObject *trace_index(ib_py_trace *self, PyObject *Py_UNUSED(unused)) {
    return ib_py_new_traced(self, ib_expr_index(&self->expr));
}

static PyObject *trace_draw(ib_py_trace *self, PyObject *args) {
    const char *name;
    unsigned long long key, position;
    PyObject *given;
    if (!PyArg_ParseTuple(args, "sKKO!", &name, &key, &position, &PyTuple_Type, &given)) return NULL;
    ib_sampler sampler = 0;
    while (sampler < IB_SAMPLER_COUNT && strcmp(ib_samplers[sampler].name, name) != 0) sampler++;
    if (sampler == IB_SAMPLER_COUNT || PyTuple_GET_SIZE(given) != ib_samplers[sampler].parameters ||
        ib_program_has(&self->expr.program, IB_DRAW))
        return PyErr_Format(PyExc_ValueError, "%s: cannot draw %s%R here", self->expr.name, name, given);
    int parameters[3];
    for (int k = 0; k < ib_samplers[sampler].parameters; k++)
        if (value_of(self, &parameters[k], PyTuple_GET_ITEM(given, k), "parameter",
                     &ib_samplers[sampler].parameter_type) < 0)
            return NULL;
    const int value = ib_expr_draw(&self->expr, sampler, (ib_stream){key, position}, parameters);
    return ib_py_new_traced(self, value);
}

static PyObject *trace_evaluate(ib_py_trace *self, PyObject *args) {
    PyObject *object;
    int dense = false, value;
    if (!PyArg_ParseTuple(args, "O|p", &object, &dense) || value_of(self, &value, object, "result", NULL) < 0)
        return NULL;
    self->finished = true;
    return ib_py_evaluate(&self->expr, value, dense);
}

static PyObject *trace_store(ib_py_trace *self, PyObject *args) {
    PyObject *object, *out;
    int value;
    if (!PyArg_ParseTuple(args, "OO", &object, &out) || ib_py_require_array(&self->expr, out, "out") < 0 ||
        value_of(self, &value, object, "result", &ib_py_unwrap(out)->type) < 0)
        return NULL;
    self->finished = true;
    return ib_py_store(&self->expr, value, ib_py_unwrap(out)) < 0 ? NULL : Py_NewRef(out);
}

static int parse_reduction(ib_reduction *how, const char *name) {
    static const struct {
        const char *name;
        ib_op op;
    } known[] = {{"sum", IB_OP_add},     {"mean", IB_OP_add},       {"min", IB_OP_minimum},
                 {"max", IB_OP_maximum}, {"any", IB_OP_logical_or}, {"all", IB_OP_logical_and}};
    how->mean = strcmp(name, "mean") == 0;
    for (size_t k = 0; k < Py_ARRAY_LENGTH(known); k++) {
        how->op = known[k].op;
        const bool has_type = ib_op_has_type(how->op, how->type == IB_f16 ? IB_f32 : how->type);
        if (strcmp(name, known[k].name) == 0 && has_type && (!how->mean || ib_is_inexact(how->type)))
            return 0;
    }
    PyErr_Format(PyExc_TypeError, "%s cannot give a result of dtype %s", name, ib_dtypes[how->type].name);
    return -1;
}

static PyObject *trace_reduce(ib_py_trace *self, PyObject *args) {
    PyObject *object;
    const char *name;
    unsigned long long axes;
    int keepdims, value;
    ib_reduction how;
    if (!PyArg_ParseTuple(args, "OsO&Kp", &object, &name, ib_py_to_dtype, &how.type, &axes, &keepdims) ||
        parse_reduction(&how, name) < 0 || value_of(self, &value, object, "a", NULL) < 0)
        return NULL;
    if (ib_program_has(&self->expr.program, IB_DRAW))
        return PyErr_Format(PyExc_ValueError, "%s: a pass that draws cannot reduce", self->expr.name);
    how.axes = axes;
    how.keepdims = keepdims;
    self->finished = true;
    return ib_py_reduce(&self->expr, value, &how);
}

static PyMethodDef trace_methods[] = {
    {"value", IB_METHOD(trace_value), METH_VARARGS,
     "An operand, named for messages, and cast if a dtype is given."},
    {"index", IB_METHOD(trace_index), METH_NOARGS, "Each element's position in C order."},
    {"draw", IB_METHOD(trace_draw), METH_VARARGS,
     "Draw by a sampler, from a key and a position, with parameters."},
    {"evaluate", IB_METHOD(trace_evaluate), METH_VARARGS, "Run, and return a value as a new array."},
    {"store", IB_METHOD(trace_store), METH_VARARGS,
     "Run, assign a value to an array, and return that array."},
    {"reduce", IB_METHOD(trace_reduce), METH_VARARGS,
     "Run, and reduce a value over the axes whose bits are set."},
    {0},
};

static PyGetSetDef trace_attributes[] = {
    {"shape", (getter)trace_shape, NULL, "Of all operands, broadcast.", NULL}, {0}};
static PyGetSetDef traced_attributes[] = {{"dtype", (getter)traced_dtype, NULL, NULL, NULL}, {0}};

int ib_py_trace_init(PyObject *module) {
    PyType_Slot traced_slots[] = {{Py_tp_dealloc, traced_dealloc},
                                  {Py_tp_getset, traced_attributes},
                                  {Py_nb_bool, traced_truth},
                                  {0, NULL}};
    ib_py_traced_type =
        ib_py_type_with_operators(&(PyType_Spec){"isobit._core.Traced", sizeof(ib_py_traced), 0,
                                                 Py_TPFLAGS_DISALLOW_INSTANTIATION, traced_slots},
                                  false);
    if (PyModule_AddObjectRef(module, "Traced", (PyObject *)ib_py_traced_type) < 0) return -1;

    PyType_Slot trace_slots[] = {{Py_tp_new, trace_new},
                                 {Py_tp_dealloc, trace_dealloc},
                                 {Py_tp_methods, trace_methods},
                                 {Py_tp_getset, trace_attributes},
                                 {0, NULL}};
    PyObject *type =
        PyType_FromSpec(&(PyType_Spec){"isobit._core.Trace", sizeof(ib_py_trace), 0, 0, trace_slots});
    const int result = PyModule_AddObjectRef(module, "Trace", type);
    Py_XDECREF(type);
    return result;
}
