#include "core/wide_integers.h"

#include "core/faults.h"

#define EXACT_LIMIT ((int64_t)1 << 53) /* float64 holds every integer up to this size */
#define LOW_BITS 2047                  /* without them, any 64-bit integer is a float64 */

/* The values of a program that hold an integer as a double-double: the nearest float64, and the exact
 * rest. */
typedef struct {
    int nearest, rest;
} parts;

static parts split(ib_expr *expr, int x) {
    const int low =
        ib_expr_binary(expr, IB_OP_bitwise_and, x, ib_expr_integer(expr, ib_expr_type(expr, x), LOW_BITS));
    const int high = ib_expr_convert(expr, ib_expr_binary(expr, IB_OP_bitwise_xor, x, low), IB_f64);
    const int nearest = ib_expr_convert(expr, x, IB_f64),
              gap = ib_expr_binary(expr, IB_OP_subtract, high, nearest);
    return (parts){nearest, ib_expr_binary(expr, IB_OP_add, gap, ib_expr_convert(expr, low, IB_f64))};
}

static bool may_round(const ib_expr *expr, const ib_term *term) {
    if (term->value == IB_WEAK || !ib_is_integer(term->type)) return false;
    const ib_range range = ib_expr_range(expr, term->value);
    return range.low < -EXACT_LIMIT || range.high > EXACT_LIMIT;
}

/* Whether a float can be so near a rounded integer that they tie or cancel. */
static bool may_tie(const ib_term *term) {
    if (ib_kind_of(term->type) != IB_KIND_FLOAT) return false;
    return term->value != IB_WEAK || fabs(term->number.re) >= (double)EXACT_LIMIT;
}

/* The sum or difference of an integer, which is on the given side, and a float. */
static int sum_with_float(ib_expr *expr, ib_op op, const ib_term *integer, const ib_term *other, int side) {
    const parts whole = split(expr, integer->value);
    int args[3] = {0};
    args[side] = whole.nearest;
    args[1 - side] = other->value == IB_WEAK ? ib_expr_float(expr, IB_f64, other->number.re)
                                             : ib_expr_convert(expr, other->value, IB_f64);
    return ib_expr_binary(expr, side ? op : IB_OP_add, ib_expr_op(expr, op, args), whole.rest);
}

/* The rest is less than the gap to any other float, so the difference has the right sign. */
static int compare(ib_expr *expr, ib_op op, const ib_term *terms, int side) {
    int args[3] = {0};
    args[side] = sum_with_float(expr, IB_OP_subtract, &terms[side], &terms[1 - side], 0);
    args[1 - side] = ib_expr_float(expr, IB_f64, 0);
    return ib_expr_op(expr, op, args);
}

/* Emits a check that float64 holds the integer x exactly, wherever `where=` selects it. */
static void refuse_rounding(ib_expr *expr, int x) {
    int holds = ib_expr_binary(expr, IB_OP_equal, split(expr, x).rest, ib_expr_float(expr, IB_f64, 0));
    if (expr->selected != IB_NO_VALUE)
        holds = ib_expr_binary(expr, IB_OP_greater_equal, holds, expr->selected);
    ib_expr_check(expr, holds, IB_FAULT_OVERFLOW, IB_f64);
}

/* Whether a is uint64 and b is signed. No integer type holds both, so NumPy promotes them to float64. */
static bool is_mixed(const ib_term *a, const ib_term *b) {
    return a->type == IB_u64 && b->value != IB_WEAK && ib_kind_of(b->type) == IB_KIND_SIGNED;
}

bool ib_expr_apply_unrounded(ib_expr *expr, int *value, ib_op op, const ib_term *terms) {
    const bool compares = ib_ops[op].rule == IB_RULE_COMPARE, sums = op == IB_OP_add || op == IB_OP_subtract;
    const bool leaves_rest = op == IB_OP_remainder || op == IB_OP_fmod,
               divides = leaves_rest || op == IB_OP_floor_divide;
    if (!(compares || sums || divides)) return false;
    for (int side = 0; side < 2; side++) {
        const ib_term *integer = &terms[side], *other = &terms[1 - side];
        if (ib_kind_of(other->type) != IB_KIND_FLOAT || !may_round(expr, integer)) continue;
        if (leaves_rest && side == 0) refuse_rounding(expr, integer->value);
        if (divides || !may_tie(other)) return false;
        *value = compares ? compare(expr, op, terms, side) : sum_with_float(expr, op, integer, other, side);
        return true;
    }
    if (compares || !(is_mixed(&terms[0], &terms[1]) || is_mixed(&terms[1], &terms[0]))) return false;
    if (divides) {
        for (int k = 0; k < 2; k++)
            if (may_round(expr, &terms[k])) refuse_rounding(expr, terms[k].value);
        return false;
    }
    const parts a =
        split(expr, ib_expr_convert(expr, terms[0].value, terms[0].type == IB_u64 ? IB_u64 : IB_i64));
    const parts b =
        split(expr, ib_expr_convert(expr, terms[1].value, terms[1].type == IB_u64 ? IB_u64 : IB_i64));
    const int nearest = ib_expr_binary(expr, op, a.nearest, b.nearest);
    *value = ib_expr_binary(expr, IB_OP_add, nearest, ib_expr_binary(expr, op, a.rest, b.rest));
    return true;
}

static bool magnifies_rounding(ib_op op) {
    return op == IB_OP_sin || op == IB_OP_cos || op == IB_OP_tan || op == IB_OP_j0 || op == IB_OP_j1 ||
           op == IB_OP_rel_entr || op == IB_OP_gammainc || op == IB_OP_gammaincc || op == IB_OP_betainc ||
           op == IB_OP_betaincc;
}

/* Whether the term is a Python int whose low 64 bits are not those of its float. */
static bool is_rounded_number(const ib_term *term) {
    if (term->value != IB_WEAK || term->type != IB_i64) return false;
    const double size = fabs(term->number.re);
    return isinf(size) || (uint64_t)fmod(size, 0x1p64) != (term->negative ? -term->bits : term->bits);
}

int ib_expr_nan_if_rounded(ib_expr *expr, ib_op op, const ib_term *term, int value) {
    if (!magnifies_rounding(op)) return value;
    if (is_rounded_number(term)) return ib_expr_float(expr, IB_f64, NAN);
    if (!may_round(expr, term)) return value;
    const int exact =
        ib_expr_binary(expr, IB_OP_equal, split(expr, term->value).rest, ib_expr_float(expr, IB_f64, 0));
    return ib_expr_op(expr, IB_OP_where, (const int[]){exact, value, ib_expr_float(expr, IB_f64, NAN)});
}
