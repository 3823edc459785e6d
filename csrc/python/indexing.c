/* Indexing by integers, slices, None and the ellipsis. Any other key goes to advanced_indexing.c, or
 * isobit/_indexing/advanced_indexing.py. */
#include "python/arrays.h"

/* Bools and arrays have __index__, or may, but mean something else as an index. */
static bool is_integer_index(PyObject *item) {
    if (PyLong_CheckExact(item)) return true;
    if (ib_py_is_array(item)) return ib_py_unwrap(item)->ndim == 0 && ib_is_integer(ib_py_unwrap(item)->type);
    if (PyArray_Check(item))
        return PyArray_NDIM((PyArrayObject *)item) == 0 && PyArray_ISINTEGER((PyArrayObject *)item);
    return PyIndex_Check(item) && !PyBool_Check(item) && !PyArray_IsScalar(item, Bool);
}

static bool is_basic_item(PyObject *item) {
    return PySlice_Check(item) || item == Py_None || item == Py_Ellipsis || is_integer_index(item);
}

static bool is_basic(PyObject *key) {
    if (!PyTuple_Check(key)) return is_basic_item(key);
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(key); k++)
        if (!is_basic_item(PyTuple_GET_ITEM(key, k))) return false;
    return true;
}

/* Checks the items, and returns how many of the array's axes they leave to the ellipsis. */
static int count_spare_axes(const ib_array *array, PyObject *const *items, Py_ssize_t count) {
    Py_ssize_t used = 0, integers = 0, added = 0, ellipses = 0;
    for (Py_ssize_t k = 0; k < count; k++) {
        if (items[k] == Py_None) {
            added++;
        } else if (items[k] == Py_Ellipsis) {
            ellipses++;
        } else if (PySlice_Check(items[k])) {
            used++;
        } else {
            used++, integers++;
        }
    }
    if (ellipses > 1)
        PyErr_SetString(PyExc_IndexError, "an index can only have a single ellipsis ('...')");
    else if (used > array->ndim)
        PyErr_Format(PyExc_IndexError, "too many indices: the array has %d axes, but %zd were indexed",
                     array->ndim, used);
    else if (array->ndim - integers + added > IB_MAX_AXES)
        PyErr_Format(PyExc_IndexError, "the result would have more than %d axes", IB_MAX_AXES);
    else
        return array->ndim - (int)used;
    return -1;
}

static void add_axis(ib_array *view, int64_t extent, int64_t stride) {
    view->shape[view->ndim] = extent;
    view->strides[view->ndim++] = stride;
}

static int take_slice(ib_array *view, PyObject *slice, int64_t extent, int64_t stride) {
    Py_ssize_t start, stop, step;
    if (PySlice_Unpack(slice, &start, &stop, &step) < 0) return -1;
    const Py_ssize_t length = PySlice_AdjustIndices(extent, &start, &stop, step);
    if (length > 0) view->data += start * stride;
    add_axis(view, length, length > 1 ? stride * step : stride);
    return 0;
}

static int take_integer(ib_array *view, PyObject *item, int axis, int64_t extent, int64_t stride) {
    if (!PyLong_CheckExact(item) && ib_py_check_unmasked(item, "indexing", "key") < 0) return -1;
    /* A device index is read back as a bounds check would be, and is no hidden copy. */
    PyObject *number = ib_py_is_array(item) ? ib_py_item(item, NULL) : Py_NewRef(item);
    const Py_ssize_t index = number ? PyNumber_AsSsize_t(number, PyExc_IndexError) : -1;
    Py_XDECREF(number);
    if (index == -1 && PyErr_Occurred()) return -1;
    if (index < -extent || index >= extent) {
        PyErr_Format(PyExc_IndexError, "index %zd is out of bounds for axis %d with size %lld", index, axis,
                     (long long)extent);
        return -1;
    }
    view->data += (index < 0 ? index + extent : index) * stride;
    return 0;
}

/* Narrows `view`, a copy of `array`'s description. Returns 1 if the key names one element, and else 0. */
static int narrow(ib_array *view, const ib_array *array, PyObject *key) {
    PyObject *const *items = PyTuple_Check(key) ? PySequence_Fast_ITEMS(key) : &key;
    const Py_ssize_t count = PyTuple_Check(key) ? PyTuple_GET_SIZE(key) : 1;
    const int spare = count_spare_axes(array, items, count);
    if (spare < 0) return -1;
    int axis = 0;
    bool has_ellipsis = false;
    view->ndim = 0;
    for (Py_ssize_t k = 0; k < count; k++) {
        if (items[k] == Py_None) {
            add_axis(view, 1, 0);
        } else if (items[k] == Py_Ellipsis) {
            has_ellipsis = true;
            for (const int end = axis + spare; axis < end; axis++)
                add_axis(view, array->shape[axis], array->strides[axis]);
        } else {
            const int64_t extent = array->shape[axis], stride = array->strides[axis];
            if ((PySlice_Check(items[k]) ? take_slice(view, items[k], extent, stride)
                                         : take_integer(view, items[k], axis, extent, stride)) < 0)
                return -1;
            axis++;
        }
    }
    for (; axis < array->ndim; axis++) add_axis(view, array->shape[axis], array->strides[axis]);
    return view->ndim == 0 && !has_ellipsis;
}

static PyObject *copy_element(const ib_array *element) {
    ib_expr expr;
    ib_expr_init(&expr, "indexing");
    int value;
    ib_error err;
    if (ib_py_check(ib_expr_load(&expr, &value, element, &err), &err) < 0) return NULL;
    return ib_py_evaluate(&expr, value, true);
}

/* For a tuple of slices around one run of arrays. */
static ib_py_outcome get_by_tuple(PyObject **result, const ib_array *array, PyObject *key) {
    PyObject *const *items = PySequence_Fast_ITEMS(key);
    if (PyTuple_GET_SIZE(key) > array->ndim) return IB_PY_DECLINED;
    const int count = (int)PyTuple_GET_SIZE(key);
    int first = 0, end = count;
    while (first < end && PySlice_Check(items[first])) first++;
    while (first < end && PySlice_Check(items[end - 1])) end--;
    for (int k = first; k < end; k++)
        if (!ib_py_is_array(items[k]) || !ib_py_unwrap(items[k])->ndim ||
            !ib_is_integer(ib_py_unwrap(items[k])->type))
            return IB_PY_DECLINED;
    ib_array view;
    ib_array_alias(&view, array);
    view.ndim = 0;
    for (int a = 0; a < array->ndim; a++) {
        if (a >= count || !PySlice_Check(items[a]))
            add_axis(&view, array->shape[a], array->strides[a]);
        else if (take_slice(&view, items[a], array->shape[a], array->strides[a]) < 0)
            return IB_PY_FAILED;
    }
    return ib_py_get_selection(result, &view, first, items + first, end - first);
}

static PyObject *get_selected(PyObject *self, PyObject *key) {
    PyObject *result = NULL;
    const ib_array *array = ib_py_unwrap(self);
    const ib_py_outcome outcome = ib_py_is_array(key)       ? ib_py_get_selection(&result, array, 0, &key, 1)
                                  : PyTuple_CheckExact(key) ? get_by_tuple(&result, array, key)
                                                            : IB_PY_DECLINED;
    if (outcome != IB_PY_DECLINED) return result;
    return PyObject_CallFunctionObjArgs(ib_py_hooks.get_selected, self, key, NULL);
}

static int set_selected(PyObject *self, PyObject *key, PyObject *source) {
    const ib_py_outcome outcome =
        ib_py_is_array(key) ? ib_py_set_selection(self, key, source) : IB_PY_DECLINED;
    if (outcome != IB_PY_DECLINED) return outcome == IB_PY_DONE ? 0 : -1;
    PyObject *done = PyObject_CallFunctionObjArgs(ib_py_hooks.set_selected, self, key, source, NULL);
    Py_XDECREF(done);
    return done ? 0 : -1;
}

PyObject *ib_py_getitem(PyObject *self, PyObject *key) {
    if (!is_basic(key)) return get_selected(self, key);
    ib_array part;
    ib_array_alias(&part, ib_py_unwrap(self));
    const int is_element = narrow(&part, ib_py_unwrap(self), key);
    /* As with NumPy's scalars, an element does not follow its array: a[0], a[1] = a[1], a[0] swaps. */
    if (is_element) return is_element < 0 ? NULL : copy_element(&part);
    PyObject *view = ib_py_new_view(self);
    if (view) ib_array_alias(ib_py_unwrap(view), &part);
    return view;
}

/* `counts[i] += 0.5` rebinds the element to a float, and the assignment that follows would cut that off. */
static int check_update(const ib_array *target, PyObject *source) {
    if (!ib_py_is_scalar_result(source) || ((ib_py_array *)source)->role != IB_PY_PROMOTED) return 0;
    const ib_dtype from = ib_py_unwrap(source)->type, to = target->type;
    if (ib_kind_of(from) <= ib_kind_of(to) || (ib_is_integer(from) && ib_is_integer(to))) return 0;
    PyErr_Format(PyExc_TypeError,
                 "assignment: cannot cast the updated element from %s back to %s with casting rule "
                 "'same_kind': convert the array with astype first",
                 ib_dtypes[from].name, ib_dtypes[to].name);
    return -1;
}

static int assign(PyObject *self, PyObject *key, PyObject *source) {
    if (check_update(ib_py_unwrap(self), source) < 0) return -1;
    if (!is_basic(key)) return set_selected(self, key, source);
    ib_array target;
    ib_array_alias(&target, ib_py_unwrap(self));
    if (narrow(&target, ib_py_unwrap(self), key) < 0) return -1;
    ib_expr expr;
    ib_expr_init(&expr, "assignment");
    expr.device = target.device;
    int value;
    if (ib_py_value(&expr, &value, source, "value", &target.type) < 0) return -1;
    return ib_py_store(&expr, 1, &value, (const ib_array *[]){&target});
}

int ib_py_setitem(PyObject *self, PyObject *key, PyObject *source) {
    if (!source) {
        PyErr_SetString(PyExc_ValueError, "cannot delete array elements");
        return -1;
    }
    const ib_array *target = ib_py_unwrap(self);
    PyObject *operand = ib_py_admit(source, "assignment", "value", target->device, &target->type);
    const int result = operand ? assign(self, key, operand) : -1;
    Py_XDECREF(operand);
    return result;
}
