/* Sigma clipping of a batch (see order_statistics.h), by astropy's rules or by a forward search. What a
 * sorted line keeps is a span of it. */
#ifndef IB_MATH_ORDER_SIGMA_CLIPPING_H
#define IB_MATH_ORDER_SIGMA_CLIPPING_H

#include "math/order/forward_search.h"
#include "math/order/sums.h"

#define IB_MAD_TO_STD 1.482602218505602 /* 1 / the normal distribution's upper quartile */

typedef struct {
    ib_span kept;
    double low[IB_WIDTH], high[IB_WIDTH];
    double median[IB_WIDTH], std[IB_WIDTH]; /* of what is kept; the std is rough */
} ib_clipping;

/* Keeps the finite values within the bounds. With `again`, those that had gone may come back.
 * Returns whether that changed any line. */
IB_INLINE bool ib_apply_bounds(const ib_batch *batch, ib_clipping *state, bool again) {
    ib_span *kept = &state->kept;
    int first[IB_WIDTH], count[IB_WIDTH], changed = 0;
    IB_EACH_LANE {
        const ib_key from = ib_key_at_least(state->low[w]), to = ib_key_at_most(state->high[w]);
        kept->from[w] = again | (from > kept->from[w]) ? from : kept->from[w];
        kept->to[w] = again | (to < kept->to[w]) ? to : kept->to[w];
        first[w] = kept->first[w], count[w] = kept->count[w];
    }
    ib_span_locate(batch, kept);
    for (int w = 0; w < IB_WIDTH; w++) changed |= (first[w] ^ kept->first[w]) | (count[w] ^ kept->count[w]);
    return changed;
}

IB_INLINE void ib_set_bounds(const ib_batch *batch, const ib_line_rule *rule, ib_clipping *state) {
    double centre[IB_WIDTH], spread[IB_WIDTH];
    IB_EACH_LANE centre[w] = state->median[w], spread[w] = state->std[w];
    if (rule->by_mad) ib_span_mad(batch, &state->kept, state->median, spread);
    if (rule->about_mean) ib_span_sum(batch, &state->kept, true, false, centre);
    const double to_std = rule->by_mad ? IB_MAD_TO_STD : 1, down = rule->sigma_lower, up = rule->sigma_upper;
    IB_EACH_LANE {
        const bool moves = state->kept.count[w] > 0; /* a line with nothing left keeps its bounds */
        state->low[w] = moves ? centre[w] - spread[w] * to_std * down : state->low[w];
        state->high[w] = moves ? centre[w] + spread[w] * to_std * up : state->high[w];
    }
}

/* A line that lost nothing would get the same bounds in every later round, so it does not matter how long its
 * neighbours go on. */
IB_INLINE void ib_clip(const ib_batch *batch, const ib_line_rule *rule, bool searches,
                       const ib_search_limits *limits, ib_clipping *state) {
    ib_span *kept = &state->kept;
    IB_EACH_LANE {
        state->low[w] = state->high[w] = state->std[w] = ib_nan_f64();
        kept->from[w] = -IB_INFINITE_KEY, kept->to[w] = IB_INFINITE_KEY - 1;
    }
    ib_span_locate(batch, kept);
    if (searches) {
        ib_search_forward(batch, kept, limits, state->low, state->high);
        ib_apply_bounds(batch, state, false);
    }
    bool done = searches || rule->rounds == 0;
    IB_NO_UNROLL
    for (int64_t round = 1;; round++) {
        ib_span_median(batch, kept, state->median);
        if (done || !rule->by_mad) ib_span_rough_std(batch, kept, state->median, state->std);
        if (done) return;
        ib_set_bounds(batch, rule, state);
        bool changed = ib_apply_bounds(batch, state, false);
        done = !changed || round == rule->rounds;
        if (done && rule->reapplies && round > 1) changed |= ib_apply_bounds(batch, state, true);
        if (!changed && !rule->by_mad) return;
    }
}

/* Makes the std as exact as its dtype can show. */
IB_INLINE void ib_kept_std(const ib_batch *batch, double ddof, unsigned request, ib_clipping *state) {
    if (ddof != 0) {
        IB_EACH_LANE {
            const double n = state->kept.count[w];
            state->std[w] = n > ddof ? state->std[w] * ib_root_f64(n / (n - ddof)) : ib_nan_f64();
        }
    }
    if (!(request & IB_FLOAT32_STD) || !ib_rough_std_suffices(batch, state->std))
        ib_span_std(batch, &state->kept, ddof, state->std);
}

/* `limits` is the device's copy of the rule's. */
IB_INLINE void ib_lines_clip(const ib_batch *batch, const ib_line_rule *rule, const ib_search_limits *limits,
                             unsigned request, ib_result_row *results) {
    ib_clipping state;
    ib_clip(batch, rule, request & IB_SEARCHES, limits, &state);
    const bool mean = ib_asks_for(request, IB_KEPT_MEAN);
    if (mean || ib_asks_for(request, IB_KEPT_SUM)) {
        double total[IB_WIDTH];
        if (request & IB_WEIGHTED)
            ib_span_weighted_sum(batch, &state.kept, mean, request & IB_NARROW, total);
        else
            ib_span_sum(batch, &state.kept, mean, request & IB_NARROW, total);
        if (!mean) ib_rescale_sum(batch, &state.kept, request & IB_WEIGHTED, total);
        IB_EACH_LANE results[IB_KEPT_SUM][w] = results[IB_KEPT_MEAN][w] = ib_word(total[w]);
    }
    if (ib_asks_for(request, IB_KEPT_STD)) ib_kept_std(batch, rule->ddof, request, &state);
    IB_EACH_LANE {
        results[IB_LOW_BOUND][w] = ib_word(state.low[w]);
        results[IB_HIGH_BOUND][w] = ib_word(state.high[w]);
        results[IB_KEPT_COUNT][w] = ib_bits_f64(state.kept.count[w]);
        results[IB_KEPT_MEDIAN][w] = ib_word(state.median[w]);
        results[IB_KEPT_STD][w] = ib_word(state.std[w]);
    }
}

#endif
