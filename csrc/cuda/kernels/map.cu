/* One thread owns one pack, which is 16 bytes of the widest operand. A full multiprocessor then has 32 KiB
 * of each input in flight, more than it takes to keep the memory bus busy, so no thread needs a loop.
 * Only draws, which cost instructions rather than bytes, have one: it shares the set-up of Philox's keys.
 *
 * Blocks take packs in order, unless an input runs down the columns. Then a block takes a patch, and each of
 * its warps enough rows to use whole 32-byte sectors of that input, so that no shared memory is needed. */
#include "cuda/kernels/map.h"

IB_INLINE int64_t ib_pack_in_patch(const ib_args &args, const ib_map_args &own) {
    const ib_launch &launch = args.launch;
    const int64_t rows = args.axis[launch.ndim - 2].size.extent, row_packs = args.row.size.extent;
    const uint32_t near_rows = 1u << own.warp_row_bits, rest = threadIdx.x >> own.warp_row_bits;
    uint64_t plane = blockIdx.x;
    const int64_t col = ib_fast_divmod(plane, own.patches_across) * IB_PATCH_PACKS + rest % IB_PATCH_PACKS;
    const int64_t row = ib_fast_divmod(plane, own.patches_down) * IB_PATCH_ROWS +
                        rest / IB_PATCH_PACKS * near_rows + (threadIdx.x & (near_rows - 1));
    return row < rows && col < row_packs ? (plane * rows + row) * row_packs + col : launch.packs;
}

extern "C" __global__ void __launch_bounds__(IB_BLOCK)
    ib_kernel(const __grid_constant__ ib_args args, const __grid_constant__ ib_map_args own) {
    int64_t pack =
        own.warp_row_bits ? ib_pack_in_patch(args, own) : (int64_t)blockIdx.x * IB_BLOCK + threadIdx.x;
    struct {
    } none;
    IB_NO_UNROLL
    for (; pack < args.launch.packs; pack += (int64_t)gridDim.x * IB_BLOCK) {
        ib_program(args, ib_find_pack(ib_origin(args), args, 0, pack), none);
        if (!IB_DRAWS) return;
    }
}
