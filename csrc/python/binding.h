/* What the files of the Python binding share. Functions fail as CPython's do: NULL or -1, with an exception.
 */
#ifndef IB_PYTHON_BINDING_H
#define IB_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL ib_numpy_array_api
#define PY_UFUNC_UNIQUE_SYMBOL ib_numpy_ufunc_api
#ifndef IB_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#define NO_IMPORT_UFUNC
#endif
#include <numpy/arrayobject.h>
#include <numpy/ufuncobject.h>

#include "core/promote.h"
#include "python/hooks.h"

/* For a PyMethodDef whose function takes more than a PyCFunction does. */
#define IB_METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* For a METH_FASTCALL function. Like an "O&" converter, it returns false after raising. */
static inline bool ib_py_takes(const char *function, Py_ssize_t count, int least, int most) {
    if (count >= least && count <= most) return true;
    PyErr_Format(PyExc_TypeError, "%s takes %d to %d arguments, but got %zd", function, least, most, count);
    return false;
}

/* Freed objects of one type, kept for reuse. Arrays and traces are too large for the quick paths of Python's
 * allocator and of malloc. The GIL guards the list. */
typedef struct {
    int count;
    PyObject *objects[16];
} ib_py_free_list;

static inline PyObject *ib_py_new_object(ib_py_free_list *list, PyTypeObject *type) {
    return list->count ? PyObject_Init(list->objects[--list->count], type) : PyObject_New(PyObject, type);
}

/* The last step of a tp_dealloc. */
static inline void ib_py_free_object(ib_py_free_list *list, PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    if (list->count < (int)Py_ARRAY_LENGTH(list->objects))
        list->objects[list->count++] = object;
    else
        PyObject_Free(object);
    Py_DECREF(type);
}

/* errors.c */

extern PyObject *ib_py_device_error;
int ib_py_errors_init(PyObject *module);
/* Returns 0 for IB_OK, and otherwise raises. */
int ib_py_check(ib_status status, const ib_error *err);
/* Raises, or warns of, the faults that the expression's runs have met. */
int ib_py_report_faults(const ib_expr *expr);
/* Raises for a cast of complex values to a real dtype. */
int ib_py_refuse_dropped_imaginary(const char *name);
bool ib_py_is_our_frame(PyFrameObject *frame);
/* The stacklevel of the line outside isobit that led here. */
int ib_py_callers_level(void);

/* checks.c */

extern PyMethodDef ib_py_check_functions[];
/* The faults (math/faults.h) that an op should be checked for here and now. */
int ib_py_read_checks(unsigned *checks);

/* module.c */

/* Puts the keyword arguments of a METH_FASTCALL call in `values`, by their places in `names`, which ends with
 * NULL. `given` points past the positional arguments. Other values stay as they are. */
int ib_py_unpack_keywords(PyObject **values, const char *const *names, PyObject *const *given,
                          PyObject *keywords);
/* For a type whose methods are in more than one file. */
int ib_py_add_methods(PyObject *type, PyMethodDef *methods);

/* casts.c */

extern PyMethodDef ib_py_cast_functions[];
/* Raises a TypeError unless the rule allows the cast. With `to_output` the message speaks of `out`. */
int ib_py_check_cast(const char *function, ib_dtype from, ib_dtype to, NPY_CASTING rule, bool to_output);

/* dtypes.c */

int ib_py_dtypes_init(void);
/* A borrowed reference. */
PyArray_Descr *ib_py_descr(ib_dtype type);
/* Either byte order gives the same type. */
int ib_py_type_of_descr(ib_dtype *type, PyArray_Descr *descr);
/* "O&" converters: to an ib_dtype, and to an ib_py_shape from an integer or a sequence of them. */
int ib_py_to_dtype(PyObject *object, void *type);
typedef struct {
    int ndim;
    int64_t extent[IB_MAX_AXES];
} ib_py_shape;
int ib_py_to_shape(PyObject *object, void *shape);
PyObject *ib_py_tuple(int count, const int64_t *numbers);

/* devices.c */

extern PyMethodDef ib_py_device_functions[];
int ib_py_devices_init(void);
/* An "O&" converter to an ib_device *. None is the default device. */
int ib_py_to_device(PyObject *object, void *device);
/* A borrowed reference. */
PyObject *ib_py_device_name(const ib_device *device);

/* array.c */

/* What `x += y` does to a 0-d array. Arrays with axes are always updated in place. */
typedef enum {
    IB_PY_STORAGE,  /* a view, shared memory, or what `asarray` or `zeros` made: updated in place */
    IB_PY_SCALAR,   /* a result, where NumPy gives a scalar: the name is rebound to a new array */
    IB_PY_PROMOTED, /* a scalar that `+=` gave a higher kind of dtype, as from integer to float */
} ib_py_role;

typedef struct {
    PyObject_HEAD PyObject *owner; /* the NumPy array whose memory this is, or NULL */
    PyObject *base;                /* the array that a view was first taken of, an exporter, or NULL */
    PyObject *weak_references;
    ib_py_role role;
    ib_array array;
} ib_py_array;

extern PyTypeObject *ib_py_array_type;
int ib_py_array_init(PyObject *module);
static inline bool ib_py_is_array(PyObject *object) { return Py_IS_TYPE(object, ib_py_array_type); }
static inline ib_array *ib_py_unwrap(PyObject *object) { return &((ib_py_array *)object)->array; }
bool ib_py_is_scalar_result(PyObject *object);
/* An object whose array the caller must fill in before anyone sees it. It may be released as it is. */
PyObject *ib_py_new_array(void);
/* Sets the role of a new array, and returns it. NULL passes through. */
static inline PyObject *ib_py_with_role(PyObject *array, ib_py_role role) {
    if (array) ((ib_py_array *)array)->role = role;
    return array;
}
/* A view of all of `array`, for the caller to narrow. */
PyObject *ib_py_new_view(PyObject *array);
/* Refuses an integer, or a sequence of them, that would be read from under a mask. */
int ib_py_check_unmasked(PyObject *object, const char *function, const char *argument);

/* indexing.c */

PyObject *ib_py_getitem(PyObject *self, PyObject *key);
int ib_py_setitem(PyObject *self, PyObject *key, PyObject *value);

/* host.c */

extern PyMethodDef ib_py_host_functions[];
PyObject *ib_py_get(PyObject *self, PyObject *unused);

/* sharing.c and dlpack.c */

extern PyMethodDef ib_py_sharing_functions[], ib_py_dlpack_functions[];

/* operand.c */

extern PyMethodDef ib_py_operand_functions[];
/* Whether the object is an array, a traced value or a scalar. */
bool ib_py_is_operand(PyObject *object);
/* Returns 1 if the object is data that must be refused, and 0 if its own type may know what to do. An
 * in-place operator does not defer to a quantity, which would rebind the name and leave the array as it was.
 */
int ib_py_is_foreign_data(PyObject *object, bool in_place);
/* A new reference to the object itself or, for host data inside isobit.allow_host_operands, to a read-only
 * copy on `device`. If that is NULL, the copy joins the other arrays of the call. A list is read as `type`,
 * if there is one. */
PyObject *ib_py_admit(PyObject *object, const char *function, const char *argument, ib_device *device,
                      const ib_dtype *type);
/* Adds an operand to the expression, or raises a TypeError that names the argument and the fix. */
int ib_py_term(ib_expr *expr, ib_term *term, PyObject *object, const char *argument);
/* Adds an operand as a value of `type`, or of its own type if that is NULL, with the checks that hold now. */
int ib_py_value(ib_expr *expr, int *value, PyObject *object, const char *argument, const ib_dtype *type);
/* A new tuple of the items of a sequence. Raises unless they are one or more arrays on one device. */
PyObject *ib_py_to_parts(PyObject *sequence, const char *function);
/* Raises unless the object is an array on the expression's device, which it sets if there is none. */
int ib_py_require_array(ib_expr *expr, PyObject *object, const char *argument);

/* run.c: each runs an expression, without the GIL if that may take long, and reports its faults. */

/* Lets go of the GIL if work of this shape may take long. Returns NULL if not, or else the state to restore.
 */
PyThreadState *ib_py_release_for(const ib_device *device, int ndim, const int64_t *shape);

/* These two go around every run. The first picks the default device if the expression has none, and lets go
 * of the GIL if so many elements may take long. The second takes it back, and raises for the status or for
 * the faults. */
int ib_py_begin_run(ib_expr *expr, uint64_t elements, PyThreadState **thread);
int ib_py_end_run(const ib_expr *expr, PyThreadState *thread, ib_status status, const ib_error *err);
static inline uint64_t ib_py_elements(const ib_expr *expr) {
    uint64_t count = 1;
    for (int a = 0; a < expr->ndim; a++) count *= (uint64_t)expr->shape[a];
    return count;
}

/* With `dense`, the result is in C order whatever the inputs' layout. */
PyObject *ib_py_evaluate(ib_expr *expr, int value, bool dense);
/* A tuple of objects as from ib_py_new_array, whose arrays it lists. */
PyObject *ib_py_new_arrays(ib_array **arrays, int count);
/* A tuple of arrays. */
PyObject *ib_py_evaluate_all(ib_expr *expr, int count, const int *values);
int ib_py_store(ib_expr *expr, int count, const int *values, const ib_array *const *outputs);
int ib_py_verify(ib_expr *expr);
struct ib_reduction;
PyObject *ib_py_reduce(ib_expr *expr, int value, const struct ib_reduction *how);

/* ufunc.c */

int ib_py_ufuncs_init(PyObject *module);
/* `out` may be NULL. With a traced operand the result is traced too. */
PyObject *ib_py_apply(ib_op op, PyObject *const *operands, PyObject *out);
/* An "O&" converter from a ufunc to its ib_op. */
int ib_py_to_op(PyObject *object, void *op);

/* operators.c */

/* Makes a type from its own slots and the operators'. */
PyTypeObject *ib_py_type_with_operators(PyType_Spec *spec);

/* trace.c */

typedef struct ib_py_trace {
    PyObject_HEAD PyObject *name, *arrays; /* keep what `expr` borrows alive */
    bool finished;                         /* it has run, or has let go of its arrays */
    bool sealed;                           /* it takes no more arrays */
    bool unchecked;                        /* as inside isobit.unchecked_integers */
    bool of_scalars;                       /* its values stand for numbers, which `+=` rebinds */
    struct ib_py_trace *outer;             /* of a sealed trace: the one that the thread was in, or NULL */
    ib_expr expr;
} ib_py_trace;

typedef struct {
    PyObject_HEAD ib_py_trace *trace;
    int value;
    bool frozen; /* a fused function may not write to it */
} ib_py_traced;

extern PyTypeObject *ib_py_traced_type;
int ib_py_trace_init(PyObject *module);
/* Raises if a fused function, which this thread is tracing, has yet to read the memory of `output`. */
int ib_py_check_not_pending(const ib_array *output);
static inline bool ib_py_is_traced(PyObject *object) { return Py_IS_TYPE(object, ib_py_traced_type); }
/* Keeps an array of the trace's device alive for it, even one that a fused function captured. */
int ib_py_trace_keep(ib_py_trace *trace, PyObject *array, const char *argument);
/* As ib_py_term, and keeps an array alive for the trace. */
int ib_py_trace_term(ib_py_trace *trace, ib_term *term, PyObject *object, const char *argument);
/* The object as a value of `type`, or of its own type if that is NULL. */
int ib_py_trace_value(ib_py_trace *trace, int *value, PyObject *object, const char *argument,
                      const ib_dtype *type);

/* trace_gather.c */

extern PyMethodDef ib_py_gather_methods[];

/* traced.c */

int ib_py_traced_init(PyObject *module);
PyObject *ib_py_new_traced(ib_py_trace *trace, int value);
/* Makes a traced `out` stand for another value of its shape, and returns it. */
PyObject *ib_py_replace_traced(PyObject *out, int value);

/* array_primitives.c: the primitives that take arrays, and need no trace. */

extern PyMethodDef ib_py_array_primitive_functions[];
/* Whether `mask` is a bool array with the shape and the device of `x`. */
bool ib_py_is_mask_for(const ib_array *mask, const ib_array *x);
/* x[mask], for such a mask. */
PyObject *ib_py_compact(const char *name, const ib_array *x, const ib_array *mask);
/* The byte offsets of those elements in `x`. */
PyObject *ib_py_masked_offsets(const char *name, const ib_array *x, const ib_array *mask);

/* tasks.c */

extern PyMethodDef ib_py_task_functions[];

/* constants.c */

int ib_py_constants_init(PyObject *module);
int ib_py_setting_init(PyObject *module);

/* primitives.c: the methods of Trace that run it, one or more for each primitive. */

extern PyMethodDef ib_py_primitive_methods[];
/* Raises unless the trace can still be added to. */
int ib_py_trace_check_open(const ib_py_trace *trace);

#endif
