/* Arrays between NumPy and isobit. The package has already refused what would lose a mask or a unit. */
#include "python/binding.h"

#include "core/fp_mode.h"
#include "core/transfer.h"
#include "cpu/cpu.h"

static int describe(ib_array *array, PyArrayObject *source) {
    ib_dtype type;
    if (ib_py_type_of_descr(&type, PyArray_DESCR(source)) < 0) return -1;
    ib_array_wrap(array, &ib_host, PyArray_DATA(source), type, PyArray_NDIM(source),
                  (int64_t *)PyArray_DIMS(source));
    for (int a = 0; a < array->ndim; a++) array->strides[a] = PyArray_STRIDE(source, a);
    return 0;
}

static PyObject *upload(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (!ib_py_takes("upload", count, 3, 3)) return NULL;
    if (!PyArray_Check(args[0])) return PyErr_Format(PyExc_TypeError, "upload takes a NumPy array");
    PyArrayObject *host = (PyArrayObject *)args[0];
    ib_dtype type;
    ib_device *device;
    ib_array source;
    unsigned checks;
    if (!ib_py_to_dtype(args[1] == Py_None ? (PyObject *)PyArray_DESCR(host) : args[1], &type) ||
        !ib_py_to_device(args[2], &device) || describe(&source, host) < 0 || ib_py_read_checks(&checks) < 0)
        return NULL;
    if (ib_drops_imaginary(source.type, type) && ib_py_refuse_dropped_imaginary("asarray") < 0) return NULL;
    PyObject *result = ib_py_new_array();
    if (!result) return NULL;
    ib_array *target = ib_py_unwrap(result);
    const bool swapped = !PyArray_ISNOTSWAPPED(host);
    ib_error err;
    PyThreadState *thread = ib_py_release_for(device, source.ndim, source.shape);
    ib_status status = ib_array_create(target, device, type, source.ndim, source.shape, NULL, &err);
    if (status == IB_OK) status = ib_upload(target, &source, swapped, checks, &err);
    if (thread) PyEval_RestoreThread(thread);
    if (ib_py_check(status, &err) < 0) Py_CLEAR(result);
    return result;
}

/* A Python number, or a list or tuple of them. It can have no unit, mask or cycle. */
static bool is_plain_numbers(PyObject *object) {
    const bool several = PyList_CheckExact(object) || PyTuple_CheckExact(object);
    PyObject *const *items = several ? PySequence_Fast_ITEMS(object) : &object;
    for (Py_ssize_t k = several ? PySequence_Fast_GET_SIZE(object) : 1; k-- > 0;)
        if (!PyFloat_CheckExact(items[k]) && !PyLong_CheckExact(items[k]) && !PyBool_Check(items[k]))
            return false;
    return true;
}

static PyObject *upload_numbers(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    if (!ib_py_takes("upload_numbers", count, 2, 2)) return NULL;
    if (!is_plain_numbers(args[0])) Py_RETURN_NONE;
    const ib_fp_mode mode = ib_fp_mode_enter(); /* an integer among floats is rounded */
    PyObject *host = PyArray_FROM_O(args[0]);
    ib_fp_mode_leave(mode);
    PyObject *result = host ? upload(module, (PyObject *[]){host, Py_None, args[1]}, 3) : NULL;
    Py_XDECREF(host);
    return ib_py_with_role(result, IB_PY_STORAGE);
}

static PyObject *numpy_array_like(const ib_array *array) {
    PyArray_Descr *descr = (PyArray_Descr *)Py_NewRef(ib_py_descr(array->type));
    PyObject *result = PyArray_Empty(array->ndim, (const npy_intp *)array->shape, descr, 0);
    if (result || !PyErr_ExceptionMatches(PyExc_MemoryError)) return result;
    ib_error err;
    PyErr_Clear();
    ib_py_check(ib_cpu_lacks_memory((size_t)ib_array_size(array) * (size_t)ib_size_of(array->type), &err),
                &err);
    return NULL;
}

PyObject *ib_py_get(PyObject *self, PyObject *Py_UNUSED(unused)) {
    const ib_array *array = ib_py_unwrap(self);
    ib_error err;
    PyObject *result = numpy_array_like(array);
    if (!result && PyErr_ExceptionMatches(PyExc_MemoryError) &&
        ib_host.backend->free_cached(&ib_host, &err) == IB_OK) {
        PyErr_Clear();
        result = numpy_array_like(array);
    }
    if (!result) return NULL;
    void *target = PyArray_DATA((PyArrayObject *)result);
    PyThreadState *thread = ib_py_release_for(array->device, array->ndim, array->shape);
    const ib_status status = ib_download(target, array, &err);
    if (thread) PyEval_RestoreThread(thread);
    if (ib_py_check(status, &err) < 0) Py_CLEAR(result);
    return result;
}

static PyObject *share_from_numpy(PyObject *Py_UNUSED(module), PyObject *args) {
    PyArrayObject *host;
    ib_array shared;
    if (!PyArg_ParseTuple(args, "O!", &PyArray_Type, &host) || describe(&shared, host) < 0) return NULL;
    if (!PyArray_ISNOTSWAPPED(host) || !PyArray_ISALIGNED(host))
        return PyErr_Format(PyExc_ValueError, "asarray: copy=False, but data that is %s needs a copy",
                            PyArray_ISALIGNED(host) ? "in the other byte order" : "not aligned");
    /* Threads that wrote to elements which share memory would race. */
    shared.readonly = !PyArray_ISWRITEABLE(host) || ib_array_may_overlap_itself(&shared);
    PyObject *result = ib_py_new_array();
    if (!result) return NULL;
    *ib_py_unwrap(result) = shared;
    ((ib_py_array *)result)->owner = Py_NewRef(host);
    return result;
}

static PyObject *share_with_numpy(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *object;
    if (!PyArg_ParseTuple(args, "O!", ib_py_array_type, &object)) return NULL;
    const ib_array *array = ib_py_unwrap(object);
    if (array->device != &ib_host)
        return PyErr_Format(PyExc_ValueError, "copy=False, but an array on %s needs a copy to reach NumPy",
                            array->device->name);
    PyArray_Descr *descr = (PyArray_Descr *)Py_NewRef(ib_py_descr(array->type));
    PyObject *result = PyArray_NewFromDescr(&PyArray_Type, descr, array->ndim, (const npy_intp *)array->shape,
                                            (const npy_intp *)array->strides, array->data,
                                            array->readonly ? 0 : NPY_ARRAY_WRITEABLE, NULL);
    if (result && PyArray_SetBaseObject((PyArrayObject *)result, Py_NewRef(object)) < 0) Py_CLEAR(result);
    return result;
}

PyMethodDef ib_py_host_functions[] = {
    {"upload", IB_METHOD(upload), METH_FASTCALL,
     "Copy a NumPy array to a device, as a dtype or else its own."},
    {"upload_numbers", IB_METHOD(upload_numbers), METH_FASTCALL,
     "Copy a real Python number, or a flat list or tuple of them, to a device. None for anything else."},
    {"share_from_numpy", share_from_numpy, METH_VARARGS, "A CPU array on a NumPy array's memory."},
    {"share_with_numpy", share_with_numpy, METH_VARARGS, "A NumPy array on a CPU array's memory."},
    {0},
};
