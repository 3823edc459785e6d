/* The CPU's loops for measuring labelled regions. */
#include "cpu/simd/sum_vectors.h"
#include "cpu/simd/task_loops.h"
#include "math/image/region_extremes.h"
#include "math/image/region_sums.h"

/* Python allocates the states, in words. */
_Static_assert(sizeof(ib_extremes) == 8 * 4, "see _measurement/extremes.py");
_Static_assert(sizeof(ib_short_sums) == 8 * 13, "see _measurement/sums.py");
_Static_assert(sizeof(ib_long_sums) == 8 * (4 + 2 * IB_LIMBS), "see _measurement/sums.py");

/* Searches once, and then walks the runs. */
static void list_pixels(const void *args, int64_t first, int64_t end) {
    const ib_run_list list = *(const ib_run_list *)args;
    for (int64_t run = ib_owner_of(list.offsets, list.runs, first); first < end; run++) {
        const int64_t stop = ib_min(list.offsets[run + 1], end);
        int64_t number = list.origins[run] + (first - list.offsets[run]) * list.step;
        for (; first < stop; first++, number += list.step) list.pixels[first] = number;
    }
}

IB_RARE void sum_piece(const ib_region_sums_args *args, int64_t item) { ib_region_sums(args, item); }

/* A double-double in each lane. */
typedef struct {
    doubles hi, lo;
} double_doubles;

IB_INLINE void add_to_lanes(double_doubles *dd, doubles *lost, doubles x) {
    *lost += magnitudes(two_sum(&dd->lo, two_sum(&dd->hi, x)));
}

/* Where x is too large for plain double-doubles or is not finite, and where its products may underflow. */
IB_INLINE longs is_awkward(doubles x, bool is_factor) {
    const longs is_large = ~(longs)(magnitudes(x) < 0x1p400);
    return is_factor ? is_large | ((longs)(magnitudes(x) < 0x1p-400) & (longs)(x != 0)) : is_large;
}

/* Element `step` of each lane's piece, or its last if it is shorter. No piece is empty. */
IB_INLINE doubles load_pieces(const double *x, const ib_piece *pieces, int64_t step) {
    doubles values = {0};
#pragma GCC unroll 8
    for (int k = 0; k < LANES; k++) values[k] = x[ib_min(pieces[k].first + step, pieces[k].end - 1)];
    return values;
}

/* Sums the pixels of LANES pieces, one in each lane. A piece with an awkward value is summed again alone. */
IB_INLINE void sum_pieces(const ib_region_sums_args *args, int64_t item, bool is_variance, bool has_factors) {
    ib_piece pieces[LANES];
    doubles lengths = {0}, lost = {0}, second_lost = {0};
    int64_t longest = 0;
    for (int k = 0; k < LANES; k++) {
        pieces[k] = ib_piece_of(&args->fold, item + k);
        lengths[k] = (double)(pieces[k].end - pieces[k].first);
        longest = ib_max(longest, pieces[k].end - pieces[k].first);
    }
    double_doubles values = {{0}, {0}}, errors = values, second = values;
    const longs keeps_nan = (longs)(repeated((double)args->is_average) == 0);
    longs count = {0}, awkward = {0};
    for (int64_t step = 0; step < longest; step++) {
        const doubles loaded = load_pieces(args->values, pieces, step);
        const longs counts = (longs)(lengths > (double)step) & (keeps_nan | (longs)(loaded <= ib_inf_f64()));
        const doubles x = (doubles)((longs)loaded & counts);
        count -= counts;
        awkward |= is_awkward(x, is_variance || has_factors);
        if (!is_variance && !has_factors) {
            add_to_lanes(&values, &lost, x);
            continue;
        }
        const doubles factor = is_variance ? x : load_pieces(args->factors, pieces, step),
                      product = x * factor;
        awkward |= is_awkward(factor, true);
        add_to_lanes(&values, &lost, product);
        add_to_lanes(&errors, &lost, fused(x, factor, -product));
        if (is_variance) add_to_lanes(&second, &second_lost, x);
    }
    for (int k = 0; k < LANES; k++) {
        ib_short_sums *state = (ib_short_sums *)args->fold.states + item + k;
        *state = (ib_short_sums){.count = (int64_t)count[k],
                                 .sums = {{{values.hi[k], values.lo[k]}, {errors.hi[k], errors.lo[k]}},
                                          {{second.hi[k], second.lo[k]}, {0, 0}}},
                                 .lost = {lost[k], second_lost[k]}};
        if (awkward[k])
            sum_piece(args, item + k);
        else if (!args->fold.slots)
            ib_short_finish(state, ib_region_formula(args));
    }
}

static void region_sums(const void *fields, int64_t first, int64_t end) {
    const ib_region_sums_args args = *(const ib_region_sums_args *)fields;
    for (; !args.fold.parts && !args.rests && first + LANES <= end; first += LANES) {
        if (args.is_variance)
            sum_pieces(&args, first, true, false);
        else if (args.factors)
            sum_pieces(&args, first, false, true);
        else
            sum_pieces(&args, first, false, false);
    }
    for (; first < end; first++) sum_piece(&args, first);
}

IB_TUNED_TASK_LOOP(list_pixels, ib_run_list, list_pixels);
IB_TASK_LOOP(region_extremes, ib_region_extremes_args);
IB_TUNED_TASK_LOOP(region_sums, ib_region_sums_args, region_sums);
IB_TASK_LOOP(region_long_sums, ib_region_sums_args);
