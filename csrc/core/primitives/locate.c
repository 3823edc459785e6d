#include "core/primitives/locate.h"

#define MAX_LINE ((int64_t)1 << 50) /* as for other reductions */

static ib_extreme_rule rule_for(ib_op op, ib_dtype type, ib_dtype key_type) {
    static const int64_t infinity[IB_DTYPE_COUNT] = {
        [IB_f16] = 0x7c00, [IB_f32] = 0x7f800000, [IB_f64] = 0x7ff0000000000000};
    const int64_t least = ib_smallest(key_type), greatest = ~least;
    const int64_t reversal = op == IB_OP_minimum || op == IB_OP_fmin ? -1 : 0;
    const bool ignores_nan = op == IB_OP_fmin || op == IB_OP_fmax;
    return (ib_extreme_rule){.infinity = infinity[type],
                             .flip = (ib_kind_of(type) == IB_KIND_UNSIGNED ? least : 0) ^ reversal,
                             .nan_key = ignores_nan ? least : greatest,
                             .unbeatable = type != IB_b8 ? greatest
                                           : reversal    ? -1
                                                         : 1};
}

/* Describes the elements, and their indices in the flat array, with the axes in the order of memory. */
static void order_by_memory(ib_array *elements, ib_array *indices, const ib_array *x) {
    int order[IB_MAX_AXES];
    ib_array_axis_order(x, order);
    for (int a = 0; a < x->ndim; a++) {
        elements->shape[a] = indices->shape[a] = x->shape[order[a]];
        elements->strides[a] = x->strides[order[a]];
        indices->strides[a] = 1;
        for (int later = order[a] + 1; later < x->ndim; later++) indices->strides[a] *= x->shape[later];
    }
}

/* `output` keeps the reduced axes. */
static ib_status run(ib_expr *expr, ib_op op, const ib_array *x, int axis, const ib_array *output,
                     ib_error *err) {
    const ib_dtype part = ib_dtypes[x->type].part;
    const int size = ib_size_of(part);
    const ib_dtype key_type = size == 1 ? IB_i8 : size == 2 ? IB_i16 : size == 4 ? IB_i32 : IB_i64;
    ib_array elements, indices;
    ib_array_alias(&elements, x);
    ib_array_alias(&indices, x);
    if (x->type != IB_b8 && x->type == part) elements.type = key_type;
    indices.data = NULL;
    if (axis == IB_ALL_AXES)
        order_by_memory(&elements, &indices, x);
    else
        for (int a = 0; a < x->ndim; a++) indices.strides[a] = a == axis;

    int bits;
    IB_TRY(ib_expr_load(expr, &bits, &elements, err));
    if (x->type == IB_b8) bits = ib_expr_convert(expr, bits, key_type);
    const int index = ib_expr_index_by(expr, &indices);
    const ib_instruction sink = {.kind = IB_YIELD, .arg_count = 2, .arg = {(uint8_t)bits, (uint8_t)index}};
    ib_expr_emit_sink(expr, sink, output);

    const ib_extreme_rule rule = rule_for(op, part, key_type);
    memcpy(expr->scalars, &rule, sizeof rule);
    expr->scalar_count = sizeof rule / sizeof(ib_scalar);
    const ib_axis_set lines = axis == IB_ALL_AXES ? ~(ib_axis_set)0 : (ib_axis_set)1 << axis;
    IB_TRY(ib_expr_run(expr, IB_LOCATE, &rule, lines, &output, 1, err));
    if (!(expr->faults & IB_FAULT_ALL_NAN)) return IB_OK;
    return ib_fail(err, IB_EVALUE, "%s: All-NaN slice encountered", expr->name);
}

ib_status ib_expr_locate_extreme(ib_expr *expr, ib_op op, const ib_array *x, int axis, bool keepdims,
                                 ib_array *result, ib_error *err) {
    const int64_t line = axis == IB_ALL_AXES ? ib_array_size(x) : x->shape[axis];
    if (line >= MAX_LINE)
        return ib_fail(err, IB_EVALUE, "%s: cannot reduce 2**50 or more elements", expr->name);
    if (line == 0)
        return ib_fail(err, IB_EVALUE, "%s: a zero-size axis has no %s (the shape is %s)", expr->name,
                       ib_ops[op].name, ib_format_shape(x->ndim, x->shape).text);
    int64_t shape[IB_MAX_AXES];
    for (int a = 0; a < x->ndim; a++) shape[a] = axis == IB_ALL_AXES || a == axis ? 1 : x->shape[a];
    IB_TRY(ib_array_create(result, x->device, IB_i64, x->ndim, shape, NULL, err));
    if (ib_array_size(result) > 0) IB_TRY(run(expr, op, x, axis, result, err));
    if (keepdims) return IB_OK;
    result->ndim = axis == IB_ALL_AXES ? 0 : x->ndim - 1;
    for (int a = axis; a >= 0 && a < result->ndim; a++) {
        result->shape[a] = result->shape[a + 1];
        result->strides[a] = result->strides[a + 1];
    }
    return IB_OK;
}
