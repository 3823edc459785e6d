/* NumPy's casting rules, which say from the dtypes alone whether a cast is allowed. Whether each value fits
 * is checked later, by the pass that casts. */
#include "python/binding.h"

static bool is_allowed(ib_dtype from, ib_dtype to, NPY_CASTING rule) {
    switch (rule) {
    case NPY_UNSAFE_CASTING: return true;
    case NPY_SAME_KIND_CASTING: return ib_kind_of(from) <= ib_kind_of(to);
    case NPY_SAFE_CASTING: return ib_casts_safely(from, to);
    default: return from == to;
    }
}

int ib_py_check_cast(const char *function, ib_dtype from, ib_dtype to, NPY_CASTING rule, bool to_output) {
    static const char *const rules[] = {"no", "equiv", "safe", "same_kind", "unsafe"};
    if (is_allowed(from, to, rule)) return 0;
    PyErr_Format(PyExc_TypeError,
                 to_output ? "%s: cannot cast the result from %s to the output's %s with casting rule '%s'"
                           : "%s: cannot cast from %s to %s with casting rule '%s'",
                 function, ib_dtypes[from].name, ib_dtypes[to].name, rules[rule]);
    return -1;
}

static PyObject *check(PyObject *const *args, Py_ssize_t count, bool to_output) {
    const char *function;
    ib_dtype from, to;
    NPY_CASTING rule = NPY_SAME_KIND_CASTING;
    if (!ib_py_takes("check_cast", count, 3, 4) || !(function = PyUnicode_AsUTF8(args[0])) ||
        !ib_py_to_dtype(args[1], &from) || !ib_py_to_dtype(args[2], &to) ||
        (count > 3 && !PyArray_CastingConverter(args[3], &rule)) ||
        ib_py_check_cast(function, from, to, rule, to_output) < 0)
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *check_cast(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    return check(args, count, false);
}

static PyObject *check_output_cast(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    return check(args, count, true);
}

PyMethodDef ib_py_cast_functions[] = {
    {"check_cast", IB_METHOD(check_cast), METH_FASTCALL,
     "Raise a TypeError unless a casting rule, by default 'same_kind', allows one dtype to become another."},
    {"check_output_cast", IB_METHOD(check_output_cast), METH_FASTCALL,
     "The same, for a result that goes to `out`."},
    {0},
};
