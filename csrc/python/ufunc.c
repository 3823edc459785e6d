/* One callable object for each public row of the op table. */
#include "python/binding.h"

#include <structmember.h>

typedef struct {
    PyObject_HEAD vectorcallfunc call;
    ib_op op;
} ufunc;

static const char *argument_name(ib_op op, int k) {
    static const char *const names[3][3] = {{"x"}, {"x1", "x2"}, {"condition", "x", "y"}};
    return names[ib_ops[op].arity - 1][k];
}

static PyObject *apply_traced(ib_py_trace *trace, ib_op op, PyObject *const *operands) {
    ib_term terms[3];
    for (int k = 0; k < ib_ops[op].arity; k++)
        if (ib_py_trace_term(trace, &terms[k], operands[k], argument_name(op, k)) < 0) return NULL;
    int value;
    ib_error err;
    if (ib_py_check(ib_expr_apply(&trace->expr, &value, op, terms, &err), &err) < 0) return NULL;
    return ib_py_new_traced(trace, value);
}

static PyObject *store_result(ib_expr *expr, int value, PyObject *out) {
    if (ib_py_require_array(expr, out, "out") < 0) return NULL;
    const ib_array *output = ib_py_unwrap(out);
    const ib_dtype type = ib_expr_type(expr, value);
    if (ib_kind_of(type) > ib_kind_of(output->type))
        return PyErr_Format(
            PyExc_TypeError,
            "%s: cannot cast the result from %s to the output's %s with casting rule 'same_kind'", expr->name,
            ib_dtypes[type].name, ib_dtypes[output->type].name);
    if (expr->ndim > output->ndim)
        return PyErr_Format(PyExc_ValueError, "%s: could not broadcast shape %s into the output's shape %s",
                            expr->name, ib_format_shape(expr->ndim, expr->shape).text,
                            ib_format_shape(output->ndim, output->shape).text);
    return ib_py_store(expr, value, output) < 0 ? NULL : Py_NewRef(out);
}

PyObject *ib_py_apply(ib_op op, PyObject *const *operands, PyObject *out) {
    const int arity = ib_ops[op].arity;
    for (int k = 0; k < arity && !out; k++)
        if (ib_py_is_traced(operands[k]))
            return apply_traced(((ib_py_traced *)operands[k])->trace, op, operands);
    ib_expr expr;
    ib_expr_init(&expr, ib_ops[op].name);
    ib_term terms[3];
    for (int k = 0; k < arity; k++)
        if (ib_py_term(&expr, &terms[k], operands[k], argument_name(op, k)) < 0) return NULL;
    int value;
    ib_error err;
    if (ib_py_check(ib_expr_apply(&expr, &value, op, terms, &err), &err) < 0) return NULL;
    return out ? store_result(&expr, value, out) : ib_py_evaluate(&expr, value, false);
}

static PyObject *call(PyObject *self, PyObject *const *args, size_t flags, PyObject *keywords) {
    const ib_op op = ((ufunc *)self)->op;
    const ib_op_info *info = &ib_ops[op];
    const Py_ssize_t count = PyVectorcall_NARGS(flags);
    if (count < info->arity || count > info->arity + 1)
        return PyErr_Format(
            PyExc_TypeError, "%s() takes %d operand%s and an optional output, but got %zd argument%s",
            info->name, info->arity, info->arity == 1 ? "" : "s", count, count == 1 ? "" : "s");
    PyObject *out = count > info->arity ? args[info->arity] : NULL;
    for (Py_ssize_t k = 0; keywords && k < PyTuple_GET_SIZE(keywords); k++) {
        PyObject *keyword = PyTuple_GET_ITEM(keywords, k);
        if (PyUnicode_CompareWithASCIIString(keyword, "out") != 0)
            return PyErr_Format(PyExc_TypeError, "%s() got an unexpected keyword argument %R", info->name,
                                keyword);
        if (out)
            return PyErr_Format(PyExc_TypeError, "%s() got multiple values for argument 'out'", info->name);
        out = args[count + k];
    }
    if (out && PyTuple_CheckExact(out) && PyTuple_GET_SIZE(out) == 1) out = PyTuple_GET_ITEM(out, 0);
    return ib_py_apply(op, args, out == Py_None ? NULL : out);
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

static PyObject *get_doc(PyObject *self, void *Py_UNUSED(closure)) {
    const ib_op op = ((ufunc *)self)->op;
    const int arity = ib_ops[op].arity;
    return PyUnicode_FromFormat("%s(%s%s%s%s%s, /, out=None)\n\n%s", ib_ops[op].name, argument_name(op, 0),
                                arity > 1 ? ", " : "", arity > 1 ? argument_name(op, 1) : "",
                                arity > 2 ? ", " : "", arity > 2 ? argument_name(op, 2) : "", ib_ops[op].doc);
}

static PyGetSetDef attributes[] = {
    {"__name__", get_name, NULL, NULL, NULL},
    {"__doc__", get_doc, NULL, NULL, NULL},
    {"nin", get_nin, NULL, "The number of operands.", NULL},
    {0},
};

static PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(ufunc, call), READONLY, NULL},
    {0},
};

static int add_ufunc(PyObject *ufuncs, PyTypeObject *type, ib_op op) {
    ufunc *object = PyObject_New(ufunc, type);
    if (!object) return -1;
    object->call = call;
    object->op = op;
    const int result = PyDict_SetItemString(ufuncs, ib_ops[op].name, (PyObject *)object);
    Py_DECREF(object);
    return result;
}

int ib_py_ufuncs_init(PyObject *module) {
    PyType_Slot slots[] = {
        {Py_tp_call, PyVectorcall_Call}, {Py_tp_repr, repr}, {Py_tp_getset, attributes},
        {Py_tp_members, members},        {0, NULL},
    };
    const unsigned flags =
        Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE;
    PyObject *type = PyType_FromSpec(&(PyType_Spec){"isobit.ufunc", sizeof(ufunc), 0, flags, slots});
    PyObject *ufuncs = type ? PyDict_New() : NULL;
    int result = ufuncs ? PyModule_AddObjectRef(module, "ufunc", type) : -1;
    for (ib_op op = 0; result == 0 && op < IB_OP_COUNT; op++)
        if (ib_ops[op].doc) result = add_ufunc(ufuncs, (PyTypeObject *)type, op);
    if (result == 0) result = PyModule_AddObjectRef(module, "ufuncs", ufuncs);
    Py_XDECREF(ufuncs);
    Py_XDECREF(type);
    return result;
}
