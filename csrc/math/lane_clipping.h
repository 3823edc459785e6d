/* Sigma clipping of a bundle (see lanes.h), by astropy's rules. What a sorted lane keeps is a span of it. */
#ifndef IB_MATH_LANE_CLIPPING_H
#define IB_MATH_LANE_CLIPPING_H

#include "math/lane_measures.h"

#define IB_MAD_TO_STD 1.482602218505602 /* 1 / the normal distribution's upper quartile */

typedef struct {
    ib_span kept;
    double low[IB_WIDTH], high[IB_WIDTH];
} ib_clipping;

/* Keeps the finite values within the bounds. With `again`, those that had gone may come back. */
IB_INLINE void ib_apply_bounds(const ib_bundle *bundle, ib_clipping *state, bool again) {
    ib_span *kept = &state->kept;
    IB_EACH_LANE {
        const ib_key from = ib_key_at_least(state->low[w]), to = ib_key_at_most(state->high[w]);
        kept->from[w] = again || from > kept->from[w] ? from : kept->from[w];
        kept->to[w] = again || to < kept->to[w] ? to : kept->to[w];
    }
    ib_span_locate(bundle, kept);
}

/* Returns whether any lane lost a value. One that did not would get the same bounds in every later round,
 * so it does not matter how long its neighbours go on. */
IB_INLINE bool ib_clip_once(const ib_bundle *bundle, const ib_lane_rule *rule, ib_clipping *state) {
    double centre[IB_WIDTH], spread[IB_WIDTH];
    int before[IB_WIDTH], lost = 0;
    ib_span_median(bundle, &state->kept, centre);
    if (rule->by_mad)
        ib_span_mad(bundle, &state->kept, centre, spread);
    else
        ib_span_std(bundle, &state->kept, centre, 0, spread);
    if (rule->about_mean) ib_span_sum(bundle, &state->kept, IB_SUM_VALUES, true, false, centre);
    const double to_std = rule->by_mad ? IB_MAD_TO_STD : 1, down = rule->sigma_lower, up = rule->sigma_upper;
    IB_EACH_LANE {
        before[w] = state->kept.count[w];
        const bool moves = before[w] > 0; /* a lane with nothing left keeps its bounds */
        state->low[w] = moves ? centre[w] - spread[w] * to_std * down : state->low[w];
        state->high[w] = moves ? centre[w] + spread[w] * to_std * up : state->high[w];
    }
    ib_apply_bounds(bundle, state, false);
    for (int w = 0; w < IB_WIDTH; w++) lost |= before[w] ^ state->kept.count[w];
    return lost;
}

IB_INLINE void ib_kept_total(const ib_bundle *bundle, const ib_span *kept, unsigned request, bool mean,
                             uint64_t *result) {
    const bool narrow = request & IB_NARROW;
    double total[IB_WIDTH], weight[IB_WIDTH];
    if (!(request & IB_WEIGHTED)) {
        ib_span_sum(bundle, kept, IB_SUM_VALUES, mean, narrow, total);
    } else {
        ib_span_sum(bundle, kept, IB_SUM_PRODUCTS, false, narrow && !mean, total);
        if (mean) {
            ib_span_sum(bundle, kept, IB_SUM_WEIGHTS, false, false, weight);
            IB_EACH_LANE total[w] /= weight[w];
        }
    }
    IB_EACH_LANE result[w] = ib_word(total[w]);
}

IB_INLINE void ib_lanes_clip(const ib_bundle *bundle, const ib_lane_rule *rule, unsigned request,
                             ib_result_row *results) {
    ib_clipping state;
    IB_EACH_LANE state.low[w] = state.high[w] = ib_nan_f64(), state.kept.from[w] = state.kept.to[w] = 0;
    ib_apply_bounds(bundle, &state, true);
    int64_t round = 0;
    IB_NO_UNROLL
    while (round < rule->rounds && ib_clip_once(bundle, rule, &state)) round++;
    if (rule->reapplies && round > 0) ib_apply_bounds(bundle, &state, true);

    IB_EACH_LANE {
        results[IB_LOW_BOUND][w] = ib_word(state.low[w]);
        results[IB_HIGH_BOUND][w] = ib_word(state.high[w]);
        results[IB_KEPT_COUNT][w] = ib_bits_f64(state.kept.count[w]);
    }
    if (ib_asks_for(request, IB_KEPT_MEDIAN) || ib_asks_for(request, IB_KEPT_STD)) {
        double median[IB_WIDTH], std[IB_WIDTH];
        ib_span_median(bundle, &state.kept, median);
        ib_span_std(bundle, &state.kept, median, rule->ddof, std);
        IB_EACH_LANE results[IB_KEPT_MEDIAN][w] = ib_word(median[w]),
                     results[IB_KEPT_STD][w] = ib_word(std[w]);
    }
    if (ib_asks_for(request, IB_KEPT_SUM))
        ib_kept_total(bundle, &state.kept, request, false, results[IB_KEPT_SUM]);
    if (ib_asks_for(request, IB_KEPT_MEAN))
        ib_kept_total(bundle, &state.kept, request, true, results[IB_KEPT_MEAN]);
}

#endif
