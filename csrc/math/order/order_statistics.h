/* Order statistics of a batch: IB_WIDTH sorted lines side by side. Row k holds each line's key of rank k.
 * On the CPU the loops over a row become vector instructions. On a GPU a thread has a batch of one line.
 *
 * The back end includes math/order/order_keys.h, and defines:
 *   ib_batch                            which has a `length`; any rows beyond it hold IB_MISSING
 *   IB_EACH_ROW(batch), IB_EACH_LANE    loops over k and w, in rising order
 *   ib_key_in_row(batch, k, w)          where k comes from IB_EACH_ROW
 *   ib_keys_of_ranks(batch, rank, key)  for a rank of each line; a rank beyond either end gives any key
 *   ib_is_short(batch)                  whether reading every row is quicker than a binary search
 *   ib_step_of_line(batch, w)           with IB_SEARCHES, the bits of the least of its elements' steps */
#ifndef IB_MATH_ORDER_ORDER_STATISTICS_H
#define IB_MATH_ORDER_ORDER_STATISTICS_H

typedef uint64_t ib_result_row[IB_WIDTH];

/* The keys whose ranks are base + offset + more. `offset` may be NULL. */
IB_INLINE void ib_lines_pick_after(const ib_batch *batch, const int *base, const int *offset, int more,
                                   ib_key *key) {
    int rank[IB_WIDTH];
    IB_EACH_LANE rank[w] = base[w] + (offset ? offset[w] : 0) + more;
    ib_keys_of_ranks(batch, rank, key);
}

/* The largest power of two that is not above n, or 0. */
IB_INLINE int ib_first_stride(int n) {
    int stride = 1;
    IB_NO_UNROLL
    while (stride <= n) stride *= 2;
    return stride / 2;
}

/* Counts each line's keys that are below its limit. */
IB_INLINE void ib_lines_count_below(const ib_batch *batch, const ib_key *limit, int *count) {
    int below[IB_WIDTH];
    IB_EACH_LANE below[w] = 0;
    if (ib_is_short(batch)) {
        IB_EACH_ROW(batch) { IB_EACH_LANE below[w] += ib_key_in_row(batch, k, w) < limit[w]; }
    } else {
        IB_NO_UNROLL
        for (int stride = ib_first_stride(batch->length); stride > 0; stride /= 2) {
            ib_key key[IB_WIDTH];
            ib_lines_pick_after(batch, below, 0, stride - 1, key);
            IB_EACH_LANE below[w] +=
                ib_either_i32((below[w] + stride <= batch->length) & (key[w] < limit[w]), 0, stride);
        }
    }
    IB_EACH_LANE count[w] = below[w];
}

/* Counts the values that are not NaN. */
IB_INLINE void ib_lines_count(const ib_batch *batch, unsigned request, int *count) {
    ib_key missing[IB_WIDTH];
    IB_EACH_LANE count[w] = batch->length, missing[w] = IB_MISSING;
    if (!(request & IB_OF_INTEGERS)) ib_lines_count_below(batch, missing, count);
}

/* Fills in the median, or else the values at and after each line's rank. */
IB_INLINE void ib_lines_order(const ib_batch *batch, const ib_line_rule *rule, unsigned request,
                              const int *count, const int64_t *rank, ib_result_row *results) {
    const bool median = ib_asks_for(request, IB_MEDIAN), integers = request & IB_OF_INTEGERS;
    const int needed = (int)ib_values_needed(rule, batch->length);
    int lower_rank[IB_WIDTH], upper_rank[IB_WIDTH];
    IB_EACH_LANE {
        const int last = IB_LARGER(count[w] - 1, 0);
        const int lower = median ? last >> 1 : (int)ib_ranks_from(rank[w], count[w]).lower;
        const int upper = median ? count[w] >> 1 : IB_SMALLER(lower + 1, last);
        const bool is_spoilt = count[w] < needed; /* then its last key is that of NaN */
        lower_rank[w] = ib_either_i32(is_spoilt, lower, batch->length - 1);
        upper_rank[w] = ib_either_i32(is_spoilt, upper, batch->length - 1);
    }
    ib_key lower[IB_WIDTH], upper[IB_WIDTH];
    ib_keys_of_ranks(batch, lower_rank, lower);
    ib_keys_of_ranks(batch, upper_rank, upper);
    if (median) {
        IB_EACH_LANE results[IB_MEDIAN][w] = ib_median_word(lower[w], upper[w]);
    } else {
        IB_EACH_LANE results[IB_AT_RANK][w] = ib_word_of_key(lower[w], integers);
        IB_EACH_LANE results[IB_AFTER_RANK][w] = ib_word_of_key(upper[w], integers);
    }
}

#endif
