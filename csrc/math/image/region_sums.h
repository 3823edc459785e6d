/* The total, mean or variance of each region, or its sum of products: exact, and rounded once.
 *
 * As in Ziv's strategy, ib_region_sums works in double-doubles with a bound on what they could not hold. The
 * few regions whose rounding that leaves in doubt go to ib_region_long_sums, which has superaccumulators. */
#ifndef IB_MATH_IMAGE_REGION_SUMS_H
#define IB_MATH_IMAGE_REGION_SUMS_H

#include "math/exact/moments.h"
#include "math/image/region_folds.h"

typedef struct {
    ib_fold fold;
    const double *values;
    const double *rests;   /* what rounding took from 64-bit integers, or NULL */
    const double *factors; /* by which the values are multiplied, or NULL. A variance has none */
    int64_t is_average;    /* leave NaN out, and divide by the count */
    int64_t is_variance, is_root;
} ib_region_sums_args;

IB_INLINE ib_formula ib_region_formula(const ib_region_sums_args *args) {
    const ib_formula formula = {args->is_variance ? 2 : 1, args->is_variance || args->factors,
                                args->is_average != 0,     false,
                                args->is_root != 0,        0};
    return formula;
}

/* The first two words are set at the last level. `sums` are those of moments.h. */
typedef struct {
    double result;
    int64_t is_in_doubt, count;
    ib_sum sums[2];
    double lost[2];
} ib_short_sums;

IB_INLINE void ib_short_add(ib_double_double *dd, double *lost, double x) {
    *lost += ib_magnitude_f64(ib_dd_add(dd, x));
}

IB_INLINE void ib_short_merge(ib_double_double *dd, double *lost, ib_double_double other) {
    ib_short_add(dd, lost, other.hi);
    ib_short_add(dd, lost, ib_dd_low_part(other));
}

IB_INLINE void ib_short_add_product(ib_short_sums *state, double a, double b) {
    const ib_double_double product = ib_split_product(a, b);
    const double size = ib_magnitude_f64(a * b);
    state->lost[0] += ib_product_is_extreme(a, b) ? size + 0x1p-899 : 0;
    state->lost[0] += ib_magnitude_f64(ib_dd_add_small(&state->sums[0].values, product.hi)) +
                      ib_magnitude_f64(ib_dd_add_small(&state->sums[0].errors, product.lo));
}

IB_INLINE void ib_short_add_element(ib_short_sums *state, const ib_region_sums_args *args, int64_t k) {
    const double x = args->values[k];
    if (args->is_average && x != x) return;
    state->count++;
    if (args->is_variance) {
        ib_short_add_product(state, x, x);
        ib_short_add(&state->sums[1].values, state->lost + 1, x);
        if (!args->rests) return;
        ib_short_add_product(state, 2 * x, args->rests[k]);
        ib_short_add_product(state, args->rests[k], args->rests[k]);
        ib_short_add(&state->sums[1].values, state->lost + 1, args->rests[k]);
    } else if (args->factors) {
        ib_short_add_product(state, x, args->factors[k]);
        if (args->rests) ib_short_add_product(state, args->rests[k], args->factors[k]);
    } else {
        ib_short_add(&state->sums[0].values, state->lost, x);
        if (args->rests) ib_short_add(&state->sums[0].values, state->lost, args->rests[k]);
    }
}

IB_INLINE void ib_short_add_part(ib_short_sums *state, const ib_short_sums *part) {
    state->count += part->count;
    state->lost[0] += part->lost[0];
    state->lost[1] += part->lost[1];
    ib_short_merge(&state->sums[0].values, state->lost, part->sums[0].values);
    ib_short_merge(&state->sums[0].errors, state->lost, part->sums[0].errors);
    ib_short_merge(&state->sums[1].values, state->lost + 1, part->sums[1].values);
}

/* The result rises with the first sum, so it is proven if it is the same at both ends of that sum's interval.
 * What a variance's second sum lost widens the interval by as much as it could change the square. */
IB_INLINE void ib_short_finish(ib_short_sums *state, ib_formula formula) {
    const double n = formula.divides ? (double)state->count : 1;
    if (ib_formula_is_trivial(&state->result, state->sums, n, formula)) return;
    const ib_double_double second = state->sums[1].values;
    const double reach = ib_magnitude_f64(second.hi) + ib_magnitude_f64(second.lo) + state->lost[1];
    const double lost = state->lost[0] + (state->lost[1] > 0 ? 2 * reach * state->lost[1] / n + 0x1p-700 : 0);
    const double low = state->sums[0].values.lo;
    const double margin = lost > 0 ? 2 * lost + 0x1p-50 * ib_magnitude_f64(low) : 0;
    double doubt = margin < 0x1p900 ? 0 : 1, lower = 0;
    IB_NO_UNROLL
    for (int side = margin > 0 ? -1 : 1; side <= 1; side += 2) {
        lower = state->result;
        state->sums[0].values.lo = low + side * margin;
        doubt += ib_formula_quickly(&state->result, state->sums, n, formula);
    }
    state->is_in_doubt = doubt != 0 || (margin > 0 && lower != state->result);
}

IB_INLINE void ib_region_sums(const ib_region_sums_args *args, int64_t item) {
    const ib_piece piece = ib_piece_of(&args->fold, item);
    const ib_short_sums *parts = (const ib_short_sums *)args->fold.parts;
    ib_short_sums state = {0};
    IB_NO_UNROLL
    for (int64_t k = piece.first; k < piece.end; k++) {
        if (parts)
            ib_short_add_part(&state, parts + k);
        else
            ib_short_add_element(&state, args, k);
    }
    if (!args->fold.slots) ib_short_finish(&state, ib_region_formula(args));
    ((ib_short_sums *)args->fold.states)[item] = state;
}

/* `result` is set at the last level. */
typedef struct {
    double result;
    int64_t count;
    ib_superaccumulator sums[2];
} ib_long_sums;

IB_INLINE void ib_long_add_element(ib_long_sums *state, const ib_region_sums_args *args, int64_t k) {
    const double x = args->values[k], rest = args->rests ? args->rests[k] : 0;
    if (x != x) return;
    state->count++;
    const double factor = args->is_variance ? x : args->factors ? args->factors[k] : 1;
    ib_superaccumulator_add_product(state->sums, x, factor);
    if (args->is_variance) ib_superaccumulator_add(state->sums + 1, x);
    if (rest == 0) return;
    ib_superaccumulator_add_product(state->sums, rest, args->is_variance ? 2 * x : factor);
    if (!args->is_variance) return;
    ib_superaccumulator_add_product(state->sums, rest, rest);
    ib_superaccumulator_add(state->sums + 1, rest);
}

/* Only for regions in doubt, so every term that counts is finite. */
IB_INLINE void ib_region_long_sums(const ib_region_sums_args *args, int64_t item) {
    const ib_piece piece = ib_piece_of(&args->fold, item);
    const ib_long_sums *parts = (const ib_long_sums *)args->fold.parts;
    const ib_formula formula = ib_region_formula(args);
    ib_long_sums *state = (ib_long_sums *)args->fold.states + item;
    state->count = state->sums[0].load = state->sums[1].load = 0;
    IB_NO_UNROLL
    for (int s = 0; s < formula.sums; s++) ib_superaccumulator_carry(state->sums + s);
    IB_NO_UNROLL
    for (int64_t k = piece.first; k < piece.end; k++) {
        if (!parts) {
            ib_long_add_element(state, args, k);
            continue;
        }
        state->count += parts[k].count;
        IB_NO_UNROLL
        for (int s = 0; s < formula.sums; s++) ib_superaccumulator_merge(state->sums + s, parts[k].sums + s);
    }
    if (args->fold.slots) return;
    const ib_sum none[2] = {{{0, 0}, {0, 0}}, {{0, 0}, {0, 0}}};
    state->result =
        ib_formula_exactly(none, state->sums, formula.divides ? (double)state->count : 1, formula);
}

#endif
