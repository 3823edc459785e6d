/* What the lines, select and clip primitives can be asked for. */
#ifndef IB_MATH_ORDER_REQUEST_H
#define IB_MATH_ORDER_REQUEST_H

#include "math/types.h"

/* One call asks for the median, or for the next two, or for any of the rest. */
typedef enum {
    IB_MEDIAN,
    IB_AT_RANK,    /* for each of the line's ranks */
    IB_AFTER_RANK, /* the next value up, or the same if there is none */
    /* Of clipping. Only a line that is sorted has a sum. */
    IB_LOW_BOUND,
    IB_HIGH_BOUND,
    IB_KEPT_COUNT,
    IB_KEPT_SUM, /* rescaled for what is not kept. It or the next, but not both */
    IB_KEPT_MEAN,
    IB_KEPT_MEDIAN,
    IB_KEPT_STD,
    IB_KEPT_ERROR, /* the standard error of a weighted sum or mean */
    IB_STATISTIC_COUNT
} ib_statistic;

/* For a forward search whose subset has m values. Each limit is t² (m + 1) / (m - 1), where the next value
 * may lie Student's t from their mean. There is one for each side, while few values are left and while many
 * are.
 */
enum {
    IB_FEW_BELOW,
    IB_FEW_ABOVE,
    IB_MANY_BELOW,
    IB_MANY_ABOVE,
    IB_LEAN, /* t above over t below, but finite and not 0 */
    IB_LIMIT_COUNT
};

typedef struct {
    float of[IB_LIMIT_COUNT];
} ib_search_limits;

/* The settings of a call. They are not in the program, so that one kernel serves them all. */
typedef struct {
    /* Each line has this many ranks, in the last operand. The strides lead from one to the next. */
    int64_t ranks, rank_stride, result_stride;
    int64_t rounds; /* of clipping, at most */
    double sigma_lower, sigma_upper, ddof;
    bool skips_nan;  /* otherwise a NaN spoils its line's order statistics */
    bool warns;      /* of a line that has only NaN */
    bool about_mean; /* the bounds are about the mean, not the median */
    bool by_mad;     /* their unit is mad_std, not std */
    /* As astropy does when it is given an axis, apply the last bounds to the whole line again. */
    bool reapplies;
    bool inverse_variance;          /* the weights are known to be that */
    const ib_search_limits *limits; /* for each m below the length, on the host; NULL unless IB_SEARCHES */
} ib_line_rule;

/* The longest line that is sorted. */
#define IB_MAX_SORTED_LINE 16384

/* A request is a set of bits: one for each statistic, and these. */
enum {
    IB_OF_INTEGERS = 1 << IB_STATISTIC_COUNT, /* the values are int64 */
    IB_WEIGHTED = IB_OF_INTEGERS << 1,
    IB_NARROW = IB_OF_INTEGERS << 2, /* the sum or mean goes on to a narrower float */
    IB_FLOAT32_STD = IB_OF_INTEGERS << 3,
    IB_SEARCHES = IB_OF_INTEGERS << 4, /* a forward search takes the place of the rounds of clipping */
};

IB_INLINE bool ib_asks_for(unsigned request, ib_statistic statistic) { return request >> statistic & 1; }
IB_INLINE bool ib_asks_to_clip(unsigned request) { return request % IB_OF_INTEGERS >> IB_LOW_BOUND; }
IB_INLINE bool ib_asks_about_kept(unsigned request) { return request % IB_OF_INTEGERS >> IB_KEPT_COUNT; }

/* Two ranks that are equal or neighbours. */
typedef struct {
    int64_t lower, upper;
} ib_rank_pair;

IB_INLINE ib_rank_pair ib_middle_ranks(int64_t count) {
    const ib_rank_pair pair = {(count - (count > 0)) >> 1, count >> 1};
    return pair;
}

/* A rank beyond either end means that end. */
IB_INLINE ib_rank_pair ib_ranks_from(int64_t rank, int64_t count) {
    const int64_t below_top = rank < count ? rank : count - 1, lower = below_top > 0 ? below_top : 0;
    const ib_rank_pair pair = {lower, lower + (lower + 1 < count)};
    return pair;
}

/* A line has order statistics if this many of its values are not NaN. */
IB_INLINE int64_t ib_values_needed(const ib_line_rule *rule, int64_t length) {
    return rule->skips_nan ? 1 : length;
}

#endif
