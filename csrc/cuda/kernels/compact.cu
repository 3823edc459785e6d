/* A block owns one stretch of packs, in C order. In the first launch it counts what the stretch keeps. In the
 * second it adds up the counts before its own, and takes its stretch in rounds: the threads put what they
 * keep side by side in shared memory, and then write that out together, so that warps fill whole sectors.
 * The program is inlined for each launch, so that counting loads only the mask. */
#include "cuda/kernels/compact.h"

#include "cuda/kernels/prefix.cuh"

#define IB_PACKS_A_ROUND (IB_PACK <= 4 ? 2 : 1) /* for each thread */

typedef IB_PASTE(ib_, IB_RESULT_TAG) ib_kept;

struct ib_state {
    ib_kept value[IB_PACK];
    uint32_t keeps; /* bit k stands for element k */

    __device__ __forceinline__ void yield(const ib_place &at, const ib_kept (&values)[IB_PACK],
                                          const ib_b8 (&mask)[IB_PACK]) {
        IB_EACH value[k] = values[k], keeps |= (uint32_t)(mask[k] != 0) << k;
        keeps &= (1u << at.count) - 1;
    }
};

IB_INLINE ib_state ib_read_pack(const ib_args &args, int64_t pack, int64_t end) {
    ib_state state = {};
    if (pack < end) ib_program(args, ib_find_pack(ib_origin(args), args, 0, pack), state);
    return state;
}

/* Puts what one round keeps in `stage`, and returns how many elements that is. */
IB_INLINE int ib_stage_round(ib_kept *stage, const ib_args &args, int64_t first, int64_t end) {
    ib_state packs[IB_PACKS_A_ROUND];
    uint32_t counts = 0, totals; /* 16 bits for each pack, so that one prefix sum serves both */
#pragma unroll
    for (int p = 0; p < IB_PACKS_A_ROUND; p++)
        packs[p] = ib_read_pack(args, first + p * IB_BLOCK + threadIdx.x, end);
#pragma unroll
    for (int p = 0; p < IB_PACKS_A_ROUND; p++) counts += __popc(packs[p].keeps) << 16 * p;
    /* Its barriers also end the last round's reads of the stage. */
    const uint32_t before = ib_block_prefix(counts, totals);
    int staged = 0;
#pragma unroll
    for (int p = 0; p < IB_PACKS_A_ROUND; p++) {
        int place = staged + (before >> 16 * p & 0xffff);
        IB_EACH if (packs[p].keeps >> k & 1) stage[place++] = packs[p].value[k];
        staged += totals >> 16 * p & 0xffff;
    }
    __syncthreads();
    return staged;
}

extern "C" __global__ void __launch_bounds__(IB_BLOCK)
    ib_kernel(const __grid_constant__ ib_args args, const __grid_constant__ ib_compact_args own) {
    const int64_t first = blockIdx.x * own.stretch, end = min(first + own.stretch, args.launch.packs);
    int64_t part = 0, total;
    if (own.writes) {
        IB_NO_UNROLL
        for (uint32_t block = threadIdx.x; block < blockIdx.x; block += IB_BLOCK) part += own.kept[block];
    } else {
        IB_NO_UNROLL
        for (int64_t pack = first + threadIdx.x; pack < end; pack += IB_BLOCK)
            part += __popc(ib_read_pack(args, pack, end).keeps);
    }
    ib_block_prefix(part, total);
    if (!own.writes) {
        if (threadIdx.x == 0) own.kept[blockIdx.x] = total;
        return;
    }

    __shared__ ib_kept stage[IB_PACKS_A_ROUND * IB_BLOCK * IB_PACK];
    ib_kept *const out = (ib_kept *)args.address[IB_RESULT_OPERAND];
    int64_t place = total;
    const int64_t limit = place + own.kept[blockIdx.x];
    IB_NO_UNROLL
    for (int64_t round = first; round < end && place < limit; round += IB_PACKS_A_ROUND * IB_BLOCK) {
        const int count = min((int64_t)ib_stage_round(stage, args, round, end), limit - place);
        /* Each warp starts at a multiple of its width in the output. */
        IB_NO_UNROLL
        for (int k = (int)threadIdx.x - (int)(place & (IB_WARP - 1)); k < count; k += IB_BLOCK)
            if (k >= 0) out[place + k] = stage[k];
        place += count;
    }
    IB_NO_UNROLL
    for (place += threadIdx.x; place < limit; place += IB_BLOCK) out[place] = ib_kept{};
}
