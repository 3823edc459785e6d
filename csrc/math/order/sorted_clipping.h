/* Rejects the outliers of a batch of sorted lines (see order_statistics.h), by sigma clipping or by a forward
 * search, and measures what is kept. That is a span of each line.
 *
 * The back end also defines ib_estimate_std(batch, span, centre, std), which may always return false. If it
 * returns true, it has given a std that leads to the same span as ib_span_rough_std's would. */
#ifndef IB_MATH_ORDER_SORTED_CLIPPING_H
#define IB_MATH_ORDER_SORTED_CLIPPING_H

#include "math/order/forward_search.h"
#include "math/order/sigma_clipping.h"
#include "math/order/weighted_error.h"

struct ib_kept {
    ib_span span;
    const ib_batch *batch;
};

IB_INLINE bool ib_estimate_std(const ib_batch *batch, const ib_span *span, const double *centre, double *std);

IB_INLINE void ib_kept_median(ib_kept *kept, double *median) {
    ib_span_median(kept->batch, &kept->span, median);
}
IB_INLINE void ib_kept_mean(ib_kept *kept, double *mean) { ib_span_mean(kept->batch, &kept->span, mean); }
IB_INLINE void ib_kept_mad(ib_kept *kept, const double *median, double *mad) {
    ib_span_mad(kept->batch, &kept->span, median, mad);
}
IB_INLINE void ib_kept_std(ib_kept *kept, const double *median, const double *centre, double *std) {
    if (!ib_estimate_std(kept->batch, &kept->span, centre, std))
        ib_span_rough_std(kept->batch, &kept->span, median, std);
}

/* Starts from the span of the finite values. */
IB_INLINE void ib_sigma_clip(ib_kept *kept, const ib_line_rule *rule, ib_clipping *state) {
    ib_span *span = &kept->span;
    ib_clipping_start(state);
    IB_NO_UNROLL
    for (;;) {
        double count[IB_WIDTH];
        IB_EACH_LANE count[w] = span->count[w];
        if (!ib_clipping_advance(state, rule, kept, count)) return;
        IB_EACH_LANE span->from[w] = ib_key_at_least(state->least[w]);
        IB_EACH_LANE span->to[w] = ib_key_at_most(state->greatest[w]);
        ib_span_locate(kept->batch, span);
    }
}

/* Turns a rough std into one with this ddof. Returns whether that is as good as the exact std. */
IB_INLINE bool ib_finish_rough_std(const ib_batch *batch, const ib_span *span, double ddof, double *std) {
    if (ddof != 0) {
        IB_EACH_LANE {
            const double n = span->count[w];
            std[w] = ib_either_f64(n > ddof, ib_nan_f64(), std[w] * ib_root_f64(n / (n - ddof)));
        }
    }
    return ib_rough_std_suffices(batch, std);
}

/* Fills in the results that are asked for, each as exact as its dtype can show. */
IB_INLINE void ib_report_span(const ib_batch *batch, const ib_span *span, double ddof, unsigned request,
                              ib_result_row *results) {
    const bool mean = ib_asks_for(request, IB_KEPT_MEAN), narrow = request & IB_NARROW;
    const bool weighted = request & IB_WEIGHTED, is_alone = ib_team_size(batch) == 1;
    const bool has_rough_std = request & IB_FLOAT32_STD && is_alone;
    double total[IB_WIDTH], median[IB_WIDTH], std[IB_WIDTH];
    bool has_total = false;
    if (ib_asks_for(request, IB_KEPT_MEDIAN) || (IB_KEY_BITS == 64 && has_rough_std)) {
        ib_span_median(batch, span, median);
        IB_EACH_LANE results[IB_KEPT_MEDIAN][w] = ib_word(median[w]);
        if (IB_KEY_BITS == 64 && has_rough_std) ib_span_rough_std(batch, span, median, std);
    }
    if (IB_KEY_BITS == 32 && is_alone) has_total = ib_span_plain_moments(batch, span, mean, total, std);
    if (mean || ib_asks_for(request, IB_KEPT_SUM)) {
        if (weighted)
            ib_span_weighted_sum(batch, span, mean, narrow, total);
        else if (!has_total)
            ib_span_exact_sum(batch, span, mean, narrow, total);
        if (!mean) ib_rescale_sum(batch, span, weighted, total);
        IB_EACH_LANE results[IB_KEPT_SUM][w] = results[IB_KEPT_MEAN][w] = ib_word(total[w]);
    }
    if (ib_asks_for(request, IB_KEPT_STD)) {
        if (!has_rough_std || !ib_finish_rough_std(batch, span, ddof, std))
            ib_span_std(batch, span, ddof, std);
        IB_EACH_LANE results[IB_KEPT_STD][w] = ib_word(std[w]);
    }
    IB_EACH_LANE results[IB_KEPT_COUNT][w] = ib_bits_f64(span->count[w]);
}

/* `limits` is the device's copy of the rule's. A forward search's bounds hold just what it keeps. */
IB_INLINE void ib_lines_clip(const ib_batch *batch, const ib_line_rule *rule, const ib_search_limits *limits,
                             unsigned request, ib_result_row *results) {
    ib_kept kept;
    kept.batch = batch;
    IB_EACH_LANE kept.span.from[w] = -IB_INFINITE_KEY, kept.span.to[w] = IB_INFINITE_KEY - 1;
    ib_span_locate(batch, &kept.span);
    if (request & IB_SEARCHES) {
        ib_search_forward(batch, limits, &kept.span);
        if (ib_asks_for(request, IB_LOW_BOUND) || ib_asks_for(request, IB_HIGH_BOUND)) {
            IB_EACH_LANE results[IB_LOW_BOUND][w] = ib_word(ib_value_of_key(kept.span.from[w]));
            IB_EACH_LANE results[IB_HIGH_BOUND][w] = ib_word(ib_value_of_key(kept.span.to[w]));
        }
    } else {
        ib_clipping state;
        ib_sigma_clip(&kept, rule, &state);
        IB_EACH_LANE results[IB_LOW_BOUND][w] = ib_word(state.low[w]);
        IB_EACH_LANE results[IB_HIGH_BOUND][w] = ib_word(state.high[w]);
    }
    if (ib_asks_about_kept(request)) ib_report_span(batch, &kept.span, rule->ddof, request, results);
    if (ib_asks_for(request, IB_KEPT_ERROR)) {
        double error[IB_WIDTH];
        const bool mean = ib_asks_for(request, IB_KEPT_MEAN);
        ib_span_weighted_error(batch, &kept.span, mean, rule->inverse_variance, error);
        IB_EACH_LANE results[IB_KEPT_ERROR][w] = ib_word(error[w]);
    }
}

#endif
