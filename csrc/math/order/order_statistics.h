/* Order statistics of a batch: IB_WIDTH sorted lines side by side. Row k holds each line's key of rank k.
 * On the CPU the loops over a row become vector instructions. On a GPU a thread has a batch of one line.
 *
 * The back end includes math/order/order_keys.h, and defines:
 *   ib_batch                            which has a `length`; any rows beyond it hold IB_MISSING
 *   IB_EACH_ROW(batch), IB_EACH_LANE    loops over k and w
 *   ib_key_in_row(batch, k, w)          where k comes from IB_EACH_ROW
 *   ib_keys_of_ranks(batch, rank, key)  for a rank of each line, below the length
 *   ib_step_of_line(batch, w)           with IB_SEARCHES, the bits of the least of its elements' steps */
#ifndef IB_MATH_ORDER_ORDER_STATISTICS_H
#define IB_MATH_ORDER_ORDER_STATISTICS_H

typedef uint64_t ib_result_row[IB_WIDTH];

/* Counts the values that are not NaN. */
IB_INLINE void ib_lines_count(const ib_batch *batch, unsigned request, int *count) {
    IB_EACH_LANE count[w] = request & IB_OF_INTEGERS ? batch->length : 0;
    if (request & IB_OF_INTEGERS) return;
    IB_EACH_ROW(batch) { IB_EACH_LANE count[w] += ib_key_in_row(batch, k, w) != IB_MISSING; }
}

/* The keys of ranks that may lie beyond either end, and then give some key of the line. */
IB_INLINE void ib_lines_pick(const ib_batch *batch, const int *rank, ib_key *key) {
    const int top = batch->length - 1;
    int within[IB_WIDTH];
    IB_EACH_LANE within[w] = rank[w] < 0 ? 0 : rank[w] < top ? rank[w] : top;
    ib_keys_of_ranks(batch, within, key);
}

/* Fills in the median, or else the values at and after each line's rank. */
IB_INLINE void ib_lines_order(const ib_batch *batch, const ib_line_rule *rule, unsigned request,
                              const int *count, const int64_t *rank, ib_result_row *results) {
    const bool median = ib_asks_for(request, IB_MEDIAN), integers = request & IB_OF_INTEGERS;
    const int needed = (int)ib_values_needed(rule, batch->length);
    int lower_rank[IB_WIDTH], upper_rank[IB_WIDTH];
    IB_EACH_LANE {
        const ib_rank_pair pair = median ? ib_middle_ranks(count[w]) : ib_ranks_from(rank[w], count[w]);
        const bool spoilt = count[w] < needed; /* so its last key is missing */
        lower_rank[w] = spoilt ? batch->length : (int)pair.lower;
        upper_rank[w] = spoilt ? batch->length : (int)pair.upper;
    }
    ib_key lower[IB_WIDTH], upper[IB_WIDTH];
    ib_lines_pick(batch, lower_rank, lower);
    ib_lines_pick(batch, upper_rank, upper);
    if (median) {
        IB_EACH_LANE results[IB_MEDIAN][w] = ib_median_word(lower[w], upper[w]);
    } else {
        IB_EACH_LANE results[IB_AT_RANK][w] = ib_word_of_key(lower[w], integers);
        IB_EACH_LANE results[IB_AFTER_RANK][w] = ib_word_of_key(upper[w], integers);
    }
}

#endif
