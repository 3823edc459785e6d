#include "core/primitives/reduce.h"

#include "core/faults.h"
#include "core/primitives/map.h"
#include "core/primitives/terms.h"
#include "core/verify.h"

/* The bound on a mean's divisor that math/exact/rounding.h states. */
#define MAX_LINE ((int64_t)1 << 50)
#define LONG_LINE 32 /* costs more to reduce again than a pass that copies its result */

/* Runs the expression with `sink` appended. `output` keeps the reduced axes. */
static ib_status run_sink(ib_expr *expr, ib_instruction sink, const ib_reduction *how, int64_t line,
                          const ib_array *output, ib_error *err) {
    ib_expr_emit_sink(expr, sink, output);
    const ib_reduce_job job = {how->moment == IB_TOTAL ? 1 : line, how->ddof, how->root, how->planes};
    return ib_expr_run(expr, IB_REDUCE, &job, how->axes, &output, 1, err);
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
    expr->reuses_values = false; /* the identity comes just before the sink */
    const int start = ib_expr_scalar(expr, type, identity(how->op, type));
    const ib_instruction sink = {
        .kind = IB_FOLD, .op = how->op, .arg_count = 2, .arg = {(uint8_t)value, (uint8_t)start}};
    return run_sink(expr, sink, how, 1, output, err);
}

/* Whether this is the plain sum or mean of a complex array whose last axis is dense and is kept. */
static bool sums_complex_columns(const ib_expr *expr, const ib_reduction *how) {
    if (expr->program.count != 1 || expr->program.code[0].kind != IB_LOAD || expr->tables) return false;
    const ib_array *x = expr->inputs[expr->program.code[0].slot];
    const int last = expr->ndim - 1;
    return ib_kind_of(x->type) == IB_KIND_COMPLEX && ib_kind_of(how->type) == IB_KIND_COMPLEX &&
           how->moment != IB_VARIANCE && how->factor == IB_NO_VALUE && how->counted == IB_NO_VALUE &&
           !how->partial.sums && last >= 0 && !(how->axes >> last & 1) &&
           ib_broadcast_stride(x, expr->ndim, last) == ib_size_of(x->type);
}

/* A complex array with a dense last axis, as a real one in which that axis is twice as long. */
static ib_array interleaved_parts(ib_array array) {
    array.type = ib_dtypes[array.type].part;
    array.shape[array.ndim - 1] *= 2;
    array.strides[array.ndim - 1] = ib_size_of(array.type);
    return array;
}

static ib_status sum_complex_columns(ib_expr *expr, const ib_reduction *how, int64_t line,
                                     const ib_array *output, ib_error *err) {
    const ib_array x = interleaved_parts(*expr->inputs[expr->program.code[0].slot]);
    const ib_array sums = interleaved_parts(*output);
    ib_expr parts;
    ib_expr_init(&parts, expr->name);
    int value;
    IB_TRY(ib_expr_load(&parts, &value, &x, err));
    parts.ndim = expr->ndim;
    memcpy(parts.shape, expr->shape, (size_t)expr->ndim * sizeof *expr->shape);
    parts.shape[parts.ndim - 1] *= 2;
    const ib_instruction sink = {.kind = IB_SUM,
                                 .op = (uint8_t)ib_expr_emit_terms(&parts, value, how, false)};
    const ib_status status = run_sink(&parts, sink, how, line, &sums, err);
    expr->faults |= parts.faults;
    return status;
}

/* Any other complex result is two passes, one for each part. */
static ib_status sum_exactly(ib_expr *expr, int value, const ib_reduction *how, int64_t line,
                             const ib_array *output, ib_error *err) {
    if (sums_complex_columns(expr, how)) return sum_complex_columns(expr, how, line, output, err);
    const int shared = expr->program.count, shared_scalars = expr->scalar_count;
    ib_array part = *output;
    part.type = ib_dtypes[output->type].part;
    for (int imaginary = 0; imaginary < (part.type == output->type ? 1 : 2); imaginary++) {
        expr->program.count = shared;
        expr->scalar_count = shared_scalars;
        const int sums = ib_expr_emit_terms(expr, value, how, imaginary);
        IB_TRY(run_sink(expr, (ib_instruction){.kind = IB_SUM, .op = (uint8_t)sums}, how, line, &part, err));
        part.data += ib_size_of(part.type);
    }
    return IB_OK;
}

/* Raises IB_FAULT_DOUBT for a term so large that a line of them would not fit the type. */
static void doubt_large_terms(ib_expr *expr, int value, ib_dtype type, int64_t line) {
    const ib_range range = ib_expr_range(expr, value);
    const int64_t low = ib_smallest(type) / line;
    const uint64_t high = ib_largest(type) / (uint64_t)line;
    const ib_dtype own = ib_expr_type(expr, value);
    if (range.low < low)
        ib_expr_check(expr, ib_expr_binary(expr, IB_OP_greater_equal, value, ib_expr_integer(expr, own, low)),
                      IB_FAULT_DOUBT, type);
    if (range.high > high)
        ib_expr_check(
            expr, ib_expr_binary(expr, IB_OP_less_equal, value, ib_expr_integer(expr, own, (int64_t)high)),
            IB_FAULT_DOUBT, type);
}

/* A total that has wrapped is off by more than its own size, so a rough estimate tells. The estimate is NaN
 * only for a product that passed infinity and met a zero, and that one fits. */
static ib_status compare_totals(const char *name, const ib_array *totals, const ib_array *estimates,
                                ib_error *err) {
    ib_expr expr;
    ib_expr_init(&expr, name);
    int total, estimate;
    IB_TRY(ib_expr_load(&expr, &total, totals, err));
    IB_TRY(ib_expr_load(&expr, &estimate, estimates, err));
    total = ib_expr_convert(&expr, total, IB_f64);
    const int gap =
        ib_expr_unary(&expr, IB_OP_absolute, ib_expr_binary(&expr, IB_OP_subtract, estimate, total));
    const int wrapped = ib_expr_binary(&expr, IB_OP_greater, ib_expr_binary(&expr, IB_OP_add, gap, gap),
                                       ib_expr_unary(&expr, IB_OP_absolute, total));
    ib_expr_check(&expr, ib_expr_unary(&expr, IB_OP_logical_not, wrapped), IB_FAULT_OVERFLOW, totals->type);
    return ib_expr_verify(&expr, err);
}

/* Takes the same sums or products in float64, and fails unless the integer ones agree. */
static ib_status confirm_totals(ib_expr *expr, int value, ib_reduction how, int64_t line,
                                const ib_array *totals, ib_error *err) {
    ib_array estimates;
    IB_TRY(ib_array_create(&estimates, totals->device, IB_f64, totals->ndim, totals->shape, NULL, err));
    how.type = IB_f64;
    ib_status status = how.op == IB_OP_add ? sum_exactly(expr, value, &how, line, &estimates, err)
                                           : fold(expr, value, &how, &estimates, err);
    if (status == IB_OK) status = compare_totals(expr->name, totals, &estimates, err);
    ib_array_release(&estimates);
    return status;
}

/* Wrapping arithmetic gives every total that fits, whatever happens on the way. So a sum of modest terms is
 * one pass, and only other totals need a second one to confirm them. */
static ib_status total_integers(ib_expr *expr, int value, const ib_reduction *how, int64_t line,
                                const ib_array *output, ib_error *err) {
    if (ib_is_inexact(ib_expr_type(expr, value))) value = ib_expr_cast(expr, value, how->type);
    const int shared = expr->program.count, shared_scalars = expr->scalar_count;
    const bool checked = expr->checks & IB_FAULT_OVERFLOW;
    const bool plain_sum = how->op == IB_OP_add && how->factor == IB_NO_VALUE;
    int term = value;
    if (how->factor != IB_NO_VALUE) {
        term = ib_expr_convert(expr, value, how->type);
        term = ib_expr_binary(expr, IB_OP_multiply, term, ib_expr_convert(expr, how->factor, how->type));
    }
    if (checked && plain_sum) doubt_large_terms(expr, value, how->type, line);
    IB_TRY(fold(expr, term, how, output, err));
    IB_TRY(ib_expr_explain_faults(expr, err));
    if (!checked || (plain_sum && !(expr->faults & IB_FAULT_DOUBT))) return IB_OK;
    expr->program.count = shared;
    expr->scalar_count = shared_scalars;
    return confirm_totals(expr, value, *how, line, output, err);
}

static ib_status reduce_nothing(const ib_reduction *how, const ib_array *output, ib_error *err) {
    ib_expr fill;
    ib_expr_init(&fill, "reduce");
    const ib_scalar scalar = how->moment != IB_TOTAL ? ib_scalar_from_complex(how->type, (ib_c128){NAN, NAN})
                                                     : identity(how->op, how->type);
    const int value = ib_expr_scalar(&fill, how->type, scalar);
    return ib_expr_store(&fill, 1, &value, &output, err);
}

static ib_status reduce_into(ib_expr *expr, int value, const ib_reduction *how, int64_t line,
                             const ib_array *output, ib_error *err) {
    if (ib_array_size(output) == 0) return IB_OK;
    if (how->moment != IB_TOTAL && (double)line <= fmax(how->ddof, 0)) {
        expr->faults |= IB_FAULT_TOO_FEW;
        line = 0;
    }
    if (line == 0) return reduce_nothing(how, output, err);
    if (ib_is_integer(how->type)) {
        if (how->op == IB_OP_add || how->op == IB_OP_multiply)
            return total_integers(expr, value, how, line, output, err);
        value = ib_expr_cast(expr, value, how->type);
    }
    if (how->op != IB_OP_add || !ib_is_inexact(how->type)) return fold(expr, value, how, output, err);
    return sum_exactly(expr, value, how, line, output, err);
}

/* Whether the expression has one value all along an axis, as a broadcast array has. */
static bool repeats_along(const ib_expr *expr, int axis) {
    if (expr->shape[axis] < 2 || expr->tables) return false;
    for (int k = 0; k < expr->input_count; k++)
        if (!expr->inputs[k] || ib_broadcast_stride(expr->inputs[k], expr->ndim, axis)) return false;
    return true;
}

static bool is_idempotent(ib_op op) {
    return is_extreme(op) || op == IB_OP_logical_and || op == IB_OP_logical_or || op == IB_OP_bitwise_and ||
           op == IB_OP_bitwise_or;
}

static ib_status reduce_and_broadcast(ib_expr *expr, int value, const ib_reduction *how, int64_t line,
                                      const int64_t *distinct_shape, const ib_array *output, ib_error *err) {
    ib_array distinct;
    IB_TRY(ib_array_create(&distinct, output->device, output->type, output->ndim, distinct_shape, NULL, err));
    ib_expr copy;
    ib_expr_init(&copy, expr->name);
    int loaded;
    ib_status status = reduce_into(expr, value, how, line, &distinct, err);
    if (status == IB_OK) status = ib_expr_load(&copy, &loaded, &distinct, err);
    if (status == IB_OK) status = ib_expr_broadcast(&copy, output->ndim, output->shape, err);
    if (status == IB_OK) status = ib_expr_store(&copy, 1, &loaded, &output, err);
    ib_array_release(&distinct);
    return status;
}

/* Reduces a repeated line only once, and skips the repeats within a line if they cannot change its result. */
static ib_status reduce_without_repeats(ib_expr *expr, int value, const ib_reduction *how, int64_t line,
                                        const ib_array *output, ib_error *err) {
    if (ib_expr_is_empty(expr)) return reduce_into(expr, value, how, line, output, err);
    int64_t whole_shape[IB_MAX_AXES], distinct_shape[IB_MAX_AXES];
    memcpy(whole_shape, expr->shape, (size_t)expr->ndim * sizeof *whole_shape);
    bool lines_repeat = false;
    for (int a = 0; a < expr->ndim; a++) {
        const bool reduced = how->axes >> a & 1;
        if ((reduced ? is_idempotent(how->op) : line >= LONG_LINE) && repeats_along(expr, a)) {
            expr->shape[a] = 1;
            lines_repeat |= !reduced;
        }
        distinct_shape[a] = reduced ? 1 : expr->shape[a];
    }
    const ib_status status = lines_repeat
                                 ? reduce_and_broadcast(expr, value, how, line, distinct_shape, output, err)
                                 : reduce_into(expr, value, how, line, output, err);
    memcpy(expr->shape, whole_shape, (size_t)expr->ndim * sizeof *whole_shape);
    return status;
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

/* `shape` is that of a plane, with the reduced axes kept. */
static ib_status export_sum(ib_expr *expr, int value, const ib_reduction *how, const int64_t *shape,
                            int64_t line, ib_array *result, ib_error *err) {
    if (how->type != IB_f64 || how->planes <= IB_DD_PLANES || line == 0 || expr->ndim == IB_MAX_AXES)
        return ib_fail(err, IB_EVALUE, "%s: cannot export this sum", expr->name);
    int64_t stacked[IB_MAX_AXES] = {how->planes};
    memcpy(stacked + 1, shape, (size_t)expr->ndim * sizeof *shape);
    IB_TRY(ib_array_create(result, expr->device, IB_f64, expr->ndim + 1, stacked, NULL, err));
    ib_array first = *result;
    drop_axes(&first, 1);
    const ib_status status = reduce_into(expr, value, how, line, &first, err);
    if (status != IB_OK) ib_array_release(result);
    if (!how->keepdims) drop_axes(result, how->axes << 1);
    return status;
}

ib_status ib_expr_reduce(ib_expr *expr, int value, const ib_reduction *how, ib_array *result, ib_error *err) {
    IB_TRY(ib_check_shape(expr->ndim, expr->shape, IB_b8, err));
    int64_t shape[IB_MAX_AXES], line = 1;
    for (int a = 0; a < expr->ndim; a++) {
        const bool reduced = how->axes >> a & 1;
        shape[a] = reduced ? 1 : expr->shape[a];
        if (reduced) line *= expr->shape[a];
    }
    if (how->partial.sums && line > 0) line = how->partial.count;
    if (line >= MAX_LINE)
        return ib_fail(err, IB_EVALUE, "%s: cannot reduce 2**50 or more elements", expr->name);
    if (line == 0 && is_extreme(how->op))
        return ib_fail(err, IB_EVALUE, "%s: a zero-size axis has no %s (the shape is %s)", expr->name,
                       ib_ops[how->op].name, ib_format_shape(expr->ndim, expr->shape).text);
    if (how->planes) return export_sum(expr, value, how, shape, line, result, err);
    IB_TRY(ib_array_create(result, expr->device, how->type, expr->ndim, shape, NULL, err));
    const ib_status status = reduce_without_repeats(expr, value, how, line, result, err);
    if (status != IB_OK) ib_array_release(result);
    if (!how->keepdims) drop_axes(result, how->axes);
    return status;
}
