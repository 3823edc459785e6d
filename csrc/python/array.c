/* The Array type: its life, its attributes and its views. isobit/_methods.py adds the methods that only
 * compose other calls. */
#include "python/binding.h"

#include <structmember.h>

PyTypeObject *ib_py_array_type;

PyObject *ib_py_new_array(void) {
    ib_py_array *self = PyObject_New(ib_py_array, ib_py_array_type);
    if (!self) return NULL;
    self->owner = self->weak_references = NULL;
    self->array.buffer = NULL;
    return (PyObject *)self;
}

PyObject *ib_py_new_view(PyObject *array) {
    ib_py_array *view = (ib_py_array *)ib_py_new_array();
    if (!view) return NULL;
    view->owner = Py_XNewRef(((ib_py_array *)array)->owner);
    ib_array_share(&view->array, ib_py_unwrap(array));
    return (PyObject *)view;
}

static void dealloc(PyObject *object) {
    ib_py_array *self = (ib_py_array *)object;
    if (self->weak_references) PyObject_ClearWeakRefs(object);
    ib_array_release(&self->array);
    Py_XDECREF(self->owner);
    PyObject_Free(self);
    Py_DECREF(ib_py_array_type);
}

static PyObject *get_shape(PyObject *self, void *Py_UNUSED(closure)) {
    return ib_py_tuple(ib_py_unwrap(self)->ndim, ib_py_unwrap(self)->shape);
}

static PyObject *get_strides(PyObject *self, void *Py_UNUSED(closure)) {
    return ib_py_tuple(ib_py_unwrap(self)->ndim, ib_py_unwrap(self)->strides);
}

static PyObject *get_ndim(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(ib_py_unwrap(self)->ndim);
}

static PyObject *get_size(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLongLong(ib_array_size(ib_py_unwrap(self)));
}

static PyObject *get_dtype(PyObject *self, void *Py_UNUSED(closure)) {
    return Py_NewRef(ib_py_descr(ib_py_unwrap(self)->type));
}

static PyObject *get_device(PyObject *self, void *Py_UNUSED(closure)) {
    return PyUnicode_FromString(ib_py_unwrap(self)->device->name);
}

static PyObject *view_part(PyObject *self, PyObject *imaginary) {
    PyObject *view = ib_py_new_view(self);
    if (!view) return NULL;
    ib_array *array = ib_py_unwrap(view);
    const ib_dtype part = ib_dtypes[array->type].part;
    if (imaginary == Py_True && part != array->type) array->data += ib_size_of(part);
    array->type = part;
    return view;
}

static PyObject *view_readonly(PyObject *self, PyObject *Py_UNUSED(unused)) {
    PyObject *view = ib_py_new_view(self);
    if (view) ib_py_unwrap(view)->readonly = true;
    return view;
}

static PyObject *view_permuted(PyObject *self, PyObject *argument) {
    const ib_array *array = ib_py_unwrap(self);
    ib_py_shape axes;
    if (!ib_py_to_shape(argument, &axes)) return NULL;
    bool seen[IB_MAX_AXES] = {false}, valid = axes.ndim == array->ndim;
    for (int a = 0; valid && a < axes.ndim; a++) {
        valid = axes.extent[a] >= 0 && axes.extent[a] < axes.ndim && !seen[axes.extent[a]];
        if (valid) seen[axes.extent[a]] = true;
    }
    if (!valid)
        return PyErr_Format(PyExc_ValueError, "transpose: axes %R don't match an array with %d axes",
                            argument, array->ndim);
    PyObject *view = ib_py_new_view(self);
    for (int a = 0; view && a < axes.ndim; a++) {
        ib_py_unwrap(view)->shape[a] = array->shape[axes.extent[a]];
        ib_py_unwrap(view)->strides[a] = array->strides[axes.extent[a]];
    }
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

static PyObject *view_reshaped(PyObject *self, PyObject *argument) {
    ib_py_shape shape;
    if (!ib_py_to_shape(argument, &shape) || complete_shape(&shape, ib_py_unwrap(self), argument) < 0)
        return NULL;
    PyObject *view = ib_py_new_view(self);
    if (!view || ib_array_reshape_in_place(ib_py_unwrap(view), shape.ndim, shape.extent)) return view;
    Py_DECREF(view);
    Py_RETURN_NONE;
}

static Py_ssize_t length(PyObject *self) {
    if (ib_py_unwrap(self)->ndim > 0) return ib_py_unwrap(self)->shape[0];
    PyErr_SetString(PyExc_TypeError, "len() of unsized object");
    return -1;
}

static PyGetSetDef attributes[] = {
    {"shape", get_shape, NULL, "The length of each axis.", NULL},
    {"strides", get_strides, NULL, "The bytes from one element to the next along each axis.", NULL},
    {"ndim", get_ndim, NULL, "The number of axes.", NULL},
    {"size", get_size, NULL, "The number of elements.", NULL},
    {"dtype", get_dtype, NULL, "The elements' NumPy dtype, always in native byte order.", NULL},
    {"device", get_device, NULL, "Where the elements are: 'cpu' or 'cuda:N'.", NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"get", ib_py_get, METH_NOARGS, "get($self, /)\n--\n\nA copy of the array in NumPy, in C order."},
    {"to_numpy", ib_py_get, METH_NOARGS, "to_numpy($self, /)\n--\n\nThe same as `get`."},
    {"_part", view_part, METH_O, "A view of the real or the imaginary parts."},
    {"_readonly", view_readonly, METH_NOARGS, "A view that cannot be written to."},
    {"_permuted", view_permuted, METH_O, "A view with the axes in another order."},
    {"_reshaped", view_reshaped, METH_O, "A view with another shape, or None if that takes a copy."},
    {0},
};

static PyMemberDef members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(ib_py_array, weak_references), READONLY, NULL},
    {0},
};

int ib_py_array_init(PyObject *module) {
    PyType_Slot slots[] = {
        {Py_tp_doc, "An n-dimensional array on one device. Make one with `isobit.asarray`."},
        {Py_tp_dealloc, dealloc},
        {Py_tp_getset, attributes},
        {Py_tp_methods, methods},
        {Py_tp_members, members},
        {Py_mp_length, length},
        {Py_mp_subscript, ib_py_getitem},
        {Py_mp_ass_subscript, ib_py_setitem},
        {0, NULL},
    };
    PyType_Spec spec = {"isobit.Array", sizeof(ib_py_array), 0, Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    ib_py_array_type = ib_py_type_with_operators(&spec, true);
    return PyModule_AddObjectRef(module, "Array", (PyObject *)ib_py_array_type);
}
