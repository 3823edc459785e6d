#include "core/faults.h"

#include <inttypes.h>
#include <stdio.h>

/* A range looks back over this many steps. */
#define RANGE_DEPTH 6

static const ib_range unbounded = {-((__int128)1 << 64), (__int128)1 << 64};

static ib_range whole_range(ib_dtype type) {
    return type == IB_b8 ? (ib_range){0, 1} : (ib_range){ib_smallest(type), ib_largest(type)};
}

static bool holds(ib_range outer, ib_range inner) {
    return outer.low <= inner.low && inner.high <= outer.high;
}
static bool has(ib_range range, __int128 number) { return holds(range, (ib_range){number, number}); }
static __int128 lesser(__int128 a, __int128 b) { return a < b ? a : b; }
static __int128 greater(__int128 a, __int128 b) { return a > b ? a : b; }
static __int128 size_of(ib_range range) { return greater(-range.low, range.high); }
static ib_range toward_zero(ib_range range) {
    return (ib_range){lesser(range.low, 0), greater(range.high, 0)};
}

static ib_range product(ib_range a, ib_range b) {
    if (size_of(a) > INT64_MAX && size_of(b) > INT64_MAX) return unbounded;
    const __int128 w = a.low * b.low, x = a.low * b.high, y = a.high * b.low, z = a.high * b.high;
    return (ib_range){lesser(lesser(w, x), lesser(y, z)), greater(greater(w, x), greater(y, z))};
}

/* The true results of an op whose last two operands are in `a` and `b`. A lone operand is both. */
static ib_range results(ib_op op, ib_range a, ib_range b) {
    switch (op) {
    case IB_OP_add: return (ib_range){a.low + b.low, a.high + b.high};
    case IB_OP_subtract: return (ib_range){a.low - b.high, a.high - b.low};
    case IB_OP_multiply: return product(a, b);
    case IB_OP_square: return (ib_range){0, product(a, a).high};
    case IB_OP_negative: return (ib_range){-a.high, -a.low};
    case IB_OP_absolute:
    case IB_OP_gcd: return (ib_range){0, greater(size_of(a), size_of(b))};
    case IB_OP_minimum: return (ib_range){lesser(a.low, b.low), lesser(a.high, b.high)};
    case IB_OP_maximum: return (ib_range){greater(a.low, b.low), greater(a.high, b.high)};
    case IB_OP_where: return (ib_range){lesser(a.low, b.low), greater(a.high, b.high)};
    case IB_OP_right_shift: return toward_zero(a);
    case IB_OP_bitwise_and: return b.low >= 0 ? toward_zero(b) : a.low >= 0 ? toward_zero(a) : unbounded;
    case IB_OP_remainder: return b.low > 0 ? (ib_range){0, b.high - 1} : toward_zero(b);
    case IB_OP_floor_divide:
        if (b.low < 0) return (ib_range){-size_of(a), size_of(a)};
        return toward_zero((ib_range){a.low, a.high / greater(b.low, 1)});
    default: return unbounded;
    }
}

static ib_range range_of(const ib_expr *expr, int value, int depth);

/* Of an IB_APPLY or IB_CAST, before they are fitted to its type. */
static ib_range true_range(const ib_expr *expr, const ib_instruction *step, int depth) {
    const int last = step->arg_count - 1;
    if (ib_is_inexact(ib_expr_type(expr, step->arg[last]))) return unbounded;
    const ib_range b = range_of(expr, step->arg[last], depth);
    if (step->kind == IB_CAST) return b;
    return results(step->op, last ? range_of(expr, step->arg[last - 1], depth) : b, b);
}

static ib_range range_of(const ib_expr *expr, int value, int depth) {
    const ib_instruction *step = &expr->program.code[value];
    if (expr->too_long) return whole_range(IB_i64); /* its values are mixed up, and it will never run */
    const ib_range whole = whole_range(step->type);
    if (step->kind == IB_SCALAR && step->type != IB_b8) {
        __int128 number = expr->scalars[step->slot].words[0];
        if (number > whole.high) number -= whole.high - whole.low + 1;
        return (ib_range){number, number};
    }
    if ((step->kind != IB_APPLY && step->kind != IB_CAST) || step->type == IB_b8 || depth == 0) return whole;
    const ib_range range = true_range(expr, step, depth - 1);
    return holds(whole, range) ? range : whole;
}

ib_range ib_expr_range(const ib_expr *expr, int value) { return range_of(expr, value, RANGE_DEPTH); }

unsigned ib_op_faults(ib_op op, ib_dtype type) {
    static const uint8_t of_integers[IB_OP_COUNT] = {
#define FAULTS(name, arity, faults) [IB_OP_##name] = faults,
        IB_EACH_FALLIBLE_OP(FAULTS)
#undef FAULTS
    };
    static const bool of_floats[IB_OP_COUNT] = {
        [IB_OP_add] = true,        [IB_OP_subtract] = true,     [IB_OP_multiply] = true,
        [IB_OP_divide] = true,     [IB_OP_square] = true,       [IB_OP_sqrt] = true,
        [IB_OP_reciprocal] = true, [IB_OP_floor_divide] = true, [IB_OP_remainder] = true,
        [IB_OP_fmod] = true,       [IB_OP_hypot] = true,        [IB_OP_rad2deg] = true,
        [IB_OP_ldexp] = true,      [IB_OP_nextafter] = true,
#define IB_OP(name, ...) [IB_OP_##name] = true,
#include "math/libm.def"
#include "math/special.def"
#undef IB_OP
    };
    static const bool underflows[IB_OP_COUNT] = {
        [IB_OP_multiply] = true,    [IB_OP_divide] = true, [IB_OP_square] = true,
        [IB_OP_reciprocal] = true,  [IB_OP_ldexp] = true,  [IB_OP_power] = true,
        [IB_OP_float_power] = true, [IB_OP_exp] = true,    [IB_OP_exp2] = true,
    };
    if (ib_is_inexact(type))
        return of_floats[op] ? IB_FLOAT_FAULTS & ~(underflows[op] ? 0 : IB_FAULT_TINY) : 0;
    return type == IB_b8 ? 0 : of_integers[op];
}

static unsigned cast_faults(ib_dtype from, ib_dtype to) {
    if (ib_is_integer(to)) return IB_FAULT_OVERFLOW;
    if (to == IB_b8 || ib_casts_safely(from, to)) return 0;
    const bool narrows = ib_size_of(ib_dtypes[from].part) > ib_size_of(ib_dtypes[to].part);
    if (!ib_is_inexact(from)) return to == IB_f16 ? IB_FAULT_HUGE : 0;
    return narrows ? IB_FAULT_HUGE | IB_FAULT_TINY : 0;
}

unsigned ib_expr_possible_faults(const ib_expr *expr, const ib_instruction *step) {
    const int last = step->arg[step->arg_count - 1];
    const ib_dtype type = ib_expr_type(expr, last);
    unsigned faults = step->kind == IB_CAST ? cast_faults(type, step->type) : ib_op_faults(step->op, type);
    if (faults & IB_FAULT_OVERFLOW && holds(whole_range(step->type), true_range(expr, step, RANGE_DEPTH)))
        faults &= ~IB_FAULT_OVERFLOW;
    if (faults & IB_FAULT_DIVIDE && !has(ib_expr_range(expr, last), 0)) faults &= ~IB_FAULT_DIVIDE;
    if (faults & IB_FAULT_POWER && ib_expr_range(expr, last).low >= 0) faults &= ~IB_FAULT_POWER;
    return faults;
}

#define FIRST_SITE 16
#define LAST_SITE 31
#define AXIS_SITES 12

uint32_t ib_fault_site(const ib_program *program, int i) {
    _Static_assert(IB_MAX_SCALARS <= 64, "a word has a bit for each");
    uint64_t axes = 0; /* the scalars that checked offsets read */
    int earlier = 0;
    for (int k = 0; k < program->count; k++) {
        const ib_instruction *step = &program->code[k];
        if (step->checks && step->kind == IB_OFFSET) axes |= (uint64_t)1 << step->slot;
        earlier += step->checks && step->kind != IB_OFFSET && k < i;
    }
    if (program->code[i].kind == IB_OFFSET) {
        const int rank = __builtin_popcountll(axes & (((uint64_t)1 << program->code[i].slot) - 1));
        return (uint32_t)1 << (FIRST_SITE + ib_min(rank, AXIS_SITES - 1));
    }
    const int64_t first = FIRST_SITE + ib_min(__builtin_popcountll(axes), AXIS_SITES);
    return (uint32_t)1 << ib_min(first + earlier, LAST_SITE);
}

/* Names the axis of offset i, and any others that share its site. */
static ib_status explain_index(const ib_expr *expr, int i, ib_error *err) {
    const ib_program *program = &expr->program;
    char axes[sizeof err->message / 2] = "";
    uint64_t named = 0;
    for (int k = i; k < program->count; k++) {
        const ib_instruction *step = &program->code[k];
        if (step->kind != IB_OFFSET || !step->checks || named >> step->slot & 1) continue;
        if (ib_fault_site(program, k) != ib_fault_site(program, i)) continue;
        const size_t used = strlen(axes);
        snprintf(axes + used, sizeof axes - used, "%saxis %d with size %" PRIu64, named ? ", or " : "",
                 step->op, expr->scalars[step->slot].words[0]);
        named |= (uint64_t)1 << step->slot;
    }
    const char *advice = ". `where` evaluates both of its choices, so clip an index that it discards";
    bool chooses = false;
    for (int k = i; k < program->count; k++)
        chooses |= program->code[k].kind == IB_APPLY && program->code[k].op == IB_OP_where;
    return ib_fail(err, IB_EINDEX, "%s: an index is out of bounds for %s%s", expr->name, axes,
                   chooses ? advice : "");
}

#define ON_PURPOSE "`with isobit.unchecked_integers():`"

static ib_status explain_overflow(const ib_expr *expr, const ib_instruction *step, const char *op,
                                  ib_error *err) {
    const char *type = ib_dtypes[step->type].name;
    if (step->type == IB_f64)
        return ib_fail(err, IB_EOVERFLOW,
                       "%s: the operands meet in float64, which would round an integer beyond 2**53. "
                       "Give both one integer dtype, with dtype= or astype",
                       expr->name);
    if (step->kind != IB_CAST)
        return ib_fail(err, IB_EOVERFLOW,
                       "%s: a result%s%s does not fit %s. Work in a dtype that holds it: pass dtype=ib.%s if "
                       "you can, or "
                       "convert an operand first with astype. To wrap on purpose, use " ON_PURPOSE,
                       expr->name, *op ? " of " : "", op, type,
                       ib_size_of(step->type) < 4 ? "float32" : "float64");
    const ib_dtype from = ib_expr_type(expr, step->arg[0]);
    return ib_fail(err, IB_EOVERFLOW,
                   "%s: a value%s does not fit in the cast from %s to %s. Choose a dtype that holds it, with "
                   "dtype= or astype, or first use %s. To %s on purpose, use " ON_PURPOSE,
                   expr->name, ib_is_inexact(from) ? " (perhaps NaN or inf)" : "", ib_dtypes[from].name, type,
                   ib_is_inexact(from) ? "nan_to_num and clip" : "clip",
                   ib_is_inexact(from) ? "saturate" : "wrap");
}

static ib_status explain(const ib_expr *expr, const ib_instruction *step, unsigned faults, ib_error *err) {
    const char *op = step->kind == IB_CHECK  ? expr->name
                     : step->kind == IB_CAST ? "cast"
                                             : ib_ops[step->op].name;
    if (faults & IB_FAULT_POWER)
        return ib_fail(err, IB_EVALUE, "%s: integers to negative integer powers are not allowed", expr->name);
    if (faults & IB_FAULT_DIVIDE)
        return ib_fail(
            err, IB_EDIVISION,
            "%s: division by zero in the %s of %s. Leave those elements out with where=, or get inf "
            "and NaN from floats: pass dtype=ib.float32, or convert an operand first with astype. "
            "To get 0 on purpose, use " ON_PURPOSE,
            expr->name, op, ib_dtypes[step->type].name);
    if (faults & IB_FAULT_OVERFLOW)
        return explain_overflow(expr, step, strcmp(op, expr->name) ? op : "", err);
    return ib_fail(err, IB_EFLOAT, "%s encountered in %s",
                   faults & IB_FAULT_POLE   ? "divide by zero"
                   : faults & IB_FAULT_HUGE ? "overflow"
                   : faults & IB_FAULT_TINY ? "underflow"
                                            : "invalid value",
                   op);
}

ib_status ib_expr_explain_faults(const ib_expr *expr, ib_error *err) {
    const unsigned met = expr->faults & (IB_INTEGER_FAULTS | IB_FLOAT_FAULTS | IB_FAULT_INDEX);
    for (int i = 0; met && i < expr->program.count; i++) {
        const ib_instruction *step = &expr->program.code[i];
        if (step->checks & met && expr->faults & ib_fault_site(&expr->program, i))
            return step->kind == IB_OFFSET ? explain_index(expr, i, err)
                                           : explain(expr, step, step->checks & met, err);
    }
    return IB_OK;
}
