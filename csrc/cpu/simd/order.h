/* The inner loops of the lines, select and clip primitives, for keys of one width (math/order/order_keys.h).
 */
#ifndef IB_CPU_SIMD_ORDER_H
#define IB_CPU_SIMD_ORDER_H

#include "math/exact/accumulator.h"
#include "math/order/request.h"

#define IB_BATCH_WIDTH 16
#define IB_SORTED_BLOCK 8
#define IB_SELECT_DIGIT_BITS 11
#define IB_HISTOGRAM_BINS (1 << IB_SELECT_DIGIT_BITS)

/* Each array is `length` rows of IB_BATCH_WIDTH elements. The keys have room for whole blocks of rows. */
typedef struct {
    int length;
    void *keys;
    /* With weights only: those, and the keys as they were before the sort. */
    const double *weights;
    void *given;
    const void *steps;                      /* for a forward search, one row of floats as wide as the keys */
    ib_superaccumulator *superaccumulators; /* room for two */
} ib_batch;

/* Into the L2 cache. A wrong guess cannot fault. */
IB_INLINE void ib_fetch_soon(uintptr_t address) { __builtin_prefetch((const void *)address, 0, 2); }

typedef uint64_t ib_batch_results[IB_STATISTIC_COUNT][IB_BATCH_WIDTH];

/* Both ends are included. */
typedef struct {
    int64_t low, high;
} ib_key_range;

/* How many keys lie below a range, up to each of its ends, and are not missing. */
typedef struct {
    int64_t below, through_low, through_high, present;
} ib_key_counts;

IB_INLINE void ib_add_key_counts(ib_key_counts *counts, ib_key_counts more) {
    counts->below += more.below;
    counts->through_low += more.through_low;
    counts->through_high += more.through_high;
    counts->present += more.present;
}

/* How many keys lie below one range, and within another. */
typedef struct {
    int64_t below, within;
} ib_range_counts;

typedef struct ib_order_loops {
    ib_key_range all_keys; /* the highest is that of NaN */

    /* Deals a dense tile out to the rows of successive batches, which are `pitch` elements apart. It fills a
     * last batch's spare lines with zeros. Unless `as_is`, floats become keys. */
    void (*deal)(void *rows_out, int64_t pitch, const void *tile, int64_t rows, int64_t cols, bool as_is);
    /* Lowers a row of floats to the least in each column of a dense tile. They have no sign, and NaN loses.
     */
    void (*lower)(void *row, const void *tile, int64_t rows, int64_t cols);
    void (*sort)(const ib_batch *batch);
    /* Of a sorted batch. `ranks` is not read for a median. Returns whether a line has only NaN. */
    bool (*order)(const ib_batch *batch, const ib_line_rule *rule, unsigned request, const int64_t *ranks,
                  ib_batch_results results);
    void (*clip)(const ib_batch *batch, const ib_line_rule *rule, unsigned request, ib_batch_results results);

    /* Packs the keys that lie strictly between the range's ends into `out`, and returns how many there are.
     * It may spoil a cache line after them. Adds to the counts. */
    int64_t (*sift)(void *out, const void *x, int64_t n, bool as_is, ib_key_range range,
                    ib_key_counts *counts);
    ib_key_range (*extremes)(const void *keys, int64_t n);
    /* Counts each key in bin (key - low) >> shift. */
    void (*histogram)(int64_t *bins, const void *keys, int64_t n, int64_t low, int shift);
    /* Fills in the first line's order statistics from the keys of its two ranks. */
    void (*report)(ib_key_range pair, unsigned request, ib_batch_results results);

    /* The keys of the finite values in an interval. */
    ib_key_range (*keys_between)(double least, double greatest);
    /* Copies to `values` the floats whose keys are in `core`, with zeros for the others. Unless `tails` is
     * NULL, packs the other keys in `whole` into it as `sift` does, and returns how many there are. Adds the
     * keys below `whole` and within `core` to the counts. With `as_is`, x holds keys. */
    int64_t (*trim)(void *values, void *tails, const void *x, int64_t n, bool as_is, ib_key_range whole,
                    ib_key_range core, ib_range_counts *counts);
    /* The distance from the centre of each float whose key is in the range, and NaN for the others. */
    void (*distances)(double *out, const void *x, int64_t n, ib_key_range range, double centre);
} ib_order_loops;

#endif
