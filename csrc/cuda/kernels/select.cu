/* Radix selection. A search finds the keys of two neighbouring ranks in one line, a digit at a time from the
 * top: it histograms the next digit of the keys that begin as each of the two does, and sees where its rank
 * falls.
 *
 * One block owns a search and does all of that. Where searches are too few to fill the card, each digit is
 * two launches: several blocks add their histograms to the search's record, and then one block reads it.
 * Once few elements have either prefix, those blocks also list them, and later digits read only the list. */
#include "cuda/kernels/select.h"

#include "cuda/kernels/prefix.cuh"

#define IB_BINS_A_THREAD (IB_SELECT_BINS / IB_BLOCK)
#define IB_EACH_OWN_BIN _Pragma("unroll") for (int k = 0; k < IB_BINS_A_THREAD; k++)
#define IB_LISTS IB_SELECT_LISTS(sizeof(ib_key))
#define IB_SIGN ((ib_key_bits)1 << (IB_KEY_BITS - 1))

typedef uint32_t ib_histograms[2][IB_SELECT_BINS];

IB_INLINE int ib_digit_shift(int known) { return max(IB_KEY_BITS - known - IB_SELECT_BITS, 0); }

/* While both keys begin alike, only the first histogram is kept. */
IB_INLINE int ib_sides(const ib_search &search) { return search.prefix[0] == search.prefix[1] ? 1 : 2; }

IB_INLINE bool ib_is_missing(ib_key bits) {
    return !IB_INTEGERS && IB_KEYED(isnan)(IB_KEYED(from_bits)(bits));
}

/* Elements are never turned into keys. XOR with the bits of the least value that has a prefix leaves the
 * rest of the key of any value that has it, whatever its sign, and something larger of any other. The first
 * digit is counted as it lies in the element, and ib_bin_of_first_digit makes up for that. */
IB_INLINE ib_key_bits ib_bits_of_prefix(ib_key_bits prefix) {
    return IB_INTEGERS ? prefix ^ IB_SIGN : ib_flip_negative(prefix ^ IB_SIGN);
}

IB_INLINE uint32_t ib_bin_of_first_digit(uint32_t digit) {
    return digit ^ (IB_INTEGERS || digit >= IB_SELECT_BINS / 2 ? IB_SELECT_BINS / 2 : IB_SELECT_BINS - 1);
}

IB_INLINE void ib_count_digits(const ib_args &args, const ib_select_args &own, const ib_place &line,
                               uint32_t which, uint32_t split, const ib_search &search, int known,
                               ib_histograms &histograms) {
    const int shift = ib_digit_shift(known), sides = ib_sides(search);
    IB_NO_UNROLL
    for (int side = 0; side < sides; side++) IB_EACH_OWN_BIN histograms[side][k * IB_BLOCK + threadIdx.x] = 0;
    __syncthreads();
    const ib_key_bits lower = known ? ib_bits_of_prefix(search.prefix[0]) : 0;
    const ib_key_bits upper = ib_bits_of_prefix(search.prefix[1]);
    const ib_key_bits bins = 1 << (IB_KEY_BITS - known - shift);
    const auto count = [&](ib_key bits, int side, bool is_there) {
        const ib_key_bits digit = (bits ^ (side ? upper : lower)) >> shift;
        const bool is_candidate = (digit < bins) & is_there & !ib_is_missing(bits);
        if (is_candidate) atomicAdd(&histograms[side][digit], 1u);
        return is_candidate;
    };
    const int64_t first = (int64_t)split * IB_BLOCK + threadIdx.x, step = (int64_t)own.splits * IB_BLOCK;
    uint64_t *const list = own.lists + which * own.list_room;
    if (IB_LISTS && search.listed) {
        IB_NO_UNROLL
        for (int64_t k = first; k < search.listed; k += step) {
            IB_NO_UNROLL
            for (int side = 0; side < sides; side++) count(list[k], side, true);
        }
    } else {
        const bool lists = IB_LISTS && known && search.candidates[0] + search.candidates[1] < own.list_room;
        IB_NO_UNROLL
        for (int64_t pack = first; pack < args.launch.packs; pack += step) {
            const ib_place at = ib_find_pack(line, args, args.launch.kept, pack);
            ib_state state;
            ib_program(args, at, state);
            IB_NO_UNROLL
            for (int side = 0; side < sides; side++) {
                IB_EACH if (count(state.bits[k], side, k < at.count) && lists) {
                    const uint64_t place = atomicAdd(&own.records[which].list_length, 1);
                    if (place < own.list_room)
                        list[place] = state.bits[k]; /* another stream may be writing */
                }
            }
        }
    }
    __syncthreads();
}

/* Adds a digit to both prefixes. The first histogram also counts the line, and so fixes the ranks.
 * The counts are the record's, unless that is null. */
IB_INLINE void ib_narrow(const ib_select_args &own, const ib_place &line, int64_t number, ib_search &search,
                         int known, const ib_histograms &histograms, const ib_select_record *record) {
    const ib_search old = search;
    const uint32_t first_digit = threadIdx.x * IB_BINS_A_THREAD;
    const uint32_t to_bin = known ? 0 : ib_bin_of_first_digit(first_digit) ^ first_digit;
    const uint32_t first_bin = (first_digit ^ to_bin) & -IB_BINS_A_THREAD;
    int64_t sum, before, total;
    IB_NO_UNROLL
    for (int side = 0; side < 2; side++) {
        const int kept = min(side, ib_sides(old) - 1);
        if (kept == side) {
            sum = 0;
            if (record)
                IB_EACH_OWN_BIN sum += (record->histograms[side] + first_bin)[k];
            else
                IB_EACH_OWN_BIN sum += (histograms[side] + first_bin)[k];
            before = ib_block_prefix(sum, total);
        }
        int64_t rank = side ? old.rank[1] : old.rank[0];
        if (known == 0) {
            const ib_rank_pair ranks = own.gives_median
                                           ? ib_middle_ranks(total)
                                           : ib_ranks_from(ib_read_rank(own.rule, line, number), total);
            rank = side ? ranks.upper : ranks.lower;
            if (threadIdx.x == 0) search.count = total;
        }
        rank -= before;
        if (rank < 0 || rank >= sum) continue;
        IB_NO_UNROLL
        for (uint32_t digit = first_digit;; digit++) {
            const int64_t count =
                record ? record->histograms[kept][digit ^ to_bin] : histograms[kept][digit ^ to_bin];
            if (rank < count) {
                search.rank[side] = rank;
                search.candidates[side] = count;
                search.prefix[side] |= (uint64_t)digit << ib_digit_shift(known);
                break;
            }
            rank -= count;
        }
    }
    __syncthreads();
}

IB_INLINE void ib_report(const ib_args &args, const ib_select_args &own, const ib_place &line, int64_t number,
                         const ib_search &search) {
    const bool ranked = search.count >= ib_values_needed(&own.rule, own.length);
    const ib_key lower = ranked ? (ib_key)(search.prefix[0] ^ IB_SIGN) : IB_MISSING;
    const ib_key upper = ranked ? (ib_key)(search.prefix[1] ^ IB_SIGN) : IB_MISSING;
    const uint64_t median = ib_median_word(lower, upper);
    uint64_t results[IB_STATISTIC_COUNT][1];
    results[IB_MEDIAN][0] = median;
    results[IB_AT_RANK][0] = own.gives_median ? median : ib_word_of_key(lower, IB_INTEGERS);
    results[IB_AFTER_RANK][0] = own.gives_median ? median : ib_word_of_key(upper, IB_INTEGERS);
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
    IB_NO_UNROLL
    do {
        if (!own.reads_records)
            ib_count_digits(args, own, line, which, blockIdx.x % sharing, search, known, histograms);
        if (sharing > 1) {
#pragma unroll 2
            for (int bin = threadIdx.x; bin < ib_sides(search) * IB_SELECT_BINS; bin += IB_BLOCK)
                if (const uint64_t count = (&histograms[0][0])[bin])
                    atomicAdd((uint64_t *)record->histograms + bin, count);
            return;
        }
        ib_narrow(own, line, number, search, known, histograms, alone ? nullptr : record);
        known += IB_SELECT_BITS;
    } while (alone && known < IB_KEY_BITS);

    if (known >= IB_KEY_BITS) {
        if (threadIdx.x == 0) ib_report(args, own, line, number, search);
        return;
    }
    IB_EACH_OWN_BIN record->histograms[0][k * IB_BLOCK + threadIdx.x] =
        record->histograms[1][k * IB_BLOCK + threadIdx.x] = 0;
    if (threadIdx.x) return;
    if (IB_LISTS) search.listed = min((int64_t)record->list_length, own.list_room);
    record->search = search;
}
