/* Sums with no rounding until the end, so that any order and any split give the same bits.
 *
 * A sum is held in two parts. A double-double, kept by Knuth's TwoSum, takes nearly everything at the cost
 * of a few additions. What it cannot hold spills into a Kulisch superaccumulator, a fixed-point number
 * that is wide enough for every product of two doubles. */
#ifndef IB_MATH_EXACT_ACCUMULATOR_H
#define IB_MATH_EXACT_ACCUMULATOR_H

#include "math/scalar/scalar.h"

/* The unevaluated sum hi + lo. Once an infinity or a NaN has been added, hi alone is the sum. Starts as
 * zeros. */
typedef struct {
    double hi, lo;
} ib_double_double;

/* A limb is a 32-bit digit in a 64-bit integer, so carries can be put off. There are enough limbs for the
 * sum of 2^100 of the largest product. */
#define IB_LIMBS 138
#define IB_UNIT_LIMB 68

/* The sum of limb[k] * 2^(32 (k - IB_UNIT_LIMB)). A `load` of 0 means that it is unused, and so zero: the
 * limbs are cleared at first use. */
typedef struct {
    int64_t load; /* no limb exceeds load * 2^32 in magnitude */
    int64_t limb[IB_LIMBS];
} ib_superaccumulator;

/* Finite values from here on bypass the double-double, so that it cannot overflow. */
#define IB_DD_LIMIT 0x1p960

/* Knuth's TwoSum: a + b - sum exactly, where sum is the rounded a + b. */
IB_INLINE double ib_two_sum_error(double a, double b, double sum) {
    const double b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
}

/* Adds an x that is below IB_DD_LIMIT in magnitude, or not finite. Returns the remainder that the
 * double-double could not hold. */
IB_INLINE double ib_dd_add_small(ib_double_double *dd, double x) {
    const double hi = dd->hi + x, carry = ib_two_sum_error(dd->hi, x, hi);
    const double lo = dd->lo + carry, remainder = ib_two_sum_error(dd->lo, carry, lo);
    dd->hi = hi;
    dd->lo = lo;
    return remainder;
}

/* The same for any x. */
IB_INLINE double ib_dd_add(ib_double_double *dd, double x) {
    const bool huge = (ib_magnitude_f64(x) >= IB_DD_LIMIT) & ib_isfinite_f64(x);
    const double remainder = ib_dd_add_small(dd, huge ? 0 : x);
    return huge ? x : remainder;
}

/* Whether a remainder must go to the superaccumulator. A NaN need not: it means that the sum is no longer
 * finite. */
IB_INLINE bool ib_must_spill(double remainder) { return ib_magnitude_f64(remainder) > 0; }

IB_INLINE double ib_dd_low_part(ib_double_double dd) { return ib_isfinite_f64(dd.hi) ? dd.lo : 0; }

/* Propagates the carries, which leaves every limb but the last in [0, 2^32). Clears an unused
 * superaccumulator. */
IB_RARE void ib_superaccumulator_carry(ib_superaccumulator *superaccumulator) {
    int64_t carry = 0;
    IB_NO_UNROLL
    for (int k = 0; k < IB_LIMBS; k++) {
        const int64_t total = (superaccumulator->load ? superaccumulator->limb[k] : 0) + carry;
        superaccumulator->limb[k] = k == IB_LIMBS - 1 ? total : total & 0xffffffff;
        carry = total >> 32;
    }
    superaccumulator->load = 1;
}

#ifdef __CUDACC_RTC__
/* Threads add to a shared superaccumulator atomically. None of them may propagate its carries, so it takes
 * at most 2^31 additions. */
IB_INLINE void ib_superaccumulator_make_room(ib_superaccumulator *superaccumulator) {
    if (superaccumulator->load == 0) ib_superaccumulator_carry(superaccumulator);
}

IB_INLINE void ib_limb_add(int64_t *limb, int64_t x) {
    if (x) atomicAdd((uint64_t *)limb, (uint64_t)x);
}
#else
/* Makes sure that one more addition cannot overflow a limb. */
IB_INLINE void ib_superaccumulator_make_room(ib_superaccumulator *superaccumulator) {
    if (superaccumulator->load == 0 || superaccumulator->load >= 1 << 29)
        ib_superaccumulator_carry(superaccumulator);
    superaccumulator->load++;
}

IB_INLINE void ib_limb_add(int64_t *limb, int64_t x) { *limb += x; }
#endif

/* Adds or subtracts bits * 2^exponent. ib_superaccumulator_make_room must come first. */
IB_INLINE void ib_limbs_add_bits(ib_superaccumulator *superaccumulator, uint64_t bits, int exponent,
                                 bool negative) {
    const int position = exponent + 32 * IB_UNIT_LIMB;
    const uint64_t upper = bits >> (32 - position % 32);
    const int64_t sign = negative ? -1 : 1;
    int64_t *limb = superaccumulator->limb + position / 32;
    ib_limb_add(limb, sign * (int64_t)(bits << position % 32 & 0xffffffff));
    ib_limb_add(limb + 1, sign * (int64_t)(upper & 0xffffffff));
    ib_limb_add(limb + 2, sign * (int64_t)(upper >> 32));
}

IB_RARE void ib_superaccumulator_add_bits(ib_superaccumulator *superaccumulator, uint64_t bits, int exponent,
                                          bool negative) {
    ib_superaccumulator_make_room(superaccumulator);
    ib_limbs_add_bits(superaccumulator, bits, exponent, negative);
}

/* A finite |x| is ib_whole_significand(x) * 2^ib_last_place(x). */
IB_INLINE uint64_t ib_whole_significand(double x) {
    return (ib_bits_f64(x) & 0xfffffffffffffull) | (uint64_t)((ib_bits_f64(x) >> 52 & 0x7ff) != 0) << 52;
}

IB_INLINE int ib_last_place(double x) {
    const int field = (int)(ib_bits_f64(x) >> 52 & 0x7ff);
    return (field ? field : 1) - 1075;
}

/* These two take finite values. */
IB_RARE void ib_superaccumulator_add(ib_superaccumulator *superaccumulator, double x) {
    ib_superaccumulator_add_bits(superaccumulator, ib_whole_significand(x), ib_last_place(x), x < 0);
}

IB_RARE void ib_superaccumulator_add_product(ib_superaccumulator *superaccumulator, double a, double b) {
    const uint64_t x = ib_whole_significand(a), y = ib_whole_significand(b);
    const int exponent = ib_last_place(a) + ib_last_place(b);
    ib_superaccumulator_add_bits(superaccumulator, x * y, exponent, (a < 0) != (b < 0));
    ib_superaccumulator_add_bits(superaccumulator, ib_multiply_high(x, y), exponent + 64, (a < 0) != (b < 0));
}

/* Adds `other`, which must be in use. Each of its limbs is added in two halves, so this counts as two
 * additions. */
IB_RARE void ib_superaccumulator_merge(ib_superaccumulator *superaccumulator,
                                       const ib_superaccumulator *other) {
    ib_superaccumulator_make_room(superaccumulator);
    ib_superaccumulator_make_room(superaccumulator);
    IB_NO_UNROLL
    for (int k = 0; k < IB_LIMBS - 1; k++) {
        ib_limb_add(superaccumulator->limb + k, other->limb[k] & 0xffffffff);
        ib_limb_add(superaccumulator->limb + k + 1, other->limb[k] >> 32);
    }
    ib_limb_add(superaccumulator->limb + IB_LIMBS - 1, other->limb[IB_LIMBS - 1]);
}

/* Adds any x to an exact sum. */
IB_INLINE void ib_exact_add(ib_double_double *dd, ib_superaccumulator *superaccumulator, double x) {
    const double remainder = ib_dd_add(dd, x);
    if (ib_must_spill(remainder)) ib_superaccumulator_add(superaccumulator, remainder);
}

IB_INLINE void ib_exact_add_dd(ib_double_double *dd, ib_superaccumulator *superaccumulator,
                               ib_double_double other) {
    ib_exact_add(dd, superaccumulator, other.hi);
    ib_exact_add(dd, superaccumulator, ib_dd_low_part(other));
}

/* Whether a * b is finite and not 0, but too near an end of the range to be the sum of two doubles. */
IB_INLINE bool ib_product_is_extreme(double a, double b) {
    const double size = ib_magnitude_f64(a * b), x = ib_magnitude_f64(a), y = ib_magnitude_f64(b);
    const double smaller = x < y ? x : y, larger = x < y ? y : x;
    return ((size < 0x1p-900) & (smaller > 0)) | ((size >= IB_DD_LIMIT) & (larger < ib_inf_f64()));
}

/* TwoProduct: a * b as its rounded value and the rounding error, or zeros if ib_product_is_extreme. */
IB_INLINE ib_double_double ib_split_product(double a, double b) {
    const double rounded = a * b, error = ib_isfinite_f64(rounded) ? ib_fma_f64(a, b, -rounded) : 0;
    const bool extreme = ib_product_is_extreme(a, b);
    const ib_double_double product = {extreme ? 0 : rounded, extreme ? 0 : error};
    return product;
}

/* True if every partial sum of 2^count_bits float32 values is exact in double.
 * `largest` is the maximum of their magnitudes' bits, and `smallest` the minimum of those bits minus 1,
 * which wraps around for a zero and so leaves it out. */
IB_INLINE bool ib_double_holds_f32_sum(uint32_t largest, uint32_t smallest, int count_bits) {
    return (int)(largest >> 23) - (int)(smallest >> 23) + 24 + count_bits <= 53;
}

#endif
