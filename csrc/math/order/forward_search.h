/* Rejects the outliers of each line in a batch (see order_statistics.h) by a forward search, after Hadi and
 * Simonoff, and Atkinson. The subset starts as the majority of the values that is nearest to the median. It
 * then takes in the value nearest to its mean, for as long as that value passes Student's t test. An outlier
 * never enters the std that judges it, so this works from 3 values on.
 *
 * The test runs in float32, on deviations: a deviation is a value less the line's middle value, over a power
 * of two near the width of the majority. docs/guide/statistics.md has the rule in full. */
#ifndef IB_MATH_ORDER_FORWARD_SEARCH_H
#define IB_MATH_ORDER_FORWARD_SEARCH_H

#include "math/order/measures.h"

/* A subset is coded as its size times this, plus the number of values below it. The smallest code among those
 * that failed a test is then the subset at the first failure. */
#define IB_SUBSET_RADIX (2 * IB_MAX_SORTED_LINE)
#define IB_MAX_DEVIATION 0x1p40f /* float32 still holds the sum of a line's squares */

typedef struct {
    ib_keyed_float half_middle[IB_WIDTH], scale[IB_WIDTH]; /* deviation = (value / 2 - half_middle) * scale */
    /* The spacing of quantised data, or 0. Where the caller gave none, equal values show that there is one.
     * It is then the distance to the nearest other value in the subset, and `guessed_step` until there is
     * such a value. */
    float step[IB_WIDTH], guessed_step[IB_WIDTH];
    float sum[IB_WIDTH], squares[IB_WIDTH];  /* of the subset's deviations */
    float below[IB_WIDTH], above[IB_WIDTH];  /* the next deviation on each side; infinite if there is none */
    int majority[IB_WIDTH], lower[IB_WIDTH]; /* `lower` counts the values below the subset */
    int few_left_at[IB_WIDTH]; /* the size from which at most one value, or an eighth, is left */
    int outcome[IB_WIDTH];     /* the code of the subset to keep */
} ib_forward_search;

/* Differences of halves cannot overflow. */
IB_INLINE ib_keyed_float ib_half_of_key(ib_key key) { return ib_float_of_key(key) * 0.5f; }

IB_INLINE float ib_uncapped_deviation(const ib_forward_search *search, ib_key key, int w) {
    return (float)((ib_half_of_key(key) - search->half_middle[w]) * search->scale[w]);
}

IB_INLINE float ib_deviation(const ib_forward_search *search, ib_key key, int w) {
    const float deviation = ib_uncapped_deviation(search, key, w);
    /* As signed integers the bits cap a positive float, and as unsigned ones a negative float. */
    const int32_t capped =
        IB_SMALLER((int32_t)ib_bits_f32(deviation), (int32_t)ib_bits_f32(IB_MAX_DEVIATION));
    return ib_from_bits_f32(IB_SMALLER((uint32_t)capped, ib_bits_f32(-IB_MAX_DEVIATION)));
}

/* The deviations at places in the span, and infinities beyond its ends. */
IB_INLINE void ib_deviations_at(const ib_batch *batch, const ib_span *span, const ib_forward_search *search,
                                const int *place, float *deviation) {
    ib_key key[IB_WIDTH];
    ib_lines_pick_after(batch, span->first, place, 0, key);
    IB_EACH_LANE {
        const float beyond = ib_either_f32(place[w] < 0, ib_inf_f32(), -ib_inf_f32());
        const bool is_inside = (place[w] >= 0) & (place[w] < span->count[w]);
        deviation[w] = ib_either_f32(is_inside, beyond, ib_deviation(search, key[w], w));
    }
}

/* Chooses the first subset, whose first rank it leaves in `start`, and the unit of the deviations. */
IB_INLINE void ib_search_start(const ib_batch *batch, const ib_span *finite, int *start,
                               ib_forward_search *search) {
    double median[IB_WIDTH];
    ib_key middle[IB_WIDTH], next[IB_WIDTH], first[IB_WIDTH], last[IB_WIDTH];
    ib_span_middle(batch, finite, middle, next);
    IB_EACH_LANE median[w] = ib_midpoint_of_keys(middle[w], next[w]);
    IB_EACH_LANE search->majority[w] = (finite->count[w] >> 1) + 1;
    ib_span_nearest(batch, finite, median, search->majority, (batch->length - 1) / 2, start);
    ib_lines_pick_after(batch, start, 0, 0, first);
    ib_lines_pick_after(batch, start, search->majority, -1, last);
    IB_EACH_LANE {
        const ib_keyed_float half_middle = ib_half_of_key(middle[w]);
        const ib_keyed_float width = ib_half_of_key(last[w]) - ib_half_of_key(first[w]);
        const ib_keyed_float step = IB_KEYED(from_bits)(ib_step_of_line(batch, w)) * 0.5f;
        /* One count, or the eighth bit of a small value. */
        const ib_keyed_float guess = IB_SMALLER(IB_KEYED(magnitude)(half_middle) * 0x1p-8f, 0.5f);
        const ib_keyed_float spread = IB_KEYED(either)(width > 0, guess, width);
        const ib_key exponent = (ib_key)IB_KEYED(bits)(IB_LARGER(spread, step)) & IB_INFINITE_KEY;
        const ib_key least_normal = IB_INFINITE_KEY & -IB_INFINITE_KEY;
        const ib_keyed_float scale = 1 / IB_KEYED(from_bits)((ib_key_bits)IB_LARGER(exponent, least_normal));
        search->half_middle[w] = half_middle, search->scale[w] = scale;
        search->step[w] = (float)(step * scale), search->guessed_step[w] = (float)(guess * scale);
        search->lower[w] = start[w] - finite->first[w];
        search->few_left_at[w] = finite->count[w] - IB_LARGER(finite->count[w] >> 3, 1);
        search->outcome[w] = finite->count[w] * IB_SUBSET_RADIX;
    }
}

/* For lines with no step from the caller. `at_middle` counts the values that equal the middle one. */
IB_INLINE void ib_infer_steps(const ib_batch *batch, const int *at_middle, ib_forward_search *search) {
    float nearest[IB_WIDTH]; /* of the values that differ from the middle one */
    IB_EACH_LANE nearest[w] = IB_MAX_DEVIATION;
    IB_EACH_ADDEND(batch) {
        IB_EACH_LANE {
            const ib_key key = ib_addend_in_row(batch, k, w, false).key;
            const float size = ib_magnitude_f32(ib_deviation(search, key, w));
            nearest[w] = IB_SMALLER(nearest[w], ib_either_f32(size > 0, IB_MAX_DEVIATION, size));
        }
    }
    IB_EACH_LANE {
        /* Counts less a dark frame are not whole, but their differences are. */
        const float one_count = (float)(search->scale[w] * 0.5f), gap = nearest[w] / one_count;
        const float counts = IB_SMALLER(gap, 0x1p20f), whole = (float)(int)(counts + 0.5f);
        const bool is_whole = ib_magnitude_f32(counts - IB_LARGER(whole, 1)) < 0x1p-10f;
        const bool shows_step = (search->step[w] == 0) & (at_middle[w] > 1) & (search->squares[w] > 0);
        search->guessed_step[w] = ib_either_f32(is_whole, search->guessed_step[w], one_count);
        search->step[w] = ib_either_f32(shows_step, search->step[w], nearest[w]);
    }
}

/* Sums the first subset, in rising order. Returns whether any line has a step, or may come to have one. */
IB_INLINE bool ib_search_take_majority(const ib_batch *batch, const ib_span *finite, const int *start,
                                       ib_forward_search *search) {
    float sum[IB_WIDTH], squares[IB_WIDTH];
    int at_middle[IB_WIDTH], before[IB_WIDTH], after[IB_WIDTH], may_show_steps = false, has_steps = false;
    IB_EACH_LANE sum[w] = squares[w] = 0, at_middle[w] = 0;
    IB_EACH_ROW(batch) {
        IB_EACH_LANE {
            const bool is_taken = (unsigned)(k - start[w]) < (unsigned)search->majority[w];
            const float deviation = ib_uncapped_deviation(search, ib_key_in_row(batch, k, w), w);
            const float term = ib_either_f32(is_taken, 0, deviation);
            sum[w] += term, squares[w] += term * term;
            at_middle[w] += deviation == 0;
        }
    }
    IB_EACH_LANE {
        search->sum[w] = sum[w], search->squares[w] = squares[w];
        before[w] = search->lower[w] - 1, after[w] = search->lower[w] + search->majority[w];
    }
    for (int w = 0; w < IB_WIDTH; w++) {
        has_steps |= search->step[w] != 0;
        may_show_steps |= (search->step[w] == 0) & ((at_middle[w] > 1) | (squares[w] == 0));
    }
    if (may_show_steps) ib_infer_steps(batch, at_middle, search);
    ib_deviations_at(batch, finite, search, before, search->below);
    ib_deviations_at(batch, finite, search, after, search->above);
    return has_steps || may_show_steps;
}

/* Each subset of this size tests the nearer of its two neighbours, and takes it in even if it fails, so that
 * all lines keep in step. A line whose first subset is larger waits. It leaves the place of the next
 * neighbour on that side, which is yet to be looked up.
 *
 * The t test has no division: `distance` is m times that from the mean, and `variance` is m (m - 1) times the
 * subset's. Quantisation has a variance of step² / 12, and may have moved the value by half a step. */
IB_INLINE void ib_search_test(const ib_span *finite, const ib_search_limits *limits, int size, bool has_steps,
                              ib_forward_search *search, int *place) {
    const float m = (float)size;
    const ib_search_limits limit = limits[size];
    IB_EACH_LANE {
        const float below = search->below[w], above = search->above[w];
        const float sum = search->sum[w], squares = search->squares[w];
        const int count = finite->count[w], lower = search->lower[w], majority = search->majority[w];
        const float down = sum - m * below, up = m * above - sum;
        const bool is_on = size >= majority, goes_down = is_on & (down * limit.of[IB_LEAN] < up);
        const float taken = ib_either_f32(is_on, 0, ib_either_f32(goes_down, above, below));
        float distance = ib_either_f32(goes_down, up, down), variance = m * squares - sum * sum,
              least_variance = 0;
        if (has_steps) {
            const bool guesses = squares + search->step[w] == 0;
            const float step = ib_either_f32(guesses, search->step[w], search->guessed_step[w]);
            least_variance = m * (m - 1) * (1.0f / 12) * step * step, distance -= 0.5f * m * step;
            search->step[w] += ib_either_f32(guesses, 0, ib_magnitude_f32(taken));
        }
        variance = IB_LARGER(least_variance, variance);
        const float few = ib_either_f32(goes_down, limit.of[IB_FEW_ABOVE], limit.of[IB_FEW_BELOW]);
        const float many = ib_either_f32(goes_down, limit.of[IB_MANY_ABOVE], limit.of[IB_MANY_BELOW]);
        const float most = variance * ib_either_f32(size >= search->few_left_at[w], many, few);
        const bool fails = is_on & (distance > 0) & (distance * distance > most);
        const int outcome = ib_either_i32(fails, count * IB_SUBSET_RADIX, size * IB_SUBSET_RADIX + lower);
        search->outcome[w] = IB_SMALLER(search->outcome[w], outcome);
        search->sum[w] = sum + taken, search->squares[w] = squares + taken * taken;
        search->lower[w] = lower - goes_down;
        place[w] = lower + ib_either_i32(goes_down, IB_LARGER(size + 1, majority), -2);
    }
}

/* Replaces the neighbour on the side of each place. */
IB_INLINE void ib_search_look_further(const ib_batch *batch, const ib_span *finite, const int *place,
                                      ib_forward_search *search) {
    float next[IB_WIDTH];
    ib_deviations_at(batch, finite, search, place, next);
    IB_EACH_LANE {
        const bool is_below = place[w] < search->lower[w];
        search->below[w] = ib_either_f32(is_below, search->below[w], next[w]);
        search->above[w] = ib_either_f32(is_below, next[w], search->above[w]);
    }
}

/* Narrows the span of the finite values to the last subset that passed, and any values equal to its ends. */
IB_INLINE void ib_search_forward(const ib_batch *batch, const ib_search_limits *limits, ib_span *span) {
    ib_forward_search search;
    int size = batch->length, first[IB_WIDTH], count[IB_WIDTH];
    ib_search_start(batch, span, first, &search);
    const bool has_steps = ib_search_take_majority(batch, span, first, &search);
    for (int w = 0; w < IB_WIDTH; w++) size = IB_SMALLER(size, search.majority[w]);
    IB_NO_UNROLL
    while (size < batch->length) {
        int place[IB_WIDTH];
        if (has_steps) /* a constant gives each case a vector loop of its own */
            ib_search_test(span, limits, size, true, &search, place);
        else
            ib_search_test(span, limits, size, false, &search, place);
        if (++size < batch->length) ib_search_look_further(batch, span, place, &search);
    }

    ib_key least[IB_WIDTH], greatest[IB_WIDTH];
    IB_EACH_LANE {
        first[w] = span->first[w] + (int)((unsigned)search.outcome[w] % IB_SUBSET_RADIX);
        count[w] = (int)((unsigned)search.outcome[w] / IB_SUBSET_RADIX);
    }
    ib_lines_pick_after(batch, first, 0, 0, least);
    ib_lines_pick_after(batch, first, count, -1, greatest);
    IB_EACH_LANE {
        /* The keys of the two zeros are -1 and 0. The span of a line with no finite value stays empty. */
        const ib_key from = least[w] - (least[w] == 0), to = greatest[w] + (greatest[w] == -1);
        span->from[w] = IB_LARGER(from, span->from[w]), span->to[w] = IB_SMALLER(to, span->to[w]);
    }
    ib_span_locate(batch, span);
}

#endif
