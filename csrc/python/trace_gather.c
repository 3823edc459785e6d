/* The methods of a trace that read arrays at computed places: see core/gather.h. */
#include "python/binding.h"

#include "core/gather.h"

static int index_value(ib_py_trace *trace, int *value, PyObject *object) {
    if (ib_py_trace_value(trace, value, object, "indices", NULL) < 0) return -1;
    const ib_dtype type = ib_expr_type(&trace->expr, *value);
    if (ib_is_integer(type)) return 0;
    PyErr_Format(PyExc_IndexError, "%s: an index must be an integer, not %s", trace->expr.name,
                 ib_dtypes[type].name);
    return -1;
}

static PyObject *lookup(ib_py_trace *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"", "", "checked", NULL};
    PyObject *object, *key;
    int checked = true, indices[IB_MAX_AXES];
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "OO!|$p", names, &object, &PyTuple_Type, &key,
                                     &checked) ||
        ib_py_trace_keep(self, object, "table") < 0)
        return NULL;
    const ib_array *table = ib_py_unwrap(object);
    if (PyTuple_GET_SIZE(key) != table->ndim)
        return PyErr_Format(PyExc_IndexError, "%s: the array has %d axes, but %zd were indexed",
                            self->expr.name, table->ndim, PyTuple_GET_SIZE(key));
    self->expr.reuses_values = true;
    for (int a = 0; a < table->ndim; a++)
        if (index_value(self, &indices[a], PyTuple_GET_ITEM(key, a)) < 0) return NULL;
    const int value = ib_expr_lookup(&self->expr, table, indices, checked);
    ib_error err;
    /* A loop over a long array ends here, and not after its last element. */
    if (ib_py_check(ib_expr_check_limits(&self->expr, 0, &err), &err) < 0) return NULL;
    return ib_py_new_traced(self, value);
}

static PyObject *offset(ib_py_trace *self, PyObject *args) {
    PyObject *object;
    unsigned char number;
    long long extent, stride;
    int index;
    if (!PyArg_ParseTuple(args, "ObLL", &object, &number, &extent, &stride) ||
        index_value(self, &index, object) < 0)
        return NULL;
    return ib_py_new_traced(
        self, ib_expr_offset(&self->expr, index, number, (ib_table_axis){extent, stride}, true));
}

static PyObject *gather(ib_py_trace *self, PyObject *args) {
    PyObject *origins, *offsets;
    int moved, value;
    ib_error err;
    if (!PyArg_ParseTuple(args, "OO", &origins, &offsets) || ib_py_trace_keep(self, origins, "a") < 0 ||
        ib_py_trace_value(self, &moved, offsets, "indices", &(ib_dtype){IB_i64}) < 0 ||
        ib_py_check(ib_expr_gather(&self->expr, &value, ib_py_unwrap(origins), moved, &err), &err) < 0)
        return NULL;
    return ib_py_new_traced(self, value);
}

PyMethodDef ib_py_gather_methods[] = {
    {"lookup", IB_METHOD(lookup), METH_VARARGS | METH_KEYWORDS,
     "table[indices], with an integer for each axis. With checked=False an index out of range reads as 0."},
    {"offset", IB_METHOD(offset), METH_VARARGS,
     "The byte offset of a checked index, given its axis's number, length and stride."},
    {"gather", IB_METHOD(gather), METH_VARARGS,
     "An array's elements, broadcast, each moved by a byte offset that is known to be good."},
    {0},
};
