/* DLPack's capsules: their layout, and who frees them. The package decides what goes in and comes out. */
#include "python/binding.h"

#define MAJOR_VERSION 1
#define READ_ONLY_FLAG 1u
#define COPIED_FLAG 2u

/* DLTensor, with its device and dtype structs written out. */
typedef struct {
    char *data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* in elements; NULL strides mean C order */
    uint64_t byte_offset;
} tensor;

/* DLManagedTensor, from before DLPack 1.0. */
typedef struct unversioned {
    tensor tensor;
    void *context;
    void (*deleter)(struct unversioned *);
} unversioned;

/* DLManagedTensorVersioned. */
typedef struct versioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct versioned *);
    uint64_t flags;
    tensor tensor;
} versioned;

static const char UNVERSIONED[] = "dltensor", VERSIONED[] = "dltensor_versioned";

/* A consumer renames the capsule that it takes over, so one that still has its name is ours to free. */
static void destroy_capsule(PyObject *capsule) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback); /* a deleter may run Python code */
    if (PyCapsule_IsValid(capsule, VERSIONED)) {
        versioned *managed = PyCapsule_GetPointer(capsule, VERSIONED);
        if (managed->deleter) managed->deleter(managed);
    } else if (PyCapsule_IsValid(capsule, UNVERSIONED)) {
        unversioned *managed = PyCapsule_GetPointer(capsule, UNVERSIONED);
        if (managed->deleter) managed->deleter(managed);
    }
    PyErr_Restore(type, value, traceback);
}

typedef struct {
    union {
        unversioned unversioned;
        versioned versioned;
    };
    PyObject *array;
    int64_t shape_and_strides[];
} exported;

/* May run on any thread, without the GIL, and after Python has shut down. */
static void delete_exported(exported *self) {
    if (Py_IsInitialized()) {
        const PyGILState_STATE gil = PyGILState_Ensure();
        Py_DECREF(self->array);
        PyGILState_Release(gil);
    }
    free(self);
}
static void delete_unversioned(unversioned *managed) { delete_exported(managed->context); }
static void delete_versioned(versioned *managed) { delete_exported(managed->context); }

static PyObject *to_capsule(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *object;
    tensor fields = {.lanes = 1};
    int is_versioned, copied;
    if (!PyArg_ParseTuple(args, "O!(ii)bpp", ib_py_array_type, &object, &fields.device_type,
                          &fields.device_id, &fields.code, &is_versioned, &copied))
        return NULL;
    const ib_array *array = ib_py_unwrap(object);
    exported *self = malloc(sizeof *self + 2 * (size_t)array->ndim * sizeof(int64_t));
    if (!self) return PyErr_NoMemory();
    self->array = Py_NewRef(object);
    fields.data = ib_array_size(array) ? array->data : NULL;
    fields.ndim = array->ndim;
    fields.bits = (uint8_t)(8 * ib_size_of(array->type));
    fields.shape = self->shape_and_strides;
    fields.strides = self->shape_and_strides + array->ndim;
    for (int a = 0; a < array->ndim; a++) {
        fields.shape[a] = array->shape[a];
        fields.strides[a] = array->strides[a] / ib_size_of(array->type);
    }
    const uint64_t flags = (array->readonly ? READ_ONLY_FLAG : 0) | (copied ? COPIED_FLAG : 0);
    if (is_versioned)
        self->versioned = (versioned){MAJOR_VERSION, 0, self, delete_versioned, flags, fields};
    else
        self->unversioned = (unversioned){fields, self, delete_unversioned};
    PyObject *capsule = PyCapsule_New(self, is_versioned ? VERSIONED : UNVERSIONED, destroy_capsule);
    if (!capsule) delete_exported(self);
    return capsule;
}

static PyObject *open_capsule(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const bool is_versioned = PyCapsule_IsValid(capsule, VERSIONED);
    const char *name = is_versioned ? VERSIONED : UNVERSIONED;
    if (!PyCapsule_IsValid(capsule, name))
        return PyErr_Format(PyExc_BufferError, "__dlpack__ gave %R, not an unused DLPack capsule", capsule);
    void *managed = PyCapsule_GetPointer(capsule, name);
    const versioned *header = is_versioned ? managed : NULL;
    if (header && header->major != MAJOR_VERSION)
        return PyErr_Format(PyExc_BufferError, "__dlpack__ gave version %u of DLPack, but isobit reads %d",
                            header->major, MAJOR_VERSION);
    const tensor *fields = header ? &header->tensor : &((unversioned *)managed)->tensor;
    if (fields->ndim < 0 || fields->ndim > IB_MAX_AXES)
        return PyErr_Format(PyExc_BufferError, "__dlpack__ gave %d axes, but an array has 0 to %d",
                            fields->ndim, IB_MAX_AXES);
    PyObject *owner = PyCapsule_New(managed, name, destroy_capsule);
    if (!owner) return NULL;
    PyCapsule_SetName(capsule, is_versioned ? "used_dltensor_versioned" : "used_dltensor");
    /* An unversioned capsule cannot say that its memory may be written to. */
    const bool readonly = !header || header->flags & READ_ONLY_FLAG;
    return Py_BuildValue("N(ii)K(iii)NNN", owner, fields->device_type, fields->device_id,
                         (unsigned long long)((uintptr_t)fields->data + fields->byte_offset), fields->code,
                         fields->bits, fields->lanes, ib_py_tuple(fields->ndim, fields->shape),
                         fields->strides ? ib_py_tuple(fields->ndim, fields->strides) : Py_NewRef(Py_None),
                         PyBool_FromLong(readonly));
}

PyMethodDef ib_py_dlpack_functions[] = {
    {"to_capsule", to_capsule, METH_VARARGS,
     "A DLPack capsule of an array whose strides are whole elements."},
    {"open_capsule", open_capsule, METH_O,
     "Consume a DLPack capsule: its new owner, device, address, type, shape, strides and read-only flag."},
    {0},
};
