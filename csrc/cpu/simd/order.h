/* The inner loops of the lanes and select primitives, for keys of one width (math/order_keys.h). */
#ifndef IB_CPU_SIMD_ORDER_H
#define IB_CPU_SIMD_ORDER_H

#include "math/lane_rule.h"

#define IB_BUNDLE_WIDTH 16
#define IB_SELECT_DIGIT_BITS 11
#define IB_TALLY_BINS (1 << IB_SELECT_DIGIT_BITS)

/* Each array is `length` rows of IB_BUNDLE_WIDTH elements. */
typedef struct {
    int length;
    void *keys;
    /* With weights only: those, and the keys as they were before the sort. */
    const double *weights;
    void *given;
} ib_bundle;

typedef uint64_t ib_bundle_results[IB_STATISTIC_COUNT][IB_BUNDLE_WIDTH];

/* Both ends are included. */
typedef struct {
    int64_t low, high;
} ib_key_range;

/* How many keys lie below a range, and how many are not missing. */
typedef struct {
    int64_t below, present;
} ib_key_counts;

typedef struct ib_order_loops {
    ib_key_range all_keys; /* the highest is that of NaN */

    /* Deals a dense tile out to the rows of successive bundles, which are `pitch` elements apart. It fills a
     * last bundle's spare lanes with zeros. Unless `as_is`, floats become keys. */
    void (*deal)(void *rows_out, int64_t pitch, const void *tile, int64_t rows, int64_t cols, bool as_is);
    void (*sort)(const ib_bundle *bundle);
    /* Of a sorted bundle. `ranks` is not read for a median. Returns whether a lane has only NaN. */
    bool (*order)(const ib_bundle *bundle, const ib_lane_rule *rule, unsigned request, const int64_t *ranks,
                  ib_bundle_results results);
    void (*clip)(const ib_bundle *bundle, const ib_lane_rule *rule, unsigned request,
                 ib_bundle_results results);

    /* Packs the keys that are in the range into `out`, which may be `x`, and returns how many there are.
     * Adds to the counts. */
    int64_t (*sift)(void *out, const void *x, int64_t n, bool as_is, ib_key_range range,
                    ib_key_counts *counts);
    /* The least and the greatest of the keys that are in the range. */
    ib_key_range (*extremes)(const void *keys, int64_t n, ib_key_range range);
    /* Counts each key in bin (key - low) >> shift. */
    void (*tally)(int64_t *bins, const void *keys, int64_t n, int64_t low, int shift);
    /* Fills in the first lane's order statistics from the keys of its two ranks. */
    void (*report)(ib_key_range pair, unsigned request, ib_bundle_results results);
} ib_order_loops;

#endif
