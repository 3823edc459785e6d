/* The standard error of the weighted mean or sum of a span of each line in a batch (see sums.h).
 *
 * With p a value's share of the weight and r its residual, the mean's variance is estimated as
 * sum(c r²) / (1 + sum(c)), with c = p² / (1 - 2p). That is unbiased whatever each value's noise is (Hartley,
 * Rao and Kiefer 1969). No such estimate exists if one value has over half the weight. If the weights are
 * known to be inverse variances, it is sum(c r²) with c = p² / (1 - p) (Horn, Horn and Duncan 1975). */
#ifndef IB_MATH_ORDER_WEIGHTED_ERROR_H
#define IB_MATH_ORDER_WEIGHTED_ERROR_H

#include "math/order/sums.h"

#define IB_LEAST_GAP 0x1p-40 /* a denominator of c is lost in rounding below this */

/* The back end defines IB_EACH_ADDEND_IN_ORDER(batch), which loops k upwards over the whole of a line. */
IB_INLINE void ib_span_weighted_error(const ib_batch *batch, const ib_span *span, bool mean,
                                      bool inverse_variance, double *error) {
    double all[IB_WIDTH], total[IB_WIDTH], heaviest[IB_WIDTH], origin[IB_WIDTH], size[IB_WIDTH];
    IB_EACH_LANE all[w] = total[w] = heaviest[w] = origin[w] = 0, size[w] = 0x1p-1000;
    IB_EACH_ADDEND_IN_ORDER(batch) {
        if (k >= batch->length) continue;
        IB_EACH_LANE {
            const ib_addend addend = ib_addend_in_row(batch, k, w, true);
            const double weight = ib_either_f64(ib_in_span(span, addend.key, w), 0, addend.weight);
            const double x = ib_kept_value(span, addend.key, w);
            all[w] += addend.weight, total[w] += weight;
            origin[w] = ib_either_f64(weight > heaviest[w], origin[w], x);
            heaviest[w] = IB_LARGER(weight, heaviest[w]);
            size[w] = IB_LARGER(ib_magnitude_f64(x), size[w]);
        }
    }
    /* The sums are of d, a value less the heaviest one over `size`, so they neither cancel nor overflow. */
    const double slope = inverse_variance ? 1 : 2;
    double share[IB_WIDTH], unit[IB_WIDTH], pd[IB_WIDTH], c[IB_WIDTH], cd[IB_WIDTH], cdd[IB_WIDTH];
    IB_EACH_LANE share[w] = 1 / total[w], unit[w] = 1 / size[w], pd[w] = c[w] = cd[w] = cdd[w] = 0;
    IB_EACH_ADDEND_IN_ORDER(batch) {
        if (k >= batch->length) continue;
        IB_EACH_LANE {
            const ib_addend addend = ib_addend_in_row(batch, k, w, true);
            const double p = ib_either_f64(ib_in_span(span, addend.key, w), 0, addend.weight) * share[w];
            const double d = (ib_kept_value(span, addend.key, w) - origin[w]) * unit[w];
            const double factor = p * p / IB_LARGER(1 - slope * p, IB_LEAST_GAP);
            pd[w] += p * d, c[w] += factor, cd[w] += factor * d, cdd[w] += factor * d * d;
        }
    }
    IB_EACH_LANE {
        const double squares = cdd[w] + pd[w] * (pd[w] * c[w] - 2 * cd[w]);
        const double root = ib_root_f64(squares / (inverse_variance ? 1 : 1 + c[w]));
        const double gap = 1 - slope * heaviest[w] * share[w];
        const bool is_known =
            (gap > (inverse_variance ? IB_LEAST_GAP : -IB_LEAST_GAP)) & (share[w] > 0) & (span->count[w] > 1);
        error[w] = ib_either_f64(is_known, ib_nan_f64(), root * size[w] * (mean ? 1 : all[w]));
    }
}

#endif
