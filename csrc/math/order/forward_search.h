/* Rejects the outliers of each line in a batch (see order_statistics.h) by a forward search. What is kept
 * starts as the majority nearest to the median, and grows by the nearest value for as long as that passes
 * Student's t test. An outlier never enters the std that judges it, so this works from 3 values on. */
#ifndef IB_MATH_ORDER_FORWARD_SEARCH_H
#define IB_MATH_ORDER_FORWARD_SEARCH_H

#include "math/order/measures.h"

/* Where a search ends is one number, so that a minimum finds the first failure: the count of values kept
 * times this, plus the count of those below them. */
#define IB_SEARCH_RADIX (2 * IB_MAX_SORTED_LINE)
#define IB_FARTHEST 0x1p40f /* whose square, summed, float32 still holds */

/* A deviation is a value less the line's middle one, in a unit near the size of the majority's. That lets
 * the test run in float32, whatever the data. Conditions are single comparisons, so that loops vectorise. */
typedef struct {
    ib_keyed_float half_middle[IB_WIDTH], scale[IB_WIDTH];
    /* Between the values that the data can take, or 0. Equal values show that there is one. It is then the
     * distance to the nearest other value kept, and until then a guess: a count, or 8 bits of a small value.
     */
    float step[IB_WIDTH], guess[IB_WIDTH];
    float sum[IB_WIDTH], squares[IB_WIDTH];  /* of the deviations taken */
    float below[IB_WIDTH], above[IB_WIDTH];  /* the next on each side; infinite if there is none */
    int majority[IB_WIDTH], lower[IB_WIDTH]; /* `lower` counts the values below those taken */
    int end[IB_WIDTH];
} ib_forward_search;

#define IB_LARGER(a, b) ((a) > (b) ? (a) : (b))
#define IB_SMALLER(a, b) ((a) < (b) ? (a) : (b))

/* Differences of halves cannot overflow. */
IB_INLINE ib_keyed_float ib_half_of_key(ib_key key) {
    return IB_KEYED(from_bits)((ib_key_bits)ib_flip_negative(key)) * 0.5f;
}

IB_INLINE float ib_deviation(const ib_forward_search *search, ib_key key, int w) {
    const float deviation = (float)((ib_half_of_key(key) - search->half_middle[w]) * search->scale[w]);
    const float capped = IB_SMALLER(deviation, IB_FARTHEST);
    return IB_LARGER(capped, -IB_FARTHEST);
}

/* The deviations at places in a span, and infinities beyond its ends. */
IB_INLINE void ib_search_look(const ib_batch *batch, const ib_span *span, const ib_forward_search *search,
                              const int *place, float *deviation) {
    int rank[IB_WIDTH];
    ib_key key[IB_WIDTH];
    IB_EACH_LANE rank[w] = span->first[w] + place[w];
    ib_lines_pick(batch, rank, key);
    IB_EACH_LANE {
        const float beyond = place[w] < 0 ? -ib_inf_f32() : place[w] < span->count[w] ? 0 : ib_inf_f32();
        deviation[w] = ib_deviation(search, key[w], w) + beyond;
    }
}

/* Chooses the majority, which it leaves in `core`, and the unit. */
IB_INLINE void ib_search_start(const ib_batch *batch, const ib_span *finite, ib_span *core,
                               ib_forward_search *search) {
    double median[IB_WIDTH];
    int middle[IB_WIDTH], last[IB_WIDTH];
    ib_key middle_key[IB_WIDTH];
    IB_EACH_LANE search->majority[w] = (finite->count[w] >> 1) + 1;
    ib_span_median(batch, finite, median);
    ib_span_nearest(batch, finite, median, search->majority, core->first);
    IB_EACH_LANE {
        middle[w] = finite->first[w] + ((finite->count[w] - 1) >> 1);
        last[w] = core->first[w] + search->majority[w] - 1;
        search->lower[w] = core->first[w] - finite->first[w];
        search->end[w] = finite->count[w] * IB_SEARCH_RADIX;
    }
    ib_lines_pick(batch, middle, middle_key);
    ib_lines_pick(batch, core->first, core->from);
    ib_lines_pick(batch, last, core->to);
    IB_EACH_LANE {
        const ib_keyed_float half_middle = ib_half_of_key(middle_key[w]),
                             level = IB_KEYED(magnitude)(half_middle);
        const ib_keyed_float width = ib_half_of_key(core->to[w]) - ib_half_of_key(core->from[w]);
        const ib_keyed_float step = IB_KEYED(from_bits)(ib_step_of_line(batch, w)) * 0.5f;
        const ib_keyed_float guess = IB_SMALLER(level * 0x1p-8f, 0.5f), spread = width > 0 ? width : guess;
        const ib_key exponent = (ib_key)IB_KEYED(bits)(IB_LARGER(spread, step)) & IB_INFINITE_KEY;
        const ib_key least_normal = IB_INFINITE_KEY & -IB_INFINITE_KEY;
        const ib_keyed_float scale = 1 / IB_KEYED(from_bits)((ib_key_bits)IB_LARGER(exponent, least_normal));
        search->half_middle[w] = half_middle, search->scale[w] = scale;
        search->step[w] = (float)(step * scale), search->guess[w] = (float)(guess * scale);
    }
}

IB_INLINE void ib_search_take_core(const ib_batch *batch, const ib_span *finite, const ib_span *core,
                                   ib_forward_search *search) {
    float nearest[IB_WIDTH]; /* of the values that differ from the middle one */
    int at_middle[IB_WIDTH], before[IB_WIDTH], after[IB_WIDTH];
    IB_EACH_LANE search->sum[w] = search->squares[w] = 0, nearest[w] = IB_FARTHEST, at_middle[w] = 0;
    IB_EACH_ROW(batch) {
        IB_EACH_LANE {
            const int is_taken = (unsigned)(k - core->first[w]) < (unsigned)search->majority[w];
            const float own = ib_deviation(search, ib_key_in_row(batch, k, w), w);
            const float deviation = own * (float)is_taken, size = ib_magnitude_f32(own);
            search->sum[w] += deviation, search->squares[w] += deviation * deviation;
            const float unless_zero = size > 0 ? size : IB_FARTHEST;
            nearest[w] = IB_SMALLER(nearest[w], unless_zero);
            at_middle[w] += own == 0;
        }
    }
    IB_EACH_LANE {
        const float found = search->squares[w] > 0 ? nearest[w] : 0, shown = at_middle[w] > 1 ? found : 0;
        /* Counts less a dark frame are not whole, but their differences are. */
        const float count = (float)(search->scale[w] * 0.5f), gap = nearest[w] / count;
        const float counts = IB_SMALLER(gap, 0x1p20f), whole = (float)(int)(counts + 0.5f);
        const float off = ib_magnitude_f32(counts - IB_LARGER(whole, 1));
        search->guess[w] = off < 0x1p-10f ? count : search->guess[w];
        search->step[w] += search->step[w] == 0 ? shown : 0;
        before[w] = search->lower[w] - 1, after[w] = search->lower[w] + search->majority[w];
    }
    ib_search_look(batch, finite, search, before, search->below);
    ib_search_look(batch, finite, search, after, search->above);
}

/* The t test of a value against m others. Its distance from their mean is m times its size, and their
 * variance m (m - 1) times. */
IB_INLINE bool ib_is_too_far(float distance, float m, float variance, float step, float limit) {
    const float of_rounding = m * (m - 1) * (1.0f / 12) * step * step, less = distance - 0.5f * m * step;
    const float beyond_rounding = IB_LARGER(less, 0);
    return beyond_rounding * beyond_rounding > IB_LARGER(of_rounding, variance) * limit;
}

/* Each line that has taken just so many values takes one more, whether or not it passes. */
IB_INLINE void ib_search_grow(const ib_batch *batch, const ib_span *finite, ib_search_limits limit, int taken,
                              ib_forward_search *search) {
    const float m = (float)taken;
    float waiting[IB_WIDTH], next[IB_WIDTH];
    int went_down[IB_WIDTH], place[IB_WIDTH];
    IB_EACH_LANE {
        const float below = search->below[w], above = search->above[w], guess = search->guess[w];
        const float sum = search->sum[w], squares = search->squares[w], step = search->step[w];
        const int count = finite->count[w], lower = search->lower[w], majority = search->majority[w];
        const float down = sum - m * below, up = m * above - sum;
        const float is_ahead = taken < majority ? ib_inf_f32() : 0; /* of a neighbour with fewer values */
        const bool goes_down = down * limit.lean + is_ahead < up, guesses = squares + step == 0;
        const float few = goes_down ? limit.few_below : limit.few_above;
        const float many = goes_down ? limit.many_below : limit.many_above;
        const float most = (8 * (count - taken) <= IB_LARGER(count, 8) ? few : many) + is_ahead;
        const bool fails =
            ib_is_too_far(goes_down ? down : up, m, m * squares - sum * sum, guesses ? guess : step, most);
        const int end = taken * IB_SEARCH_RADIX + (fails ? lower : IB_SEARCH_RADIX * IB_MAX_SORTED_LINE);
        search->end[w] = IB_SMALLER(search->end[w], end);

        const float nearer = goes_down ? below : above, value = is_ahead > 0 ? 0 : nearer;
        search->sum[w] = sum + value, search->squares[w] = squares + value * value;
        search->step[w] = step + (guesses ? ib_magnitude_f32(value) : 0);
        went_down[w] = goes_down, waiting[w] = goes_down ? above : below;
        search->lower[w] = lower - went_down[w];
        place[w] = lower + (goes_down ? -2 : IB_LARGER(taken + 1, majority));
    }
    ib_search_look(batch, finite, search, place, next);
    IB_EACH_LANE {
        const float found = next[w], other = waiting[w];
        search->below[w] = went_down[w] ? found : other;
        search->above[w] = went_down[w] ? other : found;
    }
}

/* The least and the greatest value to keep, of a span that has the finite ones. */
IB_INLINE void ib_search_forward(const ib_batch *batch, const ib_span *finite, const ib_search_limits *limits,
                                 double *least, double *greatest) {
    ib_forward_search search;
    ib_span core;
    ib_search_start(batch, finite, &core, &search);
    ib_search_take_core(batch, finite, &core, &search);
    int taken = batch->length, first[IB_WIDTH], beyond[IB_WIDTH];
    for (int w = 0; w < IB_WIDTH; w++) taken = IB_SMALLER(taken, search.majority[w]);
    IB_NO_UNROLL
    for (; taken < batch->length; taken++) ib_search_grow(batch, finite, limits[taken], taken, &search);
    IB_EACH_LANE {
        first[w] = search.end[w] % IB_SEARCH_RADIX;
        beyond[w] = first[w] + search.end[w] / IB_SEARCH_RADIX;
    }
    ib_lines_values(batch, finite->first, first, 0, least);
    ib_lines_values(batch, finite->first, beyond, -1, greatest);
}

#endif
