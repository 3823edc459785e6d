/* The module isobit._core. */
#define IB_IMPORTS_NUMPY
#include "python/arrays.h"

#include "core/fp_mode.h"
#include "cpu/cpu.h"

int ib_py_unpack_keywords(PyObject **values, const char *const *names, PyObject *const *given,
                          PyObject *keywords) {
    for (Py_ssize_t k = 0; keywords && k < PyTuple_GET_SIZE(keywords); k++) {
        const char *keyword = PyUnicode_AsUTF8(PyTuple_GET_ITEM(keywords, k));
        if (!keyword) return -1;
        int place = 0;
        while (names[place] && strcmp(names[place], keyword) != 0) place++;
        if (!names[place]) {
            PyErr_Format(PyExc_TypeError, "got an unexpected keyword argument '%s'", keyword);
            return -1;
        }
        values[place] = given[k];
    }
    return 0;
}

int ib_py_add_methods(PyObject *type, PyMethodDef *methods) {
    for (; methods->ml_name; methods++) {
        PyObject *descriptor = PyDescr_NewMethod((PyTypeObject *)type, methods);
        const int result = descriptor ? PyObject_SetAttrString(type, methods->ml_name, descriptor) : -1;
        Py_XDECREF(descriptor);
        if (result < 0) return -1;
    }
    return 0;
}

static PyObject *call_in_ieee_mode(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count,
                                   PyObject *keywords) {
    if (count < 1) return PyErr_Format(PyExc_TypeError, "call_in_ieee_mode needs a function");
    const ib_fp_mode mode = ib_fp_mode_enter();
    PyObject *result = PyObject_Vectorcall(args[0], args + 1, (size_t)count - 1, keywords);
    ib_fp_mode_leave(mode);
    return result;
}

static PyObject *native_dtype(PyObject *Py_UNUSED(module), PyObject *object) {
    ib_dtype type;
    return ib_py_to_dtype(object, &type) ? Py_NewRef(ib_py_descr(type)) : NULL;
}

static PyObject *sampler_words(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    PyObject *words = PyDict_New();
    for (int k = 0; words && k < IB_SAMPLER_COUNT; k++) {
        PyObject *count = PyLong_FromLong(ib_samplers[k].words);
        if (!count || PyDict_SetItemString(words, ib_samplers[k].name, count) < 0) Py_CLEAR(words);
        Py_XDECREF(count);
    }
    return words;
}

static PyObject *callers_level(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    return PyLong_FromLong(ib_py_callers_level());
}

static PyMethodDef functions[] = {
    {"callers_level", callers_level, METH_NOARGS, "The stacklevel of the line outside isobit that led here."},
    {"call_in_ieee_mode", IB_METHOD(call_in_ieee_mode), METH_FASTCALL | METH_KEYWORDS,
     "Call a function with subnormals kept and rounding to nearest, whatever the thread's mode."},
    {"native_dtype", native_dtype, METH_O, "The dtype that a device uses for this one, or a TypeError."},
    {"sampler_words", sampler_words, METH_NOARGS,
     "The words of the stream that an element of each sampler owns."},
    {0},
};

static PyMethodDef *const other_functions[] = {
    ib_py_cast_functions,     ib_py_check_functions,
    ib_py_creation_functions, ib_py_device_functions,
    ib_py_dlpack_functions,   ib_py_host_functions,
    ib_py_joining_functions,  ib_py_advanced_indexing_functions,
    ib_py_layout_functions,   ib_py_operand_functions,
    ib_py_sharing_functions,  ib_py_array_primitive_functions,
    ib_py_task_functions,
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "isobit._core", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void) {
    ib_error err;
    if (PyArray_ImportNumPyAPI() < 0 || PyUFunc_ImportUFuncAPI() < 0 || ib_py_dtypes_init() < 0 ||
        ib_py_check(ib_cpu_configure(&err), &err) < 0 || ib_py_devices_init() < 0)
        return NULL;
    PyObject *module = PyModule_Create(&definition);
    if (module &&
        (ib_py_hooks_init(module) < 0 || ib_py_errors_init(module) < 0 || ib_py_array_init(module) < 0 ||
         ib_py_ufuncs_init(module) < 0 || ib_py_trace_init(module) < 0 || ib_py_traced_init(module) < 0 ||
         ib_py_constants_init(module) < 0 || ib_py_setting_init(module) < 0))
        Py_CLEAR(module);
    for (size_t k = 0; module && k < Py_ARRAY_LENGTH(other_functions); k++)
        if (PyModule_AddFunctions(module, other_functions[k]) < 0) Py_CLEAR(module);
    return module;
}
