/* One pass of a stable LSD radix sort, on the digit at `shift`. A block owns a share of a line, and its
 * thread d also holds the counts of digit d. Blocks count their digits, a block for each line and digit scans
 * those counts, and then each block writes its keys where they belong, a chunk at a time. It orders a chunk
 * in shared memory first, so that neighbouring threads write to neighbouring places. */
#include "cuda/kernels/sort.h"

#include "cuda/kernels/prefix.cuh"

typedef IB_PASTE(ib_, IB_RESULT_TAG) ib_key;
#define IB_CHUNK IB_SORT_CHUNK(sizeof(ib_key))
#define IB_KEYS_A_THREAD (IB_CHUNK / IB_BLOCK)
#define IB_EACH_KEY _Pragma("unroll") for (int k = 0; k < IB_KEYS_A_THREAD; k++)

/* What one warp knows of one digit. */
struct __align__(8) ib_digit_record {
    uint32_t holders; /* bit m: member m has it in this round */
    uint32_t count;   /* of the keys that had it in earlier rounds */
};
typedef ib_digit_record ib_digit_records[IB_WARPS][IB_DIGITS];
static_assert(sizeof(ib_digit_records) <= IB_SORT_BUFFER_BYTES);

/* It holds the records, then a chunk's keys, and then their order. */
extern __shared__ int64_t ib_buffer[];

#ifndef IB_HAS_PIVOTS
#define IB_HAS_PIVOTS 0
#endif

/* ib_sort_key, with no branch between floats and integers: for an integer neither comparison holds. */
IB_INLINE ib_key ib_key_of(ib_key bits, const ib_sort_pass &pass) {
    const ib_key last = (ib_key)~0ull, sign = last - last / 2;
    const bool is_float = pass.rule.infinity;
    const ib_key last_positive = is_float ? last / 2 : last,
                 largest_size = is_float ? pass.rule.infinity : last;
    const ib_key ranked = bits > last_positive ? sign - bits : bits;
    return (bits & last / 2) > largest_size ? last
                                            : ranked ^ (ib_key)(pass.rule.flip ^ (is_float ? sign : 0));
}

IB_INLINE uint32_t ib_digit(ib_key bits, ib_key pivot, const ib_sort_pass &pass) {
    const ib_key key = ib_key_of(bits, pass);
    return IB_HAS_PIVOTS ? (key >= pivot) + (key > pivot) : (uint32_t)(key >> pass.shift) % IB_DIGITS;
}

/* Replaces one digit's counts by the sums of those before them, and appends the total. */
IB_INLINE void ib_scan_digit(int64_t *counts, uint32_t blocks) {
    int64_t before = 0, total;
    IB_NO_UNROLL
    for (uint32_t round = 0; round <= blocks; round += IB_BLOCK, before += total) {
        const int64_t block = round + threadIdx.x;
        const int64_t sum = ib_block_prefix(block < blocks ? counts[block * IB_DIGITS] : 0, total);
        if (block <= blocks) counts[block * IB_DIGITS] = before + sum;
    }
}

/* Where in its line this block's first key with the thread's digit goes. */
IB_INLINE int64_t ib_start_of_digit(const int64_t *counts, uint32_t block, uint32_t blocks) {
    int64_t before = 0, in_line = 0, length;
    if (blocks > IB_SORT_FEW_BLOCKS) {
        before = counts[(int64_t)block * IB_DIGITS];
        in_line = counts[(int64_t)blocks * IB_DIGITS];
    } else {
#pragma unroll 4
        for (uint32_t other = 0; other < blocks; other++) {
            if (other == block) before = in_line;
            in_line += counts[other * IB_DIGITS];
        }
    }
    return ib_block_prefix(in_line, length) + before;
}

/* How many of the warp's earlier keys have this digit. Members find their peers through an atomic OR, which
 * takes fewer instructions than a vote on each bit. */
IB_INLINE uint32_t ib_rank_in_warp(ib_digit_record &record) {
    const uint32_t member = threadIdx.x % IB_WARP;
    atomicOr(&record.holders, 1u << member);
    __syncwarp();
    const ib_digit_record seen = record;
    const uint32_t rank = seen.count + __popc(seen.holders & ((1u << member) - 1));
    __syncwarp();
    if (seen.holders >> member == 1) record = {0, rank + 1};
    __syncwarp();
    return rank;
}

/* Turns the thread's digit's counts into the slot of each warp's first such key in the ordered chunk.
 * Returns that of the first warp, and the count in all. */
IB_INLINE uint32_t ib_assign_slots(ib_digit_records &records, uint32_t &in_chunk) {
    uint32_t before[IB_WARPS], total;
    in_chunk = 0;
    for (int warp = 0; warp < IB_WARPS; warp++) {
        before[warp] = in_chunk;
        in_chunk += records[warp][threadIdx.x].count;
    }
    const uint32_t first_slot = ib_block_prefix(in_chunk, total);
    for (int warp = 0; warp < IB_WARPS; warp++) records[warp][threadIdx.x].count = first_slot + before[warp];
    return first_slot;
}

/* Where the slots of an ordered chunk go in the line. */
struct ib_destinations {
    int64_t shift[IB_DIGITS]; /* from slot to place */
    uint8_t digit[IB_CHUNK];
};

template <class T>
IB_INLINE void ib_write_ordered(T *line, const T (&values)[IB_KEYS_A_THREAD],
                                const uint32_t (&slots)[IB_KEYS_A_THREAD], const ib_destinations &to,
                                int length) {
    T *const ordered = (T *)ib_buffer;
    __syncthreads();
    IB_EACH_KEY ordered[slots[k]] = values[k];
    __syncthreads();
#pragma unroll 2
    for (int slot = threadIdx.x; slot < length; slot += IB_BLOCK)
        line[to.shift[to.digit[slot]] + slot] = ordered[slot];
}

/* The bounds ask for the most blocks on a multiprocessor at which no register spills. */
extern "C" __global__ void __launch_bounds__(IB_BLOCK, sizeof(ib_key) == 8 ? 3 : 2)
    ib_kernel(const __grid_constant__ ib_sort_pass pass) {
    const int64_t counts_a_line = (pass.blocks + 1ll) * IB_DIGITS;
    if (pass.step == IB_STEP_SCAN)
        return ib_scan_digit(pass.counts + blockIdx.x / IB_DIGITS * counts_a_line + blockIdx.x % IB_DIGITS,
                             pass.blocks);

    const uint32_t line = blockIdx.x / pass.blocks, block = blockIdx.x % pass.blocks;
    const int64_t origin = line * pass.length, start = (int64_t)block * pass.share;
    const int share = (int)min(pass.length - start, (int64_t)pass.share);
    const ib_key *const own = (const ib_key *)pass.keys + origin + start;
    const ib_key pivot = IB_HAS_PIVOTS ? ib_key_of(((const ib_key *)pass.pivots)[line], pass) : 0;
    /* It has the largest key, so it stays at the end of the last chunk, and is never written. */
    const ib_key padding = (ib_key)(pass.rule.infinity ? ~0ull : ~pass.rule.flip);
    int64_t *const counts = pass.counts + line * counts_a_line + threadIdx.x;
    const int warp = threadIdx.x / IB_WARP;
    const int first = warp * (IB_CHUNK / IB_WARPS) + threadIdx.x % IB_WARP;
    const bool only_counts = pass.step == IB_STEP_COUNT;
    ib_digit_records &records = *(ib_digit_records *)ib_buffer;
    __shared__ uint32_t histogram[IB_DIGITS];
    __shared__ ib_destinations to;

    histogram[threadIdx.x] = 0;
    int64_t next = only_counts || !pass.counts ? 0 : ib_start_of_digit(counts, block, pass.blocks);
    __syncthreads();
    IB_NO_UNROLL
    for (int chunk = 0; chunk < share; chunk += IB_CHUNK) {
        const int length = min(share - chunk, IB_CHUNK), left = length - first;
        ib_key keys[IB_KEYS_A_THREAD];
        uint32_t digits[IB_KEYS_A_THREAD], slots[IB_KEYS_A_THREAD];
        IB_EACH_KEY keys[k] = k * IB_WARP < left ? (own + chunk + first)[k * IB_WARP] : padding;
        IB_EACH_KEY digits[k] = ib_digit(keys[k], pivot, pass);
        if (only_counts) {
            IB_EACH_KEY atomicAdd(&histogram[digits[k]], 1u);
            continue;
        }

        for (int other = 0; other < IB_WARPS; other++) records[other][threadIdx.x] = {};
        __syncthreads();
        IB_EACH_KEY slots[k] = ib_rank_in_warp(records[warp][digits[k]]);
        __syncthreads();
        uint32_t in_chunk;
        const uint32_t first_slot = ib_assign_slots(records, in_chunk);
        to.shift[threadIdx.x] = pass.counts ? next - first_slot : 0;
        next += in_chunk;
        __syncthreads();
        IB_EACH_KEY to.digit[slots[k] += records[warp][digits[k]].count] = (uint8_t)digits[k];

        ib_write_ordered((ib_key *)pass.sorted_keys + origin, keys, slots, to, length);
        if (pass.sorted_order) {
            const int64_t from = start + chunk + first;
            const int known = pass.order ? left : 0;
            int64_t order[IB_KEYS_A_THREAD];
            IB_EACH_KEY order[k] =
                k * IB_WARP < known ? (pass.order + origin + from)[k * IB_WARP] : from + k * IB_WARP;
            ib_write_ordered(pass.sorted_order + origin, order, slots, to, length);
        }
        __syncthreads();
    }
    if (!only_counts) return;
    __syncthreads();
    counts[(int64_t)block * IB_DIGITS] = histogram[threadIdx.x];
}
