#include "core/reduce.h"

#include "core/map.h"

/* The bound on a mean's divisor that math/exact_round.h states. */
#define MAX_LANE ((int64_t)1 << 50)

/* Runs the expression with `sink` appended, and leaves it as it was. `output` keeps the reduced axes. */
static ib_status run_sink(ib_expr *expr, ib_instruction sink, ib_axis_set axes, int64_t divisor,
                          const ib_array *output, ib_error *err) {
    sink.type = output->type;
    sink.slot = (uint8_t)expr->input_count;
    ib_expr_emit(expr, sink);
    ib_plan plan;
    IB_TRY(ib_plan_build(&plan, IB_REDUCE, axes, expr, &output, 1, err));
    plan.divisor = divisor;
    const ib_status status = expr->device->backend->run(expr->device, &plan, &expr->faults, err);
    expr->program.count--;
    return status;
}

static bool is_extreme(ib_op op) {
    return op == IB_OP_minimum || op == IB_OP_maximum || op == IB_OP_fmin || op == IB_OP_fmax;
}

bool ib_op_can_reduce(ib_op op, ib_dtype type) {
    const bool has_type = ib_op_has_type(op, type == IB_f16 ? IB_f32 : type);
    const bool on_bits = op == IB_OP_bitwise_and || op == IB_OP_bitwise_or || op == IB_OP_bitwise_xor;
    const bool wraps = op == IB_OP_multiply && !ib_is_inexact(type);
    return has_type &&
           (op == IB_OP_add || is_extreme(op) || on_bits || wraps || ib_ops[op].rule == IB_RULE_TRUTH) &&
           ib_ops[op].arity == 2;
}

/* The value that changes nothing when it is folded in. */
static ib_scalar identity(ib_op op, ib_dtype type) {
    if (op == IB_OP_bitwise_and) return ib_scalar_from_integer(type, -1);
    if (!is_extreme(op)) return ib_scalar_from_integer(type, op == IB_OP_logical_and || op == IB_OP_multiply);
    const bool lowest = op == IB_OP_minimum || op == IB_OP_fmin;
    if (type == IB_b8) return ib_scalar_from_integer(type, lowest);
    const bool skips_nan = (op == IB_OP_fmin || op == IB_OP_fmax) && ib_is_inexact(type);
    const double end = skips_nan ? NAN : lowest ? INFINITY : -INFINITY; /* saturates for an integer */
    return ib_scalar_from_complex(type, (ib_c128){end, end});
}

static ib_status fold(ib_expr *expr, int value, const ib_reduction *how, const ib_array *output,
                      ib_error *err) {
    const ib_dtype type = how->type == IB_f16 ? IB_f32 : how->type;
    /* The sink itself converts what is not a float, which lets narrow counts stay narrow until they add up.
     */
    if (ib_is_inexact(ib_expr_type(expr, value)) || ib_is_inexact(type))
        value = ib_expr_cast(expr, ib_expr_cast(expr, value, how->type), type);
    const int start = ib_expr_scalar(expr, type, identity(how->op, type));
    const ib_instruction sink = {
        .kind = IB_FOLD, .op = how->op, .arg_count = 2, .arg = {(uint8_t)value, (uint8_t)start}};
    return run_sink(expr, sink, how->axes, 1, output, err);
}

/* A sink that sums a real value. Its terms are floats that add up to the value with no rounding. */
static ib_instruction sum_of(ib_expr *expr, int value) {
    const ib_dtype type = ib_expr_type(expr, value);
    if (ib_is_integer(type) && ib_size_of(type) == 8) {
        const int low =
            ib_expr_binary(expr, IB_OP_bitwise_and, value, ib_expr_integer(expr, type, 0xffffffff));
        const int high = ib_expr_cast(expr, ib_expr_binary(expr, IB_OP_subtract, value, low), IB_f64);
        const int rest = ib_expr_cast(expr, low, IB_f64);
        return (ib_instruction){.kind = IB_SUM, .arg_count = 2, .arg = {(uint8_t)high, (uint8_t)rest}};
    }
    const int term = ib_expr_cast(expr, value, ib_casts_safely(type, IB_f32) ? IB_f32 : IB_f64);
    return (ib_instruction){.kind = IB_SUM, .arg_count = 1, .arg = {(uint8_t)term}};
}

static ib_status sum_exactly(ib_expr *expr, int value, ib_axis_set axes, int64_t divisor,
                             const ib_array *output, ib_error *err) {
    if (ib_kind_of(output->type) != IB_KIND_COMPLEX) {
        value = ib_expr_cast(expr, value, ib_dtypes[ib_expr_type(expr, value)].part);
        return run_sink(expr, sum_of(expr, value), axes, divisor, output, err);
    }
    const bool is_complex = ib_kind_of(ib_expr_type(expr, value)) == IB_KIND_COMPLEX;
    const int shared = expr->program.count;
    ib_array part = *output;
    part.type = ib_dtypes[output->type].part;
    const int re = is_complex ? ib_expr_unary(expr, IB_OP_real, value) : value;
    IB_TRY(run_sink(expr, sum_of(expr, re), axes, divisor, &part, err));
    expr->program.count = shared;
    part.data += ib_size_of(part.type);
    const int im = is_complex ? ib_expr_unary(expr, IB_OP_imag, value) : ib_expr_integer(expr, IB_f32, 0);
    return run_sink(expr, sum_of(expr, im), axes, divisor, &part, err);
}

static ib_status reduce_nothing(const ib_reduction *how, const ib_array *output, ib_error *err) {
    ib_expr fill;
    ib_expr_init(&fill, "reduce");
    const ib_scalar scalar =
        how->mean ? ib_scalar_from_complex(how->type, (ib_c128){NAN, NAN}) : identity(how->op, how->type);
    const int value = ib_expr_scalar(&fill, how->type, scalar);
    return ib_expr_store(&fill, 1, &value, &output, err);
}

static ib_status reduce_into(ib_expr *expr, int value, const ib_reduction *how, int64_t lane,
                             const ib_array *output, ib_error *err) {
    if (ib_array_size(output) == 0) return IB_OK;
    if (lane == 0) return reduce_nothing(how, output, err);
    if (how->op != IB_OP_add || !ib_is_inexact(how->type)) return fold(expr, value, how, output, err);
    return sum_exactly(expr, value, how->axes, how->mean ? lane : 1, output, err);
}

static void drop_axes(ib_array *array, ib_axis_set axes) {
    int kept = 0;
    for (int a = 0; a < array->ndim; a++) {
        if (axes >> a & 1) continue;
        array->shape[kept] = array->shape[a];
        array->strides[kept++] = array->strides[a];
    }
    array->ndim = kept;
}

ib_status ib_expr_reduce(ib_expr *expr, int value, const ib_reduction *how, ib_array *result, ib_error *err) {
    IB_TRY(ib_check_shape(expr->ndim, expr->shape, IB_b8, err));
    int64_t shape[IB_MAX_AXES], lane = 1;
    for (int a = 0; a < expr->ndim; a++) {
        const bool reduced = how->axes >> a & 1;
        shape[a] = reduced ? 1 : expr->shape[a];
        if (reduced) lane *= expr->shape[a];
    }
    if (lane >= MAX_LANE)
        return ib_fail(err, IB_EVALUE, "%s: cannot reduce 2**50 or more elements", expr->name);
    if (lane == 0 && is_extreme(how->op))
        return ib_fail(err, IB_EVALUE, "%s: a zero-size axis has no %s (the shape is %s)", expr->name,
                       ib_ops[how->op].name, ib_format_shape(expr->ndim, expr->shape).text);
    IB_TRY(ib_array_create(result, expr->device, how->type, expr->ndim, shape, NULL, err));
    const ib_status status = reduce_into(expr, value, how, lane, result, err);
    if (status != IB_OK) ib_array_release(result);
    if (!how->keepdims) drop_axes(result, how->axes);
    return status;
}
