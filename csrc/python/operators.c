/* Python's operators, for arrays and for traced values. */
#include "python/binding.h"

static bool stands_for_a_python_bool(PyObject *object) {
    if (!ib_py_is_traced(object)) return false;
    const ib_py_traced *x = (ib_py_traced *)object;
    return x->trace->of_scalars && ib_kind_of(ib_expr_type(&x->trace->expr, x->value)) == IB_KIND_BOOL;
}

/* `a + b` as Python adds bools: to an integer, where arrays give their `or`. */
static PyObject *count_of(PyObject *a, PyObject *b) {
    PyObject *one = PyLong_FromLong(1), *number = one ? PyNumber_Multiply(a, one) : NULL;
    PyObject *count = number ? PyNumber_Add(number, b) : NULL;
    Py_XDECREF(one);
    Py_XDECREF(number);
    return count;
}

/* Data from elsewhere goes on to ib_py_apply, to be refused with its fix. If we deferred to it, as we do
 * to every other type, it would copy the array to the host unasked. */
static PyObject *binary(ib_op op, PyObject *a, PyObject *b, PyObject *out) {
    PyObject *const operands[] = {a, b};
    for (int k = 0; k < 2; k++) {
        const int ours_to_answer =
            ib_py_is_operand(operands[k]) ? 1 : ib_py_is_foreign_data(operands[k], out != NULL);
        if (ours_to_answer <= 0) return ours_to_answer < 0 ? NULL : Py_NewRef(Py_NotImplemented);
    }
    PyObject *result = ib_py_apply(op, operands, out);
    if (op == IB_OP_add && result && stands_for_a_python_bool(result)) Py_SETREF(result, count_of(a, b));
    return result;
}

/* Returns 1 for a traced value that would be a 0-d result without `fuse`, or a number without `vectorize`. */
static int is_traced_scalar(PyObject *object) {
    if (!ib_py_is_traced(object)) return 0;
    if (((ib_py_traced *)object)->trace->of_scalars) return 1;
    if (((ib_py_traced *)object)->frozen) return 0;
    PyObject *shape = PyObject_GetAttrString(object, "shape");
    const int result = shape ? PyTuple_GET_SIZE(shape) == 0 : -1;
    Py_XDECREF(shape);
    return result;
}

/* `a op= b`. A 0-d result is rebound, as a NumPy scalar is, so its other names keep their value. */
static PyObject *augmented(ib_op op, PyObject *a, PyObject *b) {
    const int rebinds = ib_py_is_scalar_result(a) ? 1 : is_traced_scalar(a);
    if (rebinds < 0) return NULL;
    PyObject *result = binary(op, a, b, rebinds ? NULL : a);
    if (rebinds && result && ib_py_is_array(result) &&
        ib_kind_of(ib_py_unwrap(result)->type) > ib_kind_of(ib_py_unwrap(a)->type))
        ((ib_py_array *)result)->role = IB_PY_PROMOTED;
    return result;
}

/* X(slot, op) makes the function nb_slot: `a + b` is nb_add, which calls `binary` with IB_OP_add. */
/* clang-format off */
#define EACH_BINARY(X) \
    X(add, add) X(subtract, subtract) X(multiply, multiply) X(true_divide, divide) X(and, bitwise_and) \
    X(or, bitwise_or) X(xor, bitwise_xor) X(lshift, left_shift) X(rshift, right_shift) \
    X(floor_divide, floor_divide) X(remainder, remainder)
#define EACH_UNARY(X) X(negative, negative) X(positive, positive) X(absolute, absolute) X(invert, invert)
/* clang-format on */

#define DEFINE_BINARY(slot, op)                                                                              \
    static PyObject *nb_##slot(PyObject *a, PyObject *b) { return binary(IB_OP_##op, a, b, NULL); }          \
    static PyObject *nb_inplace_##slot(PyObject *a, PyObject *b) { return augmented(IB_OP_##op, a, b); }
#define DEFINE_UNARY(slot, op)                                                                               \
    static PyObject *nb_##slot(PyObject *x) { return ib_py_apply(IB_OP_##op, &x, NULL); }
EACH_BINARY(DEFINE_BINARY)
EACH_UNARY(DEFINE_UNARY)

static PyObject *nb_power(PyObject *a, PyObject *b, PyObject *modulus) {
    return modulus == Py_None ? binary(IB_OP_power, a, b, NULL) : Py_NewRef(Py_NotImplemented);
}

static PyObject *nb_inplace_power(PyObject *a, PyObject *b, PyObject *modulus) {
    return modulus == Py_None ? augmented(IB_OP_power, a, b) : Py_NewRef(Py_NotImplemented);
}

static PyObject *compare(PyObject *a, PyObject *b, int relation) {
    static const ib_op ops[] = {
        [Py_LT] = IB_OP_less,      [Py_LE] = IB_OP_less_equal, [Py_EQ] = IB_OP_equal,
        [Py_NE] = IB_OP_not_equal, [Py_GT] = IB_OP_greater,    [Py_GE] = IB_OP_greater_equal,
    };
    if (relation != Py_EQ && relation != Py_NE) return binary(ops[relation], a, b, NULL);
    if (b != Py_None && !PyUnicode_Check(b)) {
        PyObject *result = binary(ops[relation], a, b, NULL);
        if (result != Py_NotImplemented || Py_TYPE(b)->tp_richcompare != PyBaseObject_Type.tp_richcompare)
            return result;
        Py_DECREF(result);
    }
    /* No element equals None, text or an object that equals only itself, and none equals NaN. */
    PyObject *nan = PyFloat_FromDouble(NAN), *result = nan ? binary(ops[relation], a, nan, NULL) : NULL;
    Py_XDECREF(nan);
    return result;
}

#define SLOT(slot, op) {Py_nb_##slot, nb_##slot},
#define IN_PLACE_SLOT(slot, op) {Py_nb_inplace_##slot, nb_inplace_##slot},

static const PyType_Slot value_slots[] = {
    {Py_tp_richcompare, compare}, {Py_nb_power, nb_power}, EACH_BINARY(SLOT) EACH_UNARY(SLOT){0, NULL}};
static const PyType_Slot in_place_slots[] = {{Py_nb_inplace_power, nb_inplace_power},
                                             EACH_BINARY(IN_PLACE_SLOT){0, NULL}};

static PyType_Slot *append(PyType_Slot *end, const PyType_Slot *slots) {
    while ((*end = *slots++).slot) end++;
    return end;
}

PyTypeObject *ib_py_type_with_operators(PyType_Spec *spec) {
    PyType_Slot slots[128]; /* more than Python has kinds of slot */
    append(append(append(slots, spec->slots), value_slots), in_place_slots);
    PyType_Spec whole = *spec;
    whole.slots = slots;
    return (PyTypeObject *)PyType_FromSpec(&whole);
}
