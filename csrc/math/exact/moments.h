/* From exact sums and a count n to a result that is rounded once.
 *
 * With one sum Q the result is Q / n: a total, a mean or a dot product. With more, it is the variance
 * (n Q - S1² - S2²) / (n (n - ddof)), where Q sums squares and each S the values of one real part.
 * n - ddof is taken in double. A root is that of the quotient rounded to 53 bits, whatever its exponent.
 *
 * As in Ziv's strategy, ib_formula_quickly evaluates it with an error bound, and ib_formula_exactly is the
 * fall-back where that bound does not decide the rounding. */
#ifndef IB_MATH_EXACT_MOMENTS_H
#define IB_MATH_EXACT_MOMENTS_H

#include "math/exact/rounding.h"

#define IB_MAX_SUMS 3

/* The double-doubles of one exact sum; its superaccumulator is kept elsewhere. The rounding errors of
 * products are far smaller than the products, and so have a double-double of their own. */
typedef struct {
    ib_double_double values, errors;
} ib_sum;

/* Which result to compute. */
typedef struct {
    int sums;          /* 1; or for a variance 2, and 3 if the values are complex */
    bool has_products; /* the first sum has `errors`; the others never have */
    bool divides;      /* if not, n is 1 */
    bool narrow;       /* round to odd: see rounding.h */
    bool root;         /* take the square root */
    double ddof;
} ib_formula;

/* A value that is known to lie within `slack` of the double-double. */
typedef struct {
    ib_double_double dd;
    double slack;
} ib_estimate;

IB_INLINE void ib_estimate_add(ib_estimate *estimate, double x) {
    estimate->slack += ib_magnitude_f64(ib_dd_add_small(&estimate->dd, x));
}

IB_INLINE void ib_estimate_add_product(ib_estimate *estimate, double a, double b) {
    ib_estimate_add(estimate, a * b);
    ib_estimate_add(estimate, ib_fma_f64(a, b, -(a * b)));
}

/* A doubt is 0 if a result is proven, and anything else if it is not. Doubts are doubles and are added, so
 * that loops over them vectorise. This one is 0 if x is 0 or 1 / reach <= |x| < reach, where products of x
 * neither overflow nor underflow. */
IB_INLINE double ib_doubt_of_size(double x, double reach) {
    const double size = ib_magnitude_f64(x), beyond = size < reach ? 0 : 1;
    return size < 1 / reach ? size : beyond;
}

/* This and the next two return a doubt. */
IB_INLINE double ib_estimate_subtract_square(ib_estimate *estimate, ib_double_double x) {
    ib_estimate_add_product(estimate, -x.hi, x.hi);
    ib_estimate_add_product(estimate, -2 * x.hi, x.lo);
    ib_estimate_add_product(estimate, -x.lo, x.lo);
    return ib_doubt_of_size(x.hi, 0x1p400) + ib_doubt_of_size(x.lo, 0x1p400);
}

IB_INLINE double ib_estimate_add_multiple(ib_estimate *estimate, double x, double n) {
    ib_estimate_add_product(estimate, x, n);
    return ib_doubt_of_size(x, 0x1p800);
}

/* The variance's numerator. The terms that cancel come first, so that the slack is small beside the
 * result. */
IB_INLINE double ib_estimate_spread(ib_estimate *estimate, const ib_sum *sums, double n, ib_formula formula) {
    double doubt = ib_estimate_add_multiple(estimate, sums[0].values.hi, n);
    doubt += ib_estimate_subtract_square(estimate, sums[1].values);
    if (formula.sums > 2) doubt += ib_estimate_subtract_square(estimate, sums[2].values);
    doubt += ib_estimate_add_multiple(estimate, sums[0].values.lo, n);
    doubt += ib_estimate_add_multiple(estimate, sums[0].errors.hi, n);
    return doubt + ib_estimate_add_multiple(estimate, sums[0].errors.lo, n);
}

/* For sums whose superaccumulators are unused. Has no branches. Returns a doubt: 0 if *result is correctly
 * rounded. */
IB_INLINE double ib_formula_quickly(double *result, const ib_sum *sums, double n, ib_formula formula) {
    const bool narrow = formula.narrow && !formula.root,
               is_estimate = formula.sums > 1 || formula.has_products;
    ib_estimate top = {{0, 0}, 0};
    double divisor = n, doubt = 0;
    if (formula.sums > 1) {
        const double freedom = n - formula.ddof;
        divisor = n * freedom;
        /* The divisor must be a power of two times a whole number below 2^50. That allows a ddof of 1.5. */
        const double steps = divisor < 0x1p42 ? 0x1p8 * freedom : freedom;
        doubt = ib_estimate_spread(&top, sums, n, formula) + (steps - ib_raw_floor_f64(steps));
    } else {
        top.dd = sums[0].values;
        if (formula.has_products) ib_estimate_add(&top, sums[0].errors.hi);
        if (formula.has_products) ib_estimate_add(&top, sums[0].errors.lo);
    }
    if (!formula.divides && !is_estimate) {
        *result = ib_dd_round(top.dd, narrow);
    } else {
        /* Both ends of the interval must round alike. */
        const double margin = top.slack > 0 ? 2 * top.slack + 0x1p-50 * ib_magnitude_f64(top.dd.lo) : 0;
        const ib_double_double least = {top.dd.hi, top.dd.lo - margin},
                               most = {top.dd.hi, top.dd.lo + margin};
        *result = ib_dd_quotient(least, divisor, narrow);
        const double other = is_estimate ? ib_dd_quotient(most, divisor, narrow) : *result;
        doubt += ib_bits_f64(other) == ib_bits_f64(*result) ? 0.0 : 1.0;
        doubt += ib_dd_can_divide(least) ? 0.0 : 1.0;
        doubt += divisor >= 1 ? (divisor < 0x1p50 ? 0.0 : 1.0) : 1.0;
    }
    if (formula.root) {
        doubt += ib_doubt_of_size(*result, 0x1p1000);
        *result = ib_sqrt_f64(*result);
    }
    return doubt;
}

/* Whether there are too few values for a result, which is then NaN. */
IB_INLINE bool ib_formula_lacks_values(double n, ib_formula formula) { return n < 1 || n <= formula.ddof; }

/* Whether too few values, or one that is not finite, decide the result, whatever the superaccumulators hold.
 */
IB_INLINE bool ib_formula_is_trivial(double *result, const ib_sum *sums, double n, ib_formula formula) {
    const bool lacks = ib_formula_lacks_values(n, formula);
    *result = lacks || formula.sums > 1 ? ib_nan_f64() : ib_canonical_f64(sums[0].values.hi);
    return lacks || !ib_isfinite_f64(sums[0].values.hi);
}

/* For a superaccumulator that is not negative. */
IB_RARE void ib_superaccumulator_multiply(ib_superaccumulator *superaccumulator, uint64_t factor) {
    ib_superaccumulator_take_sign(superaccumulator);
    IB_NO_UNROLL
    for (int k = IB_LIMBS - 4; k >= 0; k--) {
        const uint64_t limb = (uint64_t)superaccumulator->limb[k];
        if (limb == 0) continue;
        superaccumulator->limb[k] = 0;
        ib_superaccumulator_add_bits(superaccumulator, limb * (factor & 0xffffffff), 32 * (k - IB_UNIT_LIMB),
                                     false);
        ib_superaccumulator_add_bits(superaccumulator, limb * (factor >> 32), 32 * (k + 1 - IB_UNIT_LIMB),
                                     false);
    }
}

/* Subtracts x², by long multiplication. `x` must be a sum of doubles, not of products, and is overwritten. */
IB_RARE void ib_superaccumulator_subtract_square(ib_superaccumulator *superaccumulator,
                                                 ib_superaccumulator *x) {
    ib_superaccumulator_take_sign(x);
    int first = 0, last = IB_LIMBS - 1;
    IB_NO_UNROLL
    while (last >= 0 && x->limb[last] == 0) last--;
    IB_NO_UNROLL
    while (first < last && x->limb[first] == 0) first++;
    IB_NO_UNROLL
    for (int j = first; j <= last; j++) {
        IB_NO_UNROLL
        for (int k = first; k <= last; k++)
            ib_superaccumulator_add_bits(superaccumulator, (uint64_t)x->limb[j] * (uint64_t)x->limb[k],
                                         32 * (j + k - 2 * IB_UNIT_LIMB), true);
    }
}

/* The square root of x rounded to 53 bits, even if x is beyond the range of a double. */
IB_RARE double ib_leading_root(ib_leading x) {
    const int half = x.exponent / 2;
    x.exponent -= 2 * half;
    return ib_ldexp_f64(ib_sqrt_f64(ib_leading_round(x, false)), half);
}

/* For any sums, each with its superaccumulator. Overwrites those. */
IB_RARE double ib_formula_exactly(const ib_sum *sums, ib_superaccumulator *superaccumulators, double n,
                                  ib_formula formula) {
    double trivial;
    if (ib_formula_is_trivial(&trivial, sums, n, formula)) return trivial;
    IB_NO_UNROLL
    for (int s = 0; s < formula.sums; s++) {
        ib_superaccumulator_add(superaccumulators + s, sums[s].values.hi);
        ib_superaccumulator_add(superaccumulators + s, sums[s].values.lo);
        ib_superaccumulator_add(superaccumulators + s, sums[s].errors.hi);
        ib_superaccumulator_add(superaccumulators + s, sums[s].errors.lo);
        if (s > 0) ib_superaccumulator_subtract_square(superaccumulators, superaccumulators + s);
        if (s == 0 && formula.sums > 1) ib_superaccumulator_multiply(superaccumulators, (uint64_t)n);
    }
    const double freedom = n - formula.ddof;
    ib_leading quotient = ib_superaccumulator_divide(superaccumulators, (uint64_t)n,
                                                     formula.sums > 1 ? ib_whole_significand(freedom) : 1);
    if (formula.sums > 1) quotient.exponent -= ib_last_place(freedom);
    return formula.root ? ib_leading_root(quotient) : ib_leading_round(quotient, formula.narrow);
}

#endif
