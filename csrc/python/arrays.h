/* The functions and methods that make, view and read whole arrays with no Trace. The package's functions of
 * the same purpose document them, check the rarer arguments, and pass the rest on by position. */
#ifndef IB_PYTHON_ARRAYS_H
#define IB_PYTHON_ARRAYS_H

#include "python/binding.h"

/* layout.c */

extern PyMethodDef ib_py_layout_functions[];
/* One of the `allowed` capital letters, or 0 after an error. None means C. */
char ib_py_to_order(PyObject *order, const char *function, const char *allowed);
bool ib_py_is_f_contiguous(const ib_array *array);
/* Lists the axes from the slowest to the fastest, for C, F, or A or K after `model`. */
void ib_py_axes_in_order(int *axes, const ib_array *model, char order);
/* From a sequence that names each of `ndim` axes once. Returns 0, and raises nothing, if it does not. */
int ib_py_to_permutation(int *axes, int ndim, PyObject *sequence);
/* A new uncleared array. `axes` lists them from the slowest to the fastest; NULL means C order. */
PyObject *ib_py_allocate(ib_device *device, ib_dtype type, int ndim, const int64_t *shape, const int *axes);
/* As ib_py_allocate, in F order if that is the order of each of a tuple of arrays, and on their device. */
PyObject *ib_py_allocate_for(PyObject *parts, const ib_py_shape *shape, ib_dtype type);

/* views.c */

PyObject *ib_py_view_part(PyObject *self, PyObject *imaginary);
PyObject *ib_py_view_readonly(PyObject *self, PyObject *unused);
PyObject *ib_py_view_permuted(PyObject *self, PyObject *axes);
PyObject *ib_py_view_transposed(PyObject *self, void *closure);
PyObject *ib_py_view_squeezed(PyObject *self, PyObject *unused);
PyObject *ib_py_view_reshaped(PyObject *self, PyObject *shape);
PyObject *ib_py_view_strided(PyObject *self, PyObject *args, PyObject *keywords);
PyObject *ib_py_reshape(PyObject *self, PyObject *const *args, Py_ssize_t count);

/* creation.c */

extern PyMethodDef ib_py_creation_functions[];
/* A copy in one of the four orders. That of a 0-d result is a result too. */
PyObject *ib_py_copy(PyObject *array, char order);
/* Runs an expression into part of a new array, which a fault or Ctrl-C may leave half written. */
int ib_py_fill_new(ib_expr *expr, int value, const ib_array *part);

/* joining.c */

extern PyMethodDef ib_py_joining_functions[];

/* advanced_indexing.c: `array[key]` and `array[key] = source`, for the commonest keys that are arrays. */

/* A scatter of more writes may deserve a backup, so that Ctrl-C can end it. */
#define IB_MANY_WRITES (1 << 20)
/* Larger gathers of longer rows compute their offsets in a pass of their own, in advanced_indexing.py. */
#define IB_SHORT_ROW 8
#define IB_MAX_KEYS 8             /* arrays of indices in one gather; a pass has room for only so many */
#define IB_SMALL_GATHER (1 << 16) /* elements */

typedef enum { IB_PY_FAILED = -1, IB_PY_DECLINED, IB_PY_DONE } ib_py_outcome;
extern PyMethodDef ib_py_advanced_indexing_functions[];
/* The `count` keys are arrays, for the axes from `first` on. */
ib_py_outcome ib_py_get_selection(PyObject **result, const ib_array *array, int first, PyObject *const *keys,
                                  int count);
ib_py_outcome ib_py_set_selection(PyObject *self, PyObject *key, PyObject *source);

/* array_primitives.c */

#define IB_LONG_SUM 24 /* terms. For longer sums of products, _contraction.py may first copy an operand */

/* scalars.c: the one element of an array, as a Python number. */

PyObject *ib_py_item(PyObject *self, PyObject *unused);
int ib_py_to_bool(PyObject *self);
PyObject *ib_py_to_index(PyObject *self);
PyObject *ib_py_to_int(PyObject *self);
PyObject *ib_py_to_float(PyObject *self);
PyObject *ib_py_to_complex(PyObject *self, PyObject *unused);
PyObject *ib_py_truncate(PyObject *self, PyObject *unused);

#endif
