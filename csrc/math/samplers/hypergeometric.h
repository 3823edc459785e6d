/* Hypergeometric counts, by the two methods of counts.h, and with the hat of its Poisson sampler.
 *
 * Parameters: the good items, the bad ones and the sample's size. All are whole, and the population is below
 * 2^53. The items fall into a table of two by two cells: good or bad, and taken or left. The samplers count
 * the cell with the least mean, which may be 0, and ib_good_taken turns that into the result. */
#ifndef IB_MATH_SAMPLERS_HYPERGEOMETRIC_H
#define IB_MATH_SAMPLERS_HYPERGEOMETRIC_H

#include "math/samplers/counts.h"

/* The totals of that cell's row and column, the opposite cell's excess over it, and its mean. */
typedef struct {
    double total, row, column, excess, mean;
} ib_urn;

IB_INLINE ib_urn ib_urn_of(const double *parameters) {
    const double total = parameters[0] + parameters[1], row = ib_pick_smaller(parameters[0], parameters[1]);
    const double column = ib_pick_smaller(parameters[2], total - parameters[2]);
    const ib_urn urn = {total, row, column, total - row - column, row * column / ib_pick_larger(total, 1)};
    return urn;
}

IB_INLINE uint64_t ib_good_taken(double k, ib_urn urn, const double *parameters) {
    const double taken = ib_pick(parameters[2] > urn.column, urn.row - k, k);
    return ib_large_to_integer(ib_pick(parameters[0] > urn.row, parameters[2] - taken, taken));
}

/* A probability of exp(-exponent) sqrt(above / below), in Loader's saddle-point form (2000). */
typedef struct {
    double exponent, above, below;
} ib_saddle_point;

/* Multiplies by what n! has beyond (n / e)^n. */
IB_INLINE void ib_times_margin(ib_saddle_point *p, double n) {
    p->exponent -= ib_pick(n > 0, ib_stirling_error(n), 0);
    p->above *= ib_pick_larger(IB_TWO_PI * n, 1);
}

/* Multiplies by the Poisson probability of n, which is `excess` above its mean. */
IB_INLINE void ib_times_cell(ib_saddle_point *p, double n, double mean, double excess) {
    p->exponent += ib_pick(n > 0, ib_deviance(n, mean, excess) + ib_stirling_error(n), mean);
    p->below *= ib_pick_larger(IB_TWO_PI * n, 1);
}

/* The factorials of the four margins, over those of the four cells and the total. */
IB_INLINE ib_saddle_point ib_hypergeometric_chance(ib_urn urn, double k) {
    ib_saddle_point p = {0, 1, 1};
    ib_times_margin(&p, urn.row);
    ib_times_margin(&p, urn.column);
    ib_times_margin(&p, urn.total - urn.row);
    ib_times_margin(&p, urn.total - urn.column);
    ib_times_cell(&p, k, urn.mean, k - urn.mean);
    ib_times_cell(&p, urn.row - k, urn.row - urn.mean, urn.mean - k);
    ib_times_cell(&p, urn.column - k, urn.column - urn.mean, urn.mean - k);
    ib_times_cell(&p, urn.excess + k, urn.excess + urn.mean, k - urn.mean);
    p.exponent += ib_pick(urn.total > 0, ib_stirling_error(urn.total), 0);
    p.below *= ib_pick_larger(IB_TWO_PI * urn.total, 1);
    return p;
}

IB_INLINE bool ib_is_small_hypergeometric(const double *parameters) {
    return ib_urn_of(parameters).mean < IB_SMALL_MEAN;
}

/* As ib_sequential_search, but what is left is multiplied by each term's denominator, to save a division. */
IB_INLINE bool ib_try_small_hypergeometric(uint64_t *out, const uint64_t *numbers, const double *parameters) {
    const ib_urn urn = ib_urn_of(parameters);
    const ib_saddle_point none = ib_hypergeometric_chance(urn, 0);
    const double unit = 1 / (urn.excess + 1);
    double rest = ib_open_unit(numbers[0]) * ib_exp_f64(none.exponent) * ib_root_f64(none.below / none.above);
    double term = 1, count = 0;
    IB_STEPS
    for (int k = 0; k < IB_INVERSION_TERMS; k++) {
        rest -= term;
        IB_MAY_STOP_IF(rest <= 0);
        count += ib_pick(rest > 0, 1, 0);
        term *= (urn.row - k) * (urn.column - k) * unit;
        rest *= (k + 1) * ib_fma_f64(unit, k, 1);
    }
    *out = ib_good_taken(count, urn, parameters);
    return count < IB_INVERSION_TERMS;
}

IB_INLINE bool ib_try_large_hypergeometric(uint64_t *out, const uint64_t *numbers, const double *parameters) {
    const ib_urn urn = ib_urn_of(parameters);
    const double variance =
        urn.mean * (urn.total - urn.row) * (urn.total - urn.column) / (urn.total * (urn.total - 1));
    const double b = ib_fma_f64(ib_root_f64(variance), 2.53, 1.15), whole = ib_raw_floor_f64(urn.mean);
    const ib_proposal proposal =
        ib_propose(numbers, ib_fma_f64(b, 0.02483, -0.059), b, urn.mean - whole + 0.5);
    const double k = whole + proposal.offset;
    const ib_saddle_point p = ib_hypergeometric_chance(urn, k);
    *out = ib_good_taken(k, urn, parameters);
    return (k >= 0) & (k <= urn.row) & (k <= urn.column) &
           ib_accepts(proposal, p.exponent, p.below / p.above);
}

#endif
