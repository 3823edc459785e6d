/* _core.run_task, which fills a task's struct from Python's values. The caller answers for their sizes. */
#include "python/binding.h"

#include "core/plan.h"
#include "core/primitives/task.h"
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

static int fill_struct(ib_task_job *job, ib_expr *expr, PyObject *const *values, Py_ssize_t count) {
    const char *text = ib_tasks[job->task].fields;
    const size_t words = ib_simd.tasks[job->task]->args_bytes / sizeof(uint64_t);
    size_t used = 0;
    Py_ssize_t k = 0;
    for (field f; k < count && (text = read_field(&f, text)); k++) {
        uint64_t *word = job->args.words + used;
        used += (size_t)ib_max(f.length, 1);
        if (used > IB_TASK_WORDS) break;
        if ((f.is_array ? put_array(word, expr, &f, values[k])
             : f.length ? put_numbers(word, &f, values[k])
                        : put_number(word, &f, values[k])) < 0)
            return -1;
    }
    if (k == count && used == words && expr->device) return 0;
    PyErr_Format(PyExc_TypeError, "%s takes these values: %s", expr->name, ib_tasks[job->task].fields);
    return -1;
}

static PyObject *run_task(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count,
                          PyObject *keywords) {
    PyObject *cost = NULL;
    if (!ib_py_takes("run_task", count, 3, IB_TASK_WORDS) ||
        ib_py_unpack_keywords(&cost, (const char *const[]){"cost", NULL}, args + count, keywords) < 0)
        return NULL;
    const char *name = PyUnicode_AsUTF8(args[0]);
    if (!name) return NULL;
    ib_task_job job = {0};
    while (job.task != IB_TASK_COUNT && strcmp(ib_tasks[job.task].name, name) != 0) job.task++;
    if (job.task == IB_TASK_COUNT) return PyErr_Format(PyExc_ValueError, "there is no task '%s'", name);
    job.args.items = PyLong_AsLongLong(args[1]);
    job.cost = cost && !PyErr_Occurred() ? ib_max(PyLong_AsLongLong(cost), 1) : 1;
    ib_expr expr;
    ib_expr_init(&expr, name);
    if (PyErr_Occurred() || fill_struct(&job, &expr, args + 2, count - 2) < 0) return NULL;
    if (job.args.items <= 0) Py_RETURN_NONE;
    PyThreadState *thread;
    ib_error err;
    const int64_t work = ib_min(job.args.items, INT32_MAX) * ib_min(job.cost, INT32_MAX);
    if (ib_py_begin_run(&expr, (uint64_t)work, &thread) < 0 ||
        ib_py_end_run(&expr, thread, ib_run_job(expr.device, IB_RUN_TASK, &job, &err), &err) < 0)
        return NULL;
    Py_RETURN_NONE;
}

PyMethodDef ib_py_task_functions[] = {
    {"run_task", IB_METHOD(run_task), METH_FASTCALL | METH_KEYWORDS,
     "Call a function of core/tasks.def for each of `items`. `cost` is roughly the elements that one "
     "touches."},
    {0},
};
