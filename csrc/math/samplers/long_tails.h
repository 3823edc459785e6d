/* Geometric and Zipf counts. Their tails reach past 2^53, where a double has no low bits, so those are drawn
 * apart; and past 2^64, where the count is IB_TOO_MANY. */
#ifndef IB_MATH_SAMPLERS_LONG_TAILS_H
#define IB_MATH_SAMPLERS_LONG_TAILS_H

#include "math/samplers/counts.h"
#include "math/samplers/normal.h"

#define IB_TOO_MANY (~(uint64_t)0)

/* Parameter: p, in (0, 1]. The failures before the first success are the whole part of an exponential of this
 * rate. */
IB_INLINE double ib_geometric_rate(const double *parameters) { return -ib_log1p_f64(-parameters[0]); }

IB_INLINE bool ib_is_small_geometric(const double *parameters) { return parameters[0] >= 0x1p-20; }

IB_INLINE bool ib_try_small_geometric(uint64_t *out, const uint64_t *numbers, const double *parameters) {
    const double failures = ib_exponential_f64(numbers[0]) / ib_geometric_rate(parameters);
    *out = ib_small_to_integer(ib_raw_floor_f64(failures)) + 1;
    return true;
}

/* An exponential has no memory, so its quotient and its remainder by 2^32 are independent. */
IB_INLINE bool ib_try_large_geometric(uint64_t *out, const uint64_t *numbers, const double *parameters) {
    const double rate = ib_geometric_rate(parameters), coarse = rate * 0x1p32;
    const double quotient = ib_raw_floor_f64(ib_exponential_f64(numbers[0]) / coarse);
    const double remainder = -ib_log1p_f64(ib_open_unit(numbers[1]) * ib_expm1_f64(-coarse)) / rate;
    const uint64_t failures = ib_small_to_integer(quotient) << 32 |
                              ib_small_to_integer(ib_raw_floor_f64(ib_pick_smaller(remainder, 0x1p32 - 1)));
    *out = ib_pick_bits((quotient < 0x1p32) & (failures != IB_TOO_MANY), failures + 1, IB_TOO_MANY);
    return true;
}

/* Parameter: a, above 1. Devroye's rejection from the whole part of a Pareto value (1986), with both sides of
 * his test in a form that neither overflows nor cancels. A count keeps its leading 32 bits, over which its
 * probability is level, and the rest are uniform. */
IB_INLINE bool ib_try_zipf(uint64_t *out, const uint64_t *numbers, const double *parameters) {
    const double power = parameters[0] - 1;
    const double k =
        ib_raw_floor_f64(ib_exp_f64(ib_pick_smaller(ib_exponential_f64(numbers[0]) / power, 50)));
    const double step = ib_from_bits_f64(ib_bits_f64(ib_pick_larger(k * 0x1p-31, 1)) >> 52 << 52);
    const uint64_t low_bits = ib_small_to_integer(step) - 1;
    *out = ib_pick_bits(k < 0x1p64, ib_large_to_integer(k) ^ (numbers[1] & low_bits), IB_TOO_MANY);
    return ib_open_unit(numbers[1]) * k * ib_expm1_f64(-power * ib_log1p_f64(1 / k)) >=
           ib_expm1_f64(-power * IB_LN2_f64);
}

#endif
