#include "python/hooks.h"

struct ib_py_hooks ib_py_hooks;

#define HOOK_ROW(name) {#name, &ib_py_hooks.name},
static const struct {
    const char *name;
    PyObject **object;
} hooks[] = {IB_EACH_HOOK(HOOK_ROW)};

static PyObject *set_hooks(PyObject *Py_UNUSED(module), PyObject *args, PyObject *keywords) {
    if (PyTuple_GET_SIZE(args) || !keywords || PyDict_GET_SIZE(keywords) != Py_ARRAY_LENGTH(hooks))
        return PyErr_Format(PyExc_TypeError, "set_hooks takes every hook of hooks.h, by keyword");
    for (size_t k = 0; k < Py_ARRAY_LENGTH(hooks); k++) {
        PyObject *object = PyMapping_GetItemString(keywords, hooks[k].name);
        if (!object) return NULL;
        Py_SETREF(*hooks[k].object, object);
    }
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"set_hooks", (PyCFunction)(void (*)(void))set_hooks, METH_VARARGS | METH_KEYWORDS,
     "Fill the table of csrc/python/hooks.h."},
    {0},
};

int ib_py_hooks_init(PyObject *module) {
    for (size_t k = 0; k < Py_ARRAY_LENGTH(hooks); k++) *hooks[k].object = Py_NewRef(Py_None);
    return PyModule_AddFunctions(module, functions);
}
