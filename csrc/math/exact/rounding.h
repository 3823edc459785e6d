/* The one rounding of an exact sum, or of its exact quotient for a mean.
 *
 * Each function gives a double, rounded to nearest even. With `narrow` it is rounded to odd instead, so
 * that a later cast to float32 or float16 is still correctly rounded (Boldo and Melquiond). An exact zero
 * is +0. Divisors are whole numbers below 2^50, times a power of two. */
#ifndef IB_MATH_EXACT_ROUNDING_H
#define IB_MATH_EXACT_ROUNDING_H

#include "math/exact/accumulator.h"

/* The neighbour of a finite, non-zero x on the side that `direction`'s sign gives. */
IB_INLINE double ib_neighbour(double x, double direction) {
    const uint64_t towards_zero = (ib_bits_f64(x) ^ ib_bits_f64(direction)) >> 63;
    return ib_from_bits_f64(ib_bits_f64(x) + 1 - 2 * towards_zero);
}

/* Of two neighbours, the one whose last bit is `bit`. */
IB_INLINE double ib_ending_in(uint64_t bit, double a, double b) {
    return (ib_bits_f64(a) & 1) == bit ? a : b;
}

IB_INLINE double ib_dd_round(ib_double_double dd, bool narrow) {
    const double sum = dd.hi + dd.lo, error = ib_two_sum_error(dd.hi, dd.lo, sum);
    const double rounded = narrow && error != 0 ? ib_ending_in(1, sum, ib_neighbour(sum, error)) : sum;
    return ib_isfinite_f64(dd.hi) ? rounded : ib_canonical_f64(dd.hi);
}

/* False where ib_dd_quotient's remainders could underflow. */
IB_INLINE bool ib_dd_can_divide(ib_double_double dd) {
    const double size = ib_magnitude_f64(dd.hi + dd.lo);
    return !((size > 0) & (size < 0x1p-900));
}

/* dd / divisor, correctly rounded. */
IB_INLINE double ib_dd_quotient(ib_double_double dd, double divisor, bool narrow) {
    const double sum = dd.hi + dd.lo, error = ib_two_sum_error(dd.hi, dd.lo, sum);
    const double rough = sum / divisor;
    const double close = rough + (ib_fma_f64(-rough, divisor, sum) + error) / divisor;
    /* The true quotient is close + (left + error) / divisor, short of the neighbour on that side.
     * `left` and the halfway mark are small multiples of a quarter of the last place, so they and their
     * difference are exact, and adding `error` keeps the true sign. */
    const double left = ib_fma_f64(-close, divisor, sum), side = left + error;
    const double other = ib_neighbour(close, side);
    const double past_half = (left - (other - close) * 0.5 * divisor) + error;
    const double beyond = side > 0 ? past_half : -past_half;
    const double nearest = beyond > 0 ? other : beyond < 0 ? close : ib_ending_in(0, close, other);
    const double rounded = side == 0 ? close : narrow ? ib_ending_in(1, close, other) : nearest;
    return ib_isfinite_f64(dd.hi) ? rounded : ib_canonical_f64(dd.hi);
}

/* Propagates the carries, and replaces the value by its magnitude. Returns whether it was negative. */
IB_RARE bool ib_superaccumulator_take_sign(ib_superaccumulator *superaccumulator) {
    ib_superaccumulator_carry(superaccumulator);
    if (superaccumulator->limb[IB_LIMBS - 1] >= 0) return false;
    IB_NO_UNROLL
    for (int k = 0; k < IB_LIMBS; k++) superaccumulator->limb[k] = -superaccumulator->limb[k];
    ib_superaccumulator_carry(superaccumulator);
    return true;
}

/* The leading bits of a number: ±bits * 2^exponent. `bits` is 0, or has 55 bits: a significand of 53, the
 * rounding bit and the sticky bit. */
typedef struct {
    uint64_t bits;
    int exponent;
    bool negative;
} ib_leading;

/* The superaccumulator divided by a * b, both below 2^63, by restoring division. Overwrites the
 * superaccumulator. */
IB_RARE ib_leading ib_superaccumulator_divide(ib_superaccumulator *superaccumulator, uint64_t a, uint64_t b) {
    const int64_t *limb = superaccumulator->limb;
    ib_leading result = {0, 0, ib_superaccumulator_take_sign(superaccumulator)};
    int top = IB_LIMBS - 1;
    IB_NO_UNROLL
    while (top > 0 && limb[top] == 0) top--;
    if (limb[top] == 0) return result;

    const uint64_t divisor_high = ib_multiply_high(a, b), divisor_low = a * b;
    uint64_t high = 0, low = 0; /* of the remainder */
    int position = 32 * top + 31;
    IB_NO_UNROLL
    for (; result.bits >> 54 == 0; position--) {
        high = 2 * high + (low >> 63);
        low = 2 * low + (position < 0 ? 0 : (uint64_t)limb[position / 32] >> position % 32 & 1);
        const uint64_t borrowed = divisor_high + (low < divisor_low), fits = high >= borrowed;
        result.bits = 2 * result.bits + fits;
        high -= fits * borrowed;
        low -= fits * divisor_low;
    }
    if (position >= 0) low |= (uint64_t)limb[position / 32] << (63 - position % 32);
    IB_NO_UNROLL
    for (int k = 0; k < position / 32; k++) low |= (uint64_t)limb[k];
    result.bits |= (high | low) != 0;
    result.exponent = position + 1 - 32 * IB_UNIT_LIMB;
    return result;
}

IB_RARE double ib_leading_round(ib_leading x, bool narrow) {
    /* The biased exponent less 1, which the significand's leading bit adds back. */
    const int field = x.exponent + 1076;
    if (x.bits == 0) return 0;
    const int dropped = field >= 0 ? 2 : field > -60 ? 2 - field : 62;
    const uint64_t significand = x.bits >> dropped, half = x.bits >> (dropped - 1) & 1;
    const uint64_t sticky = x.bits << (65 - dropped) != 0;
    const uint64_t rounded =
        narrow ? significand | half | sticky : significand + (half & (sticky | significand));
    const uint64_t bits =
        field >= 2046 ? 0x7ff0000000000000ull : ((uint64_t)(field > 0 ? field : 0) << 52) + rounded;
    return ib_from_bits_f64(bits | (uint64_t)x.negative << 63);
}

#endif
