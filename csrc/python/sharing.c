/* Arrays on other libraries' memory, and the export of ours. The protocols themselves are in pkg/isobit. */
#include "python/binding.h"

#include "cuda/cuda.h"

static int to_address(PyObject *object, void *address) {
    *(uintptr_t *)address = PyLong_AsSize_t(object);
    return !PyErr_Occurred();
}

static int to_gpu(PyObject *object, void *device) {
    if (!ib_py_to_device(object, device)) return 0;
    if (*(ib_device **)device == &ib_host) PyErr_SetString(PyExc_ValueError, "the CPU has no streams");
    return !PyErr_Occurred();
}

static void drop_owner(void *owner) {
    const PyGILState_STATE gil = PyGILState_Ensure();
    Py_DECREF((PyObject *)owner);
    PyGILState_Release(gil);
}

static bool span_overflows(const ib_array *array) {
    int64_t span = ib_size_of(array->type), reach;
    for (int a = 0; a < array->ndim; a++)
        if (array->strides[a] == INT64_MIN ||
            __builtin_mul_overflow(array->shape[a], ib_abs(array->strides[a]), &reach) ||
            __builtin_add_overflow(span, reach, &span))
            return true;
    return false;
}

static PyObject *import_memory(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *owner;
    ib_device *device;
    uintptr_t address;
    ib_dtype type;
    ib_py_shape shape, strides;
    int readonly;
    ib_error err;
    if (!PyArg_ParseTuple(args, "OO&O&O&O&O&p", &owner, ib_py_to_device, &device, to_address, &address,
                          ib_py_to_dtype, &type, ib_py_to_shape, &shape, ib_py_to_shape, &strides,
                          &readonly) ||
        ib_py_check(ib_check_shape(shape.ndim, shape.extent, type, &err), &err) < 0)
        return NULL;
    ib_array foreign;
    ib_array_wrap(&foreign, device, (void *)address, type, shape.ndim, shape.extent);
    memcpy(foreign.strides, strides.extent, (size_t)strides.ndim * sizeof *strides.extent);
    if (strides.ndim != shape.ndim || span_overflows(&foreign))
        return PyErr_Format(PyExc_ValueError, "strides %s cannot belong to an array of shape %s",
                            ib_format_shape(strides.ndim, strides.extent).text,
                            ib_format_shape(shape.ndim, shape.extent).text);
    /* Threads that wrote to elements which share memory would race. */
    foreign.readonly = readonly || ib_array_may_overlap_itself(&foreign);
    PyObject *result = ib_py_new_array();
    if (!result || ib_py_check(ib_array_adopt(&foreign, drop_owner, owner, &err), &err) < 0) {
        Py_XDECREF(result);
        return NULL;
    }
    Py_INCREF(owner);
    *ib_py_unwrap(result) = foreign;
    ((ib_py_array *)result)->base = Py_NewRef(owner);
    return result;
}

static PyObject *memory_of(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *object;
    if (!PyArg_ParseTuple(args, "O!", ib_py_array_type, &object)) return NULL;
    const ib_array *array = ib_py_unwrap(object);
    return Py_BuildValue("NN", PyLong_FromVoidPtr(ib_array_size(array) ? array->data : NULL),
                         PyBool_FromLong(array->readonly));
}

static PyObject *mark_exported(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *object;
    if (!PyArg_ParseTuple(args, "O!", ib_py_array_type, &object)) return NULL;
    ib_array_mark_exported(ib_py_unwrap(object));
    Py_RETURN_NONE;
}

static PyObject *cuda_stream(PyObject *Py_UNUSED(module), PyObject *name) {
    ib_device *device;
    return to_gpu(name, &device) ? PyLong_FromSize_t(ib_cuda_stream(device)) : NULL;
}

static PyObject *cuda_order(PyObject *Py_UNUSED(module), PyObject *args) {
    ib_device *device;
    uintptr_t first, second;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_gpu, &device, to_address, &first, to_address, &second))
        return NULL;
    ib_error err;
    PyThreadState *thread = PyEval_SaveThread();
    const ib_status status = ib_cuda_order(device, first, second, &err);
    PyEval_RestoreThread(thread);
    return ib_py_check(status, &err) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *cuda_locate(PyObject *Py_UNUSED(module), PyObject *object) {
    uintptr_t address;
    int ordinal;
    ib_error err;
    if (!to_address(object, &address) || ib_py_check(ib_cuda_locate(&ordinal, address, &err), &err) < 0)
        return NULL;
    return PyLong_FromLong(ordinal);
}

PyMethodDef ib_py_sharing_functions[] = {
    {"import_memory", import_memory, METH_VARARGS, "An array on aligned memory that an owner keeps alive."},
    {"memory_of", memory_of, METH_VARARGS, "An array's address, 0 if it is empty, and its read-only flag."},
    {"mark_exported", mark_exported, METH_VARARGS,
     "Note that another library may queue work on an array's memory."},
    {"cuda_stream", cuda_stream, METH_O, "The handle of a GPU's stream."},
    {"cuda_order", cuda_order, METH_VARARGS, "Make the second stream wait for the first one's work so far."},
    {"cuda_locate", cuda_locate, METH_O, "The ordinal of the GPU that holds an address."},
    {0},
};
