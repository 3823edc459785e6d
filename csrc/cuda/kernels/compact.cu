/* One thread owns one pack, in C order. Blocks count what they keep, one block scans those counts, and then
 * each writes from its own start. The program is inlined twice, so that counting loads only what it needs. */
#include "cuda/kernels/prefix.cuh"

IB_INLINE int ib_count_kept(const ib_args &args, ib_state &state) {
    const int64_t pack = (int64_t)blockIdx.x * IB_BLOCK + threadIdx.x;
    if (pack < args.launch.packs) ib_program(args, ib_find_pack(ib_origin(args), args, 0, pack), state);
    int count = 0;
    IB_EACH count += state.keep[k];
    return count;
}

extern "C" __global__ void __launch_bounds__(IB_BLOCK) ib_kernel(const __grid_constant__ ib_args args) {
    const ib_launch &launch = args.launch;
    ib_state state = {};
    int total;
    if (launch.step == IB_STEP_COUNT) {
        ib_block_prefix(ib_count_kept(args, state), total);
        if (threadIdx.x == 0) launch.counts[blockIdx.x] = total;
    } else if (launch.step == IB_STEP_SCAN) {
        ib_scan_counts(launch.counts, (launch.packs + IB_BLOCK - 1) / IB_BLOCK);
    } else {
        int64_t place = ib_block_prefix(ib_count_kept(args, state), total) + launch.counts[blockIdx.x];
        IB_PASTE(ib_, IB_RESULT_TAG) *const out =
            (IB_PASTE(ib_, IB_RESULT_TAG) *)args.address[IB_RESULT_OPERAND];
        IB_EACH if (state.keep[k] && place < launch.room) out[place++] = state.value[k];
    }
}
