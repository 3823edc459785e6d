/* One thread owns one pack, in C order. Blocks count what they keep, one block scans those counts, and then
 * each writes from its own start. The program is inlined twice, so that counting loads only what it needs. */
#include "cuda/kernels/compact.h"

#include "cuda/kernels/prefix.cuh"

typedef IB_PASTE(ib_, IB_RESULT_TAG) ib_kept;

struct ib_state {
    ib_kept value[IB_PACK];
    bool keep[IB_PACK];

    __device__ __forceinline__ void yield(const ib_place &at, const ib_kept (&values)[IB_PACK],
                                          const ib_b8 (&mask)[IB_PACK]) {
        IB_EACH value[k] = values[k], keep[k] = k < at.count && mask[k];
    }
};

IB_INLINE int ib_count_kept(const ib_args &args, ib_state &state) {
    const int64_t pack = (int64_t)blockIdx.x * IB_BLOCK + threadIdx.x;
    if (pack < args.launch.packs) ib_program(args, ib_find_pack(ib_origin(args), args, 0, pack), state);
    int count = 0;
    IB_EACH count += state.keep[k];
    return count;
}

extern "C" __global__ void __launch_bounds__(IB_BLOCK)
    ib_kernel(const __grid_constant__ ib_args args, const __grid_constant__ ib_compact_args own) {
    const ib_launch &launch = args.launch;
    ib_state state = {};
    int total;
    if (own.step == IB_STEP_COUNT) {
        ib_block_prefix(ib_count_kept(args, state), total);
        if (threadIdx.x == 0) own.counts[blockIdx.x] = total;
    } else if (own.step == IB_STEP_SCAN) {
        ib_scan_counts(own.counts, (launch.packs + IB_BLOCK - 1) / IB_BLOCK);
    } else {
        int64_t place = ib_block_prefix(ib_count_kept(args, state), total) + own.counts[blockIdx.x];
        ib_kept *const out = (ib_kept *)args.address[IB_RESULT_OPERAND];
        IB_EACH if (state.keep[k] && place < own.room) out[place++] = state.value[k];
    }
}
