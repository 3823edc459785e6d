/* Radix selection. A search finds the keys of two neighbouring ranks in one line, a digit at a time from the
 * top: it histograms the next digit of the keys that begin as each of the two does, and sees where its rank
 * falls.
 *
 * One block owns a search and does all of that. Where searches are too few to fill the card, each digit is
 * two launches: several blocks add their histograms to the search's record, and then one block reads it. */
#include "cuda/kernels/select.h"

#include "cuda/kernels/prefix.cuh"

#define IB_BINS_A_THREAD (IB_SELECT_BINS / IB_BLOCK)
#define IB_SIGN ((ib_key_bits)1 << (IB_KEY_BITS - 1))

typedef uint32_t ib_histograms[2][IB_SELECT_BINS];

/* The last digit overlaps the one before, which does no harm. */
IB_INLINE int ib_digit_shift(int known) { return max(IB_KEY_BITS - known - IB_SELECT_BITS, 0); }

/* While both keys begin alike, only the first histogram is kept. */
IB_INLINE void ib_count_digits(const ib_args &args, const ib_select_args &own, const ib_place &line,
                               uint32_t split, const ib_search &search, int known,
                               ib_histograms &histograms) {
    uint32_t *const bins = histograms[0];
    for (int bin = threadIdx.x; bin < 2 * IB_SELECT_BINS; bin += IB_BLOCK) bins[bin] = 0;
    __syncthreads();
    const ib_key_bits mask = ~(~(ib_key_bits)0 >> known), lower = search.prefix[0], upper = search.prefix[1];
    const int shift = ib_digit_shift(known);
    /* Most pixels of a sky share their top digit, so a thread counts a run of equal ones by itself. */
    uint32_t current = 0, run = 0;
    IB_NO_UNROLL
    for (int64_t pack = (int64_t)split * IB_BLOCK + threadIdx.x; pack < args.launch.packs;
         pack += (int64_t)own.splits * IB_BLOCK) {
        const ib_place at = ib_find_pack(line, args, args.launch.kept, pack);
        ib_state state;
        ib_program(args, at, state);
        IB_EACH_THERE {
            const ib_key_bits key = (ib_key_bits)state.key(k) ^ IB_SIGN, prefix = key & mask;
            if ((prefix != lower && prefix != upper) || (!IB_INTEGERS && state.key(k) == IB_MISSING))
                continue;
            const uint32_t bin =
                (uint32_t)(key >> shift) % IB_SELECT_BINS + (prefix == lower ? 0 : IB_SELECT_BINS);
            if (bin != current && run) atomicAdd(bins + current, run);
            run = bin == current ? run + 1 : 1;
            current = bin;
        }
    }
    if (run) atomicAdd(bins + current, run);
    __syncthreads();
}

/* Adds a digit to both prefixes. The first histogram also counts the line, and so settles the ranks. */
template <class Count>
IB_INLINE void ib_narrow(const ib_line_rule &rule, const ib_place &line, int64_t number, ib_search &search,
                         int known, const Count (&histograms)[2][IB_SELECT_BINS]) {
    const ib_search old = search;
    const int first_bin = threadIdx.x * IB_BINS_A_THREAD;
    IB_NO_UNROLL
    for (int side = 0; side < 2; side++) {
        const Count *const bins = histograms[side && old.prefix[0] != old.prefix[1]] + first_bin;
        int64_t own = 0, total;
        for (int k = 0; k < IB_BINS_A_THREAD; k++) own += bins[k];
        const int64_t before = ib_block_prefix(own, total);
        int64_t rank = side ? old.rank[1] : old.rank[0];
        if (known == 0) {
            const ib_rank_pair ranks = ib_asks_for(IB_REQUEST, IB_MEDIAN)
                                           ? ib_middle_ranks(total)
                                           : ib_ranks_from(ib_read_rank(rule, line, number), total);
            rank = side ? ranks.upper : ranks.lower;
            if (threadIdx.x == 0) search.count = total;
        }
        rank -= before;
        if (rank < 0 || rank >= own) continue;
        int k = 0;
        while (rank >= bins[k]) rank -= bins[k++];
        search.rank[side] = rank;
        search.prefix[side] |= (uint64_t)(first_bin + k) << ib_digit_shift(known);
    }
    __syncthreads();
}

IB_INLINE void ib_report(const ib_args &args, const ib_select_args &own, const ib_place &line, int64_t number,
                         const ib_search &search) {
    const bool ranked = search.count >= ib_values_needed(&own.rule, own.length);
    const ib_key lower = ranked ? (ib_key)(search.prefix[0] ^ IB_SIGN) : IB_MISSING;
    const ib_key upper = ranked ? (ib_key)(search.prefix[1] ^ IB_SIGN) : IB_MISSING;
    uint64_t results[IB_STATISTIC_COUNT][1];
    results[IB_MEDIAN][0] = ib_median_word(lower, upper);
    results[IB_AT_RANK][0] = ib_word_of_key(lower, IB_INTEGERS);
    results[IB_AFTER_RANK][0] = ib_word_of_key(upper, IB_INTEGERS);
    ib_note_count(args, own.rule, search.count);
    ib_write_results(own.rule, line, number, results);
}

extern "C" __global__ void __launch_bounds__(IB_BLOCK)
    ib_kernel(const __grid_constant__ ib_args args, const __grid_constant__ ib_select_args own) {
    __shared__ ib_histograms histograms;
    __shared__ ib_search search;
    const bool alone = own.splits == 1;
    const uint32_t sharing = own.reads_records ? 1 : own.splits, which = blockIdx.x / sharing;
    const uint32_t number = which % (uint32_t)own.rule.ranks;
    const ib_place line = ib_find_line(args, which / (uint32_t)own.rule.ranks);
    ib_select_record *const record = own.records + which;
    if (threadIdx.x == 0) search = alone ? ib_search{} : record->search;
    __syncthreads();

    int known = own.known_bits;
    if (own.reads_records) {
        ib_narrow(own.rule, line, number, search, known, record->histograms);
        for (int bin = threadIdx.x; bin < 2 * IB_SELECT_BINS; bin += IB_BLOCK)
            (&record->histograms[0][0])[bin] = 0;
        if (threadIdx.x == 0) record->search = search;
        known += IB_SELECT_BITS;
    } else {
        IB_NO_UNROLL
        for (; known < IB_KEY_BITS; known += IB_SELECT_BITS) {
            ib_count_digits(args, own, line, blockIdx.x % sharing, search, known, histograms);
            if (!alone) break;
            ib_narrow(own.rule, line, number, search, known, histograms);
        }
        for (int bin = threadIdx.x; !alone && bin < 2 * IB_SELECT_BINS; bin += IB_BLOCK)
            if (const uint64_t count = (&histograms[0][0])[bin])
                atomicAdd((uint64_t *)record->histograms + bin, count);
    }
    if (known >= IB_KEY_BITS && threadIdx.x == 0) ib_report(args, own, line, number, search);
}
