/* The one rounding of an exact sum, after an exact division for the mean.
 *
 * Each function gives a double. With `narrow` it is rounded to odd, so that a cast to float32 or float16
 * gives the correctly rounded value; without, to nearest even. An exact zero is +0. Divisors are below 2^50.
 */
#ifndef IB_MATH_EXACT_ROUND_H
#define IB_MATH_EXACT_ROUND_H

#include "math/exact.h"

/* The neighbour of a finite, non-zero x on the side that `direction`'s sign gives. */
IB_INLINE double ib_neighbour(double x, double direction) {
    const uint64_t towards_zero = (ib_bits_f64(x) ^ ib_bits_f64(direction)) >> 63;
    return ib_from_bits_f64(ib_bits_f64(x) + 1 - 2 * towards_zero);
}

/* Of two neighbours, the one whose last bit is `bit`. */
IB_INLINE double ib_ending_in(uint64_t bit, double a, double b) {
    return (ib_bits_f64(a) & 1) == bit ? a : b;
}

IB_INLINE double ib_chain_round(ib_chain chain, bool narrow) {
    const double sum = chain.hi + chain.lo, error = ib_addition_error(chain.hi, chain.lo, sum);
    const double rounded = narrow && error != 0 ? ib_ending_in(1, sum, ib_neighbour(sum, error)) : sum;
    return ib_isfinite_f64(chain.hi) ? rounded : ib_settle_f64(chain.hi);
}

/* False where ib_chain_quotient's remainders could underflow. */
IB_INLINE bool ib_chain_can_divide(ib_chain chain) {
    const double size = ib_magnitude_f64(chain.hi + chain.lo);
    return !((size > 0) & (size < 0x1p-900));
}

IB_INLINE double ib_chain_quotient(ib_chain chain, double divisor, bool narrow) {
    const double sum = chain.hi + chain.lo, error = ib_addition_error(chain.hi, chain.lo, sum);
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
    return ib_isfinite_f64(chain.hi) ? rounded : ib_settle_f64(chain.hi);
}

/* Long division, a bit at a time. Spends the ledger, which must be in use. */
IB_RARE double ib_ledger_quotient(ib_ledger *ledger, uint64_t divisor, bool narrow) {
    int64_t *limb = ledger->limb;
    ib_ledger_carry(ledger);
    const bool negative = limb[IB_LIMBS - 1] < 0;
    if (negative) {
        IB_NO_UNROLL
        for (int k = 0; k < IB_LIMBS; k++) limb[k] = -limb[k];
        ib_ledger_carry(ledger);
    }
    int top = IB_LIMBS - 1;
    IB_NO_UNROLL
    while (top > 0 && limb[top] == 0) top--;

    /* Stops with 53 bits and a rounding bit, or one place below the smallest subnormal. */
    uint64_t quotient = 0, remainder = 0;
    int position = 32 * top + 31;
    IB_NO_UNROLL
    for (; quotient >> 53 == 0 && position >= -1; position--) {
        remainder = 2 * remainder + (position < 0 ? 0 : (uint64_t)limb[position / 32] >> position % 32 & 1);
        quotient = 2 * quotient + (remainder >= divisor);
        if (remainder >= divisor) remainder -= divisor;
    }
    if (position >= 0) remainder |= (uint64_t)limb[position / 32] << (63 - position % 32);
    IB_NO_UNROLL
    for (int k = 0; k < position / 32; k++) remainder |= (uint64_t)limb[k];

    const uint64_t half = quotient & 1, sticky = remainder != 0, significand = quotient >> 1;
    const uint64_t rounded =
        narrow ? significand | half | sticky : significand + (half & (sticky | significand));
    const int exponent = position + 2; /* the significand's leading bit adds the missing 1 */
    const uint64_t bits = exponent >= 2046 ? 0x7ff0000000000000ull : ((uint64_t)exponent << 52) + rounded;
    return ib_from_bits_f64(bits | (uint64_t)negative << 63);
}

/* (chain + ledger) / divisor. Spends the ledger. */
IB_INLINE double ib_exact_result(ib_chain chain, ib_ledger *ledger, int64_t divisor, bool narrow) {
    if (!ib_isfinite_f64(chain.hi) || (ledger->load == 0 && divisor == 1))
        return ib_chain_round(chain, narrow);
    if (ledger->load == 0 && ib_chain_can_divide(chain))
        return ib_chain_quotient(chain, (double)divisor, narrow);
    ib_ledger_add(ledger, chain.hi);
    ib_ledger_add(ledger, chain.lo);
    return ib_ledger_quotient(ledger, (uint64_t)divisor, narrow);
}

#endif
