/* Dtypes and shapes, between Python and the core. */
#include "python/binding.h"

static PyArray_Descr *descrs[IB_DTYPE_COUNT];
static ib_dtype types[NPY_NTYPES_LEGACY]; /* by NumPy's type number; IB_DTYPE_COUNT where there is none */

static ib_dtype find_type(const PyArray_Descr *descr) {
    ib_dtype type = 0;
    while (type < IB_DTYPE_COUNT &&
           (descr->kind != descrs[type]->kind || PyDataType_ELSIZE(descr) != ib_size_of(type)))
        type++;
    return type;
}

int ib_py_dtypes_init(void) {
    for (int type = 0; type < IB_DTYPE_COUNT; type++) {
        PyObject *name = PyUnicode_FromString(ib_dtypes[type].name);
        const bool found = name && PyArray_DescrConverter(name, &descrs[type]);
        Py_XDECREF(name);
        if (!found) return -1;
    }
    for (int number = 0; number < NPY_NTYPES_LEGACY; number++) {
        PyArray_Descr *descr = PyArray_DescrFromType(number);
        if (!descr) return -1;
        types[number] = find_type(descr);
        Py_DECREF(descr);
    }
    return 0;
}

PyArray_Descr *ib_py_descr(ib_dtype type) { return descrs[type]; }

int ib_py_type_of_descr(ib_dtype *type, PyArray_Descr *descr) {
    *type =
        descr->type_num >= 0 && descr->type_num < NPY_NTYPES_LEGACY ? types[descr->type_num] : IB_DTYPE_COUNT;
    if (*type != IB_DTYPE_COUNT) return 0;
    PyErr_Format(PyExc_TypeError,
                 "isobit has no dtype %S: it has bool, int8-64, uint8-64, float16/32/64 and complex64/128%s",
                 descr, PyDataType_HASFIELDS(descr) ? ". Pass one field at a time, as in table['name']" : "");
    return -1;
}

int ib_py_to_dtype(PyObject *object, void *type) {
    if (PyArray_DescrCheck(object)) return ib_py_type_of_descr(type, (PyArray_Descr *)object) == 0;
    PyArray_Descr *descr;
    if (!PyArray_DescrConverter(object, &descr)) return 0;
    const int result = ib_py_type_of_descr(type, descr);
    Py_DECREF(descr);
    return result == 0;
}

/* Reads an int, or a tuple or list of them, with no allocation. Returns false for anything else. */
static bool read_plain_shape(ib_py_shape *shape, PyObject *object) {
    const bool several = PyTuple_CheckExact(object) || PyList_CheckExact(object);
    PyObject *const *items = several ? PySequence_Fast_ITEMS(object) : &object;
    const Py_ssize_t count = several ? PySequence_Fast_GET_SIZE(object) : 1;
    int overflow = count > IB_MAX_AXES;
    for (shape->ndim = 0; shape->ndim < count && !overflow; shape->ndim++) {
        if (!PyLong_CheckExact(items[shape->ndim])) return false;
        shape->extent[shape->ndim] = PyLong_AsLongLongAndOverflow(items[shape->ndim], &overflow);
    }
    return !overflow;
}

int ib_py_to_shape(PyObject *object, void *result) {
    ib_py_shape *shape = result;
    if (read_plain_shape(shape, object)) return 1;
    PyArray_Dims dims = {NULL, 0};
    if (ib_py_check_unmasked(object, "isobit", "shape") < 0 || !PyArray_IntpConverter(object, &dims))
        return 0;
    _Static_assert(NPY_MAXDIMS == IB_MAX_AXES, "NumPy has checked the number of axes");
    shape->ndim = dims.len;
    for (int a = 0; a < dims.len; a++) shape->extent[a] = dims.ptr[a];
    PyDimMem_FREE(dims.ptr);
    return 1;
}

PyObject *ib_py_tuple(int count, const int64_t *numbers) {
    _Static_assert(sizeof(npy_intp) == sizeof(int64_t), "isobit needs a 64-bit platform");
    return PyArray_IntTupleFromIntp(count, (const npy_intp *)numbers);
}
