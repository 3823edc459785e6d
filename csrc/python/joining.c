/* Arrays joined along an axis. Each part is copied once, straight to its place. */
#include "python/arrays.h"

#define FLAT (-1) /* as an axis: the parts are flattened first */

typedef struct {
    const char *function;
    PyObject *parts; /* a tuple of at least one array, all on one device */
    int axis;
    bool stacks; /* the axis is a new one */
} joint;

static const ib_array *part_of(const joint *job, Py_ssize_t k) {
    return ib_py_unwrap(PyTuple_GET_ITEM(job->parts, k));
}

static int lengthen(const char *function, int64_t *length, int64_t more) {
    if (!__builtin_add_overflow(*length, more, length)) return 0;
    PyErr_Format(PyExc_ValueError, "%s: the result is too big to address", function);
    return -1;
}

/* Adds the shape of part k to that of the whole. `first` is the length of part 0 along the axis. */
static int add_shape(const char *function, ib_py_shape *whole, int axis, int64_t first, Py_ssize_t k,
                     int ndim, const int64_t *shape) {
    bool matches = ndim == whole->ndim;
    for (int a = 0; matches && a < ndim; a++) matches = a == axis || shape[a] == whole->extent[a];
    if (matches) return lengthen(function, &whole->extent[axis], shape[axis]);
    whole->extent[axis] = first;
    PyErr_Format(PyExc_ValueError,
                 "%s: the shapes must match except along axis %d, but array 0 has %s and array %zd has %s",
                 function, axis, ib_format_shape(whole->ndim, whole->extent).text, k,
                 ib_format_shape(ndim, shape).text);
    return -1;
}

static int refuse_to_stack(const joint *job) {
    PyObject *shapes = PyDict_New();
    for (Py_ssize_t k = 0; shapes && k < PyTuple_GET_SIZE(job->parts); k++) {
        PyObject *shape = ib_py_tuple(part_of(job, k)->ndim, part_of(job, k)->shape);
        if (!shape || PyDict_SetItem(shapes, shape, Py_None) < 0) Py_CLEAR(shapes);
        Py_XDECREF(shape);
    }
    PyObject *distinct = shapes ? PyDict_Keys(shapes) : NULL;
    if (distinct)
        PyErr_Format(PyExc_ValueError, "%s: all arrays must have the same shape, but got %R", job->function,
                     distinct);
    Py_XDECREF(shapes);
    Py_XDECREF(distinct);
    return -1;
}

static int find_shape(ib_py_shape *whole, const joint *job) {
    const ib_array *first = part_of(job, 0);
    const Py_ssize_t count = PyTuple_GET_SIZE(job->parts);
    if (job->axis == FLAT) {
        whole->ndim = 1, whole->extent[0] = 0;
        for (Py_ssize_t k = 0; k < count; k++)
            if (lengthen(job->function, whole->extent, ib_array_size(part_of(job, k))) < 0) return -1;
        return 0;
    }
    whole->ndim = first->ndim + job->stacks;
    if (whole->ndim > IB_MAX_AXES || job->axis >= whole->ndim) {
        PyErr_Format(PyExc_ValueError, "%s: the result would need more than %d axes", job->function,
                     (int)ib_min(whole->ndim, IB_MAX_AXES));
        return -1;
    }
    for (int a = 0, own = 0; a < whole->ndim; a++)
        whole->extent[a] = job->stacks && a == job->axis ? count : first->shape[own++];
    for (Py_ssize_t k = 1; k < count; k++) {
        const ib_array *part = part_of(job, k);
        if (job->stacks && !ib_array_has_shape(part, first->ndim, first->shape)) return refuse_to_stack(job);
        if (!job->stacks && add_shape(job->function, whole, job->axis, first->shape[job->axis], k, part->ndim,
                                      part->shape) < 0)
            return -1;
    }
    return 0;
}

/* NumPy promotes several dtypes at once, which is not the same as two at a time. */
static int find_common_type(ib_dtype *type, const joint *job) {
    PyArray_Descr *distinct[IB_DTYPE_COUNT];
    unsigned seen = 0;
    int count = 0;
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(job->parts); k++) {
        *type = part_of(job, k)->type;
        if (!(seen >> *type & 1)) distinct[count++] = ib_py_descr(*type);
        seen |= 1u << *type;
    }
    if (count == 1) return 0;
    PyArray_Descr *common = PyArray_ResultType(0, NULL, count, distinct);
    const int result = common ? ib_py_type_of_descr(type, common) : -1;
    Py_XDECREF(common);
    return result;
}

static int check_output(const joint *job, PyObject *out, PyObject *dtype, const ib_py_shape *shape) {
    if (dtype != Py_None) {
        PyErr_Format(PyExc_TypeError, "%s: give `out` or `dtype`, but not both", job->function);
        return -1;
    }
    ib_expr expr;
    ib_expr_init(&expr, job->function);
    expr.device = part_of(job, 0)->device;
    if (ib_py_require_array(&expr, out, "out") < 0) return -1;
    const ib_array *output = ib_py_unwrap(out);
    if (ib_array_has_shape(output, shape->ndim, shape->extent)) return 0;
    PyErr_Format(PyExc_ValueError, "%s: the result has shape %s, but `out` has %s", job->function,
                 ib_format_shape(shape->ndim, shape->extent).text,
                 ib_format_shape(output->ndim, output->shape).text);
    return -1;
}

/* Replaces by new arrays the parts that a write to `output` would spoil, and those whose cast can fail, so
 * that every failure comes before the first write. */
static int set_parts_aside(joint *job, const ib_array *output) {
    PyObject *parts = PyTuple_New(PyTuple_GET_SIZE(job->parts));
    for (Py_ssize_t k = 0; parts && k < PyTuple_GET_SIZE(parts); k++) {
        PyObject *part = PyTuple_GET_ITEM(job->parts, k);
        const ib_array *array = ib_py_unwrap(part);
        const bool is_ready = ib_casts_safely(array->type, output->type) &&
                              (ib_array_size(array) == 0 || !ib_arrays_may_overlap(array, output));
        ib_expr expr;
        ib_expr_init(&expr, job->function);
        int value;
        if (is_ready)
            Py_INCREF(part);
        else if (ib_py_value(&expr, &value, part, "arrays", &output->type) == 0)
            part = ib_py_evaluate(&expr, value, false);
        else
            part = NULL;
        PyTuple_SET_ITEM(parts, k, part);
        if (!part) Py_CLEAR(parts);
    }
    if (parts) Py_SETREF(job->parts, parts);
    return parts ? 0 : -1;
}

/* Describes where in `whole` a part goes, `start` steps along the axis. Returns how many steps it takes. */
static int64_t find_place(ib_array *place, const joint *job, const ib_array *whole, const ib_array *part,
                          int64_t start) {
    const int axis = job->axis == FLAT ? 0 : job->axis;
    ib_array_wrap(place, whole->device, whole->data + start * whole->strides[axis], whole->type, part->ndim,
                  part->shape);
    place->buffer = whole->buffer;
    place->readonly = whole->readonly;
    for (int a = 0; a < part->ndim; a++)
        place->strides[a] = job->axis == FLAT
                                ? place->strides[a] / ib_size_of(whole->type) * whole->strides[0]
                                : whole->strides[a + (job->stacks && a >= axis)];
    return job->axis == FLAT ? ib_array_size(part) : job->stacks ? 1 : part->shape[axis];
}

/* Ctrl-C ends the filling of a new array, but not that of the caller's. */
static int fill(const joint *job, const ib_array *whole, bool is_new) {
    int64_t start = 0;
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(job->parts); k++) {
        ib_array place;
        start += find_place(&place, job, whole, part_of(job, k), start);
        ib_expr expr;
        ib_expr_init(&expr, job->function);
        int value;
        if (ib_py_value(&expr, &value, PyTuple_GET_ITEM(job->parts, k), "arrays", &whole->type) < 0)
            return -1;
        if (is_new ? PyErr_CheckSignals() < 0 || ib_py_fill_new(&expr, value, &place) < 0
                   : ib_py_store(&expr, 1, &value, (const ib_array *[]){&place}) < 0)
            return -1;
    }
    return 0;
}

/* Ctrl-C can still come while a GPU's kernel is being compiled. The caller's array is then completed. */
static int fill_to_the_end(const joint *job, const ib_array *output) {
    if (fill(job, output, false) == 0) return 0;
    if (!PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)) return -1;
    PyErr_Clear();
    if (fill(job, output, false) == 0) PyErr_SetNone(PyExc_KeyboardInterrupt);
    return -1;
}

static PyObject *join_parts(joint *job, PyObject *out, PyObject *dtype, PyObject *casting) {
    ib_py_shape shape;
    ib_dtype type = IB_b8;
    NPY_CASTING rule;
    if (find_shape(&shape, job) < 0) return NULL;
    if (out != Py_None) {
        if (check_output(job, out, dtype, &shape) < 0) return NULL;
        type = ib_py_unwrap(out)->type;
    } else if (dtype == Py_None ? find_common_type(&type, job) < 0 : !ib_py_to_dtype(dtype, &type)) {
        return NULL;
    }
    if (!PyArray_CastingConverter(casting, &rule)) return NULL;
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(job->parts); k++)
        if (ib_py_check_cast(job->function, part_of(job, k)->type, type, rule, false) < 0) return NULL;
    if (out != Py_None) {
        const ib_array *output = ib_py_unwrap(out);
        return set_parts_aside(job, output) < 0 || fill_to_the_end(job, output) < 0 ? NULL : Py_NewRef(out);
    }
    ib_device *device = part_of(job, 0)->device;
    PyObject *result = job->stacks ? ib_py_allocate(device, type, shape.ndim, shape.extent, NULL)
                                   : ib_py_allocate_for(job->parts, &shape, type);
    if (result && fill(job, ib_py_unwrap(result), true) < 0) Py_CLEAR(result);
    return result;
}

static PyObject *join(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    joint job = {.axis = FLAT};
    if (!ib_py_takes("join", count, 7, 7) || !(job.function = PyUnicode_AsUTF8(args[0]))) return NULL;
    if (args[2] != Py_None) {
        const size_t axis = PyLong_AsSize_t(args[2]);
        if (PyErr_Occurred()) return NULL;
        job.axis = (int)Py_MIN(axis, IB_MAX_AXES);
    }
    job.stacks = args[3] == Py_True;
    if (!(job.parts = ib_py_to_parts(args[1], job.function))) return NULL;
    PyObject *result = join_parts(&job, args[4], args[5], args[6]);
    Py_DECREF(job.parts);
    return result;
}

static PyObject *joined_shape(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *function;
    PyObject *shapes;
    int axis;
    ib_py_shape whole, shape;
    if (!PyArg_ParseTuple(args, "sO!i", &function, &PyTuple_Type, &shapes, &axis) ||
        !PyTuple_GetItem(shapes, 0) || !ib_py_to_shape(PyTuple_GET_ITEM(shapes, 0), &whole))
        return NULL;
    if (axis < 0 || axis >= whole.ndim)
        return PyErr_Format(PyExc_ValueError, "%s: no axis %d", function, axis);
    const int64_t first = whole.extent[axis];
    for (Py_ssize_t k = 1; k < PyTuple_GET_SIZE(shapes); k++)
        if (!ib_py_to_shape(PyTuple_GET_ITEM(shapes, k), &shape) ||
            add_shape(function, &whole, axis, first, k, shape.ndim, shape.extent) < 0)
            return NULL;
    return ib_py_tuple(whole.ndim, whole.extent);
}

PyMethodDef ib_py_joining_functions[] = {
    {"join", IB_METHOD(join), METH_FASTCALL,
     "Join arrays of one device along a checked axis, which is new if they are stacked, or flat if it is "
     "None."},
    {"joined_shape", joined_shape, METH_VARARGS, "The shape that `join` gives parts of these shapes."},
    {0},
};
