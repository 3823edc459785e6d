/* One callable object for each row of the op table. Operands and `out` are handled here; every other kind
 * of call, and the methods, in isobit/_math/ufunc_methods.py. */
#include "python/binding.h"

#include <structmember.h>

typedef struct {
    PyObject_HEAD vectorcallfunc call;
    ib_op op;
} ufunc;

static const char *argument_name(ib_op op, int k) {
    static const char *const names[2][3] = {{"x1", "x2", "x3"}, {"condition", "x", "y"}};
    return ib_ops[op].arity == 1 ? "x" : names[op == IB_OP_where][k];
}

static PyTypeObject *ufunc_type;

int ib_py_to_op(PyObject *object, void *op) {
    if (!Py_IS_TYPE(object, ufunc_type))
        return PyErr_Format(PyExc_TypeError, "%R is not an isobit ufunc", object) != NULL;
    *(ib_op *)op = ((ufunc *)object)->op;
    return 1;
}

static int check_output_cast(const char *name, ib_dtype from, ib_dtype to) {
    return ib_py_check_cast(name, from, to, NPY_SAME_KIND_CASTING, true);
}

static PyObject *apply_traced(ib_py_trace *trace, ib_op op, PyObject *const *operands, PyObject *out) {
    ib_term terms[3], old;
    for (int k = 0; k < ib_ops[op].arity; k++)
        if (ib_py_trace_term(trace, &terms[k], operands[k], argument_name(op, k)) < 0) return NULL;
    int value;
    ib_error err;
    if (ib_py_check(ib_expr_apply(&trace->expr, &value, op, terms, &err), &err) < 0) return NULL;
    if (!out) return ib_py_new_traced(trace, value);
    if (ib_py_trace_term(trace, &old, out, "out") < 0 ||
        check_output_cast(ib_ops[op].name, ib_expr_type(&trace->expr, value), old.type) < 0)
        return NULL;
    return ib_py_replace_traced(out, ib_expr_cast(&trace->expr, value, old.type));
}

static PyObject *store_result(ib_expr *expr, int value, PyObject *out) {
    if (ib_py_require_array(expr, out, "out") < 0) return NULL;
    const ib_array *output = ib_py_unwrap(out);
    if (check_output_cast(expr->name, ib_expr_type(expr, value), output->type) < 0) return NULL;
    if (expr->ndim > output->ndim)
        return PyErr_Format(PyExc_ValueError, "%s: could not broadcast shape %s into the output's shape %s",
                            expr->name, ib_format_shape(expr->ndim, expr->shape).text,
                            ib_format_shape(output->ndim, output->shape).text);
    return ib_py_store(expr, 1, &value, &output) < 0 ? NULL : Py_NewRef(out);
}

static PyObject *apply(ib_op op, PyObject *const *operands, PyObject *out) {
    const int arity = ib_ops[op].arity;
    for (int k = 0; k <= arity; k++) {
        PyObject *object = k < arity ? operands[k] : out;
        if (object && ib_py_is_traced(object))
            return apply_traced(((ib_py_traced *)object)->trace, op, operands, out);
    }
    ib_expr expr;
    ib_expr_init(&expr, ib_ops[op].name);
    if (ib_py_read_checks(&expr.checks) < 0) return NULL;
    ib_term terms[3];
    for (int k = 0; k < arity; k++)
        if (ib_py_term(&expr, &terms[k], operands[k], argument_name(op, k)) < 0) return NULL;
    int value;
    ib_error err;
    if (ib_py_check(ib_expr_apply(&expr, &value, op, terms, &err), &err) < 0) return NULL;
    return out ? store_result(&expr, value, out) : ib_py_evaluate(&expr, value, false);
}

static PyObject *admit_and_apply(ib_op op, PyObject *const *operands, PyObject *out) {
    const int arity = ib_ops[op].arity;
    ib_device *device = NULL;
    for (int k = 0; !device && k <= arity; k++) {
        PyObject *object = k < arity ? operands[k] : out;
        if (object && ib_py_is_array(object)) device = ib_py_unwrap(object)->device;
        if (object && ib_py_is_traced(object)) device = ((ib_py_traced *)object)->trace->expr.device;
    }
    PyObject *admitted[3];
    int count = 0;
    while (count < arity && (admitted[count] = ib_py_admit(operands[count], ib_ops[op].name,
                                                           argument_name(op, count), device, NULL)))
        count++;
    PyObject *result = count == arity ? apply(op, admitted, out) : NULL;
    while (count--) Py_DECREF(admitted[count]);
    return result;
}

PyObject *ib_py_apply(ib_op op, PyObject *const *operands, PyObject *out) {
    for (int k = 0; k < ib_ops[op].arity; k++)
        if (!ib_py_is_array(operands[k]) && !ib_py_is_operand(operands[k]))
            return admit_and_apply(op, operands, out);
    return apply(op, operands, out);
}

static PyObject *call(PyObject *self, PyObject *const *args, size_t flags, PyObject *keywords) {
    const ib_op op = ((ufunc *)self)->op;
    const Py_ssize_t arity = ib_ops[op].arity, count = PyVectorcall_NARGS(flags);
    if (count == arity && !keywords) return ib_py_apply(op, args, NULL);
    const bool has_out_alone =
        keywords ? count == arity && PyTuple_GET_SIZE(keywords) == 1 &&
                       PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(keywords, 0), "out") == 0
                 : count == arity + 1;
    if (has_out_alone && args[arity] == Py_None) return ib_py_apply(op, args, NULL);
    if (has_out_alone && ib_py_is_array(args[arity])) return ib_py_apply(op, args, args[arity]);
    PyObject *general = PyMethod_New(ib_py_hooks.call_ufunc, self);
    PyObject *result = general ? PyObject_Vectorcall(general, args, (size_t)count, keywords) : NULL;
    Py_XDECREF(general);
    return result;
}

static const ib_op_info *info_of(PyObject *self) { return &ib_ops[((ufunc *)self)->op]; }

static PyObject *get_name(PyObject *self, void *Py_UNUSED(closure)) {
    return PyUnicode_FromString(info_of(self)->name);
}
static PyObject *get_nin(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(info_of(self)->arity);
}
static PyObject *repr(PyObject *self) {
    return PyUnicode_FromFormat("<isobit ufunc '%s'>", info_of(self)->name);
}

static PyObject *get_summary(PyObject *self, void *Py_UNUSED(closure)) {
    return Py_BuildValue("z", info_of(self)->doc);
}

static PyGetSetDef attributes[] = {
    {"__name__", get_name, NULL, NULL, NULL},
    {"_summary", get_summary, NULL, NULL, NULL},
    {"nin", get_nin, NULL, "The number of operands.", NULL},
    {0},
};

static PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(ufunc, call), READONLY, NULL},
    {0},
};

/* The name of the module's dict that holds an op's ufunc. */
static const char *home_of(ib_op op) {
    return !ib_ops[op].doc                      ? "hidden_ufuncs"
           : ib_ops[op].rule == IB_RULE_SPECIAL ? "special_ufuncs"
                                                : "ufuncs";
}

static int add_ufuncs(PyObject *module, const char *name) {
    PyObject *ufuncs = PyDict_New();
    for (ib_op op = 0; ufuncs && op < IB_OP_COUNT; op++) {
        if (strcmp(home_of(op), name)) continue;
        ufunc *object = PyObject_New(ufunc, ufunc_type);
        if (object) object->call = call, object->op = op;
        if (!object || PyDict_SetItemString(ufuncs, ib_ops[op].name, (PyObject *)object) < 0)
            Py_CLEAR(ufuncs);
        Py_XDECREF(object);
    }
    const int result = PyModule_AddObjectRef(module, name, ufuncs);
    Py_XDECREF(ufuncs);
    return result;
}

int ib_py_ufuncs_init(PyObject *module) {
    PyType_Slot slots[] = {
        {Py_tp_call, PyVectorcall_Call}, {Py_tp_repr, repr}, {Py_tp_getset, attributes},
        {Py_tp_members, members},        {0, NULL},
    };
    const unsigned flags = Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION;
    ufunc_type =
        (PyTypeObject *)PyType_FromSpec(&(PyType_Spec){"isobit.ufunc", sizeof(ufunc), 0, flags, slots});
    if (PyModule_AddObjectRef(module, "ufunc", (PyObject *)ufunc_type) < 0) return -1;
    if (add_ufuncs(module, "ufuncs") < 0 || add_ufuncs(module, "special_ufuncs") < 0) return -1;
    return add_ufuncs(module, "hidden_ufuncs");
}
