/* Poisson and binomial counts: by inversion for a mean below 10, and otherwise by Hörmann's transformed
 * rejection (PTRS and BTRS, 1993). His squeeze is left out, since it saves nothing in a vector or a warp:
 * every proposal is tested against the true probability. A count is held as the mean's whole part plus an
 * offset, so it is exact beyond 2^53. */
#ifndef IB_MATH_SAMPLERS_COUNTS_H
#define IB_MATH_SAMPLERS_COUNTS_H

#include "math/samplers/deviance.h"
#include "math/samplers/schemes.h"
#include "math/samplers/stirling.h"

#define IB_SMALL_MEAN 10
#define IB_INVERSION_TERMS 48 /* the rest of a small mean's probabilities add up to less than 2^-57 */
#define IB_TWO_PI (4 * IB_HALF_PI_f64)

/* Converts a whole number below 2^51 in magnitude to two's complement. AVX2 has no instruction for that. */
IB_INLINE uint64_t ib_small_to_integer(double x) { return ib_bits_f64(x + 0x1.8p52) - ib_bits_f64(0x1.8p52); }

/* Converts a whole number in [0, 2^64). */
IB_INLINE uint64_t ib_large_to_integer(double x) {
    const double upper = ib_raw_floor_f64(x * 0x1p-32);
    return (ib_small_to_integer(upper) << 32) + ib_small_to_integer(ib_fma_f64(upper, -0x1p32, x));
}

/* Inversion by sequential search: how many terms can be subtracted from `rest` before it reaches 0. Term k
 * is rate^k / k!, and for a binomial also times n (n - 1) ... (n - k + 1). */
IB_INLINE uint64_t ib_sequential_search(double rest, double rate, bool is_binomial, double n) {
    double product = 1, weight = 1;
    uint64_t count = 0;
    IB_STEPS
    for (int k = 0; k < IB_INVERSION_TERMS; k++) {
        rest = ib_fma_f64(product, -weight, rest);
        IB_MAY_STOP_IF(rest <= 0);
        count += rest > 0;
        product *= is_binomial ? (n - k) * rate : rate;
        weight /= k + 1;
    }
    return count;
}

/* The error of Stirling's formula, log k! - (k + 1/2) log k + k - log(2π) / 2, for a whole k > 0. */
IB_INLINE double ib_stirling_error(double k) {
    const double reciprocal = 1 / k;
    return reciprocal * ib_stirling_polynomial(reciprocal * reciprocal);
}

/* The proposal is accepted if `level` is below `scale` times its probability. */
typedef struct {
    double offset, level, scale;
} ib_proposal;

/* Draws from Hörmann's hat function, with his parameters a and b. The height 1.13 + 1.9 / b is above his,
 * which falls up to 0.6% short of some Poisson probabilities. */
IB_INLINE ib_proposal ib_propose(const uint64_t *numbers, double a, double b, double centre) {
    const double u = ib_centred_unit(numbers[0]), edge = 0.5 - ib_magnitude_f64(u), square = edge * edge;
    const ib_proposal proposal = {ib_raw_floor_f64(ib_fma_f64(2 * a / edge + b, u, centre)),
                                  ib_open_unit(numbers[1]) * ib_fma_f64(b, 1.13, 1.9) * square,
                                  b * ib_fma_f64(b, square, a)};
    return proposal;
}

/* The acceptance test, for the probability exp(-exponent) / sqrt(spread). Both sides are squared. */
IB_INLINE bool ib_accepts(ib_proposal proposal, double exponent, double spread) {
    return proposal.level * proposal.level * spread <
           proposal.scale * proposal.scale * ib_exp_f64(-2 * exponent);
}

/* Parameter: the mean, at most 1.8446744e19, which keeps every count below 2^64. */
IB_INLINE bool ib_is_small_poisson(const double *parameters) { return parameters[0] < IB_SMALL_MEAN; }

/* Rounding may leave a uniform value near 1 beyond the sum of all terms, and then it is rejected. */
IB_INLINE bool ib_try_small_poisson(uint64_t *out, const uint64_t *numbers, const double *parameters) {
    *out =
        ib_sequential_search(ib_open_unit(numbers[0]) * ib_exp_f64(parameters[0]), parameters[0], false, 0);
    return *out < IB_INVERSION_TERMS;
}

IB_INLINE bool ib_try_large_poisson(uint64_t *out, const uint64_t *numbers, const double *parameters) {
    const double mean = parameters[0], whole = ib_raw_floor_f64(mean), fraction = mean - whole;
    const double b = ib_fma_f64(ib_root_f64(mean), 2.53, 0.931);
    const ib_proposal proposal = ib_propose(numbers, ib_fma_f64(b, 0.02483, -0.059), b, fraction + 0.43);
    const double k = whole + proposal.offset;
    const double exponent = ib_deviance(k, mean, proposal.offset - fraction) + ib_stirling_error(k);
    *out = ib_large_to_integer(whole) + ib_small_to_integer(proposal.offset);
    return (k >= 0) & ib_accepts(proposal, ib_pick(k > 0, exponent, mean), ib_at_least_f64(IB_TWO_PI * k, 1));
}

/* Parameters: two doubles that add up to n exactly, the second below 1024, and p. The samplers count the
 * rarer outcome, and ib_successes turns that into the result. */
IB_INLINE double ib_rarer_chance(const double *parameters) {
    return ib_at_most_f64(parameters[2], 1 - parameters[2]);
}

IB_INLINE uint64_t ib_successes(uint64_t rarer, const double *parameters) {
    const uint64_t n = ib_large_to_integer(parameters[0]) + ib_small_to_integer(parameters[1]);
    return ib_pick_bits(parameters[2] > 0.5, n - rarer, rarer);
}

IB_INLINE bool ib_is_small_binomial(const double *parameters) {
    return (parameters[0] + parameters[1]) * ib_rarer_chance(parameters) < IB_SMALL_MEAN;
}

IB_INLINE bool ib_try_small_binomial(uint64_t *out, const uint64_t *numbers, const double *parameters) {
    const double n = parameters[0] + parameters[1], p = ib_rarer_chance(parameters), odds = p / (1 - p);
    const double rest = ib_open_unit(numbers[0]) * ib_exp_f64(n * ib_log1p_f64(odds));
    const uint64_t count = ib_sequential_search(rest, odds, true, n);
    *out = ib_successes(count, parameters);
    return count < IB_INVERSION_TERMS;
}

/* The probability is in Loader's saddle-point form (2000), with k of the rarer outcome and j of the other.
 * Where either is 0, its deviance is its mean, and the factorials cancel. */
IB_INLINE bool ib_try_large_binomial(uint64_t *out, const uint64_t *numbers, const double *parameters) {
    const double n = parameters[0] + parameters[1], p = ib_rarer_chance(parameters);
    const double mean = n * p, other_mean = n - mean, whole = ib_raw_floor_f64(mean);
    const double fraction = ib_fma_f64(parameters[1], p, ib_fma_f64(parameters[0], p, -whole));
    const double b = ib_fma_f64(ib_root_f64(mean * (1 - p)), 2.53, 1.15);
    const double a = ib_fma_f64(p, 0.01, ib_fma_f64(b, 0.0248, -0.0873));
    const ib_proposal proposal = ib_propose(numbers, a, b, fraction + 0.5);
    const double k = whole + proposal.offset, j = n - k, excess = proposal.offset - fraction;
    const double k_part = ib_deviance(k, mean, excess), j_part = ib_deviance(j, other_mean, -excess);
    const double factorials = ib_stirling_error(k) + ib_stirling_error(j) - ib_stirling_error(n);
    const double fewer = k < j ? k : j;
    const double exponent =
        ib_pick(k > 0, k_part, mean) + ib_pick(j > 0, j_part, other_mean) + ib_pick(fewer > 0, factorials, 0);
    const double spread = IB_TWO_PI * k * j / n;
    *out = ib_successes(ib_large_to_integer(whole) + ib_small_to_integer(proposal.offset), parameters);
    return (fewer >= 0) & ib_accepts(proposal, exponent, ib_pick(fewer > 0, spread, 1));
}

#endif
