/* Launches a map: kernels/map.cu says which thread owns what. */
#include "cuda/kernels/map.h"

#include "cuda/primitives/call.h"

#define DRAWING_BLOCKS_A_MULTIPROCESSOR 32 /* several waves, so that the last one matters little */

static const ib_kernel_file kernel = {"map.cu", IB_MAP_BLOCK_BITS, IB_PACK_ANY, NULL};

static ib_status launch_in_patches(ib_call *call, ib_error *err) {
    const ib_plan *plan = call->plan;
    const int64_t across = ib_divide_up(call->packing.row_packs, IB_PATCH_PACKS);
    const int64_t down = ib_divide_up(plan->axis[plan->ndim - 2].extent, IB_PATCH_ROWS);
    const ib_map_args own = {(uint32_t)ib_bits_for(ib_max(IB_SECTOR_BYTES / plan->transposed_stride, 2)),
                             ib_divider_for(across), ib_divider_for(down)};
    return ib_call_launch(call, &own,
                          (ib_grid){.blocks = ib_plan_size(plan, 0, plan->ndim - 2) * across * down}, err);
}

ib_status ib_cuda_map(ib_call *call, ib_error *err) {
    const ib_map_args own = {0};
    IB_TRY(ib_call_prepare(call, &kernel, 0, sizeof own, err));
    if (call->packing.in_patches) return launch_in_patches(call, err);
    int64_t blocks = ib_divide_up(call->launch.packs, call->threads);
    if (ib_program_has(call->plan->program, IB_DRAW))
        blocks = ib_min(blocks, (int64_t)call->gpu->multiprocessors * DRAWING_BLOCKS_A_MULTIPROCESSOR);
    return ib_call_launch(call, &own, (ib_grid){.blocks = blocks}, err);
}
