/* Sigma clipping (see sigma_clipping.h) of one line that is too long to be sorted. The back end measures what
 * is kept by passes over the line: an exact sum for the moments, and a selection for each median. */
#ifndef IB_MATH_ORDER_LONG_CLIPPING_H
#define IB_MATH_ORDER_LONG_CLIPPING_H

#define IB_WIDTH 1
#define IB_EACH_LANE for (int w = 0; w < 1; w++)

#include "math/exact/moments.h"
#include "math/order/sigma_clipping.h"

struct ib_kept {
    double count, median;
    double mad;                          /* is read only in a round that uses it */
    ib_superaccumulator squares, values; /* their sums */
    ib_superaccumulator spare[2];
};

IB_INLINE void ib_copy_superaccumulator(ib_superaccumulator *to, const ib_superaccumulator *from) {
    to->load = from->load;
    IB_NO_UNROLL
    for (int k = 0; k < IB_LIMBS && from->load; k++) to->limb[k] = from->limb[k];
}

/* The mean if the formula has one sum, and the std if it has two. */
IB_RARE double ib_kept_moment(ib_kept *kept, ib_formula formula) {
    const ib_sum nothing[2] = {{{0, 0}, {0, 0}}, {{0, 0}, {0, 0}}};
    if (formula.sums == 2) ib_copy_superaccumulator(kept->spare, &kept->squares);
    ib_copy_superaccumulator(kept->spare + formula.sums - 1, &kept->values);
    return ib_formula_exactly(nothing, kept->spare, kept->count, formula);
}

IB_INLINE double ib_exact_mean(ib_kept *kept, bool narrow) {
    const ib_formula formula = {1, false, true, narrow, false, 0};
    return ib_kept_moment(kept, formula);
}

IB_INLINE double ib_exact_std(ib_kept *kept, double ddof) {
    const ib_formula formula = {2, true, true, false, true, ddof};
    return ib_kept_moment(kept, formula);
}

IB_INLINE void ib_kept_median(ib_kept *kept, double *median) { *median = kept->median; }
IB_INLINE void ib_kept_mean(ib_kept *kept, double *mean) { *mean = ib_exact_mean(kept, false); }
IB_INLINE void ib_kept_mad(ib_kept *kept, const double *median, double *mad) {
    (void)median, *mad = kept->mad;
}
IB_INLINE void ib_kept_std(ib_kept *kept, const double *median, const double *centre, double *std) {
    (void)median, (void)centre, *std = ib_exact_std(kept, 0);
}

/* Whether the request is answered without measuring the final interval. */
IB_INLINE bool ib_bounds_suffice(const ib_clipping *state, unsigned request) {
    return state->is_final && !ib_asks_about_kept(request);
}

/* One of the results, once the clipping is over. There is no sum. */
IB_INLINE double ib_long_line_result(const ib_clipping *state, const ib_line_rule *rule, unsigned request,
                                     ib_kept *kept, int statistic) {
    switch (statistic) {
    case IB_LOW_BOUND: return ib_canonical_f64(*state->low);
    case IB_HIGH_BOUND: return ib_canonical_f64(*state->high);
    case IB_KEPT_MEAN: return ib_exact_mean(kept, request & IB_NARROW);
    case IB_KEPT_MEDIAN: return kept->median;
    case IB_KEPT_STD: return ib_exact_std(kept, rule->ddof);
    default: return kept->count;
    }
}

#endif
