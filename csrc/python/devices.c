/* Devices by name, and the calls with which the package sets up CUDA. Those hold the GIL, which is what
 * keeps them from running at the same time. */
#include "python/binding.h"

#include <stdatomic.h>

#include "cpu/simd/simd.h"
#include "cpu/runtime/threads.h"
#include "cuda/cuda.h"
#include "cuda/runtime/libraries.h"
#include "cuda/solver/factor.h"

/* The devices that are open, by name, as capsules. A device is never closed. */
static PyObject *opened;

static int remember(ib_device *device) {
    PyObject *name = PyUnicode_InternFromString(device->name), *capsule = PyCapsule_New(device, NULL, NULL);
    const int result = name && capsule && PyDict_SetDefault(opened, name, capsule) ? 0 : -1;
    Py_XDECREF(name);
    Py_XDECREF(capsule);
    return result;
}

PyObject *ib_py_device_name(const ib_device *device) {
    PyObject *name = Py_None, *capsule;
    for (Py_ssize_t place = 0; PyDict_Next(opened, &place, &name, &capsule);)
        if (PyCapsule_GetPointer(capsule, NULL) == device) break;
    return name;
}

/* Returns NULL, and raises nothing, unless this is the full name of an open device. */
static ib_device *find_open(PyObject *name) {
    PyObject *capsule = PyUnicode_CheckExact(name) ? PyDict_GetItemWithError(opened, name) : NULL;
    return capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
}

/* The package checks the name, or chooses the process's default for None, and opens that device. */
static ib_device *resolve(PyObject *given) {
    PyObject *name = PyObject_CallOneArg(ib_py_hooks.resolve_device, given);
    PyObject *exact = name ? PyUnicode_FromObject(name) : NULL;
    ib_device *device = exact ? find_open(exact) : NULL;
    if (exact && !device) PyErr_Format(ib_py_device_error, "%R is not open", exact);
    Py_XDECREF(name);
    Py_XDECREF(exact);
    return device;
}

static ib_device *default_device(void) {
    static ib_device *of_process; /* it is chosen once */
    PyObject *chosen;
    if (PyContextVar_Get(ib_py_hooks.chosen_device, Py_None, &chosen) < 0) return NULL;
    if (chosen == Py_None && !of_process) of_process = resolve(Py_None);
    ib_device *device = chosen == Py_None ? of_process : find_open(chosen);
    if (!device && chosen != Py_None) device = resolve(chosen);
    Py_DECREF(chosen);
    return device;
}

int ib_py_to_device(PyObject *object, void *result) {
    ib_device **device = result;
    *device = object == Py_None ? default_device() : find_open(object);
    if (!*device && object != Py_None) *device = resolve(object);
    return *device != NULL;
}

static ib_status find_cubin(void **cubin, const char *source, int architecture, ib_urgency urgency,
                            ib_error *err) {
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *bytes = PyObject_CallFunction(ib_py_hooks.find_cubin, "sii", source, architecture, urgency);
    char *data;
    Py_ssize_t size;
    ib_status status = IB_EHOOK;
    *cubin = NULL;
    if (bytes == Py_None && urgency != IB_COMPILE_NOW) {
        status = IB_OK;
    } else if (bytes && PyBytes_AsStringAndSize(bytes, &data, &size) == 0) {
        *cubin = malloc((size_t)size);
        if (*cubin) memcpy(*cubin, data, (size_t)size);
        status = *cubin ? IB_OK : ib_fail(err, IB_EMEMORY, "out of host memory");
    }
    Py_XDECREF(bytes);
    PyGILState_Release(gil);
    return status;
}

int ib_py_devices_init(void) {
    ib_cuda_find_cubin = find_cubin;
    Py_AtExit(ib_libraries_close);
    return (opened = PyDict_New()) ? remember(&ib_host) : -1;
}

static PyObject *synchronize(PyObject *Py_UNUSED(module), PyObject *name) {
    ib_device *device;
    if (!ib_py_to_device(name, &device)) return NULL;
    ib_error err;
    PyThreadState *thread = PyEval_SaveThread();
    const ib_status status = device->backend->wait(device, &err);
    PyEval_RestoreThread(thread);
    return ib_py_check(status, &err) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *memory_info(PyObject *Py_UNUSED(module), PyObject *name) {
    ib_device *device;
    if (!ib_py_to_device(name, &device)) return NULL;
    ib_memory_info info;
    ib_error err;
    PyThreadState *thread = PyEval_SaveThread();
    const ib_status status = device->backend->measure_memory(device, &info, &err);
    PyEval_RestoreThread(thread);
    if (ib_py_check(status, &err) < 0) return NULL;
    return ib_py_tuple(4, (const int64_t[]){(int64_t)info.used, (int64_t)info.cached, (int64_t)info.free,
                                            (int64_t)info.total});
}

static PyObject *free_cached_memory(PyObject *Py_UNUSED(module), PyObject *name) {
    ib_device *device;
    if (!ib_py_to_device(name, &device)) return NULL;
    ib_error err;
    PyThreadState *thread = PyEval_SaveThread();
    const ib_status status = device->backend->free_cached(device, &err);
    PyEval_RestoreThread(thread);
    return ib_py_check(status, &err) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *cpu_info(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    ib_isa isas[IB_MAX_ISAS];
    PyObject *names = PyTuple_New(ib_usable_isas(isas));
    for (Py_ssize_t k = 0; names && k < PyTuple_GET_SIZE(names); k++) {
        PyObject *name = PyUnicode_FromString(isas[k].name);
        PyTuple_SET_ITEM(names, k, name);
        if (!name) Py_CLEAR(names);
    }
    return Py_BuildValue("isN", ib_thread_count(), ib_simd.name, names);
}

static PyObject *cuda_survey(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    int count, version;
    ib_error err;
    if (ib_py_check(ib_cuda_survey(&count, &version, &err), &err) < 0) return NULL;
    return Py_BuildValue("ii", count, version);
}

static PyObject *cuda_describe(PyObject *Py_UNUSED(module), PyObject *args) {
    int ordinal;
    if (!PyArg_ParseTuple(args, "i", &ordinal)) return NULL;
    ib_cuda_card card;
    ib_error err;
    if (ib_py_check(ib_cuda_describe(&card, ordinal, &err), &err) < 0) return NULL;
    return Py_BuildValue("sin", card.name, card.architecture, (Py_ssize_t)card.memory);
}

static PyObject *cuda_open(PyObject *Py_UNUSED(module), PyObject *args) {
    int ordinal;
    ib_device *device;
    ib_error err;
    if (!PyArg_ParseTuple(args, "i", &ordinal) ||
        ib_py_check(ib_cuda_open(&device, ordinal, &err), &err) < 0 || remember(device) < 0)
        return NULL;
    Py_RETURN_NONE;
}

static int load_library(PyObject *path, ib_status (*load)(const char *, ib_error *)) {
    PyObject *encoded;
    if (!PyUnicode_FSConverter(path, &encoded)) return -1;
    ib_error err;
    const ib_status status = load(PyBytes_AS_STRING(encoded), &err);
    Py_DECREF(encoded);
    return ib_py_check(status, &err);
}

static PyObject *load_nvrtc(PyObject *Py_UNUSED(module), PyObject *path) {
    if (load_library(path, ib_load_nvrtc) < 0) return NULL;
    int major = 0, minor = 0;
    ib_nvrtc.nvrtcVersion(&major, &minor);
    int count = 0, architectures[IB_MAX_AXES];
    int64_t numbers[IB_MAX_AXES];
    ib_nvrtc.nvrtcGetNumSupportedArchs(&count);
    if (count > IB_MAX_AXES || ib_nvrtc.nvrtcGetSupportedArchs(architectures) != NVRTC_SUCCESS) count = 0;
    for (int k = 0; k < count; k++) numbers[k] = architectures[k];
    return Py_BuildValue("iiN", major, minor, ib_py_tuple(count, numbers));
}

static PyObject *load_cufft(PyObject *Py_UNUSED(module), PyObject *path) {
    if (load_library(path, ib_load_cufft) < 0) return NULL;
    int version = 0;
    ib_cufft.cufftGetVersion(&version);
    return PyLong_FromLong(version);
}

static PyObject *load_math_library(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    PyObject *path;
    if (!PyArg_ParseTuple(args, "sO&", &name, PyUnicode_FSConverter, &path)) return NULL;
    int version[2] = {0};
    ib_error err;
    const ib_status status = ib_load_math_library(version, name, PyBytes_AS_STRING(path), &err);
    Py_DECREF(path);
    return ib_py_check(status, &err) < 0 ? NULL : Py_BuildValue("ii", version[0], version[1]);
}

static PyObject *kernel_files(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    PyObject *files = PyDict_New();
    for (int k = 0; files && k < ib_kernel_file_count; k++) {
        PyObject *text = PyBytes_FromString(ib_kernel_file_texts[k]);
        if (!text || PyDict_SetItemString(files, ib_kernel_file_names[k], text) < 0) Py_CLEAR(files);
        Py_XDECREF(text);
    }
    return files;
}

static PyObject *set_interpreter_use(PyObject *Py_UNUSED(module), PyObject *name) {
    static const char *const names[] = {[IB_INTERPRET_WHILE_COMPILING] = "auto",
                                        [IB_INTERPRET_NEVER] = "never",
                                        [IB_INTERPRET_ALWAYS] = "always"};
    for (size_t use = 0; use < Py_ARRAY_LENGTH(names) && PyUnicode_Check(name); use++)
        if (PyUnicode_CompareWithASCIIString(name, names[use]) == 0)
            return PyUnicode_FromString(names[atomic_exchange(&ib_cuda_interpreter_use, use)]);
    return PyErr_Format(PyExc_ValueError, "ISOBIT_INTERPRETER is %R, but it must be auto, never or always",
                        name);
}

static PyObject *compile_kernel(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *source, *options[16];
    PyObject *tuple;
    if (!PyArg_ParseTuple(args, "sO!", &source, &PyTuple_Type, &tuple)) return NULL;
    const int count = (int)PyTuple_GET_SIZE(tuple);
    if (!ib_nvrtc.loaded || count > (int)Py_ARRAY_LENGTH(options))
        return PyErr_Format(PyExc_ValueError,
                            "compile_kernel needs NVRTC loaded, and takes at most 16 options");
    for (int k = 0; k < count; k++)
        if (!(options[k] = PyBytes_AsString(PyTuple_GET_ITEM(tuple, k)))) return NULL;
    void *cubin;
    size_t size;
    ib_error err;
    PyThreadState *thread = PyEval_SaveThread();
    const ib_status status = ib_cuda_compile(&cubin, &size, source, options, count, &err);
    PyEval_RestoreThread(thread);
    if (ib_py_check(status, &err) < 0) return NULL;
    PyObject *bytes = PyBytes_FromStringAndSize(cubin, (Py_ssize_t)size);
    free(cubin);
    return bytes;
}

static PyObject *cufft(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *object;
    int rank, inverse;
    long long real_length;
    if (!PyArg_ParseTuple(args, "O!ipL", ib_py_array_type, &object, &rank, &inverse, &real_length))
        return NULL;
    const ib_array *input = ib_py_unwrap(object);
    if (!ib_cufft.loaded || input->device == &ib_host || input->type < IB_f32 || rank < 1 ||
        rank > ib_min(3, input->ndim))
        return PyErr_Format(PyExc_ValueError,
                            "cufft needs cuFFT loaded, and 1 to 3 axes of a GPU array of floats");
    PyObject *result = ib_py_new_array();
    if (!result) return NULL;
    ib_error err;
    PyThreadState *thread = PyEval_SaveThread();
    const ib_status status = ib_cuda_fft(ib_py_unwrap(result), input, rank, inverse, real_length, &err);
    PyEval_RestoreThread(thread);
    if (ib_py_check(status, &err) < 0) Py_CLEAR(result);
    return result;
}

static bool suits_gemm(const ib_array *x, const ib_device *device) {
    return x->device == device && x->type == IB_f64 && x->ndim == 3 && ib_array_is_dense(x) &&
           (uintptr_t)x->data % sizeof(double) == 0 && ib_array_size(x) > 0 && ib_array_size(x) <= INT_MAX;
}

static PyObject *cublas_gemm(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *first, *second;
    if (!PyArg_ParseTuple(args, "O!O!", ib_py_array_type, &first, ib_py_array_type, &second)) return NULL;
    const ib_array *a = ib_py_unwrap(first), *b = ib_py_unwrap(second);
    if (!ib_cublas.loaded || a->device == &ib_host || !suits_gemm(a, a->device) ||
        !suits_gemm(b, a->device) || a->shape[0] != b->shape[0] || a->shape[2] != b->shape[2])
        return PyErr_Format(PyExc_ValueError, "cublas_gemm needs cuBLAS loaded, and dense float64 arrays on "
                                              "one GPU, of shapes (batch, m, k) and (batch, n, k)");
    PyObject *result = ib_py_new_array();
    if (!result) return NULL;
    const int64_t shape[] = {a->shape[0], a->shape[1], b->shape[1]};
    ib_error err;
    PyThreadState *thread = PyEval_SaveThread();
    ib_status status = ib_array_create(ib_py_unwrap(result), a->device, IB_f64, 3, shape, NULL, &err);
    if (status == IB_OK) status = ib_cuda_gemm(ib_py_unwrap(result), a, b, &err);
    PyEval_RestoreThread(thread);
    if (ib_py_check(status, &err) < 0) Py_CLEAR(result);
    return result;
}

static PyObject *cusolver(PyObject *Py_UNUSED(module), PyObject *args) {
    PyTypeObject *type = ib_py_array_type;
    PyObject *info, *stacks[IB_MOST_STACKS] = {0};
    ib_solver_job job = {0};
    int option;
    if (!PyArg_ParseTuple(args, "spO!O!|O!O!O!", &job.routine, &option, type, &info, type, stacks, type,
                          stacks + 1, type, stacks + 2, type, stacks + 3))
        return NULL;
    job.option = option, job.info = ib_py_unwrap(info);
    for (int k = 0; k < IB_MOST_STACKS && stacks[k]; k++) job.stacks[k] = ib_py_unwrap(stacks[k]);
    if (!ib_cusolver.loaded || job.info->device == &ib_host)
        return PyErr_Format(PyExc_ValueError, "cusolver needs cuSOLVER loaded, and arrays on a GPU");
    ib_error err;
    PyThreadState *thread = PyEval_SaveThread();
    const ib_status status = ib_cuda_factor(&job, &err);
    PyEval_RestoreThread(thread);
    return ib_py_check(status, &err) < 0 ? NULL : Py_NewRef(Py_None);
}

PyMethodDef ib_py_device_functions[] = {
    {"synchronize", synchronize, METH_O, "Wait for a device's work."},
    {"memory_info", memory_info, METH_O, "A device's used, cached, free and total bytes."},
    {"free_cached_memory", free_cached_memory, METH_O, "Hand back the memory that a device keeps for speed."},
    {"cpu_info", cpu_info, METH_NOARGS,
     "Threads, the instruction set in use, and those that this CPU can run."},
    {"cuda_survey", cuda_survey, METH_NOARGS,
     "The number of GPUs and the driver's version, 0 if there is none."},
    {"cuda_describe", cuda_describe, METH_VARARGS, "A GPU's name, architecture and bytes of memory."},
    {"cuda_open", cuda_open, METH_VARARGS, "Make a GPU ready for work."},
    {"load_nvrtc", load_nvrtc, METH_O,
     "Load NVRTC from a path, and return its version and the architectures that it knows."},
    {"load_cufft", load_cufft, METH_O, "Load cuFFT from a path, and return its version."},
    {"load_math_library", load_math_library, METH_VARARGS,
     "Load one of NVIDIA's libraries by its name and path, and return its version."},
    {"kernel_files", kernel_files, METH_NOARGS, "The files that kernels include, by name."},
    {"set_interpreter_use", set_interpreter_use, METH_O,
     "Say when a GPU interprets programs, and return what held before."},
    {"compile_kernel", compile_kernel, METH_VARARGS, "Compile CUDA source to a cubin."},
    {"cufft", cufft, METH_VARARGS, "An unnormalised transform of the last axes."},
    {"cusolver", cusolver, METH_VARARGS, "Run a routine of cuda/solver/factor.h on each matrix, in place."},
    {"cublas_gemm", cublas_gemm, METH_VARARGS, "Each matrix times the transpose of another, with rounding."},
    {0},
};
