/* The centre and the spread of a span of each line in a batch (see order_statistics.h), in float64. */
#ifndef IB_MATH_ORDER_MEASURES_H
#define IB_MATH_ORDER_MEASURES_H

#include "math/order/order_statistics.h"

/* The keys in [from, to], which have the ranks [first, first + count). */
typedef struct {
    ib_key from[IB_WIDTH], to[IB_WIDTH];
    int first[IB_WIDTH], count[IB_WIDTH];
} ib_span;

IB_INLINE bool ib_in_span(const ib_span *span, ib_key key, int w) {
    return (key >= span->from[w]) & (key <= span->to[w]);
}

/* Sets the ranks from the keys. */
IB_INLINE void ib_span_locate(const ib_batch *batch, ib_span *span) {
    int first[IB_WIDTH], beyond[IB_WIDTH];
    ib_key after[IB_WIDTH];
    IB_EACH_LANE after[w] = span->to[w] + 1, first[w] = beyond[w] = 0;
    if (ib_is_short(batch)) { /* one loop is quicker than two */
        IB_EACH_ROW(batch) {
            IB_EACH_LANE {
                const ib_key key = ib_key_in_row(batch, k, w);
                first[w] += key < span->from[w], beyond[w] += key < after[w];
            }
        }
    } else {
        ib_lines_count_below(batch, span->from, first);
        ib_lines_count_below(batch, after, beyond);
    }
    IB_EACH_LANE span->first[w] = first[w], span->count[w] = IB_LARGER(beyond[w] - first[w], 0);
}

/* The values whose ranks are base + offset + more. `offset` may be NULL. */
IB_INLINE void ib_lines_values(const ib_batch *batch, const int *base, const int *offset, int more,
                               double *value) {
    ib_key key[IB_WIDTH];
    ib_lines_pick_after(batch, base, offset, more, key);
    IB_EACH_LANE value[w] = ib_value_of_key(key[w]);
}

/* The two middle keys, which are one if the count is odd. */
IB_INLINE void ib_span_middle(const ib_batch *batch, const ib_span *span, ib_key *lower, ib_key *upper) {
    int below[IB_WIDTH], above[IB_WIDTH];
    IB_EACH_LANE below[w] = (span->count[w] - 1) >> 1, above[w] = span->count[w] >> 1;
    ib_lines_pick_after(batch, span->first, below, 0, lower);
    ib_lines_pick_after(batch, span->first, above, 0, upper);
}

IB_INLINE void ib_span_median(const ib_batch *batch, const ib_span *span, double *median) {
    ib_key lower[IB_WIDTH], upper[IB_WIDTH];
    ib_span_middle(batch, span, lower, upper);
    IB_EACH_LANE median[w] =
        ib_midpoint_of_keys(ib_either(span->count[w] > 0, IB_MISSING, lower[w]), upper[w]);
}

/* A power of two that keeps the squares of the span's differences in range. */
IB_INLINE void ib_span_scale(const ib_batch *batch, const ib_span *span, double *scale) {
    IB_EACH_LANE scale[w] = 1;
    if (IB_KEY_BITS == 32) return;
    double least[IB_WIDTH], most[IB_WIDTH];
    ib_lines_values(batch, span->first, 0, 0, least);
    ib_lines_values(batch, span->first, span->count, -1, most);
    IB_EACH_LANE {
        const double size = most[w] > -least[w] ? most[w] : -least[w];
        scale[w] = size > 0x1p400 ? 0x1p-600 : size < 0x1p-400 ? 0x1p600 : 1;
    }
}

/* The std by the shifted one-pass formula: from the sums of the differences from the median and of their
 * squares, in rising order. The mean is within one std of the median, so the subtraction cancels one bit at
 * most, and the relative error for n values is below (3n + 10) 2^-53. */
IB_INLINE void ib_span_rough_std(const ib_batch *batch, const ib_span *span, const double *median,
                                 double *std) {
    double scale[IB_WIDTH], sum[IB_WIDTH], squares[IB_WIDTH];
    ib_span_scale(batch, span, scale);
    IB_EACH_LANE sum[w] = squares[w] = 0;
    IB_EACH_ROW(batch) {
        IB_EACH_LANE {
            const ib_key key = ib_key_in_row(batch, k, w);
            const double by = IB_KEY_BITS == 32 ? 1 : scale[w];
            const double apart = ib_value_of_key(key) * by - median[w] * by;
            const double difference = ib_in_span(span, key, w) ? apart : 0;
            sum[w] += difference;
            squares[w] += difference * difference;
        }
    }
    IB_EACH_LANE {
        const double n = span->count[w];
        const double root = ib_root_f64((n * squares[w] - sum[w] * sum[w]) / (n * n));
        std[w] = IB_KEY_BITS == 32 ? root : root / scale[w];
    }
}

/* The first rank of the `size` values nearest to the median, which leave out at most `most_left_out` of the
 * span. They are neighbours in rank, so a binary search finds it. */
IB_INLINE void ib_span_nearest(const ib_batch *batch, const ib_span *span, const double *median,
                               const int *size, int most_left_out, int *start) {
    IB_EACH_LANE start[w] = span->first[w];
    IB_NO_UNROLL
    for (int stride = ib_first_stride(most_left_out); stride > 0; stride /= 2) {
        ib_key left[IB_WIDTH], right[IB_WIDTH];
        ib_lines_pick_after(batch, start, 0, stride - 1, left);
        ib_lines_pick_after(batch, start, size, stride - 1, right);
        IB_EACH_LANE {
            const bool fits = start[w] + stride + size[w] <= span->first[w] + span->count[w];
            const bool gains = median[w] - ib_value_of_key(left[w]) > ib_value_of_key(right[w]) - median[w];
            start[w] += ib_either_i32(fits & gains, 0, stride);
        }
    }
}

/* The median of the distances from the median. */
IB_INLINE void ib_span_mad(const ib_batch *batch, const ib_span *span, const double *median, double *mad) {
    int half[IB_WIDTH], start[IB_WIDTH];
    double left[IB_WIDTH], right[IB_WIDTH], before[IB_WIDTH], after[IB_WIDTH];
    IB_EACH_LANE half[w] = (span->count[w] + 1) >> 1;
    ib_span_nearest(batch, span, median, half, batch->length / 2, start);
    ib_lines_values(batch, start, 0, -1, before);
    ib_lines_values(batch, start, 0, 0, left);
    ib_lines_values(batch, start, half, -1, right);
    ib_lines_values(batch, start, half, 0, after);
    IB_EACH_LANE {
        const double down = ib_magnitude_f64(left[w] - median[w]),
                     up = ib_magnitude_f64(right[w] - median[w]);
        const bool has_after = start[w] + half[w] < span->first[w] + span->count[w];
        const double next_down = start[w] > span->first[w] ? median[w] - before[w] : ib_inf_f64();
        const double next_up = has_after ? after[w] - median[w] : ib_inf_f64();
        const double lower = down > up ? down : up, upper = next_down < next_up ? next_down : next_up;
        mad[w] = span->count[w] & 1 ? lower : ib_midpoint(lower, upper);
    }
}

#endif
