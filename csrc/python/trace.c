/* Programs written in Python. A Trace is an expression under construction; ufuncs and operators on its
 * Traced values add instructions to it instead of computing. It runs once, in one pass. */
#include "python/binding.h"

#include "core/extract.h"

/* The innermost fused function that this thread is tracing. It holds a reference, from `argument` to `close`.
 */
static _Thread_local ib_py_trace *fusing;

/* A scatter's target is only its origin, so any write to an argument's buffer counts. */
int ib_py_check_not_pending(const ib_array *output) {
    for (const ib_py_trace *trace = fusing; trace; trace = trace->outer)
        for (int k = 0; k < trace->expr.input_count; k++) {
            const ib_array *input = trace->expr.inputs[k];
            if ((output->buffer && output->buffer == input->buffer) || ib_arrays_may_overlap(output, input)) {
                PyErr_Format(
                    PyExc_TypeError,
                    "%s: a fused function cannot change its argument or a table, by any name: its pass reads "
                    "the array only after the function has returned",
                    trace->expr.name);
                return -1;
            }
        }
    return 0;
}

int ib_py_trace_check_open(const ib_py_trace *trace) {
    if (!trace->finished) return 0;
    PyErr_Format(PyExc_ValueError, "%s: a traced value was kept after its call had ended", trace->expr.name);
    return -1;
}

/* A step is checked as the context says at the time when it is traced. */
static int read_checks(ib_py_trace *trace) {
    if (ib_py_read_checks(&trace->expr.checks) < 0) return -1;
    if (trace->unchecked) trace->expr.checks &= IB_FAULT_POWER;
    return 0;
}

int ib_py_trace_keep(ib_py_trace *trace, PyObject *array, const char *argument) {
    if (ib_py_trace_check_open(trace) < 0 || ib_py_require_array(&trace->expr, array, argument) < 0)
        return -1;
    return PyList_Append(trace->arrays, array);
}

int ib_py_trace_term(ib_py_trace *trace, ib_term *term, PyObject *object, const char *argument) {
    if (ib_py_trace_check_open(trace) < 0 || read_checks(trace) < 0) return -1;
    if (ib_py_is_array(object) && trace->sealed) {
        PyErr_Format(
            PyExc_TypeError,
            "%s: a fused function cannot use an array that it captured or made: pass it as an argument, "
            "and compute constants with the math module",
            trace->expr.name);
        return -1;
    }
    if (ib_py_is_array(object) && PyList_Append(trace->arrays, object) < 0) return -1;
    return ib_py_term(&trace->expr, term, object, argument);
}

int ib_py_trace_value(ib_py_trace *trace, int *value, PyObject *object, const char *argument,
                      const ib_dtype *type) {
    ib_term term;
    ib_error err;
    PyObject *operand = ib_py_admit(object, trace->expr.name, argument, trace->expr.device, type);
    const int added = operand ? ib_py_trace_term(trace, &term, operand, argument) : -1;
    Py_XDECREF(operand); /* the trace keeps an array */
    if (added < 0) return -1;
    return ib_py_check(ib_expr_coerce(&trace->expr, value, &term, type ? *type : term.type, &err), &err);
}

static ib_py_free_list spare_traces;

/* Takes over the reference to `arrays`, which may be NULL after a failure. The caller sets `expr`. */
static ib_py_trace *new_trace(PyTypeObject *type, PyObject *name, PyObject *arrays) {
    ib_py_trace *self = arrays ? (ib_py_trace *)ib_py_new_object(&spare_traces, type) : NULL;
    if (!self) {
        Py_XDECREF(arrays);
        return NULL;
    }
    self->name = Py_NewRef(name);
    self->arrays = arrays;
    self->finished = self->sealed = self->unchecked = self->of_scalars = false;
    return self;
}

/* Trace(name, shape=(), device=that of the first array) */
static PyObject *trace_call(PyObject *type, PyObject *const *args, size_t flags, PyObject *keywords) {
    const Py_ssize_t count = PyVectorcall_NARGS(flags);
    if (keywords) return PyErr_Format(PyExc_TypeError, "Trace takes no keyword arguments");
    const char *text;
    ib_py_shape shape;
    shape.ndim = 0;
    ib_device *device = NULL;
    ib_error err;
    if (!ib_py_takes("Trace", count, 1, 3) || !(text = PyUnicode_AsUTF8(args[0])) ||
        (count > 1 && !ib_py_to_shape(args[1], &shape)) ||
        ib_py_check(ib_check_shape(shape.ndim, shape.extent, IB_b8, &err), &err) < 0 ||
        (count > 2 && !ib_py_to_device(args[2], &device)))
        return NULL;
    ib_py_trace *self = new_trace((PyTypeObject *)type, args[0], PyList_New(0));
    if (!self) return NULL;
    ib_expr_init(&self->expr, text);
    self->expr.device = device;
    if (ib_py_check(ib_expr_broadcast(&self->expr, shape.ndim, shape.extent, &err), &err) < 0) Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *trace_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    return PyVectorcall_Call((PyObject *)type, args, keywords);
}

static void trace_dealloc(ib_py_trace *self) {
    Py_DECREF(self->name);
    Py_XDECREF(self->arrays);
    ib_py_free_object(&spare_traces, (PyObject *)self);
}

static PyObject *trace_shape(ib_py_trace *self, void *Py_UNUSED(closure)) {
    return ib_py_tuple(self->expr.ndim, self->expr.shape);
}

static PyObject *trace_device(ib_py_trace *self, void *Py_UNUSED(closure)) {
    return Py_NewRef(self->expr.device ? ib_py_device_name(self->expr.device) : Py_None);
}

static PyObject *trace_unchecked(ib_py_trace *self, PyObject *Py_UNUSED(unused)) {
    self->unchecked = true;
    return Py_NewRef(self);
}

static PyObject *trace_of_scalars(ib_py_trace *self, PyObject *Py_UNUSED(unused)) {
    self->of_scalars = true;
    return Py_NewRef(self);
}

static PyObject *trace_check_only(ib_py_trace *self, PyObject *mask) {
    self->expr.selected = IB_NO_VALUE;
    if (mask != Py_None &&
        ib_py_trace_value(self, &self->expr.selected, mask, "where", &(ib_dtype){IB_b8}) < 0)
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *trace_value(ib_py_trace *self, PyObject *const *args, Py_ssize_t count) {
    const bool casts = count > 2 && args[2] != Py_None;
    const char *argument;
    ib_dtype type;
    int value;
    if (!ib_py_takes("value", count, 2, 3) || !(argument = PyUnicode_AsUTF8(args[1])) ||
        (casts && !ib_py_to_dtype(args[2], &type)) ||
        ib_py_trace_value(self, &value, args[0], argument, casts ? &type : NULL) < 0)
        return NULL;
    return ib_py_new_traced(self, value);
}

static PyObject *trace_index(ib_py_trace *self, PyObject *Py_UNUSED(unused)) {
    return ib_py_new_traced(self, ib_expr_index(&self->expr));
}

static PyObject *trace_draw(ib_py_trace *self, PyObject *const *args, Py_ssize_t count) {
    const char *name;
    if (!ib_py_takes("draw", count, 4, 4) || !(name = PyUnicode_AsUTF8(args[0]))) return NULL;
    const uint64_t key = PyLong_AsUnsignedLongLongMask(args[1]),
                   position = PyLong_AsUnsignedLongLongMask(args[2]);
    PyObject *given = args[3];
    if (PyErr_Occurred() || PyTuple_Size(given) < 0) return NULL;
    ib_sampler sampler = 0;
    while (sampler < IB_SAMPLER_COUNT && strcmp(ib_samplers[sampler].name, name) != 0) sampler++;
    if (sampler == IB_SAMPLER_COUNT || PyTuple_GET_SIZE(given) != ib_samplers[sampler].parameters ||
        ib_program_has(&self->expr.program, IB_DRAW))
        return PyErr_Format(PyExc_ValueError, "%s: cannot draw %s%R here", self->expr.name, name, given);
    int parameters[3];
    for (int k = 0; k < ib_samplers[sampler].parameters; k++)
        if (ib_py_trace_value(self, &parameters[k], PyTuple_GET_ITEM(given, k), "parameter",
                              &ib_samplers[sampler].parameter_type) < 0)
            return NULL;
    const int value = ib_expr_draw(&self->expr, sampler, (ib_stream){key, position}, parameters);
    return ib_py_new_traced(self, value);
}

static PyObject *trace_running(ib_py_trace *self, PyObject *args) {
    PyObject *object;
    ib_op op;
    int value;
    if (!PyArg_ParseTuple(args, "O&O", ib_py_to_op, &op, &object) ||
        ib_py_trace_value(self, &value, object, "array", NULL) < 0)
        return NULL;
    const ib_dtype type = ib_expr_type(&self->expr, value);
    if (ib_ops[op].arity != 2 || !ib_op_has_type(op, type) || ib_op_result_type(op, type) != type ||
        ib_ops[op].rule == IB_RULE_SCALE)
        return PyErr_Format(PyExc_TypeError, "%s cannot be repeated on %s", ib_ops[op].name,
                            ib_dtypes[type].name);
    return ib_py_new_traced(self, ib_expr_running(&self->expr, op, value));
}

static PyObject *trace_require(ib_py_trace *self, PyObject *object) {
    int value;
    if (ib_py_trace_value(self, &value, object, "condition", &(ib_dtype){IB_b8}) < 0) return NULL;
    ib_expr_check(&self->expr, value, IB_FAULT_REQUIREMENT, IB_b8);
    Py_RETURN_NONE;
}

static PyObject *trace_check_fit(ib_py_trace *self, PyObject *args) {
    PyObject *object;
    ib_dtype type;
    int value;
    if (!PyArg_ParseTuple(args, "OO&", &object, ib_py_to_dtype, &type) ||
        ib_py_trace_value(self, &value, object, "condition", &(ib_dtype){IB_b8}) < 0)
        return NULL;
    if (self->expr.checks & IB_FAULT_OVERFLOW) ib_expr_check(&self->expr, value, IB_FAULT_OVERFLOW, type);
    Py_RETURN_NONE;
}

/* An argument may turn out to be a table, so it is broadcast only in the parts that load it. */
static PyObject *trace_argument(ib_py_trace *self, PyObject *const *args, Py_ssize_t count) {
    const char *argument;
    if (!ib_py_takes("argument", count, 2, 2) || !(argument = PyUnicode_AsUTF8(args[1])) ||
        ib_py_trace_keep(self, args[0], argument) < 0)
        return NULL;
    if (!self->sealed) {
        self->outer = fusing;
        fusing = (ib_py_trace *)Py_NewRef(self);
        self->sealed = true;
    }
    const ib_array *array = ib_py_unwrap(args[0]);
    const int slot = ib_expr_add_table(&self->expr, array);
    const int value = ib_expr_emit(
        &self->expr, (ib_instruction){.kind = IB_LOAD, .type = array->type, .slot = (uint8_t)slot});
    ib_error err;
    if (ib_py_check(ib_expr_check_limits(&self->expr, 0, &err), &err) < 0) return NULL;
    PyObject *traced = ib_py_new_traced(self, value);
    if (traced) ((ib_py_traced *)traced)->frozen = true;
    return traced;
}

static PyObject *trace_replace(ib_py_trace *self, PyObject *args) {
    PyObject *out, *object;
    ib_term old;
    int value;
    if (!PyArg_ParseTuple(args, "OO", &out, &object) || ib_py_trace_term(self, &old, out, "out") < 0 ||
        ib_py_trace_value(self, &value, object, "result", &old.type) < 0)
        return NULL;
    return ib_py_replace_traced(out, value);
}

static PyObject *trace_close(ib_py_trace *self, PyObject *Py_UNUSED(unused)) {
    ib_py_trace **link = &fusing;
    while (*link && *link != self) link = &(*link)->outer;
    if (*link) {
        *link = self->outer;
        Py_DECREF(self);
    }
    self->finished = true;
    return PyList_SetSlice(self->arrays, 0, PY_SSIZE_T_MAX, NULL) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *trace_extract(ib_py_trace *self, PyObject *given) {
    const int count = (int)ib_min(PyTuple_GET_SIZE(given), INT_MAX / 2);
    const ib_expr *whole = &self->expr;
    ib_error err;
    if (ib_py_trace_check_open(self) < 0 || ib_py_check(ib_expr_check_limits(whole, count, &err), &err) < 0)
        return NULL;
    int values[IB_MAX_OPERANDS];
    for (int k = 0; k < count; k++) {
        PyObject *value = PyTuple_GET_ITEM(given, k);
        if (!ib_py_is_traced(value) || ((ib_py_traced *)value)->trace != self)
            return PyErr_Format(PyExc_ValueError, "%s: a result belongs to another call", whole->name);
        values[k] = ((ib_py_traced *)value)->value;
    }
    ib_py_trace *part = new_trace(Py_TYPE(self), self->name, PySequence_List(self->arrays));
    const bool extracted =
        part && ib_py_check(ib_expr_extract(&part->expr, whole, count, values, &err), &err) == 0;
    PyObject *results = extracted ? PyTuple_New(count) : NULL;
    for (int k = 0; results && k < count; k++) {
        PyObject *traced = ib_py_new_traced(part, values[k]);
        PyTuple_SET_ITEM(results, k, traced);
        if (!traced) Py_CLEAR(results);
    }
    Py_XDECREF(part);
    return results;
}

/* Whether the tuple has an array for each input, with its dtype, and all of one shape and device. */
static bool can_replace_inputs(const ib_expr *expr, PyObject *arrays) {
    if (!PyTuple_Check(arrays) || PyTuple_GET_SIZE(arrays) != expr->input_count || expr->tables) return false;
    for (int k = 0; k < expr->input_count; k++) {
        if (!expr->inputs[k] || !ib_py_is_array(PyTuple_GET_ITEM(arrays, k))) return false;
        const ib_array *array = ib_py_unwrap(PyTuple_GET_ITEM(arrays, k)),
                       *first = ib_py_unwrap(PyTuple_GET_ITEM(arrays, 0));
        if (array->type != expr->inputs[k]->type || array->device != first->device ||
            !ib_array_has_shape(array, first->ndim, first->shape))
            return false;
    }
    return expr->input_count > 0;
}

static PyObject *trace_with_inputs(ib_py_trace *self, PyObject *const *args, Py_ssize_t count) {
    if (!ib_py_takes("with_inputs", count, 2, 2) || ib_py_trace_check_open(self) < 0) return NULL;
    PyObject *values = args[0], *arrays = args[1];
    if (!PyTuple_Check(values) || !can_replace_inputs(&self->expr, arrays))
        return PyErr_Format(PyExc_ValueError, "%s: the arrays cannot replace this pass's inputs",
                            self->expr.name);
    ib_py_trace *copy = new_trace(Py_TYPE(self), self->name, PySequence_List(arrays));
    if (!copy) return NULL;
    copy->unchecked = self->unchecked;
    ib_expr *expr = &copy->expr;
    *expr = self->expr;
    for (int k = 0; k < expr->input_count; k++) expr->inputs[k] = ib_py_unwrap(PyTuple_GET_ITEM(arrays, k));
    expr->device = expr->inputs[0]->device;
    expr->ndim = expr->inputs[0]->ndim;
    memcpy(expr->shape, expr->inputs[0]->shape, (size_t)expr->ndim * sizeof *expr->shape);
    PyObject *results = PyTuple_New(PyTuple_GET_SIZE(values));
    for (Py_ssize_t k = 0; results && k < PyTuple_GET_SIZE(values); k++) {
        PyObject *value = PyTuple_GET_ITEM(values, k);
        PyObject *traced =
            ib_py_is_traced(value) && ((ib_py_traced *)value)->trace == self
                ? ib_py_new_traced(copy, ((ib_py_traced *)value)->value)
                : PyErr_Format(PyExc_ValueError, "%s: a result belongs to another call", expr->name);
        PyTuple_SET_ITEM(results, k, traced);
        if (!traced) Py_CLEAR(results);
    }
    Py_DECREF(copy);
    return results;
}

static PyMethodDef methods[] = {
    {"value", IB_METHOD(trace_value), METH_FASTCALL,
     "An operand, named for messages, and cast if a dtype is given."},
    {"index", IB_METHOD(trace_index), METH_NOARGS, "Each element's position in C order."},
    {"draw", IB_METHOD(trace_draw), METH_FASTCALL,
     "Draw by a sampler, from a key and a position, with parameters."},
    {"running", IB_METHOD(trace_running), METH_VARARGS, "A ufunc's running result along the last axis."},
    {"require", IB_METHOD(trace_require), METH_O, "Raise an ArithmeticError if the value is false anywhere."},
    {"check_fit", IB_METHOD(trace_check_fit), METH_VARARGS,
     "Report an overflow of a dtype if the value is false anywhere, unless integers are unchecked."},
    {"of_scalars", IB_METHOD(trace_of_scalars), METH_NOARGS,
     "Itself. From now on `+=` rebinds its values, as it does Python's numbers."},
    {"unchecked", IB_METHOD(trace_unchecked), METH_NOARGS,
     "Itself. From now on its integers wrap, and np.errstate does not reach its floats."},
    {"check_only", IB_METHOD(trace_check_only), METH_O,
     "From now on, check ops and casts only where a mask is true; elsewhere their values are arbitrary. None "
     "lifts it."},
    {"argument", IB_METHOD(trace_argument), METH_FASTCALL,
     "An array as a value of a fused function. From now on `value` lets no array in."},
    {"replace", IB_METHOD(trace_replace), METH_VARARGS,
     "Make a traced output stand for a value, and return it."},
    {"close", IB_METHOD(trace_close), METH_NOARGS, "Let go of the arguments, and take no more steps."},
    {"extract", IB_METHOD(trace_extract), METH_VARARGS, "Some values in a new trace of just what they need."},
    {"with_inputs", IB_METHOD(trace_with_inputs), METH_FASTCALL,
     "Some values in a copy of this trace, which reads other arrays of the same dtypes."},
    {0},
};

static PyGetSetDef attributes[] = {
    {"shape", (getter)trace_shape, NULL, "Of all operands, broadcast.", NULL},
    {"device", (getter)trace_device, NULL, "Of its arrays, or None if there are none.", NULL},
    {0}};

int ib_py_trace_init(PyObject *module) {
    PyType_Slot slots[] = {{Py_tp_new, trace_new},
                           {Py_tp_dealloc, trace_dealloc},
                           {Py_tp_methods, methods},
                           {Py_tp_getset, attributes},
                           {0, NULL}};
    PyObject *type = PyType_FromSpec(&(PyType_Spec){"isobit._core.Trace", sizeof(ib_py_trace), 0, 0, slots});
    if (type) ((PyTypeObject *)type)->tp_vectorcall = trace_call; /* it has no slot before Python 3.14 */
    const int result = type && ib_py_add_methods(type, ib_py_primitive_methods) == 0 &&
                               ib_py_add_methods(type, ib_py_gather_methods) == 0
                           ? PyModule_AddObjectRef(module, "Trace", type)
                           : -1;
    Py_XDECREF(type);
    return result;
}
