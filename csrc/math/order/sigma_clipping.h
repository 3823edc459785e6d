/* The rule of sigma clipping, which is astropy's, for IB_WIDTH lines at once and for lines of any length.
 *
 * What a line keeps is its finite values within an interval. The caller counts those, and calls
 * ib_clipping_advance, until that returns false. How they are counted and measured depends on the line:
 * sorted_clipping.h has that for sorted lines, and long_clipping.h for the others. */
#ifndef IB_MATH_ORDER_SIGMA_CLIPPING_H
#define IB_MATH_ORDER_SIGMA_CLIPPING_H

#include "math/order/choices.h"
#include "math/order/request.h"

#define IB_MAD_TO_STD 1.482602218505602 /* 1 / the normal distribution's upper quartile */

typedef struct {
    double least[IB_WIDTH], greatest[IB_WIDTH]; /* the interval; both ends are in it */
    double low[IB_WIDTH], high[IB_WIDTH];       /* the last round's bounds; a NaN is no bound */
    double count[IB_WIDTH];                     /* of the values that the last round measured */
    int64_t rounds;                             /* so far */
    bool is_final;                              /* the interval will not move again */
} ib_clipping;

/* The values in the intervals. Whoever includes this file defines the type and these measures of it. */
typedef struct ib_kept ib_kept;
IB_INLINE void ib_kept_median(ib_kept *kept, double *median);
IB_INLINE void ib_kept_mean(ib_kept *kept, double *mean);
IB_INLINE void ib_kept_mad(ib_kept *kept, const double *median, double *mad);
IB_INLINE void ib_kept_std(ib_kept *kept, const double *median, const double *centre, double *std);

IB_INLINE void ib_clipping_start(ib_clipping *state) {
    IB_EACH_LANE {
        state->least[w] = -ib_inf_f64(), state->greatest[w] = ib_inf_f64();
        state->low[w] = state->high[w] = ib_nan_f64();
        state->count[w] = -1;
    }
    state->rounds = 0, state->is_final = false;
}

/* A line that lost nothing gets the same bounds in every later round, so it does not matter how long the
 * other lines go on. */
IB_INLINE bool ib_clipping_needs_round(const ib_clipping *state, const ib_line_rule *rule,
                                       const double *count) {
    uint64_t lost = 0;
    for (int w = 0; w < IB_WIDTH; w++) lost |= ib_bits_f64(count[w]) ^ ib_bits_f64(state->count[w]);
    return lost && !state->is_final && state->rounds < rule->rounds;
}

/* With `restarts`, values that have gone may come back. */
IB_INLINE void ib_apply_bounds(ib_clipping *state, bool restarts) {
    IB_EACH_LANE {
        const double least = restarts ? -ib_inf_f64() : state->least[w], low = state->low[w];
        const double greatest = restarts ? ib_inf_f64() : state->greatest[w], high = state->high[w];
        state->least[w] = IB_LARGER(low, least), state->greatest[w] = IB_SMALLER(high, greatest);
    }
}

IB_INLINE void ib_clipping_round(ib_clipping *state, const ib_line_rule *rule, ib_kept *kept,
                                 const double *count) {
    double median[IB_WIDTH], centre[IB_WIDTH], spread[IB_WIDTH];
    ib_kept_median(kept, median);
    IB_EACH_LANE centre[w] = median[w];
    if (rule->about_mean) ib_kept_mean(kept, centre);
    if (rule->by_mad)
        ib_kept_mad(kept, median, spread);
    else
        ib_kept_std(kept, median, centre, spread);
    const double to_std = rule->by_mad ? IB_MAD_TO_STD : 1, down = rule->sigma_lower, up = rule->sigma_upper;
    IB_EACH_LANE {
        const bool moves = count[w] > 0; /* a line with nothing left keeps its bounds */
        state->low[w] = ib_either_f64(moves, state->low[w], centre[w] - spread[w] * to_std * down);
        state->high[w] = ib_either_f64(moves, state->high[w], centre[w] + spread[w] * to_std * up);
        state->count[w] = count[w];
    }
    ib_apply_bounds(state, false);
    state->rounds++;
}

/* `count` is that of the values in each interval. Returns whether the intervals may have moved. If not, the
 * clipping is over. */
IB_INLINE bool ib_clipping_advance(ib_clipping *state, const ib_line_rule *rule, ib_kept *kept,
                                   const double *count) {
    if (state->is_final) return false;
    const bool needs_round = ib_clipping_needs_round(state, rule, count);
    if (needs_round) ib_clipping_round(state, rule, kept, count);
    state->is_final = !needs_round || state->rounds == rule->rounds;
    const bool reapplies = state->is_final && rule->reapplies && state->rounds > 1;
    if (reapplies) ib_apply_bounds(state, true);
    return needs_round || reapplies;
}

#endif
