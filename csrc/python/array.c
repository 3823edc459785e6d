/* The Array type: its life, its attributes, and the table of its members that are written in C.
 * isobit/_members/array_members.py lists all its members, those in Python too. */
#include "python/arrays.h"

#include <structmember.h>

PyTypeObject *ib_py_array_type;

static ib_py_free_list spare_arrays;

PyObject *ib_py_new_array(void) {
    ib_py_array *self = (ib_py_array *)ib_py_new_object(&spare_arrays, ib_py_array_type);
    if (!self) return NULL;
    self->owner = self->base = self->weak_references = NULL;
    self->role = IB_PY_SCALAR;
    self->array.buffer = NULL;
    return (PyObject *)self;
}

bool ib_py_is_scalar_result(PyObject *object) {
    const ib_py_array *self = (ib_py_array *)object;
    return ib_py_is_array(object) && self->array.ndim == 0 && self->role != IB_PY_STORAGE && !self->owner;
}

PyObject *ib_py_new_view(PyObject *array) {
    ib_py_array *view = (ib_py_array *)ib_py_new_array();
    if (!view) return NULL;
    view->owner = Py_XNewRef(((ib_py_array *)array)->owner);
    PyObject *base = ((ib_py_array *)array)->base;
    view->base = Py_NewRef(base && ib_py_is_array(base) ? base : array);
    view->role = ib_py_is_scalar_result(array) ? IB_PY_SCALAR : IB_PY_STORAGE;
    ib_array_share(&view->array, ib_py_unwrap(array));
    return (PyObject *)view;
}

int ib_py_check_unmasked(PyObject *object, const char *function, const char *argument) {
    if (PyTuple_Check(object) || PyList_Check(object)) {
        /* NumPy refuses deeper nests, and more items than there are axes. */
        for (Py_ssize_t k = 0; k < ib_min(PySequence_Fast_GET_SIZE(object), IB_MAX_AXES); k++) {
            PyObject *item = Py_NewRef(PySequence_Fast_GET_ITEM(object, k));
            const int result = PyArray_Check(item) ? ib_py_check_unmasked(item, function, argument) : 0;
            Py_DECREF(item);
            if (result < 0) return -1;
        }
        return 0;
    }
    if (!PyArray_Check(object) || PyArray_CheckExact(object)) return 0;
    PyObject *done = PyObject_CallFunction(ib_py_hooks.require_plain, "Oss", object, function, argument);
    Py_XDECREF(done);
    return done ? 0 : -1;
}

static void dealloc(PyObject *object) {
    ib_py_array *self = (ib_py_array *)object;
    if (self->weak_references) PyObject_ClearWeakRefs(object);
    PyThreadState *thread = ib_array_release_may_wait(&self->array) ? PyEval_SaveThread() : NULL;
    ib_array_release(&self->array);
    if (thread) PyEval_RestoreThread(thread);
    Py_XDECREF(self->owner);
    Py_XDECREF(self->base);
    ib_py_free_object(&spare_arrays, object);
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
    return Py_NewRef(ib_py_device_name(ib_py_unwrap(self)->device));
}

static PyObject *get_base(PyObject *object, void *Py_UNUSED(closure)) {
    const ib_py_array *self = (ib_py_array *)object;
    return Py_NewRef(self->base ? self->base : self->owner ? self->owner : Py_None);
}

static PyObject *get_itemsize(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(ib_size_of(ib_py_unwrap(self)->type));
}

static PyObject *get_is_c_contiguous(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(ib_array_is_dense(ib_py_unwrap(self)));
}

static PyObject *get_is_f_contiguous(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(ib_py_is_f_contiguous(ib_py_unwrap(self)));
}

static PyObject *get_is_scalar(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(ib_py_is_scalar_result(self));
}

static PyObject *get_address(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromVoidPtr(ib_py_unwrap(self)->data);
}

static PyObject *get_writeable(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(!ib_py_unwrap(self)->readonly);
}

static int set_writeable(PyObject *self, PyObject *value, void *Py_UNUSED(closure)) {
    ib_array *array = ib_py_unwrap(self);
    const int writeable = value ? PyObject_IsTrue(value) : 0;
    if (writeable < 0) return -1;
    if (writeable && array->readonly && (!array->buffer || ib_array_may_overlap_itself(array))) {
        PyErr_Format(PyExc_ValueError, "cannot make the array writeable, since %s: copy it",
                     array->buffer ? "its elements overlap" : "its memory is another library's");
        return -1;
    }
    array->readonly = !writeable;
    return 0;
}

static PyObject *as_scalar(PyObject *self, PyObject *is_scalar) {
    ((ib_py_array *)self)->role = is_scalar == Py_True ? IB_PY_SCALAR : IB_PY_STORAGE;
    return Py_NewRef(self);
}

/* Without this, bytearray(x) would iterate, and take each element for one byte. */
static int refuse_buffer(PyObject *Py_UNUSED(self), Py_buffer *view, int Py_UNUSED(flags)) {
    view->obj = NULL;
    PyErr_SetString(PyExc_TypeError, "an isobit array is no host buffer: use x.tobytes() or x.get()");
    return -1;
}

static Py_ssize_t length(PyObject *self) {
    if (ib_py_unwrap(self)->ndim > 0) return ib_py_unwrap(self)->shape[0];
    PyErr_SetString(PyExc_TypeError, "len() of unsized object");
    return -1;
}

/* With this slot the C API counts an array as a sequence. Without it, pandas takes one for a scalar, and
 * pandas.isna gives False whatever it holds. Python has already added the length to a negative index. */
static PyObject *item(PyObject *self, Py_ssize_t index) {
    if (index < 0) return PyErr_Format(PyExc_IndexError, "index is out of bounds for axis 0");
    PyObject *key = PyLong_FromSsize_t(index), *result = key ? ib_py_getitem(self, key) : NULL;
    Py_XDECREF(key);
    return result;
}

static PyGetSetDef attributes[] = {
    {"shape", get_shape, NULL, "The length of each axis.", NULL},
    {"strides", get_strides, NULL, "The bytes from one element to the next along each axis.", NULL},
    {"ndim", get_ndim, NULL, "The number of axes.", NULL},
    {"size", get_size, NULL, "The number of elements.", NULL},
    {"dtype", get_dtype, NULL, "The elements' NumPy dtype, always in native byte order.", NULL},
    {"device", get_device, NULL, "Where the elements are: 'cpu' or 'cuda:N'.", NULL},
    {"itemsize", get_itemsize, NULL, "The bytes in one element.", NULL},
    {"base", get_base, NULL, "The object whose memory this array shares, or None if it has its own.", NULL},
    {"T", ib_py_view_transposed, NULL, "A view with the axes reversed.", NULL},
    {"_is_c_contiguous", get_is_c_contiguous, NULL, "Whether the elements lie densely in C order.", NULL},
    {"_is_f_contiguous", get_is_f_contiguous, NULL, "Whether the elements lie densely in F order.", NULL},
    {"_is_scalar", get_is_scalar, NULL, "Whether it is a 0-d result, which `+=` rebinds.", NULL},
    {"_address", get_address, NULL, "Of the first element, on its device.", NULL},
    {"_writeable", get_writeable, set_writeable, "Whether the elements can be assigned to.", NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"get", ib_py_get, METH_NOARGS, "get($self, /)\n--\n\nA copy of the array in NumPy, in C order."},
    {"to_numpy", ib_py_get, METH_NOARGS, "to_numpy($self, /)\n--\n\nThe same as `get`."},
    {"__complex__", ib_py_to_complex, METH_NOARGS, "__complex__($self, /)\n--\n\ncomplex(self)"},
    {"__trunc__", ib_py_truncate, METH_NOARGS, "__trunc__($self, /)\n--\n\nmath.trunc(self)"},
    {"_item", ib_py_item, METH_NOARGS, "The only element, as a Python number."},
    {"_as_scalar", as_scalar, METH_O, "Set `_is_scalar` of a new array, if it is 0-d, and return it."},
    {"_part", ib_py_view_part, METH_O, "A view of the real or the imaginary parts."},
    {"_readonly", ib_py_view_readonly, METH_NOARGS, "A view that cannot be written to."},
    {"_permuted", ib_py_view_permuted, METH_O, "A view with the axes in another order."},
    {"_reshaped", ib_py_view_reshaped, METH_O, "A view with another shape, or None if that takes a copy."},
    {"_reshape", IB_METHOD(ib_py_reshape), METH_FASTCALL,
     "A view or a copy with another shape, as `copy` says."},
    {"_squeezed", ib_py_view_squeezed, METH_NOARGS, "A view without the axes of length 1."},
    {"_strided", IB_METHOD(ib_py_view_strided), METH_VARARGS | METH_KEYWORDS,
     "Any view within this one's span. Strides and offset are in bytes. If it overlaps itself it is "
     "read-only."},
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
        {Py_bf_getbuffer, refuse_buffer},
        {Py_nb_bool, ib_py_to_bool},
        {Py_nb_index, ib_py_to_index},
        {Py_nb_int, ib_py_to_int},
        {Py_nb_float, ib_py_to_float},
        {Py_sq_length, length},
        {Py_sq_item, item},
        {Py_mp_length, length},
        {Py_mp_subscript, ib_py_getitem},
        {Py_mp_ass_subscript, ib_py_setitem},
        {0, NULL},
    };
    PyType_Spec spec = {"isobit.Array", sizeof(ib_py_array), 0, Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    ib_py_array_type = ib_py_type_with_operators(&spec);
    if (!ib_py_array_type) return -1;
    return PyModule_AddObjectRef(module, "Array", (PyObject *)ib_py_array_type);
}
