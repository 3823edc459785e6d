/* _core.run_task and run_stencil, which fill a struct from Python's values. The caller answers for their
 * sizes. */
#include "python/binding.h"

#include "core/plan.h"
#include "core/primitives/stencil.h"
#include "cpu/simd/stencil_loops.h"
#include "cpu/simd/task_loops.h"

/* One field of a row of core/tasks.def. */
typedef struct {
    char type[8];
    bool is_array;
    int length; /* 0 for a single word */
} field;

/* Returns the text after the field, or NULL if there is no field. */
static const char *read_field(field *f, const char *text) {
    text += strspn(text, " ");
    const size_t letters = strcspn(text, "*[ ");
    if (!letters || letters >= sizeof f->type) return NULL;
    *f = (field){.is_array = text[letters] == '*',
                 .length = text[letters] == '[' ? atoi(text + letters + 1) : 0};
    memcpy(f->type, text, letters);
    return text + strcspn(text, " ");
}

static int put_array(uint64_t *word, ib_expr *expr, const field *f, PyObject *object) {
    if (object == Py_None) return 0;
    if (ib_py_require_array(expr, object, "a") < 0) return -1;
    const ib_array *array = ib_py_unwrap(object);
    const int alignment = ib_size_of(ib_dtypes[array->type].part);
    const bool has_type = !strcmp(f->type, "any") || !strcmp(f->type, ib_dtypes[array->type].tag);
    *word = (uintptr_t)array->data;
    if (has_type && ib_array_is_dense(array) && *word % (uint64_t)alignment == 0) return 0;
    PyErr_Format(PyExc_TypeError, "%s needs a dense, aligned array of %s", expr->name, f->type);
    return -1;
}

static int put_number(uint64_t *word, const field *f, PyObject *object) {
    if (!strcmp(f->type, "int")) {
        *word = (uint64_t)PyLong_AsLongLong(object);
    } else {
        const double real = PyFloat_AsDouble(object);
        memcpy(word, &real, sizeof real);
    }
    return PyErr_Occurred() ? -1 : 0;
}

static int put_numbers(uint64_t *words, const field *f, PyObject *object) {
    PyObject *numbers = PySequence_Tuple(object);
    if (!numbers) return -1;
    const Py_ssize_t count = PyTuple_GET_SIZE(numbers);
    int result = count <= f->length ? 0 : -1;
    if (result < 0) PyErr_Format(PyExc_ValueError, "a task's field has room for only %d numbers", f->length);
    for (Py_ssize_t k = 0; result == 0 && k < count; k++)
        result = put_number(words + k, f, PyTuple_GET_ITEM(numbers, k));
    Py_DECREF(numbers);
    return result;
}

static int fill_struct(uint64_t *words, size_t bytes, const char *fields, ib_expr *expr,
                       PyObject *const *values, Py_ssize_t count) {
    const char *text = fields;
    size_t used = 0;
    Py_ssize_t k = 0;
    for (field f; k < count && (text = read_field(&f, text)); k++) {
        uint64_t *word = words + used;
        used += (size_t)ib_max(f.length, 1);
        if (used > IB_TASK_WORDS) break;
        if ((f.is_array ? put_array(word, expr, &f, values[k])
             : f.length ? put_numbers(word, &f, values[k])
                        : put_number(word, &f, values[k])) < 0)
            return -1;
    }
    if (k == count && used * sizeof *words == bytes && expr->device) return 0;
    PyErr_Format(PyExc_TypeError, "%s takes these values: %s", expr->name, fields);
    return -1;
}

static PyObject *run(ib_expr *expr, ib_primitive primitive, const void *job, int64_t items, int64_t cost) {
    if (items <= 0) Py_RETURN_NONE;
    PyThreadState *thread;
    ib_error err;
    const int64_t work = ib_min(items, INT32_MAX) * ib_min(cost, INT32_MAX);
    if (ib_py_begin_run(expr, (uint64_t)work, &thread) < 0 ||
        ib_py_end_run(expr, thread, ib_run_job(expr->device, primitive, job, &err), &err) < 0)
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *run_task(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count,
                          PyObject *keywords) {
    PyObject *options[2] = {0};
    if (!ib_py_takes("run_task", count, 3, IB_TASK_WORDS) ||
        ib_py_unpack_keywords(options, (const char *const[]){"cost", "scratch", NULL}, args + count,
                              keywords) < 0)
        return NULL;
    const char *name = PyUnicode_AsUTF8(args[0]);
    if (!name) return NULL;
    ib_task_job job = {0};
    while (job.task != IB_TASK_COUNT && strcmp(ib_tasks[job.task].name, name) != 0) job.task++;
    if (job.task == IB_TASK_COUNT) return PyErr_Format(PyExc_ValueError, "there is no task '%s'", name);
    job.args.items = PyLong_AsLongLong(args[1]);
    PyObject *cost = options[0], *scratch = options[1];
    job.scratch_bytes = scratch && !PyErr_Occurred() ? ib_max(PyLong_AsLongLong(scratch), 0) : 0;
    job.cost = cost && !PyErr_Occurred() ? ib_max(PyLong_AsLongLong(cost), 1) : 1;
    ib_expr expr;
    ib_expr_init(&expr, name);
    if (PyErr_Occurred() || fill_struct(job.args.words, ib_simd.tasks[job.task]->args_bytes,
                                        ib_tasks[job.task].fields, &expr, args + 2, count - 2) < 0)
        return NULL;
    return run(&expr, IB_RUN_TASK, &job, job.args.items, job.cost);
}

static int find_stencil(PyObject *object, void *found) {
    const char *name = PyUnicode_AsUTF8(object);
    if (!name) return 0;
    for (ib_stencil stencil = 0; stencil < IB_STENCIL_COUNT; stencil++) {
        *(ib_stencil *)found = stencil;
        if (!strcmp(ib_stencils[stencil].function.name, name)) return 1;
    }
    PyErr_Format(PyExc_ValueError, "there is no stencil '%s'", name);
    return 0;
}

static PyObject *window_fits(PyObject *Py_UNUSED(module), PyObject *args) {
    ib_stencil stencil;
    long long rows, cols;
    if (!PyArg_ParseTuple(args, "O&LL", find_stencil, &stencil, &rows, &cols)) return NULL;
    return PyBool_FromLong(ib_window_fits(stencil, rows, cols));
}

static PyObject *run_stencil(PyObject *Py_UNUSED(module), PyObject *args) {
    ib_stencil_job job = {0};
    ib_stencil_image *image = &job.args.image;
    ib_stencil_axis *y = &image->y, *x = &image->x;
    PyObject *pixels, *values;
    const char *constant;
    Py_ssize_t constant_bytes;
    if (!PyArg_ParseTuple(args, "O&O(iii)(iii)y#O!", find_stencil, &job.stencil, &pixels, &y->size,
                          &y->before, &y->boundary, &x->size, &x->before, &x->boundary, &constant,
                          &constant_bytes, &PyTuple_Type, &values))
        return NULL;
    const ib_stencil_info *info = &ib_stencils[job.stencil];
    ib_expr expr;
    ib_expr_init(&expr, info->function.name);
    field any_array = {.type = "any"};
    uint64_t address;
    if (ib_py_require_array(&expr, pixels, "image") < 0 ||
        put_array(&address, &expr, &any_array, pixels) < 0 ||
        fill_struct(job.args.words, ib_simd.stencils->of[job.stencil]->args_bytes, info->function.fields,
                    &expr, PySequence_Fast_ITEMS(values), PyTuple_GET_SIZE(values)) < 0)
        return NULL;
    const ib_array *array = ib_py_unwrap(pixels);
    if (array->ndim != 3 || array->type != info->pixel || constant_bytes != ib_size_of(info->pixel))
        return PyErr_Format(PyExc_TypeError, "%s needs planes and a constant of %s", expr.name,
                            ib_dtypes[info->pixel].name);
    if (!ib_window_fits(job.stencil, y->size, x->size) || y->before < 0 || y->before >= y->size ||
        x->before < 0 || x->before >= x->size)
        return PyErr_Format(PyExc_ValueError, "%s needs a window that fits a tile, and covers its pixel",
                            expr.name);
    image->pixels = array->data;
    image->planes = array->shape[0], y->length = array->shape[1], x->length = array->shape[2];
    memcpy(&image->constant, constant, (size_t)constant_bytes);
    return run(&expr, IB_RUN_STENCIL, &job, ib_array_size(array), (int64_t)y->size * x->size);
}

PyMethodDef ib_py_task_functions[] = {
    {"run_task", IB_METHOD(run_task), METH_FASTCALL | METH_KEYWORDS,
     "Call a function of core/tasks.def for each of `items`. `cost` is roughly the elements that one "
     "touches, and `scratch` the bytes that it needs to itself."},
    {"run_stencil", run_stencil, METH_VARARGS,
     "Call a function of core/stencils.def for each pixel of some planes. Each of the window's two axes is "
     "(size, before, boundary)."},
    {"window_fits", window_fits, METH_VARARGS, "Whether a stencil can run with a window of rows by cols."},
    {0},
};
