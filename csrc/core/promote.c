#include "core/promote.h"

#include <inttypes.h>

#include "core/wide_integers.h"
#include "math/scalar/scalar.h"

static bool is_weak_integer(const ib_term *term) { return term->value == IB_WEAK && term->type == IB_i64; }

static bool integer_fits(const ib_term *term, ib_dtype type) {
    if (term->huge) return false;
    return term->negative ? (int64_t)term->bits >= ib_smallest(type) : term->bits <= ib_largest(type);
}

static ib_status out_of_bounds(const ib_expr *expr, const ib_term *term, ib_dtype type, ib_error *err) {
    if (term->huge)
        return ib_fail(err, IB_EOVERFLOW, "%s: Python integer too large for %s", expr->name,
                       ib_dtypes[type].name);
    return ib_fail(err, IB_EOVERFLOW, "%s: Python integer %s%" PRIu64 " out of bounds for %s", expr->name,
                   term->negative ? "-" : "", term->negative ? -term->bits : term->bits,
                   ib_dtypes[type].name);
}

/* What rounding to a float type does to a Python number. */
typedef enum { KEPT, COARSENED, ZEROED, OVERFLOWED } rounding;

/* It compares bits, which no floating-point mode can flush. */
static rounding rounding_of(const ib_term *term, ib_dtype type) {
    const ib_dtype part = ib_dtypes[type].part;
    if (term->value != IB_WEAK || (part != IB_f16 && part != IB_f32)) return KEPT;
    const double too_large = part == IB_f16 ? 0x1.ffep15 : 0x1.ffffffp127;
    const double least_normal = part == IB_f16 ? 0x1p-14 : 0x1p-126,
                 least = part == IB_f16 ? 0x1p-24 : 0x1p-149;
    const uint64_t size = (uint64_t)ib_max((int64_t)ib_bits_f64(fabs(term->number.re)),
                                           (int64_t)ib_bits_f64(fabs(term->number.im)));
    if (size == 0 || size >= ib_bits_f64(INFINITY)) return KEPT;
    if (size >= ib_bits_f64(least_normal)) return size < ib_bits_f64(too_large) ? KEPT : OVERFLOWED;
    if (size <= ib_bits_f64(least / 2)) return ZEROED;
    const double steps = ib_from_bits_f64(size) / least;
    return steps == trunc(steps) ? KEPT : COARSENED;
}

ib_status ib_expr_coerce(ib_expr *expr, int *value, const ib_term *term, ib_dtype type, ib_error *err) {
    if (term->value != IB_WEAK) {
        *value = ib_expr_cast(expr, term->value, type);
    } else if (term->type == IB_c128 && type != IB_b8 && ib_kind_of(type) != IB_KIND_COMPLEX) {
        return ib_fail(err, IB_ETYPE, "%s: cannot convert a complex number to %s", expr->name,
                       ib_dtypes[type].name);
    } else if (!ib_is_integer(type)) {
        if (term->type == IB_i64 && type != IB_b8 && isinf(term->number.re))
            return out_of_bounds(expr, term, type, err);
        if (expr->checks & IB_FAULT_HUGE && rounding_of(term, type) == OVERFLOWED)
            return ib_fail(err, IB_EFLOAT, "overflow encountered in cast");
        *value = ib_expr_scalar(expr, type, ib_scalar_from_complex(type, term->number));
    } else if (term->type == IB_i64) {
        if (!integer_fits(term, type)) return out_of_bounds(expr, term, type, err);
        *value = ib_expr_integer(expr, type, (int64_t)term->bits);
    } else {
        const double whole = trunc(term->number.re);
        const uint64_t half_range = ib_largest(type) / 2 + 1;
        if (!(whole >= (double)ib_smallest(type) && whole < 2 * (double)half_range))
            return ib_fail(err, isnan(whole) ? IB_EVALUE : IB_EOVERFLOW, "%s: cannot convert float %g to %s",
                           expr->name, term->number.re, ib_dtypes[type].name);
        *value = ib_expr_float(expr, type, whole);
    }
    return IB_OK;
}

static ib_dtype common_type(const ib_term *terms, int count) {
    ib_dtype strong = IB_b8, weak = IB_b8;
    for (int k = 0; k < count; k++) {
        ib_dtype *so_far = terms[k].value == IB_WEAK ? &weak : &strong;
        *so_far = ib_promote(*so_far, terms[k].type);
    }
    return weak == IB_b8 ? strong : ib_promote_weak(strong, weak);
}

/* The first of the op's types that holds every term. */
static ib_status find_type(ib_dtype *found, const ib_expr *expr, ib_op op, const ib_term *terms, int count,
                           ib_error *err) {
    const ib_op_rule rule = ib_ops[op].rule;
    const ib_dtype common = common_type(terms, count);
    const bool widens = rule == IB_RULE_DOUBLE || rule == IB_RULE_SPECIAL ||
                        (rule == IB_RULE_DIVIDE && !ib_is_inexact(common));
    *found = rule == IB_RULE_TRUTH ? IB_b8 : widens ? ib_promote(common, IB_f64) : common;
    if (ib_op_has_type(op, *found)) return IB_OK;
    if (rule == IB_RULE_NO_BOOL && common == IB_b8)
        return ib_fail(err, IB_ETYPE,
                       "%s is not defined for bool: use a logical op, or cast to an integer first",
                       expr->name);
    for (ib_dtype type = IB_b8; type < IB_DTYPE_COUNT; type++) {
        bool holds = ib_op_has_type(op, type == IB_f16 ? IB_f32 : type);
        for (int k = 0; k < count; k++)
            holds = holds && ib_casts_safely(terms[k].value == IB_WEAK ? common : terms[k].type, type);
        *found = type;
        if (holds) return IB_OK;
    }
    return ib_fail(err, IB_ETYPE, "%s is not defined for %s%s%s%s%s", ib_ops[op].name,
                   ib_dtypes[terms[0].type].name, count > 1 ? " and " : "",
                   count > 1 ? ib_dtypes[terms[1].type].name : "", count > 2 ? " and " : "",
                   count > 2 ? ib_dtypes[terms[2].type].name : "");
}

/* Compares two integers that no one type holds. Returns false if the terms are any other pair. */
static bool compare_by_value(ib_expr *expr, int *value, ib_op op, const ib_term *terms) {
    for (int side = 0; side < 2; side++) {
        const ib_term *term = &terms[side], *other = &terms[1 - side];
        if (ib_is_inexact(other->type) || (other->value == IB_WEAK && !integer_fits(other, IB_i64))) continue;
        int args[3] = {0};
        if (is_weak_integer(term) && !integer_fits(term, ib_promote_weak(other->type, IB_i64))) {
            /* Beyond every possible element, so only its sign matters. */
            args[side] = ib_expr_integer(expr, IB_i8, term->negative ? -1 : 1);
            args[1 - side] = ib_expr_integer(expr, IB_i8, 0);
            *value = ib_expr_op(expr, op, args);
            return true;
        }
        if (term->value != IB_WEAK && ib_kind_of(term->type) == IB_KIND_SIGNED && other->type == IB_u64) {
            /* A negative element compares with any unsigned one as it does with 0. */
            args[side] = term->value;
            args[1 - side] = ib_expr_integer(expr, term->type, 0);
            const int negative = ib_expr_binary(expr, IB_OP_less, args[side], args[1 - side]);
            const int if_negative = ib_expr_op(expr, op, args);
            args[side] = ib_expr_convert(expr, term->value, IB_u64);
            args[1 - side] = other->value;
            const int otherwise = ib_expr_op(expr, op, args);
            *value = ib_expr_op(expr, IB_OP_where, (const int[]){negative, if_negative, otherwise});
            return true;
        }
    }
    return false;
}

/* The count of ldexp as a float, cut down to where that changes no result. */
static ib_status scale_count(ib_expr *expr, int *value, const ib_term *term, ib_dtype type, ib_error *err) {
    if (!ib_casts_safely(term->type, IB_i64))
        return ib_fail(err, IB_ETYPE, "%s: the exponent must be an integer that int64 holds, not %s",
                       expr->name, ib_dtypes[term->type].name);
    IB_TRY(ib_expr_coerce(expr, value, term, type, err));
    *value = ib_expr_binary(expr, IB_OP_minimum, *value, ib_expr_integer(expr, type, IB_LDEXP_REACH));
    *value = ib_expr_binary(expr, IB_OP_maximum, *value, ib_expr_integer(expr, type, -IB_LDEXP_REACH));
    return IB_OK;
}

/* Whether rounding a Python number to the type would change the op's result by more than a rounding.
 * A comparison takes a subnormal as it would be stored, just as it does 0.1. */
static bool needs_double(ib_op op, const ib_term *term, ib_dtype type) {
    if (op == IB_OP_where || op == IB_OP_nextafter) return false;
    return rounding_of(term, type) >= (ib_ops[op].rule == IB_RULE_COMPARE ? ZEROED : COARSENED);
}

/* As in NumPy, these powers by a Python number are the ops that round correctly. */
static ib_op simplify(ib_op op, const ib_term *terms, ib_dtype type) {
    if (ib_ops[op].rule != IB_RULE_POWER || terms[1].value != IB_WEAK || terms[1].number.im != 0) return op;
    const double exponent = terms[1].number.re;
    if (exponent == 2) return IB_OP_square;
    if (ib_kind_of(type) != IB_KIND_FLOAT) return op;
    return exponent == 0.5 ? IB_OP_sqrt : exponent == -1 ? IB_OP_reciprocal : op;
}

/* Whether there is an array among the terms, and all arrays are float32. */
static bool are_float32(const ib_term *terms, int count) {
    unsigned types = 0;
    for (int k = 0; k < count; k++)
        if (terms[k].value != IB_WEAK) types |= 1u << terms[k].type;
    return types == 1u << IB_f32;
}

ib_status ib_expr_apply(ib_expr *expr, int *value, ib_op op, const ib_term *terms, ib_error *err) {
    const ib_op_rule rule = ib_ops[op].rule;
    if (rule == IB_RULE_COMPARE && compare_by_value(expr, value, op, terms)) return IB_OK;
    if (expr->checks & IB_FAULT_OVERFLOW && ib_expr_apply_unrounded(expr, value, op, terms)) return IB_OK;

    const int first = rule == IB_RULE_SELECT, apart = rule == IB_RULE_SCALE;
    ib_dtype type;
    IB_TRY(find_type(&type, expr, op, terms + first, ib_ops[op].arity - first - apart, err));
    op = simplify(op, terms, type);
    const int arity = ib_ops[op].arity;
    ib_dtype working = ib_op_has_type(op, type) ? type : IB_f32;
    bool widened[3] = {false};
    for (int k = 0; k < arity - apart; k++)
        if ((widened[k] = needs_double(op, &terms[k], type))) working = ib_promote(type, IB_f64);
    int args[3] = {0};
    for (int k = 0; k < arity - apart; k++) {
        IB_TRY(ib_expr_coerce(expr, &args[k], &terms[k],
                              k < first    ? IB_b8
                              : widened[k] ? working
                                           : type,
                              err));
        if (working != type) args[k] = ib_expr_cast(expr, args[k], working);
        if (expr->checks & IB_FAULT_OVERFLOW) args[k] = ib_expr_nan_if_rounded(expr, op, &terms[k], args[k]);
    }
    if (apart) IB_TRY(scale_count(expr, &args[1], &terms[1], working, err));
    if (rule == IB_RULE_SPECIAL && are_float32(terms, arity)) type = IB_f32;
    *value = ib_expr_cast(expr, ib_expr_checked_op(expr, op, args), ib_op_result_type(op, type));
    return IB_OK;
}
