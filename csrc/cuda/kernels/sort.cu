/* One pass of a stable radix sort, on the digit at `shift`. A block owns a chunk of a line, each of its warps
 * a stretch of that, and thread d also keeps the books of digit d. Blocks count their digits, a block for
 * each line and digit scans those counts, and then each block writes its keys where they belong. It orders
 * them in shared memory first, so that neighbouring threads write to neighbouring places. */
#include "cuda/kernels/sort.h"

#include "cuda/kernels/prefix.cuh"

typedef IB_PASTE(ib_, IB_RESULT_TAG) ib_key;
#define IB_EACH_KEY _Pragma("unroll") for (int k = 0; k < IB_SORT_KEYS_A_THREAD; k++)

IB_INLINE ib_key ib_key_of(ib_key bits, const ib_sort_pass &pass) {
    return IB_PASTE(ib_sort_key_, IB_RESULT_TAG)(bits, pass.rule);
}

IB_INLINE uint32_t ib_digit(ib_key bits, ib_key pivot, const ib_sort_pass &pass) {
    const ib_key key = ib_key_of(bits, pass);
    return pass.pivots ? (key >= pivot) + (key > pivot) : (uint32_t)(key >> pass.shift) % IB_BLOCK;
}

/* As ib_scan_counts, by one thread. */
IB_INLINE void ib_scan_few_counts(int64_t *counts, int n) {
    int64_t before = 0;
    for (int k = 0; k < n; k++) {
        const int64_t count = counts[k];
        counts[k] = before;
        before += count;
    }
    counts[n] = before;
}

/* The threads of the warp that are present and have this digit. */
IB_INLINE uint32_t ib_peers(uint32_t digit, bool present) {
    uint32_t peers = __ballot_sync(~0u, present);
    for (int bit = 0; bit < IB_DIGIT_BITS; bit++) {
        const uint32_t ones = __ballot_sync(~0u, digit & 1 << bit);
        peers &= digit & 1 << bit ? ones : ~ones;
    }
    return peers;
}

extern "C" __global__ void __launch_bounds__(IB_BLOCK) ib_kernel(const __grid_constant__ ib_sort_pass pass) {
    if (pass.step == IB_STEP_SCAN) {
        if (pass.chunks <= IB_SORT_FEW_CHUNKS)
            ib_scan_few_counts(pass.counts +
                                   ((int64_t)blockIdx.x * IB_BLOCK + threadIdx.x) * (pass.chunks + 1),
                               pass.chunks);
        else
            ib_scan_counts(pass.counts + blockIdx.x * (pass.chunks + 1), pass.chunks);
        return;
    }
    __shared__ uint32_t histogram[IB_WARPS][IB_BLOCK];
    __shared__ int64_t start[IB_BLOCK];
    const int warp = threadIdx.x / IB_WARP, member = threadIdx.x % IB_WARP;
    const int64_t line = blockIdx.x / (uint32_t)pass.chunks, chunk = blockIdx.x % (uint32_t)pass.chunks;
    const int64_t origin = line * pass.length, chunk_start = chunk * IB_SORT_CHUNK;
    const int first = warp * (IB_SORT_CHUNK / IB_WARPS) + member;
    const int length = (int)min(pass.length - chunk_start, (int64_t)IB_SORT_CHUNK);
    const ib_key *const own = (const ib_key *)pass.keys + origin + chunk_start + first;
    int64_t *const counts = pass.counts + (line * IB_BLOCK + threadIdx.x) * (pass.chunks + 1);

    const ib_key pivot = pass.pivots ? ib_key_of(((const ib_key *)pass.pivots)[line], pass) : 0;
    ib_key keys[IB_SORT_KEYS_A_THREAD];
    IB_EACH_KEY keys[k] = first + k * IB_WARP < length ? own[k * IB_WARP] : 0;
    uint32_t digits[IB_SORT_KEYS_A_THREAD];
    IB_EACH_KEY digits[k] = ib_digit(keys[k], pivot, pass);
    for (int other = 0; other < IB_WARPS; other++) histogram[other][threadIdx.x] = 0;
    __syncthreads();

    if (pass.step == IB_STEP_COUNT) { /* needs no ranks */
        IB_EACH_KEY if (first + k * IB_WARP < length) atomicAdd(&histogram[warp][digits[k]], 1u);
        __syncthreads();
        uint32_t count = 0;
        for (int other = 0; other < IB_WARPS; other++) count += histogram[other][threadIdx.x];
        counts[chunk] = count;
        return;
    }

    uint32_t ranks[IB_SORT_KEYS_A_THREAD]; /* among the warp's keys with the same digit */
    IB_EACH_KEY {
        const uint32_t digit = digits[k], peers = ib_peers(digit, first + k * IB_WARP < length);
        ranks[k] = histogram[warp][digit] + __popc(peers & ((1u << member) - 1));
        __syncwarp();
        if (peers >> member == 1) histogram[warp][digit] = ranks[k] + 1;
        __syncwarp();
    }
    __syncthreads();
    uint32_t in_chunk = 0;
    for (int other = 0; other < IB_WARPS; other++) {
        const uint32_t count = histogram[other][threadIdx.x];
        histogram[other][threadIdx.x] = in_chunk;
        in_chunk += count;
    }

    __shared__ ib_key ordered[IB_SORT_CHUNK];
    __shared__ uint16_t source[IB_SORT_CHUNK]; /* where in the chunk each was */
    __shared__ uint8_t digit_of[IB_SORT_CHUNK];
    int64_t in_line;
    uint32_t present;
    const uint32_t lower_digits = ib_block_prefix(in_chunk, present);
    start[threadIdx.x] =
        origin + ib_block_prefix(counts[pass.chunks], in_line) + counts[chunk] - lower_digits;
    for (int other = 0; other < IB_WARPS; other++) histogram[other][threadIdx.x] += lower_digits;
    __syncthreads();
    IB_EACH_KEY {
        const int from = first + k * IB_WARP;
        if (from >= length) continue;
        const uint32_t slot = histogram[warp][digits[k]] + ranks[k];
        digit_of[slot] = (uint8_t)digits[k];
        ordered[slot] = keys[k];
        source[slot] = (uint16_t)from;
    }
    __syncthreads();
    IB_EACH_KEY {
        const uint32_t slot = k * IB_BLOCK + threadIdx.x;
        if (slot >= present) continue;
        const int64_t from = chunk_start + source[slot], to = start[digit_of[slot]] + slot;
        ((ib_key *)pass.sorted_keys)[to] = ordered[slot];
        if (pass.sorted_order) pass.sorted_order[to] = pass.order ? pass.order[origin + from] : from;
    }
}
