/* Sigma clipping of long lines. Each median is a radix selection, with one pass over the line for each digit.
 * A round's first pass also brings the exact sums up to date: it adds the values that came into the interval,
 * and subtracts those that left.
 *
 * One block owns a line and does all of that. Where lines are too few to fill the card, each pass is two
 * launches: several blocks add what they find to the line's record, and then one block acts on it. */
#include "cuda/kernels/clip.h"

#include "cuda/kernels/prefix.cuh"

#define IB_BINS_A_THREAD (IB_CLIP_BINS / IB_BLOCK)
#define IB_KEY_SIGN ((ib_key_bits)1 << (IB_KEY_BITS - 1))

typedef uint32_t ib_histograms[2][IB_CLIP_BINS];

/* The last digit overlaps the one before, which does no harm. */
IB_INLINE int ib_digit_shift(int key_bits, int known) {
    return max(key_bits - known - IB_CLIP_DIGIT_BITS, 0);
}

/* One thread's changes to the sums. What it cannot hold goes to the block's two superaccumulators. */
struct ib_sum_changes {
    ib_superaccumulator *of_values, *of_squares;
    ib_double_double values, squares, errors;

    __device__ __forceinline__ void add(double x, bool subtracts) {
        const double term = subtracts ? -x : x;
        ib_exact_add(&values, of_values, term);
        if (IB_KEY_BITS == 32) return ib_exact_add(&squares, of_squares, term * x);
        if (ib_product_is_extreme(term, x)) ib_superaccumulator_add_product(of_squares, term, x);
        const ib_double_double product = ib_split_product(term, x);
        ib_exact_add(&squares, of_squares, product.hi);
        ib_exact_add(&errors, of_squares, product.lo);
    }
};

/* Adds the double-doubles of a whole warp to a superaccumulator. */
IB_INLINE void ib_hand_in(ib_double_double dd, ib_superaccumulator *sum) {
    const int lane = threadIdx.x % 32;
    if (!__any_sync(~0u, dd.hi != 0 || dd.lo != 0)) return;
    IB_NO_UNROLL
    for (int half = 16; half > 0; half /= 2) {
        const ib_double_double other = {__shfl_down_sync(~0u, dd.hi, half),
                                        __shfl_down_sync(~0u, dd.lo, half)};
        if (lane < half) ib_exact_add_dd(&dd, sum, other);
    }
    if (lane == 0) ib_superaccumulator_add(sum, dd.hi), ib_superaccumulator_add(sum, dd.lo);
}

/* Histograms the next digit of the keys that begin as each middle one does. While both begin alike, only the
 * first histogram is kept. The two are neighbours in rank, so one range holds those keys and no others. */
template <class Key> struct ib_digit_counter {
    uint32_t *bins;
    Key least, width, end_of_lower;
    int shift;
    uint32_t bin = 0, run = 0; /* most pixels of a sky share their top digit, so a thread counts runs */

    /* It counts only keys in [from, to], which is not empty. */
    __device__ ib_digit_counter(const ib_clip_progress &progress, Key from, Key to, ib_histograms &histograms)
        : bins(histograms[0]), shift(ib_digit_shift(8 * sizeof(Key), progress.known_bits)) {
        const Key unknown = ~(Key)0 >> progress.known_bits;
        least = max(from, (Key)progress.prefix[0]),
        width = min(to, (Key)progress.prefix[1] | unknown) - least;
        end_of_lower = progress.prefix[0] | unknown;
    }

    __device__ __forceinline__ void count(Key key) {
        if (key - least > width) return;
        const uint32_t next =
            (uint32_t)(key >> shift) % IB_CLIP_BINS + (key > end_of_lower ? IB_CLIP_BINS : 0);
        if (next != bin) flush();
        bin = next, run++;
    }
    __device__ __forceinline__ void flush() {
        if (run) atomicAdd(bins + bin, run);
        run = 0;
    }
};

/* Calls visit(keys) for each of this thread's packs. A NaN's key is beyond an infinity's. */
template <class Visit>
IB_INLINE void ib_each_pack(const ib_args &args, const ib_clip_args &own, const ib_place &line, Visit visit) {
    IB_NO_UNROLL
    for (int64_t pack = (int64_t)(blockIdx.x % own.splits) * IB_BLOCK + threadIdx.x; pack < args.launch.packs;
         pack += (int64_t)own.splits * IB_BLOCK) {
        const ib_place at = ib_find_pack(line, args, args.launch.kept, pack);
        ib_state state;
        ib_program(args, at, state);
        ib_key keys[IB_PACK];
        IB_EACH keys[k] = k < at.count ? ib_flip_negative(state.bits[k]) : IB_MISSING;
        visit(keys);
    }
}

IB_INLINE bool ib_updates_sums(const ib_clip_progress &progress) {
    return !progress.of_distances && progress.known_bits == 0;
}

/* Leaves the histograms, and in `changes` what is to be added to the sums of the values and of the squares.
 */
IB_INLINE void ib_pass(const ib_args &args, const ib_clip_args &own, const ib_place &line,
                       const ib_clip_progress &progress, double median, ib_histograms &histograms,
                       ib_superaccumulator *changes) {
    for (int bin = threadIdx.x; bin < 2 * IB_CLIP_BINS; bin += IB_BLOCK) (&histograms[0][0])[bin] = 0;
    if (threadIdx.x < IB_LIMBS) changes[0].limb[threadIdx.x] = changes[1].limb[threadIdx.x] = 0;
    if (threadIdx.x == 0) changes[0].load = changes[1].load = 1;
    __syncthreads();
    const ib_key from = progress.from, to = progress.to;
    if (progress.of_distances) {
        ib_digit_counter<uint64_t> counter(progress, 0, ~0ull, histograms);
        ib_each_pack(args, own, line, [&](const ib_key(&keys)[IB_PACK]) {
            IB_EACH if (keys[k] >= from && keys[k] <= to)
                counter.count(ib_bits_f64(ib_magnitude_f64(ib_value_of_key(keys[k]) - median)));
        });
        counter.flush();
    } else {
        const ib_key old_from = progress.summed_from, old_to = progress.summed_to;
        const bool updates_sums = ib_updates_sums(progress);
        ib_digit_counter<ib_key_bits> counter(progress, from ^ IB_KEY_SIGN, to ^ IB_KEY_SIGN, histograms);
        ib_sum_changes sums = {changes, changes + 1};
        ib_each_pack(args, own, line, [&](const ib_key(&keys)[IB_PACK]) {
            if (from <= to) IB_EACH counter.count(keys[k] ^ IB_KEY_SIGN);
            if (!updates_sums) return;
            uint32_t moved = 0;
            IB_EACH moved |=
                ((keys[k] >= from && keys[k] <= to) != (keys[k] >= old_from && keys[k] <= old_to)) << k;
            IB_NO_UNROLL
            for (; moved; moved &= moved - 1) {
                ib_key key = 0;
                IB_EACH key = (moved & -moved) == 1u << k ? keys[k] : key;
                sums.add(ib_value_of_key(key), key < from || key > to);
            }
        });
        counter.flush();
        ib_hand_in(sums.values, sums.of_values), ib_hand_in(sums.squares, sums.of_squares);
        if (IB_KEY_BITS == 64) ib_hand_in(sums.errors, sums.of_squares);
    }
    __syncthreads();
}

/* ib_superaccumulator_merge, with a thread for each limb. No term reaches the last one. */
IB_INLINE void ib_merge_together(ib_superaccumulator &sum, const ib_superaccumulator &more) {
    if (threadIdx.x >= IB_LIMBS - 1) return;
    ib_limb_add(sum.limb + threadIdx.x, more.limb[threadIdx.x] & 0xffffffff);
    ib_limb_add(sum.limb + threadIdx.x + 1, more.limb[threadIdx.x] >> 32);
}

/* Adds a digit to both prefixes. Returns the count of the keys in the histograms, if it is their first. */
template <class Bin> IB_INLINE int64_t ib_narrow(ib_clip_progress &progress, Bin count_of) {
    const bool is_first = progress.known_bits == 0, have_parted = progress.prefix[0] != progress.prefix[1];
    const int64_t lower_rank = progress.rank[0], upper_rank = progress.rank[1];
    const int shift = ib_digit_shift(progress.of_distances ? 64 : IB_KEY_BITS, progress.known_bits);
    int64_t total;
    IB_NO_UNROLL
    for (int side = 0; side < 2; side++) {
        const int first = threadIdx.x * IB_BINS_A_THREAD + (side && have_parted ? IB_CLIP_BINS : 0);
        int64_t own = 0;
        for (int k = 0; k < IB_BINS_A_THREAD; k++) own += count_of(first + k);
        const int64_t before = ib_block_prefix(own, total);
        const ib_rank_pair ranks = is_first ? ib_middle_ranks(total) : ib_rank_pair{lower_rank, upper_rank};
        int64_t rank = (side ? ranks.upper : ranks.lower) - before;
        if (rank < 0 || rank >= own) continue;
        int bin = first;
        IB_NO_UNROLL
        while (rank >= count_of(bin)) rank -= count_of(bin++);
        progress.rank[side] = rank;
        progress.prefix[side] |= (uint64_t)(bin % IB_CLIP_BINS) << shift;
    }
    __syncthreads();
    return total;
}

IB_INLINE void ib_begin_selection(ib_clip_progress &progress, bool of_distances) {
    progress.prefix[0] = progress.prefix[1] = progress.rank[0] = progress.rank[1] = progress.known_bits = 0;
    progress.of_distances = of_distances;
}

/* Returns whether the interval holds other keys than the sums do. */
IB_INLINE bool ib_begin_round(ib_clip_state &state) {
    ib_clip_progress &progress = state.progress;
    progress.summed_from = progress.from, progress.summed_to = progress.to;
    progress.from = ib_key_at_least(*state.clipping.least),
    progress.to = ib_key_at_most(*state.clipping.greatest);
    ib_begin_selection(progress, false);
    return progress.from != progress.summed_from || progress.to != progress.summed_to;
}

IB_INLINE void ib_start(ib_clip_state &state) {
    ib_clipping_start(&state.clipping);
    state.kept.count = -1, state.kept.median = 0, state.kept.values.load = state.kept.squares.load = 0;
    ib_superaccumulator_carry(&state.kept.values), ib_superaccumulator_carry(&state.kept.squares);
    state.progress.from = 1, state.progress.to = 0, state.progress.is_over = false;
    ib_begin_round(state);
}

/* Takes in the digit that a pass has found. Returns whether all that the rule needs is now measured. */
IB_INLINE bool ib_take_digit(ib_clip_state &state, const ib_line_rule &rule, int64_t total) {
    ib_clip_progress &progress = state.progress;
    ib_kept &kept = state.kept;
    if (ib_updates_sums(progress)) {
        ib_superaccumulator_carry(&kept.values), ib_superaccumulator_carry(&kept.squares);
        /* Until the last round the interval only shrinks, so the same count means the same values. */
        if (total == kept.count && !state.clipping.is_final) return true;
        kept.count = total, kept.median = kept.mad = ib_nan_f64();
        if (total == 0) return true;
    }
    progress.known_bits += IB_CLIP_DIGIT_BITS;
    if (progress.known_bits < (progress.of_distances ? 64 : IB_KEY_BITS)) return false;
    if (progress.of_distances) {
        kept.mad = ib_midpoint(ib_from_bits_f64(progress.prefix[0]), ib_from_bits_f64(progress.prefix[1]));
        return true;
    }
    kept.median = ib_midpoint_of_keys(progress.prefix[0] ^ IB_KEY_SIGN, progress.prefix[1] ^ IB_KEY_SIGN);
    ib_begin_selection(progress, true);
    return !rule.by_mad || !ib_clipping_needs_round(&state.clipping, &rule, &kept.count);
}

/* Runs the rule until it needs another pass, or else writes the results. */
IB_INLINE void ib_follow_rule(ib_clip_state &state, const ib_line_rule &rule, const ib_place &line) {
    IB_NO_UNROLL
    while (ib_clipping_advance(&state.clipping, &rule, &state.kept, &state.kept.count) &&
           !ib_bounds_suffice(&state.clipping, IB_REQUEST))
        if (ib_begin_round(state)) return;
    uint64_t results[IB_STATISTIC_COUNT][1];
#pragma unroll
    for (int k = IB_LOW_BOUND; k < IB_STATISTIC_COUNT; k++)
        if (ib_asks_for(IB_REQUEST, (ib_statistic)k))
            results[k][0] =
                ib_bits_f64(ib_long_line_result(&state.clipping, &rule, IB_REQUEST, &state.kept, k));
    ib_write_results(rule, line, 0, results);
    state.progress.is_over = true;
}

IB_INLINE void ib_copy_state(ib_clip_state &to, const ib_clip_state &from) {
    for (int k = threadIdx.x; k < sizeof to / 8; k += IB_BLOCK)
        ((uint64_t *)&to)[k] = ((const uint64_t *)&from)[k];
    __syncthreads();
}

extern "C" __global__ void __launch_bounds__(IB_BLOCK)
    ib_kernel(const __grid_constant__ ib_args args, const __grid_constant__ ib_clip_args own) {
    __shared__ ib_histograms histograms;
    __shared__ ib_clip_state state;
    const bool alone = own.step == IB_CLIP_ALL;
    const uint32_t number = own.step == IB_CLIP_PASS ? blockIdx.x / own.splits : blockIdx.x;
    const ib_place line = ib_find_line(args, number);
    ib_clip_record *const record = own.records + number;
    ib_clip_state &home = alone ? state : record->state;
    if (own.step == IB_CLIP_ADVANCE) {
        ib_copy_state(state, home);
    } else if (threadIdx.x == 0) {
        if (own.step == IB_CLIP_PASS)
            state.progress = home.progress, state.kept.median = home.kept.median;
        else
            ib_start(home);
    }
    if (own.step == IB_CLIP_START) return;
    __syncthreads();

    IB_NO_UNROLL
    while (!state.progress.is_over) {
        if (own.step != IB_CLIP_ADVANCE) {
            ib_pass(args, own, line, state.progress, state.kept.median, histograms, state.kept.spare);
            if (ib_updates_sums(state.progress))
                ib_merge_together(home.kept.values, state.kept.spare[0]),
                    ib_merge_together(home.kept.squares, state.kept.spare[1]);
        }
        if (own.step == IB_CLIP_PASS) {
            for (int bin = threadIdx.x; bin < 2 * IB_CLIP_BINS; bin += IB_BLOCK)
                if (const uint64_t count = (&histograms[0][0])[bin])
                    atomicAdd((uint64_t *)record->histograms + bin, count);
            return;
        }
        const int64_t total = ib_narrow(state.progress, [&](int bin) -> int64_t {
            return alone ? (&histograms[0][0])[bin] : (&record->histograms[0][0])[bin];
        });
        if (threadIdx.x == 0 && ib_take_digit(state, own.rule, total)) ib_follow_rule(state, own.rule, line);
        __syncthreads();
        if (alone) continue;
        for (int bin = threadIdx.x; bin < 2 * IB_CLIP_BINS; bin += IB_BLOCK)
            (&record->histograms[0][0])[bin] = 0;
        if (threadIdx.x == 0 && !state.progress.is_over) atomicOr(own.unfinished, 1u);
        return ib_copy_state(home, state);
    }
}
