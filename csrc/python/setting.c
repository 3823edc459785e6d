/* A `with` block that sets a context variable. It is in C because Python runs signal handlers as a function
 * starts: Ctrl-C in an `__exit__` written in Python would leave the mode on for good. */
#include "python/binding.h"

typedef struct {
    PyObject_HEAD PyObject *variable, *value;
    PyObject *token; /* NULL outside the block */
} setting;

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    static char *names[] = {"", "", NULL};
    PyObject *variable, *value;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O!O", names, &PyContextVar_Type, &variable, &value))
        return NULL;
    setting *self = (setting *)type->tp_alloc(type, 0);
    if (self) self->variable = Py_NewRef(variable), self->value = Py_NewRef(value);
    return (PyObject *)self;
}

static void dealloc(setting *self) {
    PyTypeObject *type = Py_TYPE(self);
    Py_DECREF(self->variable);
    Py_DECREF(self->value);
    Py_XDECREF(self->token);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyObject *enter(setting *self, PyObject *Py_UNUSED(unused)) {
    if (self->token)
        return PyErr_Format(PyExc_RuntimeError,
                            "this block is already in use: make one for each `with` statement");
    self->token = PyContextVar_Set(self->variable, self->value);
    return self->token ? Py_NewRef(self->value) : NULL;
}

static PyObject *leave(setting *self, PyObject *Py_UNUSED(exception)) {
    if (!self->token) return PyErr_Format(PyExc_RuntimeError, "this block was not entered");
    const int status = PyContextVar_Reset(self->variable, self->token);
    Py_CLEAR(self->token);
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

int ib_py_setting_init(PyObject *module) {
    static PyMethodDef methods[] = {
        {"__enter__", (PyCFunction)enter, METH_NOARGS, NULL},
        {"__exit__", (PyCFunction)leave, METH_VARARGS, NULL},
        {NULL, NULL, 0, NULL},
    };
    PyType_Slot slots[] = {
        {Py_tp_new, create}, {Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {0, NULL}};
    PyObject *type = PyType_FromSpec(
        &(PyType_Spec){"isobit._core.Setting", sizeof(setting), 0, Py_TPFLAGS_BASETYPE, slots});
    const int status = type ? PyModule_AddObjectRef(module, "Setting", type) : -1;
    Py_XDECREF(type);
    return status;
}
